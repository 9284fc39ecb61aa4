"""Reading a project's results."""

from collections.abc import Iterable
from os import fsdecode
from pathlib import Path

from dtvet.io.ids import is_catalogued
from dtvet.results import Candidate
from dtvet.storage import database, files, store
from dtvet.storage.database import ProjectError
from dtvet.storage.entries import FileIdentity
from dtvet.storage.store import Failure, Record


class ResultRepository:
    """Each method is one transaction, and any thread may call it."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / store.FILE

    def find_record(self, star_id: str) -> Record | None:
        with database.reading(self.path) as db:
            return store.get(db, star_id)

    def get_record(self, star_id: str) -> Record:
        """Raises ProjectError if the star has no result."""
        with database.reading(self.path) as db:
            return store.existing(db, star_id)

    def list_candidate_ids(self, star_id: str) -> tuple[int, ...]:
        return self.get_record(star_id).ids

    def list_failures(self) -> list[Failure]:
        with database.reading(self.path) as db:
            return store.failures(db)

    def get_file_identities(self, star_ids: Iterable[str]) -> dict[str, FileIdentity]:
        """Return the file of each of these stars that dtvet named after its file."""
        directory, star_ids = self.path.parent, [s for s in star_ids if not is_catalogued(s)]
        if not star_ids:
            return {}
        with database.reading(self.path) as db:
            return {
                star_id: FileIdentity(
                    star_id, fsdecode(files.spelled(directory, file.path)), file.digest
                )
                for star_id in star_ids
                for file in files.of_star(db, directory, star_id)
                if file.is_anonymous
            }


def find_candidate(record: Record, id_: int) -> Candidate:
    if id_ not in record.ids:
        raise ProjectError(f"a new search of {record.result.star_id} has replaced this candidate")
    return record.result.candidates[record.ids.index(id_)]
