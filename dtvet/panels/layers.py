"""What a panel is made of."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dtvet.arrays import Floats, Mask
from dtvet.panels.axis import Axis

#: What a layer means. `dtvet.panels.palette` gives each its colour.
type Role = Literal["data", "binned", "model", "transit", "other", "good", "bad", "guide"]


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    role: Role = "data"
    size: float = 2.0  # the diameter in screen pixels
    error: Floats | None = None  # half the length of each vertical bar


@dataclass(frozen=True, eq=False)
class Line:
    """A NaN breaks the line."""

    x: Floats
    y: Floats
    role: Role = "model"
    width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Spans:
    """Faintly shaded stretches of x, from the bottom of the panel to its top."""

    start: Floats
    end: Floats
    role: Role = "guide"


@dataclass(frozen=True, eq=False)
class Marks:
    """Vertical lines that rise from the bottom through this share of the panel's height.

    A negative share hangs from the top. Labels, if any, are written beside the tops of the lines.
    """

    x: Floats
    role: Role = "guide"
    height: float = 1.0
    dashed: bool = False
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Image:
    """values[row, column] is centred on x = column, y = row. NaN is left blank."""

    values: Floats
    low: float
    high: float


type Layer = Points | Line | Spans | Marks | Image


@dataclass(frozen=True, eq=False)
class Panel:
    """Layers are drawn in order. A panel without any says why in `empty`."""

    title: str
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    layers: tuple[Layer, ...] = ()
    #: Short phrases for the right of the title: a key to the colours, or the panel's result.
    notes: tuple[tuple[str, Role], ...] = ()
    empty: str = ""
    square: bool = False  # both axes have one scale


def outline(mask: Mask) -> tuple[Floats, Floats]:
    """The edges between pixels inside and outside the mask, as one broken line."""
    padded = np.pad(mask, 1).astype(int)
    points = [(np.nan, np.nan)]
    for row, column in np.argwhere(np.diff(padded, axis=1)):
        points += [(column - 0.5, row - 1.5), (column - 0.5, row - 0.5), points[0]]
    for row, column in np.argwhere(np.diff(padded, axis=0)):
        points += [(column - 1.5, row - 0.5), (column - 0.5, row - 0.5), points[0]]
    x, y = np.array(points).T
    return x, y
