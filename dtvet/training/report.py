"""The evaluation as one HTML file, with its plots inside."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from dtvet.io.atomic import atomic_path
from dtvet.training import plots
from dtvet.training.evaluate import Evaluation
from dtvet.training.metrics import FIGURE_TITLES, figure_text
from dtvet.training.ngts import field_bias

_SECTIONS: tuple[tuple[str, Callable[[Figure, Evaluation], None], str], ...] = (
    (
        "ROC and precision-recall",
        plots.curves,
        "Recovered planets against binaries, variables, untouched and inverted stars. "
        "Precision depends on this mix, which is far richer in planets than a survey.",
    ),
    ("Choosing a threshold", plots.by_threshold, "The dotted line is the usual threshold."),
    ("Confusion matrices", plots.confusion_matrices, "Each star counts once."),
    ("Each kind of trial", plots.by_kind, "A planet that the search missed does not pass."),
    ("Importances", plots.importances, "Measured when the models were trained."),
    (
        "Calibration",
        plots.calibration,
        "Every candidate counts. A score is calibrated to a mix of trials, "
        "and is not the probability that a real signal is a planet.",
    ),
    (
        "Completeness",
        plots.completeness,
        "The share of injections that are found and pass. Effective S/N is the depth over the "
        "host's interquartile range, times the root of the number of points in transit.",
    ),
    (
        "Reliability",
        plots.reliability,
        "Inverted curves hold no transits. Reliability is one minus their pass rate over that of "
        "the untouched stars, and is blank where no untouched star passes.",
    ),
)
_STYLE = """body{font:15px sans-serif;max-width:70em;margin:2em auto;padding:0 1em}
img{max-width:100%}table{border-collapse:collapse}
td,th{padding:.25em .8em;border-bottom:1px solid #ccc;text-align:right}
td:first-child,th:first-child{text-align:left}"""


def write_report(evaluation: Evaluation, summary: Mapping[str, Any], path: Path) -> None:
    figures = evaluation.figures()
    rows = [
        (words, *(figure_text(values[key]) for values in figures.values()))
        for key, words in FIGURE_TITLES.items()
    ]
    name = escape(summary["models"])
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Evaluation of {name}</title>',
        f"<style>{_STYLE}</style><h1>Evaluation of {name}</h1>",
        f"<p>{summary['trials']} trials of the {summary['recipe']} recipe on {summary['hosts']} "
        f"stars. Stars left out because they trained the models: {summary['hosts_left_out']}. "
        "A real planet or binary among the stars counts as a negative.</p>",
        _table(("", *figures), rows),
    ]
    for heading, draw, caption in _SECTIONS:
        figure, image = Figure((11, 3.8), layout="constrained"), BytesIO()
        draw(figure, evaluation)
        figure.savefig(image, format="png", dpi=110)
        source = f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"
        parts.append(f'<h2>{heading}</h2><p>{caption}</p><img alt="{heading}" src="{source}">')
    parts += ["<h2>Bias by field</h2>", _fields(evaluation), "</html>"]
    with atomic_path(path) as temporary:
        temporary.write_text("\n".join(parts), "utf-8")


def _fields(evaluation: Evaluation) -> str:
    real = evaluation.data.column("kind") == "untouched"
    fields = evaluation.data.column("field")[real]
    rows = [
        (
            f"{row['field']}: {name}",
            str(row["candidates"]),
            f"{row['median_score']:.3f}",
            f"{row['share_above_half']:.1%}",
            "yes" if row["differs"] else "no",
        )
        for name, scores in evaluation.candidates.items()
        for row in field_bias(scores[real], fields)
    ]
    if not rows:
        return "<p>No field has enough untouched candidates to compare.</p>"
    heads = ("Field", "Untouched candidates", "Median", "Above 0.5", "Differs from the others")
    return _table(heads, sorted(rows))


def _table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line(heads, "th") + "\n".join(line(row, "td") for row in rows) + "</table>"
