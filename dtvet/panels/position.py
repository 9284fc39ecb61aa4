"""Where the dips come from: the centroid and the difference image."""

from math import hypot, isfinite

import numpy as np

from dtvet.arrays import Floats
from dtvet.panels.axis import Axis, spanning
from dtvet.panels.folds import bin_hours, hours_axis, reach
from dtvet.panels.layers import Image, Line, Panel, Role, Spans, outline
from dtvet.panels.units import HOURS, binned
from dtvet.vetting.evidence import Evidence


def centroid(evidence: Evidence) -> Panel:
    if evidence.centroid_col is None or evidence.centroid_row is None:
        return Panel("Centroid", empty="The file holds no centroids.")
    ephemeris = evidence.ephemeris
    offset = ephemeris.offset(evidence.curve.time)
    days, half = reach(ephemeris), np.array([ephemeris.duration * HOURS / 2])
    near = np.abs(offset) < days
    width = bin_hours(ephemeris, int(near.sum()), 4)
    column = binned(offset[near] * HOURS, 1e3 * evidence.centroid_col[near], width, "transit")
    row = binned(offset[near] * HOURS, 1e3 * evidence.centroid_row[near], width, "model")
    if column.x.size == 0:
        return Panel("Centroid", empty="The transits have no centroids.")
    y = spanning("millipixels", column.y, row.y, margin=0.35)
    layers = (Spans(-half, half), column, row)
    return Panel("Centroid", hours_axis(days), y, layers, (("column", "transit"), ("row", "model")))


def difference_image(evidence: Evidence) -> Panel:
    """That of the segment in which the dip is clearest, about the aperture."""
    if not evidence.difference_images:
        had = bool(evidence.curve.pixels)
        reason = "No transit lies in the pixel file." if had else "Needs the star's pixel file."
        return Panel("Difference image", empty=reason)
    image = max(evidence.difference_images, key=lambda image: np.nan_to_num(image.snr))
    values = image.difference
    turn = np.linspace(0, 2 * np.pi, 40)
    (x, y), (target_x, target_y) = image.source, image.target
    radius = max(3 * image.error, 0.3)
    arm = np.array([-0.45, 0.45, np.nan, 0, 0])
    layers = (
        Image(values, float(np.nanmin(values)), float(np.nanmax(values))),
        Line(*outline(image.aperture), "data"),
        Line(x + radius * np.cos(turn), y + radius * np.sin(turn), "bad", 1.5),
        Line(target_x + arm, target_y + arm[::-1], "transit", 1.8),
    )
    away = hypot(x - target_x, y - target_y) * image.arcsec_per_pixel
    notes: tuple[tuple[str, Role], ...] = (("+ star", "transit"), ("○ dip", "bad"))
    if isfinite(away):
        notes += ((f"{away:.0f}″", "guide"),)
    rows, columns = np.nonzero(image.aperture)
    axes = (
        _about(np.append(columns, [x, target_x]), values.shape[1]),
        _about(np.append(rows, [y, target_y]), values.shape[0]),
    )
    return Panel("Difference", *axes, layers, notes, square=True)


def _about(places: Floats, size: int) -> Axis:
    return Axis(
        "pixels",
        max(float(np.nanmin(places)) - 2.5, -0.5),
        min(float(np.nanmax(places)) + 2.5, size - 0.5),
    )
