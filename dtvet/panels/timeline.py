"""Panels against time: the whole light curve, each event alone, and how the depth varies."""

from dataclasses import replace

import numpy as np

from dtvet.arrays import Floats, median
from dtvet.lightcurve import LightCurve
from dtvet.panels.axis import Axis, skipping, spanning
from dtvet.panels.folds import flux_axis, reach
from dtvet.panels.layers import Layer, Line, Marks, Panel, Points, Role, Spans
from dtvet.panels.units import FluxUnit, binned, broken, bulk, flux_unit, time_name
from dtvet.results import Candidate, StarResult
from dtvet.vetting.evidence import Evidence

GAP_DAYS = 0.3
MOST_GAPS = 30
EVENTS_IN_VIEW = 12
NO_EVENTS = "No transit of this ephemeris has data."


def time_axis(curve: LightCurve) -> Axis:
    """The whole of the data. A gap that would take more room than the data is cut short."""
    time = curve.time
    steps = np.diff(time)
    longest = max(8.0, 0.08 * float(steps[steps < 8].sum()), 20 * median(steps))
    cuts = np.flatnonzero(steps > longest)
    starts, ends = time[np.append(0, cuts + 1)], time[np.append(cuts, -1)]
    span = float((ends - starts).sum()) or 1.0
    knots = skipping(starts, ends, span * min(0.025, 0.2 / cuts.size)) if cuts.size else None
    margin = 0.004 * span
    return Axis(time_name(curve.time_offset), time[0] - margin, time[-1] + margin, knots=knots)


def plain_curve(curve: LightCurve) -> Panel:
    """The light curve as it was read, with its gaps and momentum dumps."""
    flux = curve.flux[curve.error < 3 * median(curve.error)]
    low, high = bulk(flux, 0.001)
    # One low point may be a fault, but three in a row are a dip, however rare.
    low = float(np.max([flux[:-2], flux[1:-1], flux[2:]], axis=0).min(initial=low))
    unit = flux_unit(max(high - 1, 1 - low))
    x = time_axis(curve)
    gaps = np.flatnonzero(np.diff(curve.time) > max(GAP_DAYS, np.ptp(x.limits) / 300))
    if gaps.size > MOST_GAPS:  # days are gaps to a telescope on the ground
        lengths = np.diff(curve.time)[gaps]
        gaps = gaps[lengths > 4 * median(lengths)]
    layers = (
        Spans(curve.time[gaps], curve.time[gaps + 1]),
        Marks(curve.dumps, "good", -0.1),
        Points(curve.time, unit.of(curve.flux)),
    )
    y = spanning(unit.name, unit.of(np.array([low, high])), margin=0.1)
    notes: tuple[tuple[str, Role], ...] = (("dumps", "good"),) if curve.dumps.size else ()
    return Panel("Light curve", x, y, layers, notes)


def light_curve(
    curve: LightCurve, result: StarResult, candidate: Candidate, evidence: Evidence
) -> Panel:
    """The points that were vetted, with those left out as masked or as another signal's."""
    used, ephemeris = evidence.curve, evidence.ephemeris
    plain = plain_curve(replace(used, dumps=curve.dumps))
    unit = FluxUnit(plain.y.label, 1e6 if plain.y.label == "ppm" else 100.0)
    inside = ephemeris.in_transit(used.time)
    times = evidence.event_times
    layers: list[Layer] = list(plain.layers)
    notes: list[tuple[str, Role]] = [
        (f"trend, {evidence.detrend_days:.1f} d window", "model"),
        ("transits", "transit"),
        *plain.notes,
    ]
    others = [other for other in result.candidates if other.number != candidate.number]
    if others:
        theirs = np.any([other.ephemeris.in_transit(curve.time) for other in others], axis=0)
        layers.append(Points(curve.time[theirs], unit.of(curve.flux[theirs]), "other"))
        notes.append(("other signals", "other"))
    if masked := candidate.correction.masked:
        start, end = np.array(masked).T
        left = ((curve.time >= start[:, None]) & (curve.time <= end[:, None])).any(axis=0)
        layers += [
            Spans(start, end, "bad"),
            Points(curve.time[left], unit.of(curve.flux[left]), "bad"),
        ]
        notes.append(("masked", "bad"))
    layers += [
        Points(
            used.time[inside],
            unit.of(used.flux[inside]),
            "transit",
            3.0 if len(used) < 2000 else 2.0,
        ),
        Line(
            *broken(used.time, unit.of(evidence.trend), max(GAP_DAYS, evidence.detrend_days / 5)),
            width=1.2,
        ),
        Marks(times, "transit", 0.06),
    ]
    bottom = unit.of(np.interp(times, used.time, evidence.trend) - evidence.transit.depth)
    y = spanning(unit.name, np.array([plain.y.low, plain.y.high]), bottom, margin=0.02)
    return Panel("Light curve", time_axis(curve), y, tuple(layers), tuple(notes))


def events(evidence: Evidence, unit: FluxUnit) -> tuple[Panel, Panel]:
    """Each event side by side, and the background under each, on one axis."""
    times, ephemeris, curve = evidence.event_times, evidence.ephemeris, evidence.curve
    if times.size == 0:
        return Panel("Events", empty=NO_EVENTS), Panel("Background", empty=NO_EVENTS)
    days = 0.98 * reach(ephemeris, 2.0 if times.size > 4 else 4.0)
    shown = min(times.size, EVENTS_IN_VIEW)
    strongest = int(np.nan_to_num(evidence.event_snr).argmax())
    first = int(np.clip(strongest - shown // 2, 0, times.size - shown))
    x = Axis(
        time_name(curve.time_offset),
        times[first] - days,
        times[first + shown - 1] + days,
        knots=skipping(times - days, times + days, days / 6),
        named=tuple((time, f"{time:.1f}") for time in times.tolist()) if times.size > 1 else None,
    )
    cycles = ephemeris.cycle(curve.time)
    near = (np.abs(ephemeris.offset(curve.time)) < days) & np.isin(cycles, ephemeris.cycle(times))
    time, flux = curve.time[near], unit.of(evidence.flat[near])
    grid = np.append(np.linspace(-days, days, 40), np.nan)
    dip = np.append(unit.of(evidence.model(ephemeris.epoch + grid[:-1])), np.nan)
    walls = Spans(times[:-1] + days, times[1:] - days)
    dumps = curve.dumps[(np.abs(curve.dumps[:, None] - times) < days).any(axis=1)]
    dense = time.size > 80 * times.size
    bins = binned(time, flux, ephemeris.duration / 4, size=3.0, errors=curve.error[near])
    layers: tuple[Layer, ...] = (
        walls,
        Points(time, flux, "data" if dense else "binned", 3.0 if time.size < 200 else 2.0),
        Line((times[:, None] + grid).ravel(), np.tile(dip, times.size), width=1.2),
        *([replace(bins, error=None)] if dense else []),
        Marks(dumps, "good", 0.25),
        Marks(
            times - days, "guide", -1e-3, labels=tuple(f"{snr:.1f}σ" for snr in evidence.event_snr)
        ),
    )
    depths = Points(times, -unit.of_ppm(evidence.event_depth_ppm), error=evidence.event_error_ppm)
    y = flux_axis(unit, (*layers, depths))
    y = replace(y, high=y.high + 0.2 * (y.high - y.low))
    note = f"{shown} of {times.size:,}" if shown < times.size else ""
    dips = Panel("Events", x, y, layers, ((note, "guide"),) if note else ())
    if evidence.background is None:
        return dips, Panel("Background", empty="The file holds no background.")
    level = evidence.background[near]
    half = ephemeris.duration / 2
    under = (walls, Spans(times - half, times + half, "transit"), Points(time, level, "guide"))
    y = spanning("level", bulk(level, 0.003), margin=0.15)
    return replace(dips, x=replace(x, named=())), Panel("Background", x, y, under)


def depth_by_event(evidence: Evidence, unit: FluxUnit) -> Panel:
    times = evidence.event_times
    if times.size == 0:
        return Panel("Depth by event", empty=NO_EVENTS)
    x = time_axis(evidence.curve)
    depth, error = unit.of_ppm(evidence.event_depth_ppm), unit.of_ppm(evidence.event_error_ppm)
    odd = evidence.ephemeris.cycle(times) % 2 == 1
    few = times.size <= 100
    parities: tuple[tuple[str, Role, np.ndarray], ...] = (
        ("odd", "transit", odd),
        ("even", "binned", ~odd),
    )
    layers: tuple[Layer, ...] = (
        _median_line(x, depth),
        *(
            Points(
                times[mine], depth[mine], role, 4.0 if few else 2.0, error[mine] if few else None
            )
            for _, role, mine in parities
        ),
    )
    y = spanning(unit.name, np.zeros(1), depth + error, depth - error, margin=0.1)
    margin = 0.03 * (x.limits[1] - x.limits[0])
    x = replace(x, low=x.low - margin, high=x.high + margin)
    return Panel("Depth by event", x, y, layers, tuple((name, role) for name, role, _ in parities))


def depth_by_sector(evidence: Evidence, unit: FluxUnit) -> Panel:
    """The depth in each sector or quarter, and then in the file's other apertures."""
    apertures = {k: v for k, v in evidence.aperture_depths_ppm.items() if k != "main"}
    depths = {**evidence.segment_depths_ppm, **apertures}
    if len(depths) < 2:
        return Panel(
            "Depth by sector", empty="One stretch of data and one aperture: nothing to compare."
        )
    depth, error = unit.of_ppm(np.array(list(depths.values()))).T
    place, split = np.arange(len(depths), dtype=float), len(depths) - len(apertures)
    names = [_short(name, index + 1) for index, name in enumerate(evidence.segment_depths_ppm)]
    x = Axis(
        "", -0.6, len(depths) - 0.4, named=tuple(zip(place, [*names, *apertures], strict=True))
    )
    layers: tuple[Layer, ...] = (
        _median_line(x, depth),
        Points(place[:split], depth[:split], "binned", 5.0, error[:split]),
        Points(place[split:], depth[split:], "other", 5.0, error[split:]),
    )
    y = spanning(unit.name, np.zeros(1), depth + error, depth - error, margin=0.12)
    return Panel("Depth by sector", x, y, layers, (("apertures", "other"),) if apertures else ())


def _short(name: str, number: int) -> str:
    """S14 for sector 14; a segment that is named after its file gets its number."""
    word, _, digits = name.partition(" ")
    return word[0].upper() + digits if word and digits.isdigit() else f"#{number}"


def _median_line(x: Axis, depths: Floats) -> Line:
    value = median(depths[np.isfinite(depths)])
    return Line(np.array([x.low, x.high]), np.full(2, value), dashed=True)
