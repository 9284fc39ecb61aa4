"""The three periodograms, on one axis of period."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.panels.axis import spanning
from dtvet.panels.layers import Line, Marks, Panel, Points, Role
from dtvet.results import Periodogram

TITLES = {"whitened": "Whitened", "tcf": "TCF", "bls": "BLS"}
_HARMONICS = {"P/3": 1 / 3, "P/2": 1 / 2, "2P": 2.0, "3P": 3.0}


def periodogram_panels(found: Sequence[Periodogram], ephemeris: Ephemeris) -> dict[str, Panel]:
    """They are drawn one above another, so only the lowest has ticks."""
    reason = "This search is turned off, or the light curve does not suit it."
    panels = {search: Panel(title, empty=reason) for search, title in TITLES.items()}
    drawn = sorted(
        (each for each in found if each.period.size),
        key=lambda each: list(TITLES).index(each.search),
    )
    if not drawn:
        return panels
    x = spanning("days", *(each.period[[0, -1]] for each in drawn), margin=0.005, log=True)
    for each in drawn:
        panel = _panel(each, ephemeris, named=each is drawn[0])
        panels[each.search] = replace(panel, x=x if each is drawn[-1] else replace(x, named=()))
    return panels


def _panel(found: Periodogram, ephemeris: Ephemeris, named: bool) -> Panel:
    peaks = np.array([(peak.ephemeris.period, peak.power) for peak in found.peaks]).reshape(-1, 2)
    harmonics = ephemeris.period * np.array(list(_HARMONICS.values()))
    layers = (
        Marks(harmonics, dashed=True, labels=tuple(_HARMONICS) if named else ()),
        Marks(np.array([ephemeris.period]), "model"),
        Line(found.period, found.power, "data"),
        Line(found.continuum.period, found.continuum.level, "binned"),
        Points(peaks[:, 0], peaks[:, 1], "transit", 5.0),
    )
    notes: tuple[tuple[str, Role], ...] = tuple(
        (f"best peak {peak.ephemeris.period:.4f} d, {peak.snr:.1f}σ above the trend", "guide")
        for peak in found.peaks[:1]
    )
    y = spanning("power", found.power, peaks[:, 1], margin=0.1)
    if named:  # room for the harmonics' names
        y = replace(y, high=y.high + 0.25 * (y.high - y.low))
    return Panel(TITLES[found.search], y=y, layers=layers, notes=notes)
