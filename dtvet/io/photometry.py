"""From what a reader found to a clean `LightCurve`. Every input takes this one path."""

from dataclasses import dataclass, field

import numpy as np

from dtvet.arrays import Floats, Ints, Mask, median, point_noise
from dtvet.errors import InputError
from dtvet.io import limits
from dtvet.io.options import RELATIVE_UNITS, AmbiguousTable
from dtvet.lightcurve import LightCurve, Pixels, Segment, Star

#: Times in this range can only be full Julian dates (the years 1858 to 2132).
JULIAN_DATES = (2_400_000.0, 2_500_000.0)
SECONDS_A_DAY = 86400.0
#: Noise makes some of a faint star's fluxes negative, but not this share of them.
MAX_NEGATIVE_SHARE = 0.3
#: The error given to noiseless, simulated data, whose scatter is zero.
LEAST_ERROR = 1e-6
LONGEST_EXPOSURE = 0.045  # days
#: What pipelines write for a flux that they lack. Left in, each would be a total eclipse.
MISSING_FLUXES = (0.0, -99.0, -999.0, -9999.0)
APERTURE_FLUXES = ("flux_small", "flux_large")


class NoPoints(InputError):
    """A sound file with nothing to search, as of a sector in which the star was not measured."""


@dataclass(frozen=True, eq=False)
class Photometry:
    """One star's rows as a file holds them: unmasked, unsorted and in the file's units."""

    source: str
    product: str
    time: Floats
    value: Floats
    error: Floats | None = None
    value_kind: str = "flux"  # one of options.VALUE_KINDS
    time_column: str = ""
    value_column: str = ""
    time_offset: float | None = None
    exposure: float = np.nan  # days
    flagged: Mask | None = None
    quality_mask: int | None = None  # the bits that made `flagged`, for the record
    dumped: Mask | None = None  # rows at a momentum dump
    star_id: str = ""
    survey: str = ""
    star: Star = field(default_factory=Star)
    segment: str = ""
    sky_field: str = ""
    #: Rows that share a number have one zero point: a sector, a filter or a camera.
    group: Ints | None = None
    #: Where the groups are sectors or quarters, the segment name of each.
    group_segments: tuple[str, ...] = ()
    extras: dict[str, Floats] = field(default_factory=dict)
    pixels: Pixels | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """A light curve, and how it was got from its file."""

    curve: LightCurve
    product: str
    time_column: str
    flux_column: str
    value_kind: str  # "flux", "magnitude" or "pixels"
    n_points: int  # after masks, before simultaneous points are averaged
    dropped: dict[str, int]  # rows, by reason
    quality_mask: int | None

    @property
    def cadence_seconds(self) -> float:
        return median(np.diff(self.curve.time)) * SECONDS_A_DAY


def normalise(found: Photometry) -> Reading:
    """Mask, sort, turn into relative flux, fill in errors and merge repeated times."""
    limits.check_rows(found.source, found.time.size)
    rows, dropped = _usable_rows(found)
    time = found.time[rows]
    if time[-1] > 2 * JULIAN_DATES[1] or time[0] < -JULIAN_DATES[1]:
        raise InputError(
            found.source, f"its times ({time[0]:.6g} to {time[-1]:.6g}) cannot be in days"
        )
    flux, error = np.empty(rows.size), np.empty(rows.size)
    extras = {name: values[rows] for name, values in found.extras.items()}
    extras = {name: values for name, values in extras.items() if np.isfinite(values).any()}
    groups = _groups(found, rows)
    for members in groups.values():
        flux[members], error[members] = _relative_flux(found, rows[members])
        for name in extras.keys() & APERTURE_FLUXES:
            other = extras[name][members]
            level = median(other[np.isfinite(other)])
            extras[name][members] = other / level if level > 0 else np.nan
    curve = LightCurve(
        time=time,
        flux=flux,
        error=error,
        exposure=_exposures(time, found.exposure),
        star_id=found.star_id,
        source=found.source,
        time_offset=0.0 if time[0] > JULIAN_DATES[0] else found.time_offset,
        survey=found.survey,
        star=found.star,
        segments=_segments(found, time, groups),
        extras=extras,
        dumps=_dump_times(found),
        pixels=() if found.pixels is None else (found.pixels,),
        notes=found.notes,
    )
    kind = "magnitude" if found.value_kind == "magnitude" else "flux"
    return Reading(
        merge_simultaneous(curve),
        found.product,
        found.time_column,
        found.value_column,
        kind if found.pixels is None else "pixels",
        rows.size,
        dropped,
        found.quality_mask,
    )


def lacks_level(flux: Floats) -> bool:
    """Whether flux has had its level subtracted, and so cannot be divided by it."""
    return bool(np.count_nonzero(flux <= 0) > MAX_NEGATIVE_SHARE * np.isfinite(flux).sum())


def merge_simultaneous(curve: LightCurve) -> LightCurve:
    """Average points that share a time, as from two cameras, so that time strictly rises."""
    later = np.diff(curve.time, prepend=-np.inf) > 0
    if later.all():
        return curve
    merged = curve.binned(np.cumsum(later))
    merged.time[:] = curve.time[later]  # A weighted mean of equal times can differ by rounding.
    return merged


def _usable_rows(found: Photometry) -> tuple[Ints, dict[str, int]]:
    """Indices of the good rows in time order, and the count of the others by reason."""
    if found.time.size == 0:
        raise InputError(found.source, "has no rows of data")
    reasons = {"no time": ~np.isfinite(found.time), "no value": ~(np.abs(found.value) < 1e30)}
    if found.value_kind == "magnitude":
        reasons["no value"] |= np.abs(found.value) > 90  # Surveys write 99.99 for a missing one.
    elif found.value_kind == "flux":
        reasons["no value"] |= np.isin(found.value, MISSING_FLUXES)
    if found.flagged is not None:
        reasons["quality flag"] = found.flagged
    if found.error is not None:
        unknown = ~((found.error > 1e-30) & (found.error < 1e30))
        # Errors that are mostly missing are no reason to lose the points: they are estimated.
        if unknown[~reasons["no value"]].sum() < 0.5 * (~reasons["no value"]).sum():
            reasons["no error"] = unknown
    bad = np.zeros(found.time.size, bool)
    dropped = {}
    for reason, rejected in reasons.items():
        if count := int(np.count_nonzero(rejected & ~bad)):
            dropped[reason] = count
        bad |= rejected
    rows = np.flatnonzero(~bad)
    if rows.size == 0:
        counts = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
        raise NoPoints(found.source, f"has no usable points: every row is NaN or masked ({counts})")
    if not (np.diff(found.time[rows]) > 0).all():
        rows = rows[np.lexsort((found.value[rows], found.time[rows]))]
        copies = (np.diff(found.time[rows]) == 0) & (np.diff(found.value[rows]) == 0)
        if copies.any():
            dropped["repeated row"] = int(copies.sum())
            rows = rows[np.append(True, ~copies)]
    return rows, dropped


def _groups(found: Photometry, rows: Ints) -> dict[int, Ints]:
    """Positions among the usable rows, by group."""
    if found.group is None:
        return {0: np.arange(rows.size)}
    group = found.group[rows]
    order = np.argsort(group, kind="stable")
    numbers, starts = np.unique(group[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))


def _relative_flux(found: Photometry, rows: Ints) -> tuple[Floats, Floats]:
    value = found.value[rows]
    slope: Floats | float
    if found.value_kind == "magnitude":
        flux = 10 ** (-0.4 * (value - median(value)))
        slope = 0.4 * np.log(10) * flux
    else:
        slope = RELATIVE_UNITS.get(found.value_kind, 1.0)
        flux = value if found.value_kind == "flux" else 1 + value * slope
    level = median(flux)
    if not level > 1e-30:
        raise AmbiguousTable(
            found.source,
            f"the values lie about or below zero (median {median(value):.4g}), so it is ambiguous "
            "whether they are relative flux or magnitudes; give --value-kind as one of "
            f"magnitude, {', '.join(RELATIVE_UNITS)}",
            needs=["value_kind"],
        )
    flux = flux / level
    error = np.full(rows.size, np.nan) if found.error is None else found.error[rows] * slope / level
    unknown = ~((error > 1e-30) & (error < 1e30))
    if unknown.any():
        scatter = point_noise(flux)
        error[unknown] = scatter if scatter > LEAST_ERROR else LEAST_ERROR
    return flux, error


def _exposures(time: Floats, stated: float) -> Floats:
    """The cadence of each long stretch, since sectors differ, unless a shorter time is stated."""

    def cadence(times: Floats) -> float:
        steps = np.diff(times)
        usual = median(steps[steps > 0])
        if stated > 0:
            return float(np.fmin(stated, usual))
        # Points that are hours apart are snapshots from the ground, not long exposures.
        return usual if usual < LONGEST_EXPOSURE else 60 / SECONDS_A_DAY

    exposure = np.full(time.size, cadence(time))
    edges = np.concatenate(([0], np.flatnonzero(np.diff(time) > 0.5) + 1, [time.size]))
    for stretch in np.flatnonzero(np.diff(edges) >= 100):
        rows = slice(edges[stretch], edges[stretch + 1])
        own = cadence(time[rows])
        if abs(own / exposure[rows.start] - 1) > 0.1:
            exposure[rows] = own
    return exposure


def _segments(found: Photometry, time: Floats, groups: dict[int, Ints]) -> tuple[Segment, ...]:
    def segment(name: str, times: Floats, sky_field: str) -> Segment:
        start, end = float(times[0]), float(times[-1])
        return Segment(name, found.source, found.product, start, end, sky_field)

    if not found.group_segments:
        return (segment(found.segment, time, found.sky_field),)
    parts = [
        segment(name, time[members], f"{found.survey} {name}".strip())
        for number, members in groups.items()
        for name in [found.group_segments[number]]
    ]
    return tuple(sorted(parts, key=lambda part: part.start))


def _dump_times(found: Photometry) -> Floats:
    """The middle of each run of flagged cadences. A row with no time takes its neighbours'."""
    if found.dumped is None or not found.dumped.any():
        return np.empty(0)
    timed = np.flatnonzero(np.isfinite(found.time))
    times = np.sort(np.interp(np.flatnonzero(found.dumped), timed, found.time[timed]))
    runs = np.split(times, np.flatnonzero(np.diff(times) > 0.05) + 1)
    return np.array([run.mean() for run in runs])
