"""The second pass over a project: the questions that one star cannot answer by itself."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import closing
from math import inf
from pathlib import Path

import numpy as np
lazy from scipy.spatial import KDTree

from dtvet import __version__
from dtvet.arrays import Floats, Ints
from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError
from dtvet.io.ids import spellings
from dtvet.project import config
from dtvet.project.batch.engines import LocalEngine
from dtvet.project.batch.error_log import log_traceback
from dtvet.project.project import Project
from dtvet.project.query import verdicts
from dtvet.project.query.queue import by_star
from dtvet.project.query.table import Table
from dtvet.storage import codec, column_chunks, database, store
from dtvet.storage.columns import MATCH_OUTCOMES, MATCHES, SEPARATOR
from dtvet.storage.rows import EVENTS
from dtvet.vetting.checks import TESTS
from dtvet.vetting.matching_crowds import shared_events, shared_periods
from dtvet.vetting.matching_known import period_ratio
from dtvet.vetting.matching_sky import on_sphere, pixel_arcsec
from dtvet.vetting.thresholds import defaults
lazy from dtvet.io.ephemerides import KnownSignal, read_ephemerides
lazy from dtvet.io.stars import read_neighbours
lazy from dtvet.vetting.matching_ephemerides import Signals, match_ephemerides
lazy from dtvet.vetting.matching_neighbours import possible_hosts

type Columns = dict[str, np.ndarray]

#: More candidates are compared in a worker, which keeps the time and memory out of the window.
_IN_PROCESS = 20_000
_PAGES_AT_ONCE = 40
#: A catalogued object this near, in arcseconds, is on the same star, whatever it calls the star.
_KNOWN_ARCSEC = 3.0
_NAMED_NEIGHBOURS = 5
_CONFIRMED = {"CP", "KP", "CONFIRMED"}


class _Batch:
    """The candidates in the catalogue's order, so that no tie depends on the order of arrival."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.ids = by_star(table, table.stored_ids)
        self.position = on_sphere(self["ra"], self["dec"])
        surveys = self["survey"].tolist()
        widths = {survey: pixel_arcsec(survey) for survey in set(surveys)}
        self.pixel = np.array([widths[survey] for survey in surveys])

    def __getitem__(self, name: str) -> np.ndarray:
        return np.asarray(self._table.column(name)[self.ids])

    def blank(self, *names: str) -> Columns:
        return {name: column_chunks.blank(name, self.ids.size) for name in names}


def is_due(folder: Path) -> bool:
    """Whether a result, a threshold or a table has changed since the last pass."""
    with database.reading(folder / store.FILE) as db:
        done = store.get_meta(db, "matched")
    return not config.load(folder).packed and done != _state(folder)


def _state(folder: Path) -> str:
    settled = config.load(folder)
    tables = [config.table(folder, p) for p in (*settled.catalogues, settled.neighbours) if p]
    with database.reading(folder / store.FILE) as db:
        changes = store.get_meta(db, "changes")
    return codec.digest(__version__, changes, settled.settings, [*map(config.checksum, tables)])


def match(folder: Path, cancelled: Callable[[], bool] = lambda: False) -> None:
    """Compare the candidates with each other and with the project's tables, if that is due."""
    if not is_due(folder):
        return
    with database.reading(folder / store.FILE) as db:
        count = column_chunks.size(db, "candidates")
    if count <= _IN_PROCESS:
        _match(folder)
        return
    with closing(LocalEngine(1)) as engine:
        apart = engine.submit(_match_apart, folder, inf)
        while wait([apart], 0.1).not_done:
            if cancelled():
                return
        if failure := apart.exception():
            cause = log_traceback(folder, "comparing stars", failure)
            raise DtvetError(f"the stars could not be compared: {cause}")
        if (error := apart.result()) is not None:
            raise error


def _match_apart(folder: Path, _tell: object) -> database.ProjectError | None:
    try:
        _match(folder)
    except database.ProjectError as error:
        return error
    return None


def _match(folder: Path) -> None:
    state, project = _state(folder), Project.open(folder)
    if project.candidates.ids.max(initial=-1) >= 0:
        batch = _Batch(project.candidates)
        found = batch.blank(*MATCHES, *MATCH_OUTCOMES)
        limits = {**defaults(), **project.settings.thresholds}
        for part in _compare(batch, folder, project.config, limits["ephemeris_match"]):
            found |= part
        found["compared"][:] = 1
        for test, column in verdicts.VALUES.items():
            fails = np.less if TESTS[test].fails == "below" else np.greater
            rows, failed = fails(found[column], limits[test]), found["batch_failed"]
            failed[rows] = [f"{old}{SEPARATOR}{test}" if old else test for old in failed[rows]]
        _save(project.results.path, batch.ids, found)
    with database.writing(project.results.path) as db:
        store.set_meta(db, "matched", state)


def _compare(
    batch: _Batch, folder: Path, settled: config.Config, limit: float
) -> Iterator[Columns]:
    yield _crowds(batch)
    yield _ephemerides(batch, limit)
    if settled.catalogues:
        tables = (read_ephemerides(config.table(folder, path)) for path in settled.catalogues)
        yield _known(batch, [row for table in tables for row in table])
    if settled.neighbours:
        yield _neighbours(batch, config.table(folder, settled.neighbours))


def _save(results: Path, ids: Ints, found: Columns) -> None:
    count = int(ids.max()) + 1
    for name, values in found.items():
        found[name] = column_chunks.blank(name, count)
        found[name][ids] = values
    numbers = range((count - 1) // column_chunks.ROWS + 1)
    for first in numbers[::_PAGES_AT_ONCE]:
        with database.writing(results) as db:
            for page in numbers[first : first + _PAGES_AT_ONCE]:
                column_chunks.write_page(db, "candidates", page, found)


def _codes(words: np.ndarray) -> Ints:
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(word, len(seen)) for word in words.tolist()])


def _crowds(batch: _Batch) -> Columns:
    star, field = batch["star"].astype(np.int64), _codes(batch["event_field"])
    periods = shared_periods(batch["period_days"], star, field)
    times, shares = (
        np.column_stack([batch[f"event_{what}{rank}"] for rank in range(EVENTS)])
        for what in ("time", "share")
    )
    return {
        "shared_period_stars": periods.others,
        "shared_period_chance": periods.chance,
        "shared_events": shared_events(times, shares, star, field),
    }


def _ephemerides(batch: _Batch, limit: float) -> Columns:
    other, from_other, arcsec, chance, convincing = match_ephemerides(
        Signals(
            star=batch["star"].astype(np.int64),
            position=batch.position,
            mag=batch["star_mag"],
            pixel=batch.pixel,
            period=batch["period_days"],
            epoch=batch["epoch_bjd"],
            duration=batch["duration_hours"] / 24,
            depth=batch["depth_ppm"],
            baseline=batch["end"] - batch["start"],
            eclipse=batch["own_verdict"] != "FA",
        )
    )
    shown, names = convincing & (chance < limit), batch["star_id"]
    return {
        "ephemeris_match": np.where(shown, names[other], ""),
        "ephemeris_source": np.where(shown, np.where(from_other, names[other], names), ""),
        "ephemeris_match_chance": np.where(shown, chance, np.nan),
        "ephemeris_match_arcsec": np.where(shown, arcsec, np.nan),
        "source_chance": np.where((convincing & from_other) | np.isnan(chance), chance, 1.0),
    }


def _known(batch: _Batch, listed: Sequence[KnownSignal]) -> Columns:
    found = batch.blank("known_object", "known_disposition", "known_period_ratio")
    found["known_false"] = np.zeros(batch.ids.size)
    period, epoch, hours = batch["period_days"], batch["epoch_bjd"], batch["duration_hours"]
    baseline, dated = batch["end"] - batch["start"], batch["time_system"] == "BJD"
    for row, places in _listed_for(batch, listed).items():
        own, hits = Ephemeris(period[row], epoch[row], hours[row] / 24), []
        for known in (listed[place] for place in sorted(places)):
            when = known.epoch_bjd if dated[row] else np.nan
            ratio = period_ratio(own, baseline[row], known.period, when, known.period_error)
            if ratio is not None:
                hits.append((ratio, known))
        if not hits:
            continue
        # Beside a signal at the very period, one at a harmonic is another planet.
        hits = [hit for hit in hits if hit[0] == 1] or hits
        objects = {known.name or known.star_id: known for _, known in hits}
        dispositions = [known.disposition for known in objects.values()]
        found["known_object"][row] = SEPARATOR.join(objects)
        found["known_disposition"][row] = SEPARATOR.join(dispositions).strip(SEPARATOR)
        found["known_period_ratio"][row] = hits[0][0]
        confirmed = not _CONFIRMED.isdisjoint(map(str.upper, dispositions))
        found["known_false"][row] = any(k.ruled_out for _, k in hits) and not confirmed
    return found


def _listed_for(batch: _Batch, listed: Sequence[KnownSignal]) -> dict[int, set[int]]:
    """The catalogues' rows on each candidate's star, by its name or by its position."""
    by_name: dict[str, list[int]] = {}
    for place, known in enumerate(listed):
        by_name.setdefault(known.star_id, []).append(place)
    rows: dict[int, set[int]] = {}
    for row, star_id in enumerate(batch["star_id"].tolist()):
        for name in by_name.keys() & spellings(star_id):
            rows.setdefault(row, set()).update(by_name[name])
    sky = _positions(listed)
    theirs, ours = (np.flatnonzero(np.isfinite(p).all(axis=1)) for p in (sky, batch.position))
    near = KDTree(batch.position[ours]).query_ball_point(sky[theirs], _KNOWN_ARCSEC)
    for place, hits in zip(theirs.tolist(), near, strict=True):
        for row in ours[hits].tolist():
            rows.setdefault(row, set()).add(place)
    return rows


def _positions(stars: Sequence) -> Floats:
    return on_sphere(np.array([s.ra for s in stars]), np.array([s.dec for s in stars]))


def _neighbours(batch: _Batch, path: Path) -> Columns:
    listed = read_neighbours(path)
    mags, depths = np.array([star.mag for star in listed]), batch["depth_ppm"] / 1e6
    hosts = possible_hosts(
        batch.position, batch["star_mag"], batch.pixel, depths, _positions(listed), mags
    )
    named: dict[int, list[str]] = {}
    rank = np.arange(hosts.candidate.size) - np.searchsorted(hosts.candidate, hosts.candidate)
    first = (column[rank < _NAMED_NEIGHBOURS].tolist() for column in hosts[1:])
    for row, place, arcsec, depth in zip(*first, strict=True):
        needs = f"a {100 * depth:.2g}% eclipse" if depth > 0 else "no magnitude"
        name = listed[place].star_id or "a star"
        named.setdefault(row, []).append(f"{name} ({arcsec:.0f} arcsec, {needs})")
    found = batch.blank("neighbours") | {"neighbour_hosts": hosts.number}
    found["neighbours"][list(named)] = [f"{SEPARATOR} ".join(n) for n in named.values()]
    return found
