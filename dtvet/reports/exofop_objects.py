"""The catalogued objects that an ExoFOP upload must neither duplicate nor contradict."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isnan, nan
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.errors import InputError
from dtvet.io import ephemerides
from dtvet.io.ephemerides import KnownSignal
from dtvet.io.ids import spellings
from dtvet.io.tables import read_table
from dtvet.project import config
from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.rows import EVENTS
from dtvet.vetting.matching_known import period_ratio
from dtvet.vetting.matching_sky import on_sphere

type CandidateRow = Mapping[str, Any]

#: The start of any spelling of a TOI's or CTOI's name, or of its host's.
EXOFOP_NAME = re.compile(r"(C?TOI)[ _-]?([0-9]+)(\.[0-9]{2}$)?", re.IGNORECASE)
#: The columns that `ObjectIndex.find_matches` reads.
MATCH_COLUMNS = (
    *("star_id", "ra", "dec", "period_days", "epoch_bjd", "duration_hours", "start", "end"),
    *(f"event_{name}{rank}" for name in ("time", "share") for rank in range(EVENTS)),
)
_CONFIRMED = frozenset({"CP", "KP", "CONFIRMED"})
_SAME_STAR_ARCSEC = 3.0
#: Six TESS pixels, within which CDIPS checks for TOIs and CTOIs before an upload.
_NEIGHBOUR_ARCSEC = 126.0


@dataclass(frozen=True, eq=False)
class KnownObject:
    signal: KnownSignal
    catalogue: str  # "TOI", "CTOI" or ""
    target: str  # ExoFOP's `target`; "" if the name has no TOI or CTOI number
    tess_disposition: str
    promoted_to: str  # the TOI number of a promoted CTOI
    discovery: str
    is_in_catalogue: bool  # whether its table is one of `Config.catalogues`

    @property
    def has_status(self) -> bool:
        return self.is_in_catalogue or bool(self.signal.disposition)

    @property
    def is_confirmed(self) -> bool:
        return not _CONFIRMED.isdisjoint((self.signal.disposition, self.tess_disposition))

    @property
    def has_conflicting_dispositions(self) -> bool:
        return self.is_confirmed and self.signal.disposition not in _CONFIRMED

    def __str__(self) -> str:
        disposition = self.signal.disposition
        return self.signal.name + (f" ({disposition})" if disposition else "")


class Match(NamedTuple):
    known: KnownObject
    #: "exact": the same star, period and phase. "alias": the same star, and a harmonic, another
    #: phase or shared transits. "neighbour": the ephemeris of an object on a nearby star.
    kind: Literal["exact", "alias", "neighbour"]


class ObjectIndex:
    """The TOIs, CTOIs, confirmed planets and false positives in all of a project's tables."""

    def __init__(self, project: Project) -> None:
        self.objects: list[KnownObject] = []
        #: By vetter, the merged tables that are unreadable and may have named TOIs.
        self.unreadable_tables: dict[str, str] = {}
        for source in history.list_merged_sources(project.annotations.path):
            try:
                objects = _read_objects(Path(source.path), is_merged=True) if source.digest else []
            except InputError, OSError:
                self.unreadable_tables |= dict.fromkeys(source.vetters.values(), source.path)
            else:
                self.objects += [each for each in objects if each.catalogue or each.is_confirmed]
        configured_objects = list(_read_configured_objects(project))
        self.objects += configured_objects
        if any(known.catalogue == "TOI" and known.is_in_catalogue for known in configured_objects):
            self.unreadable_tables.clear()
        self._indices_by_star: dict[str, list[int]] = defaultdict(list)
        for index, known in enumerate(self.objects):
            self._indices_by_star[known.signal.star_id].append(index)
        coordinates = np.array([(k.signal.ra, k.signal.dec) for k in self.objects]).reshape(-1, 2)
        self._positions = on_sphere(*coordinates.T)

    def get_max_number(self, star_id: str) -> int:
        """Return the highest NN of the star's TOIs and CTOIs, or 0."""
        targets = (self.objects[index].target for index in self._get_indices(star_id))
        return max((int(target[-2:]) for target in targets if target), default=0)

    def find_matches(self, row: CandidateRow) -> list[Match]:
        position = on_sphere(np.array([row["ra"]]), np.array([row["dec"]]))
        arcsec = np.linalg.norm(self._positions - position, axis=1)
        on_star = {*self._get_indices(row["star_id"]), *np.flatnonzero(arcsec < _SAME_STAR_ARCSEC)}
        ephemeris, baseline = get_ephemeris(row), row["end"] - row["start"]
        matches, unmatched = [], []
        for index in sorted({*on_star, *np.flatnonzero(arcsec < _NEIGHBOUR_ARCSEC)}):
            known = self.objects[index]
            signal = known.signal
            ratio = _compute_period_ratio(ephemeris, baseline, signal)
            is_in_phase = _is_in_transit(row["epoch_bjd"], row, signal)
            if index not in on_star:
                if ratio is not None and is_in_phase:
                    matches.append(Match(known, "neighbour"))
            elif ratio is None:
                unmatched.append(known)
            else:
                has_same_period = ratio == 1 or (ephemeris.single and isnan(signal.period))
                matches.append(
                    Match(known, "exact" if has_same_period and is_in_phase else "alias")
                )
        # Beside an exact match, an object at a harmonic is another planet of a resonant pair.
        exact_matches = [match for match in matches if match.kind == "exact"]
        return exact_matches or matches or _match_events(row, unmatched)

    def _get_indices(self, star_id: str) -> list[int]:
        return [i for name in spellings(star_id) for i in self._indices_by_star.get(name, ())]


def get_ephemeris(row: CandidateRow) -> Ephemeris:
    return Ephemeris(row["period_days"], row["epoch_bjd"], row["duration_hours"] / 24)


def _compute_period_ratio(own: Ephemeris, baseline: float, signal: KnownSignal) -> float | None:
    return period_ratio(own, baseline, signal.period, signal.epoch_bjd, signal.period_error)


def _is_in_transit(time_bjd: float, row: CandidateRow, signal: KnownSignal) -> bool:
    event = Ephemeris(nan, time_bjd, row["duration_hours"] / 24)
    return _compute_period_ratio(event, 0.0, signal) is not None


def _match_events(row: CandidateRow, objects: list[KnownObject]) -> list[Match]:
    """Return aliases at any period ratio: objects whose transits are most of the row's signal."""
    total_fraction = matched_fraction = 0.0
    matches = []
    for rank in range(EVENTS):
        time_bjd, fraction = row[f"event_time{rank}"], row[f"event_share{rank}"]
        transiting = [known for known in objects if _is_in_transit(time_bjd, row, known.signal)]
        total_fraction += fraction
        matched_fraction += fraction * bool(transiting)
        matches += [Match(known, "alias") for known in transiting]
    return list(dict.fromkeys(matches)) if matched_fraction > total_fraction / 2 else []


def _read_configured_objects(project: Project) -> Iterator[KnownObject]:
    """Read every table that names signals: a TOI table may be `--ephemerides` or `--stars`."""
    project_config = project.config
    if project_config.stars:
        with suppress(InputError):  # it need not be a valid table of signals
            yield from _read_objects(config.table(project.path, project_config.stars))
    for path in (*project_config.ephemerides, *project_config.catalogues):
        yield from _read_objects(
            config.table(project.path, path), path in project_config.catalogues
        )


def _read_objects(
    path: Path, is_catalogue: bool = False, is_merged: bool = False
) -> list[KnownObject]:
    """Return the table's TOIs, CTOIs, confirmed planets and false positives."""
    table = read_table(path, ephemerides.KNOWN)
    keys = ("knownobject", "tessdisposition", "promotedtotoi", "discoverydatasource")
    columns = (table.texts(table.find(key)) for key in keys)
    # A colleague's PC or FP is a label, and says nothing of the object's status at ExoFOP.
    has_labels = is_merged and not table.find("tfopwgdisposition", "tfopwgdisp")
    objects = []
    for signal, known_names, tess_disposition, promoted_to, discovery in zip(
        ephemerides.signals_of(table), *columns, strict=True
    ):
        if has_labels and signal.disposition not in _CONFIRMED:
            signal = replace(signal, disposition="")
        names = (signal.name, *known_names.split(SEPARATOR))  # dtvet's exports have `known_object`
        name = next(filter(None, map(EXOFOP_NAME.match, names)), None)
        catalogue = name[1].upper() if name else ""
        prefix = "TOI" if catalogue == "TOI" else "TIC"
        known = KnownObject(
            replace(signal, name=name.string) if name else signal,
            catalogue,
            target=f"{prefix}{name[2]}{name[3]}" if name and name[3] else "",
            tess_disposition=tess_disposition.upper(),
            promoted_to=promoted_to,
            discovery=discovery or "TESS",
            is_in_catalogue=is_catalogue,
        )
        if catalogue or known.is_confirmed or signal.ruled_out:
            objects.append(known)
    return objects
