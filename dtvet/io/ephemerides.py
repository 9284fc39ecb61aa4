"""Tables of signals: a user's own, or the TOI, CTOI, KOI and binary catalogues as downloaded."""

from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import numpy as np

from dtvet.arrays import Floats, median
from dtvet.ephemeris import Ephemeris
from dtvet.errors import InputError, SearchError
from dtvet.io import stars
from dtvet.io.cells import keys_of, keyword
from dtvet.io.headers import time_offset_of
from dtvet.io.ids import ID_KEYS
from dtvet.io.options import BKJD, BTJD
from dtvet.io.photometry import JULIAN_DATES
from dtvet.io.table import Table
from dtvet.io.tablecurves import DAYS_IN
from dtvet.io.tables import read_table
from dtvet.lightcurve import LightCurve

PERIODS = (
    *("perioddays", "periodd", "period", "plorbper", "koiperiod", "tceperiod", "orbitalperiod"),
    *("orbitalperiodvalue", "periodhours", "per", "porb", "p"),
)
EPOCHS = (
    *("epochbjd", "epoch", "transitepoch", "pltranmid", "koitime0bk", "koitime0", "tcetime0bt"),
    *("tcetime0bk", "epochbtjd", "epochbkjd", "epochmjd", "epochvalue", "transitepochvalue"),
    *("bjd0", "t0", "t0bjd", "t0btjd", "t0bkjd", "tc", "tmid", "midtransit", "transittime"),
)
#: Columns whose names do not give their unit, though their catalogues do.
DURATIONS_IN_HOURS = ("pltrandurh", "pltrandur", "koiduration", "tceduration")
DURATIONS = (
    *("durationhours", "durationhrs", "durationhr", "durationh", "durationdays", "durationd"),
    *("durationminutes", "durationmin", *DURATIONS_IN_HOURS, "transitdurationvalue"),
    *("duration", "transitduration", "dur", "tdur", "t14"),
)
#: A binary's primary eclipse, as a share of its period.
WIDTHS = ("pwidth", "primwidthpf", "primwidth2g")
DEPTHS = ("depthppm", "pltrandep", "koidepth", "tcedepth", "transitdepthvalue")
#: Keys of the signal's name, and what to put before it.
NAMES = {
    **{"toi": "TOI ", "fulltoiid": "TOI ", "ctoi": "CTOI ", "kepoiname": "", "plname": ""},
    **{"name": "", "planet": "", "planetname": "", "candidatename": ""},
}
#: A blank in one is filled from the next.
DISPOSITIONS = (
    *("tfopwgdisposition", "tfopwgdisp", "koidisposition", "disposition", "tessdisposition"),
    *("toidisposition", "userdisposition", "disp"),
)
NOT_PLANETS = frozenset({"FP", "FA", "EB", "IS", "V", "FALSE POSITIVE", "FALSE ALARM", "REFUTED"})
KNOWN = frozenset((*stars.KNOWN, *PERIODS, *EPOCHS, *DURATIONS, *NAMES, *DISPOSITIONS))
#: The days that a mission's own time system has covered, or can be expected to.
MISSION_DAYS = {BTJD: (1300.0, 6500.0), BKJD: (100.0, 3600.0)}


@dataclass(frozen=True)
class KnownSignal:
    """Days and degrees; NaN is unknown, and a period of NaN is a single event."""

    star_id: str
    name: str
    disposition: str
    period: float
    epoch: float  # a full Julian date wherever the table settles its offset
    duration: float
    ra: float = nan
    dec: float = nan
    period_error: float = nan
    epoch_error: float = nan
    depth_ppm: float = nan

    @property
    def epoch_bjd(self) -> float:
        return self.epoch if self.epoch > JULIAN_DATES[0] else nan

    @property
    def ruled_out(self) -> bool:
        """Whether the table says that this is no planet."""
        return self.disposition in NOT_PLANETS

    def ephemeris(self, curve: LightCurve) -> Ephemeris:
        """In the curve's own time, at the first transit after its start. Raises `SearchError`."""
        epoch, start = self._epoch_in(curve), float(curve.time[0])
        if not isnan(self.period):
            epoch += self.period * float(np.ceil((start - epoch) / self.period))
        duration = self.duration
        if isnan(duration):  # a central transit of the Sun, for the fit to start from
            duration = 13 / 24 * ((30 if isnan(self.period) else self.period) / 365.25) ** (1 / 3)
        return Ephemeris(self.period, epoch, float(np.fmin(duration, self.period / 3)))

    def _epoch_in(self, curve: LightCurve) -> float:
        if isnan(self.epoch):
            raise SearchError(f"the table gives no epoch for {self.name}")
        if self.epoch > JULIAN_DATES[0]:
            if curve.time_offset is None:
                raise SearchError(
                    f"the epoch of {self.name} is a Julian date, but the time offset of the light "
                    "curve is ambiguous; give --time-offset"
                )
            return self.epoch - curve.time_offset
        margin = float(np.fmax(curve.baseline, self.period))
        first, last = MISSION_DAYS.get(curve.time_offset or 0.0, (nan, nan))
        if (
            curve.time[0] - margin < self.epoch < curve.time[-1] + margin
            or first < self.epoch < last
        ):
            return self.epoch
        raise SearchError(
            f"the epoch of {self.name}, {self.epoch:.4f}, is ambiguous: it is neither a Julian "
            f"date nor near the light curve's times ({curve.time[0]:.1f} to {curve.time[-1]:.1f})"
        )


def read_ephemerides(path: str | Path) -> list[KnownSignal]:
    table = read_table(path, KNOWN)
    table.require("period_days", *PERIODS)
    table.require("epoch_bjd", *EPOCHS)
    return signals_of(table)


def signals_of(table: Table) -> list[KnownSignal]:
    """One for each row, with NaN for the columns that the table lacks."""
    star_ids = stars.row_ids(table)
    period_name, epoch_name = table.find(*PERIODS), table.find(*EPOCHS)
    period_unit = _days_in(table, period_name) or 1.0
    period = _positive(table, period_name) * period_unit
    binaries = bool(table.find("morph", "morphcoeff"))
    numbers = (
        period,
        _epochs(table, epoch_name, binaries),
        _durations(table, period),
        stars.star_column(table, "ra"),
        stars.star_column(table, "dec"),
        _errors(table, period_name) * period_unit,
        _errors(table, epoch_name),
        table.numbers(table.find(*DEPTHS), least=10),
    )
    dispositions = ["EB" if binaries else ""] * len(table)
    for key in reversed(DISPOSITIONS):
        if name := table.find(key):
            stated = map(keyword, table.texts(name))
            dispositions = [new or old for new, old in zip(stated, dispositions, strict=True)]
    name = table.find(*NAMES)
    prefix = NAMES.get(keys_of(name)[1], "")
    names = [
        (prefix * text[:1].isdigit() + text) or star_id + " (binary)" * binaries
        for text, star_id in zip(table.texts(name), star_ids, strict=True)
    ]
    rows = zip(star_ids, names, dispositions, np.column_stack(numbers).tolist(), strict=True)
    return [KnownSignal(star_id, name, kind, *values) for star_id, name, kind, values in rows]


def _days_in(table: Table, name: str) -> float | None:
    """The days in a column's unit, if its name or its header states one."""
    key = keys_of(name)[1]
    if key in (*DURATIONS_IN_HOURS, "transitdurationvalue"):
        return DAYS_IN["hours"]
    suffix = key.removeprefix("duration").removeprefix("period")
    return DAYS_IN.get(table.unit(name).lower()) or DAYS_IN.get(suffix)


def _positive(table: Table, name: str) -> Floats:
    """Catalogues write 0 or −1 for a value that they lack."""
    values = table.numbers(name)
    # A failed formula is not the blank that marks a single transit.
    failed = np.array([text.endswith(("!", "?")) for text in table.texts(name)], bool)
    small = (values < 1e-6) & ~np.isin(values, stars.STAND_INS)
    wrong = np.flatnonzero(failed | small)
    if wrong.size:
        raise table.fault(wrong[0], name, "must be a number above zero, or blank")
    return np.where((values > 0) & (values < 1e9), values, nan)


def _errors(table: Table, name: str) -> Floats:
    endings = ("err", "error", "err1", "unc", "uncert")
    keys = [key + ending for key in keys_of(name) for ending in endings] if name else []
    return np.abs(table.numbers(table.find(*keys)))


def _epochs(table: Table, name: str, binaries: bool) -> Floats:
    epochs, key = table.numbers(name, least=100), keys_of(name)[1]
    offset = time_offset_of(table.keywords, name, table.unit(name))
    if key.endswith(("time0bk", "time0bt")):
        offset = BKJD if key.endswith("k") else BTJD
    elif key == "bjd0" and binaries:
        offset = BTJD if keys_of(table.find(*ID_KEYS))[1] == "tessid" else 2_400_000.0
    return np.where(epochs < JULIAN_DATES[0], epochs + (offset or 0.0), epochs)


def _durations(table: Table, period: Floats) -> Floats:
    name = table.find(*DURATIONS)
    if not name:
        widths = np.full(len(table), nan)
        for key in reversed(WIDTHS):
            stated = table.numbers(table.find(key))
            widths = np.where(stated > 0, stated, widths)
        return widths * period
    values = _positive(table, name)
    unit = _days_in(table, name)
    if unit is None:
        # Hardly any transit is shorter than 0.4 hours or longer than a day, or than half its orbit.
        usual = median(values[np.isfinite(values)])
        if usual > 24 or (0.4 <= usual <= 1 and not (values > period / 2).any()):
            raise InputError(
                table.path,
                f"the unit of column {name} is ambiguous; call it duration_hours or duration_days",
            )
        unit = DAYS_IN["days" if usual < 0.4 else "hours"]
    return values * unit
