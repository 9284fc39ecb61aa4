"""The table of candidates: their own columns, their stars', and those computed from both."""

import time
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import islice
from math import isfinite
from typing import Any

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.errors import DtvetError
from dtvet.project.query.table import EPHEMERIS_COLUMNS, OF_STAR, SEEN_OF_STAR, UNANNOTATED, Table
from dtvet.project.query.verdicts import final_verdict
from dtvet.storage.columns import CANDIDATE_COLUMNS, SEPARATOR
from dtvet.storage.database import Connection
from dtvet.storage.entries import Entry
from dtvet.storage.signals import Signal
from dtvet.storage.subjects import StarSignals

_SEEN = ("depth_ppm", "radius_earth", "radius_assumed", "snr", "score", "verdict")
_FOUND = ("found_period", "found_epoch", "found_duration")
_UNIX_EPOCH_JD = 2440587.5


class Candidates(Table):
    """The candidates, each with its star's columns."""

    columns = CANDIDATE_COLUMNS
    _COMPUTED = ("verdict", "failed_tests", "doubt", "next_transit_bjd", "next_transit_bjd_err")

    def pin(self, db: Connection, everything: bool = False) -> None:
        names = {*(self.columns if everything else ["score"]), *EPHEMERIS_COLUMNS, *_FOUND}
        names -= {*OF_STAR, *UNANNOTATED, *self._COMPUTED, "status"}
        self._stored.pin(
            db, {*names, "present", "star", "candidate", "own_verdict", "batch_failed"}
        )
        self._stored.pin(db, ["own_failed"] * everything)

    def create_getter(self, name: str) -> Callable[[Ints], np.ndarray]:
        """A star's column is indexed directly, which saves a copy of it for every candidate."""
        if name not in OF_STAR or name in UNANNOTATED:
            return super().create_getter(name)
        star_values = self._stars[name]

        def get_values(ids: Ints) -> np.ndarray:
            values, is_orphaned = np.empty(ids.size, star_values.dtype), self.is_orphaned(ids)
            values[~is_orphaned] = star_values[self._get_star_indices(ids[~is_orphaned])]
            values[is_orphaned] = [
                self._get_orphan_value(i, name) for i in ids[is_orphaned].tolist()
            ]
            return values

        return get_values

    @cached_property
    def _ids_by_star(self) -> tuple[np.ndarray, np.ndarray]:
        """The stored rows' ids in the order of their stars, and the index of each one's star."""
        ids = np.flatnonzero(self._stored["present"] == 1).astype(np.int32)
        star_indices = self._stored["star"][ids].astype(np.int32)
        if (star_indices[1:] >= star_indices[:-1]).all():
            return ids, star_indices
        order = np.argsort(star_indices, kind="stable")
        return ids[order], star_indices[order]

    def _invalidate(self) -> None:
        super()._invalidate()
        vars(self).pop("_ids_by_star", None)

    def _get_star_indices(self, ids: Ints) -> Ints:
        return self._stored["star"][ids].astype(np.int64)

    def _collect_signals(self, star_indices: Sequence[int]) -> list[StarSignals]:
        sorted_ids, sorted_stars = self._ids_by_star
        stars = np.array(star_indices, np.int32)
        firsts = sorted_stars.searchsorted(stars)
        counts = sorted_stars.searchsorted(stars, "right") - firsts
        offsets = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
        ids = sorted_ids[offsets + np.arange(offsets.size)]
        columns = (
            self._stored[name][ids].tolist() for name in ("candidate", *EPHEMERIS_COLUMNS, *_FOUND)
        )
        rows = zip(ids.tolist(), *columns, strict=True)
        frames = (self._stars[name][stars].tolist() for name in ("start", "end", "time_offset"))
        signals = []
        for count, start, end, time_offset in zip(counts.tolist(), *frames, strict=True):
            originals, corrected, numbers = {}, {}, {}
            for id_, number, period, epoch, hours, *found in islice(rows, count):
                originals[id_] = corrected[id_] = Signal._make((*found, start, end))
                if isfinite(epoch + hours):
                    corrected[id_] = Signal(period, epoch, hours / 24, start, end)
                numbers[id_] = int(number)
            signals.append(StarSignals(originals, corrected, numbers, time_offset))
        return signals

    def _create_entry(self, id_: int, names: Sequence[str] = _SEEN + SEEN_OF_STAR) -> Entry:
        (signals,) = self._collect_signals([int(self._stored["star"][id_])])
        if id_ not in signals.found:
            raise DtvetError("a new search has replaced this candidate")
        return super()._create_entry(id_, names)._replace(subject=signals.create_subject(id_))

    def _cell(self, id_: int, name: str) -> Any:
        if name in OF_STAR and name not in UNANNOTATED:
            return self._stars.item(name, int(self._stored["star"][id_]))
        if name == "verdict":
            own, failed = self._stored["own_verdict"], self._stored["batch_failed"]
            return final_verdict(own[id_], failed[id_])
        if name == "failed_tests":
            return _joined(self._stored.item("own_failed", id_), self._stored["batch_failed"][id_])
        if name in self._COMPUTED:
            return self.column(name).item(id_)
        return super()._cell(id_, name)

    def _make(self, name: str) -> np.ndarray:
        stored = self._stored
        if name in OF_STAR:
            return self._stars[name][stored["star"].astype(np.int64)]
        if name == "doubt":
            return 1 - np.abs(2 * stored["score"] - 1)
        if name.startswith("next_transit"):
            return self._next_transit(error=name.endswith("_err"))
        if name not in self._COMPUTED:
            return super()._make(name)
        failed = stored["batch_failed"]
        own, combine = (
            ("own_verdict", final_verdict) if name == "verdict" else ("own_failed", _joined)
        )
        values = stored[own].copy()
        ids = np.flatnonzero(failed != "")
        values[ids] = list(
            map(cache(combine), values[ids].tolist(), failed[ids].tolist(), strict=True)
        )
        return values

    def _next_transit(self, error: bool) -> Floats:
        """Counted from midnight UT, so that exports made on one day agree."""
        stored, today = self._stored, time.time() // 86400 + _UNIX_EPOCH_JD
        period, epoch = stored["period_days"], stored["epoch_bjd"]
        dated = self._make("time_system") == "BJD"
        cycles = np.where(dated, np.ceil((today - epoch) / period), np.nan)
        if error:
            return np.hypot(stored["epoch_bjd_err"], cycles * stored["period_days_err"])
        return epoch + cycles * period


def _joined(own: str, batch_failed: str) -> str:
    return SEPARATOR.join(filter(None, (own, batch_failed)))
