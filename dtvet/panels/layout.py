"""Where each panel lies. It is the same for every candidate, since vetters read by position."""

from collections.abc import Sequence
from typing import NamedTuple

type Place = tuple[float, float, float, float]  # left, top, width and height, as shares of the page


class Row(NamedTuple):
    title: str
    height: float
    #: Each column's width, and the heights of the panels that are stacked in it.
    columns: tuple[tuple[float, dict[str, float]], ...]


ROWS = (
    Row("Light curve", 15, ((1, {"light_curve": 1}),)),
    Row("Transit", 27, ((1, {"fold": 1}), (1, {"whitened": 1, "tcf": 1, "bls": 1.17}))),
    Row(
        "Folds",
        16,
        ((3, {"full_fold": 1}), (2, {"odd": 1}), (2, {"even": 1}), (3, {"secondary": 1})),
    ),
    Row(
        "Events",
        20,
        ((7, {"events": 4, "background": 3}), (3, {"event_depths": 1, "sector_depths": 1})),
    ),
    Row(
        "Position and noise",
        14,
        tuple(
            (1, {name: 1})
            for name in ("centroid", "difference", "arima", "autocorrelation", "normality")
        ),
    ),
)

#: Panels that share an axis of x.
LINKED = (("whitened", "tcf", "bls"), ("odd", "even"), ("events", "background"))


def places(rows: Sequence[Row]) -> dict[str, Place]:
    found = {}
    top = 0.0
    for row in rows:
        height, left = row.height / sum(other.height for other in rows), 0.0
        for weight, stack in row.columns:
            width, down = weight / sum(other for other, _ in row.columns), top
            for name, part in stack.items():
                found[name] = (left, down, width, height * part / sum(stack.values()))
                down += found[name][3]
            left += width
        top += height
    return found


LAYOUT = places(ROWS)
