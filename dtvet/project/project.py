"""A project: a directory of results, which can be recomputed, and labels, which cannot."""

import getpass
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from dtvet.arrays import Ints
from dtvet.io.access import require_access
from dtvet.lightcurve import LightCurve
from dtvet.project import config
from dtvet.project.annotations.correction_service import CorrectionService
from dtvet.project.annotations.service import AnnotationService
from dtvet.project.annotations.undo import UndoStack
from dtvet.project.batch.star_curve import load_curve
from dtvet.project.directory import prepare
from dtvet.project.query.candidates import Candidates
from dtvet.project.query.table import Table
from dtvet.project.query.verdicts import with_batch_checks
from dtvet.results import Candidate, StarResult
from dtvet.settings import Settings
from dtvet.storage import backups, database, history, store
from dtvet.storage.column_cache import StoredColumns
from dtvet.storage.database import ProjectError
from dtvet.storage.entries import normalise_name
from dtvet.storage.repository import ResultRepository, find_candidate
lazy from dtvet.classify.models import Models


def is_project(path: str | Path) -> bool:
    return any((Path(path) / name).is_file() for name in (history.FILE, store.FILE))


class Project:
    """Use the tables, and whatever saves, from one thread; the rest from any."""

    def __init__(self, path: Path, vetter: str | None) -> None:
        """Call `open` or `create` instead."""
        self.path = path
        self.results = ResultRepository(path)
        self._stored = (
            StoredColumns(self.results.path, "stars"),
            StoredColumns(self.results.path, "candidates"),
        )
        self._revision = 0
        self.stars, self.candidates = Table(self._stored[0]), Candidates(*self._stored)
        self.undo_stack = UndoStack()
        tables = (self.stars, self.candidates)
        self.annotations = AnnotationService(path, self.results, tables, self.undo_stack)
        self.corrections = CorrectionService(self)
        self.vetter = vetter or _get_login_name()

    @classmethod
    def open(cls, path: str | Path, vetter: str | None = None, read_only: bool = False) -> Project:
        """`vetter` defaults to the assigned vetter, or else the login name.

        With `read_only`, opening changes no file.
        """
        if not is_project(path):
            require_access(path)
            raise ProjectError(f"{path}: this is not a dtvet project")
        directory = prepare(path, read_only)
        project = cls(directory, vetter or config.load(directory).assigned_vetter)
        project.refresh()
        if not read_only:
            with suppress(ProjectError):  # the project may be read-only, or its disk full
                project.annotations.record_file_digests()
            backups.back_up(project.path, project.annotations.last_seq, force=True)
        return project

    @classmethod
    def create(cls, path: str | Path, vetter: str | None = None) -> Project:
        """Open a project, creating it first if it does not exist."""
        return cls.open(path if is_project(path) else prepare(path), vetter)

    def snapshot(self, everything: bool = False) -> Project:
        """A private view for another thread, with the annotations as the catalogue has them.

        With `everything`, all columns are read at one instant, whatever a run writes afterwards.
        """
        copy = Project(self.path, self.vetter)
        copy.stars.view_as(None)
        copy.candidates.view_as(None)
        copy.refresh(everything)
        return copy

    @property
    def vetter(self) -> str:
        return self.annotations.vetter

    @vetter.setter
    def vetter(self, name: str) -> None:
        self.annotations.vetter = normalise_name(name)
        self.stars.view_as(self.vetter)
        self.candidates.view_as(self.vetter)

    @property
    def read_only(self) -> bool:
        return not (os.access(self.path, os.W_OK) and os.access(self.annotations.path, os.W_OK))

    def refresh(self, everything: bool = False) -> bool:
        """Take in what has been written since the last call. True if there was anything."""
        changed: list[Ints] = [np.empty(0, np.int64)] * 2
        with database.reading(self.results.path) as db:
            revision = store.get_meta(db, "revision")
            if has_new_results := revision != self._revision:
                changed = [stored.refresh(db) for stored in self._stored]
            self.stars.pin(db, everything)
            self.candidates.pin(db, everything)
        self._revision = revision
        self.stars.update([], changed[0])
        self.candidates.update([], changed[1])
        return self.annotations.refresh() or has_new_results

    @property
    def config(self) -> config.Config:
        return config.load(self.path)

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def configure(self, **changes: Any) -> None:
        """Check and remember any of the Config's fields. The next run redoes what they change."""
        config.update(self.path, **changes)

    def models(self) -> Models:
        return config.models_at(config.model_path(self.path, self.config.model))

    def star_of(self, id_: int) -> str:
        return str(self.candidates.value(id_, "star_id"))

    def get_result(self, star_id: str) -> StarResult:
        """Return a star's result, with the vetters' corrections and the batch's checks."""
        return self._get_checked_record(star_id).result

    def _get_checked_record(self, star_id: str) -> store.Record:
        thresholds = self.settings.thresholds
        with database.reading(self.results.path) as db:
            return with_batch_checks(db, store.existing(db, star_id), thresholds)

    def curve(self, star_id: str) -> LightCurve:
        """The star's light curve as read, with the stellar values that its result used."""
        return load_curve(self.path, star_id)

    def load(self, id_: int, curve: LightCurve | None = None) -> tuple[StarResult, Candidate]:
        """Return a row's star and candidate. An orphaned row is fitted again on its light curve."""
        if self.candidates.is_orphaned(id_):
            return self.corrections.refit_orphan(id_, curve)
        record = self._get_checked_record(self.star_of(id_))
        return record.result, find_candidate(record, id_)


def _get_login_name() -> str:
    try:
        return getpass.getuser()
    except OSError:  # a container's user may have no name
        return "vetter"
