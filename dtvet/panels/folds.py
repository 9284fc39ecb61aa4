"""The folded light curve: close up, whole, odd beside even, and at the secondary."""

from dataclasses import replace
from math import isfinite

import numpy as np

from dtvet.arrays import Floats, point_noise
from dtvet.ephemeris import Ephemeris
from dtvet.panels.axis import Axis, spanning
from dtvet.panels.layers import Layer, Line, Marks, Panel, Points, Role, Spans
from dtvet.panels.summary import measured
from dtvet.panels.units import HOURS, FluxUnit, binned, bulk, flux_unit
from dtvet.results import Value
from dtvet.vetting.evidence import Evidence

SINGLE = "A single transit has no period to fold on."


def reach(ephemeris: Ephemeris, durations: float = 2.0) -> float:
    """Days shown on each side of a transit."""
    return float(np.fmin(durations * ephemeris.duration, ephemeris.period / 2))


def unit_for(evidence: Evidence) -> FluxUnit:
    return flux_unit(max(abs(evidence.transit.depth), 1.5 * point_noise(evidence.flat)))


def hours_axis(days: float) -> Axis:
    return Axis("hours", -days * HOURS, days * HOURS)


def bin_hours(ephemeris: Ephemeris, points: int, most: int) -> float:
    """Up to `most` bins across a transit, but wide enough to hold a few points each."""
    return ephemeris.duration * HOURS / min(max(points // 25, 5), most)


def flux_axis(unit: FluxUnit, layers: tuple[Layer, ...]) -> Axis:
    """Holds the bins and the models, and as much of the scatter as leaves them easy to read."""
    points = [layer for layer in layers if isinstance(layer, Points)]
    cloud = np.concatenate([layer.y for layer in points if layer.error is None])
    kept = [bulk(layer.y, 0.01) for layer in points if layer.error is not None]
    kept += [layer.y for layer in layers if isinstance(layer, Line)]
    tight = spanning(unit.name, np.zeros(1), *kept, margin=0)
    room = 0.5 * (tight.high - tight.low)
    ends = bulk(cloud, 0.005)
    return spanning(unit.name, ends.clip(tight.low - room, tight.high + room), *kept)


def close_fold(evidence: Evidence, unit: FluxUnit) -> Panel:
    ephemeris = evidence.ephemeris
    days = reach(ephemeris, 2.5)
    hours, flux, errors = _near(evidence, unit, ephemeris, days)
    grid = np.linspace(-days, days, 201)
    layers = (
        Points(hours, flux, size=3.0 if hours.size < 400 else 2.0),
        Line(grid * HOURS, unit.of(evidence.model(ephemeris.epoch + grid)), width=1.8),
        binned(hours, flux, bin_hours(ephemeris, hours.size, 12), size=5.0, errors=errors),
    )
    count = evidence.fit.n_transits
    notes: tuple[tuple[str, Role], ...] = (
        (f"{count:,} transit{'s' * (count != 1)}", "guide"),
        ("bins", "binned"),
        ("model", "model"),
    )
    return Panel("Transit", hours_axis(days), flux_axis(unit, layers), layers, notes)


def full_fold(evidence: Evidence, unit: FluxUnit) -> Panel:
    ephemeris = evidence.ephemeris
    if ephemeris.single:
        return Panel("Full fold", empty=SINGLE)
    phase = (ephemeris.offset(evidence.curve.time) / ephemeris.period + 0.25) % 1 - 0.25
    flux = unit.of(evidence.flat)
    width = np.clip(ephemeris.duration / ephemeris.period / 2, 1 / 500, 1 / 60)
    bins = binned(
        phase, flux, width, size=3.0 if width > 1 / 150 else 2.0, errors=evidence.curve.error
    )
    dip = Points(np.zeros(1), -np.array([evidence.transit.depth * unit.factor]), error=np.zeros(1))
    y = flux_axis(unit, (Points(phase, flux), bins, dip))
    layers: tuple[Layer, ...] = (
        Points(phase, flux),
        replace(bins, error=None),
        Marks(
            np.array([evidence.secondary.offset / ephemeris.period + 0.25]) % 1 - 0.25, "other", 0.1
        ),
    )
    return Panel("Full fold", Axis("phase", -0.25, 0.75), y, layers, (("secondary", "other"),))


def odd_and_even(evidence: Evidence, unit: FluxUnit) -> tuple[Panel, Panel]:
    """Both on one scale. Each shows the other's fit as a dashed line."""
    ephemeris = evidence.ephemeris
    if ephemeris.single:
        return Panel("Odd", empty=SINGLE), Panel("Even", empty=SINGLE)
    days = reach(ephemeris, 1.5)
    grid = np.linspace(-days, days, 101)
    time = evidence.curve.time
    near = np.abs(ephemeris.offset(time)) < days
    hours, flux = ephemeris.offset(time[near]) * HOURS, unit.of(evidence.flat[near])
    odd = ephemeris.cycle(time[near]) % 2 == 1
    width = bin_hours(ephemeris, hours.size // 2, 6)
    lines = {
        parity: Line(grid * HOURS, unit.of(fit.flux(ephemeris.epoch + grid)), width=1.5)
        for parity, fit in ((True, evidence.odd), (False, evidence.even))
        if fit is not None
    }
    panels = []
    for title, parity, depth in (
        ("Odd", True, evidence.odd_depth_ppm),
        ("Even", False, evidence.even_depth_ppm),
    ):
        mine = odd == parity
        if parity not in lines:
            panels.append(Panel(title, empty=f"No {title.lower()} transit has data."))
            continue
        other = lines.get(not parity)
        dashed = [replace(other, role="transit", width=1.0, dashed=True)] if other else []
        bins = binned(hours[mine], flux[mine], width, errors=evidence.curve.error[near][mine])
        layers: tuple[Layer, ...] = (Points(hours[mine], flux[mine]), *dashed, lines[parity], bins)
        note: tuple[str, Role] = (
            measured(Value(*unit.of_ppm(np.array(depth))), unit.name),
            "guide",
        )
        panels.append(Panel(title, hours_axis(days), layers=layers, notes=(note,)))
    y = flux_axis(unit, (Points(hours, flux), *panels[0].layers, *panels[1].layers))
    return replace(panels[0], y=y), replace(panels[1], y=y)


def secondary(evidence: Evidence) -> Panel:
    found, ephemeris = evidence.secondary, evidence.ephemeris
    if ephemeris.single:
        return Panel("Secondary", empty=SINGLE)
    if not isfinite(found.offset):
        return Panel("Secondary", empty="Too little of the orbit lies outside the transit.")
    depth = np.nan_to_num(found.depth_ppm.value) * 1e-6
    unit = flux_unit(max(abs(depth), 1.5 * point_noise(evidence.flat)))
    days, half = reach(ephemeris), ephemeris.duration * HOURS / 2
    moved = replace(ephemeris, epoch=ephemeris.epoch + found.offset)
    apart = ~ephemeris.in_transit(evidence.curve.time, 1.2)
    hours, flux, errors = _near(evidence, unit, moved, days, apart)
    box = np.array([-days * HOURS, -half, -half, half, half, days * HOURS])
    layers = (
        Spans(np.array([-half]), np.array([half]), "other"),
        Points(hours, flux),
        Line(box, -depth * unit.factor * np.array([0, 0, 1, 1, 0, 0]), "other", 1.5),
        binned(hours, flux, bin_hours(ephemeris, hours.size, 4), errors=errors),
    )
    notes: tuple[tuple[str, Role], ...] = (
        (f"{found.snr:.1f}σ at phase {found.offset / ephemeris.period:.2f}", "guide"),
        (f"{depth * 1e6:,.0f} ppm", "other"),
    )
    return Panel("Secondary", hours_axis(days), flux_axis(unit, layers), layers, notes)


def _near(
    evidence: Evidence,
    unit: FluxUnit,
    ephemeris: Ephemeris,
    days: float,
    allowed: np.ndarray | bool = True,
) -> tuple[Floats, Floats, Floats]:
    """Hours from the nearest transit, the flux and its errors, within so many days of one."""
    offset = ephemeris.offset(evidence.curve.time)
    near = (np.abs(offset) < days) & allowed
    return offset[near] * HOURS, unit.of(evidence.flat[near]), evidence.curve.error[near]
