"""Which stars a run must search, and with what."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from dtvet import __version__
from dtvet.classify.feature_versions import REVISED_VERSIONS
from dtvet.errors import InputError
from dtvet.io.access import is_absent, is_access_denied
from dtvet.io.ids import spellings
from dtvet.io.options import ReadOptions
from dtvet.lightcurve import Star
from dtvet.project import config
from dtvet.project.annotations import corrections
from dtvet.project.batch.input_registration import Entered, Registrar
from dtvet.project.batch.job import BASE_SECONDS, Job, Outcome
from dtvet.project.batch.star_curve import find_edited_path
from dtvet.settings import Settings
from dtvet.storage import codec, database, files, history, store
from dtvet.storage.database import Connection
from dtvet.storage.files import File
from dtvet.storage.store import Made
lazy from dtvet.io.ephemerides import KnownSignal, read_ephemerides
lazy from dtvet.io.stars import read_stars

_STARS_AT_ONCE = 500
_READ_BYTES_PER_SECOND = 1e6
#: The digest of a star's inputs starts with this if it was searched, and not only vetted.
_SEARCHED = "searched "


class Found(NamedTuple):
    stale: list[str]  # stars to search
    errors: Sequence[InputError] = ()


def recipe(settings: Settings) -> str:
    """The part of every star's digest that stands for the code's versions and `settings`."""
    return codec.digest(__version__, REVISED_VERSIONS, settings)


class Planner:
    """Holds the project's settings and tables as they were when the run began."""

    def __init__(self, folder: Path, time_limit: float | None = None) -> None:
        self._folder, self._results, self._time_limit = folder, folder / store.FILE, time_limit
        self.config = config.load(folder)
        self.model = config.model_path(folder, self.config.model)
        self._model_digest = config.model_digest(self.config.model)
        self._common = recipe(self.config.settings)
        self._stars: dict[str, Star] = {}
        self._signals: dict[str, list[KnownSignal]] | None = None
        self._tried: set[str] = set()  # stars that have failed in this run
        self._unlisted: set[str] = set()  # stars that the table of ephemerides lacks
        self._described = False  # whether the stars table has any of the stars
        if self.config.stars:
            self._stars = read_stars(config.table(folder, self.config.stars))
        if self.config.ephemerides:
            self._signals = {}
            for path in self.config.ephemerides:
                for row in read_ephemerides(config.table(folder, path)):
                    self._signals.setdefault(row.star_id, []).append(row)

    def find(self, inputs: Sequence[str | Path], options: ReadOptions | None) -> Iterator[Found]:
        """In small steps: the stars of these inputs, then any others that are out of date.

        A star that has failed is tried again if it is named again, or if its inputs change.
        """
        registrar = Registrar(self._folder)
        for entered in registrar.register_inputs(inputs, options):
            yield self._list_stale(entered, retry=True)
        last_star_id = ""
        while rows := self._read_page(last_star_id):
            is_refreshed = False
            for entered in registrar.refresh_rows(rows):
                is_refreshed = True
                yield self._list_stale(entered, retry=False)
            if is_refreshed and not (rows := self._read_page(last_star_id)):
                return
            last_star_id = rows[-1].star_id
            by_star = [list(group) for _, group in groupby(rows, lambda file: file.star_id)]
            with database.reading(self._results) as db:
                stale = self._stale(db, by_star, retry=False)
            yield Found(stale)

    def _read_page(self, last_star_id: str) -> list[File]:
        with database.reading(self._results) as db:
            return files.page_of_stars(db, self._folder, last_star_id, _STARS_AT_ONCE)

    def _list_stale(self, entered: Entered, retry: bool) -> Found:
        with database.reading(self._results) as db:
            stars = [files.of_star(db, self._folder, star) for star in dict.fromkeys(entered.stars)]
            return Found(self._stale(db, stars, retry), entered.errors)

    def jobs(self, stars: Sequence[str]) -> list[Job]:
        if not stars:
            return []
        saved = self._corrections(stars)
        with database.reading(self._results) as db:
            known = [files.of_star(db, self._folder, star) for star in stars]
            return [self._job(db, own, saved) for own in known if own]

    def save(self, finished: Sequence[tuple[Job, Outcome]]) -> list[str]:
        """Store results. Returns the stars that gained a file or a correction in the meantime."""
        again, records = [], []
        with database.writing(self._results) as db:
            saved = self._corrections([job.star_id for job, _ in finished])
            for job, (record, errors) in finished:
                known = files.of_star(db, self._folder, job.star_id)
                if not known:  # its file has turned out to hold another star
                    continue
                current = self._job(db, known, saved)
                if (current.made, current.paths) != (job.made, job.paths):
                    again.append(job.star_id)
                    continue
                made = job.made
                if record is not None and errors and self._forget_deleted(db, known):
                    made = self._job(db, files.of_star(db, self._folder, job.star_id), saved).made
                if record is None and (
                    files.get_changed_path(db, self._folder, job.star_id)
                    or find_edited_path(self._folder, known)
                ):
                    store.remove(db, job.star_id)
                store.clear_failures(db, job.star_id)
                store.add_failures(db, job.star_id, errors, made.inputs)
                if errors:
                    self._tried.add(job.star_id)
                if record is not None:
                    records.append((record, made))
            store.put(db, records)
        return again

    def _forget_deleted(self, db: Connection, known: Sequence[File]) -> bool:
        """A deleted file is reported once. One whose whole folder has gone may yet come back."""
        gone = [f for f in known if is_absent(f.path) and f.path.parent.exists()]
        if len(gone) == len(known):
            return False
        for file in gone:
            files.forget(db, self._folder, file.path, file.star_id)
        return bool(gone)

    def star_count(self) -> int:
        with database.reading(self._results) as db:
            return files.count_stars(db)

    def notices(self) -> list[str]:
        notices = [
            f"{path} cannot be read, so the project's copy is used"
            for path in self.config.tables
            if is_access_denied(path)
        ]
        if self._unlisted:
            notices.append(
                f"{len(self._unlisted):,} stars, such as {min(self._unlisted)}, are not in "
                f"{' or '.join(self.config.ephemerides)}, so they have no candidates"
            )
        if self._stars and not self._described and self.star_count():
            notices.append(f"none of the stars is in {self.config.stars}")
        return notices

    def _stale(self, db: Connection, stars: Sequence[list[File]], retry: bool) -> list[str]:
        saved = self._corrections([known[0].star_id for known in stars if known])
        stale = []
        for known in filter(None, stars):
            star_id = known[0].star_id
            wanted, made = self._job(db, known, saved).made, store.made(db, star_id)
            if store.failed_on(db, star_id) == wanted.inputs:
                if retry and star_id not in self._tried:
                    stale.append(star_id)
            elif made != wanted:
                stale.append(star_id)
        return stale

    def _corrections(self, stars: Iterable[str]) -> dict[str, corrections.ActiveCorrections]:
        entries = history.read_corrections(self._folder / history.FILE, stars)
        return {star: corrections.get_active_corrections(own) for star, own in entries.items()}

    def _job(
        self, db: Connection, known: list[File], saved: dict[str, corrections.ActiveCorrections]
    ) -> Job:
        star_id = known[0].star_id
        keys = spellings(star_id) if self._stars or self._signals else ()
        star = next((self._stars[key] for key in keys if key in self._stars), None)
        self._described |= star is not None
        given = None
        if self._signals is not None:
            given = tuple(row for key in keys for row in self._signals.get(key, ()))
            # A table of ephemerides never takes away what an earlier search found on other stars.
            if not given and store.made(db, star_id).inputs.startswith(_SEARCHED):
                given = None
            elif not given:
                self._unlisted.add(star_id)
        inputs = self._common + codec.digest(sorted(file.stamp for file in known), star, given)
        if len({file.options for file in known}) > 1:
            inputs += " per-file options"  # format 1 applied one file's options to all of them
        in_force = saved.get(star_id, ())
        reading = sum(file.size for file in known) / _READ_BYTES_PER_SECOND
        return Job(
            star_id=star_id,
            read_options=files.get_read_options(known),
            settings=self.config.settings,
            model=self.model,
            star=star,
            given=given,
            corrections=in_force,
            made=Made(
                _SEARCHED * (given is None) + inputs,
                self._model_digest,
                corrections.compute_digest(in_force),
            ),
            seconds=self._time_limit or BASE_SECONDS + reading,
            fixed_limit=self._time_limit is not None,
        )
