"""The window's panels, drawn with matplotlib."""

from collections.abc import Mapping
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from dtvet.panels.layers import Image, Layer, Line, Marks, Panel, Points, Spans
from dtvet.panels.layout import LAYOUT
from dtvet.panels.palette import COLOUR_MAP, LIGHT

#: Left, top, width and height, in points from the figure's top left corner.
type Box = tuple[float, float, float, float]

POINTS_AN_INCH = 72
#: A screen pixel of the window, in points on the page.
PIXEL = 0.5
TITLE_SIZE, LABEL_SIZE, TICK_SIZE = 6.3, 5.3, 5.0
CAPTION: dict[str, Any] = {"size": LABEL_SIZE, "color": LIGHT.muted, "parse_math": False}
#: More points than this are drawn as an image, which keeps a PDF small and quick to open.
MOST_VECTOR_POINTS = 1500


def write(figure: Figure, x: float, y: float, text: str, size: float, **style: Any) -> None:
    """Put text with its baseline y points below the top. A dollar sign stays a dollar sign."""
    width, height = figure.get_size_inches() * POINTS_AN_INCH
    style.setdefault("color", LIGHT.text)
    figure.text(x / width, 1 - y / height, text, size=size, parse_math=False, **style)


def width_of(text: str, size: float, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def draw_panels(figure: Figure, panels: Mapping[str, Panel], box: Box) -> None:
    left, top, width, height = box
    for name, (x, y, across, down) in LAYOUT.items():
        place = (left + x * width, top + y * height, across * width, down * height)
        _draw_panel(figure, panels[name], place)


def _draw_panel(figure: Figure, panel: Panel, box: Box) -> None:
    left, top, width, height = box
    below = 3 if panel.x.named == () else 19 if panel.x.label else 11
    x, y, across, down = left + 27, top + 10, width - 31, height - 10 - below
    write(figure, x, y - 2.6, panel.title, TITLE_SIZE, weight="bold")
    right, title_end = x + across, x + width_of(panel.title, TITLE_SIZE, "bold")
    for note, role in reversed(panel.notes):
        start = right - width_of(note, LABEL_SIZE)
        if start > title_end + 3:
            write(figure, start, y - 2.6, note, LABEL_SIZE, color=LIGHT.roles[role])
            right = start - 5
    page = figure.get_size_inches() * POINTS_AN_INCH
    axes = figure.add_axes(
        (x / page[0], 1 - (y + down) / page[1], across / page[0], down / page[1])
    )
    for spine in axes.spines.values():
        spine.set(color=LIGHT.rule, linewidth=0.6)
    if not panel.layers:
        _say_why_empty(axes, panel.empty, across)
        return
    for order, layer in enumerate(panel.layers):
        _draw_layer(axes, panel, layer, order)
    for axis, scale, count in (
        (axes.xaxis, panel.x, across / 24),
        (axes.yaxis, panel.y, down / 11),
    ):
        ticks = scale.ticks(min(scale.limits), max(scale.limits), round(count))
        axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks], parse_math=False)
        if scale.named != ():
            axis.set_label_text(scale.label, **CAPTION)
            axis.labelpad = 1.5
    axes.tick_params(
        labelsize=TICK_SIZE, length=1.8, width=0.4, pad=1.2, colors=LIGHT.muted, direction="out"
    )
    axes.set(xlim=panel.x.limits, ylim=panel.y.limits, aspect="equal" if panel.square else "auto")


def _say_why_empty(axes: Axes, reason: str, width: float) -> None:
    axes.set(xticks=[], yticks=[], facecolor=LIGHT.frame)
    text = fill(reason, max(int(width / (0.58 * LABEL_SIZE)), 8))
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes, **CAPTION)


def _draw_layer(axes: Axes, panel: Panel, layer: Layer, order: int) -> None:
    if isinstance(layer, Image):
        limits: dict[str, Any] = {"vmin": layer.low, "vmax": layer.high}
        axes.imshow(layer.values, COLOUR_MAP, origin="lower", interpolation="nearest", **limits)
        return
    style: dict[str, Any] = {"color": LIGHT.roles[layer.role], "zorder": 1 + order / 100}
    full_height = axes.get_xaxis_transform()
    if isinstance(layer, Spans):
        start, end = panel.x.place(layer.start), panel.x.place(layer.end)
        stretches = np.column_stack((start, end - start)).tolist()
        axes.broken_barh(stretches, (0, 1), transform=full_height, alpha=0.13, lw=0, **style)
        return
    x = panel.x.place(layer.x)
    dashes: Any = (0, (3, 2)) if getattr(layer, "dashed", False) else "solid"
    if isinstance(layer, Marks):
        foot, head = (0, layer.height) if layer.height > 0 else (1 + layer.height, 1)
        axes.vlines(
            x, foot, head, transform=full_height, lw=1.1 * PIXEL, linestyles=[dashes], **style
        )
        for at, label in zip(x, layer.labels, strict=False):
            words: dict[str, Any] = {
                "size": TICK_SIZE,
                "va": "top",
                "clip_on": True,
                "parse_math": False,
            }
            axes.text(at, head - 0.03, f" {label}", transform=full_height, **words, **style)
    elif isinstance(layer, Line):
        axes.plot(x, panel.y.place(layer.y), lw=layer.width * PIXEL, ls=dashes, **style)
    elif isinstance(layer, Points):
        if layer.error is not None:
            low, high = (panel.y.place(layer.y + side * layer.error) for side in (-1, 1))
            axes.vlines(x, low, high, lw=0.9 * PIXEL, **style)
        dots: dict[str, Any] = {
            "ms": layer.size * PIXEL * 1.15,
            "mew": 0,
            "rasterized": x.size > MOST_VECTOR_POINTS,
        }
        axes.plot(x, panel.y.place(layer.y), "o", **dots, **style)
