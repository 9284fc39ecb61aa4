"""The results file: everything that a search can make again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import fsdecode, fsencode
from pathlib import Path
from typing import Any, NamedTuple

from dtvet.errors import InputError
from dtvet.results import Candidate, StarResult
from dtvet.storage import codec, column_chunks, database
from dtvet.storage.column_chunks import Row
from dtvet.storage.columns import MATCH_OUTCOMES, MATCHES
from dtvet.storage.database import Connection, ProjectError
from dtvet.storage.rows import candidate_row, star_row
from dtvet.storage.schemas import records_v2
from dtvet.storage.schemas.record_dump import dump_candidate, dump_result
from dtvet.storage.schemas.record_load import load_candidate, load_result
from dtvet.storage.signals import SAME, overlap, signal_of

FILE = database.RESULTS_FILE

SCHEMA = f"""
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT OR IGNORE INTO meta VALUES ('revision', 0);
CREATE TABLE IF NOT EXISTS files (
    star_id TEXT, path BLOB, size INTEGER, modified INTEGER, stamp TEXT, options TEXT,
    digest TEXT, is_anonymous INTEGER, PRIMARY KEY (star_id, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_path ON files (path);
CREATE INDEX IF NOT EXISTS files_by_digest ON files (digest);
CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY, options TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (
    star_id TEXT, path BLOB, cause TEXT, inputs TEXT, PRIMARY KEY (star_id, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stars (
    star_id TEXT PRIMARY KEY, row INTEGER, inputs TEXT, model TEXT, corrections TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, vocabulary TEXT, record BLOB);
{column_chunks.SCHEMA}
"""
#: Five records of false alarms fill a page of this size; the default size would hold one.
_PAGE_BYTES = 16384
#: The failure that a migration records when it drops an undecodable result. The text is stored.
DROPPED_RESULT_CAUSE = "its stored result was damaged; the next run searches it again"
_UNMATCHED = {name: column_chunks.blank(name, 1)[0] for name in (*MATCHES, *MATCH_OUTCOMES)}


class Made(NamedTuple):
    """Digests of what made a result. A run redoes the star when one of them changes."""

    inputs: str = ""  # files, settings, tables and dtvet's version
    model: str = ""
    corrections: str = ""


@dataclass(frozen=True, eq=False)
class Record:
    """One star as stored."""

    result: StarResult  # with the vetters' corrections
    originals: tuple[Candidate, ...] = ()  # the corrected candidates, as they were found
    ids: tuple[int, ...] = ()  # of `result.candidates`; given on storing

    def found(self, candidate: Candidate) -> Candidate:
        """A candidate as it was before any correction."""
        return next((c for c in self.originals if c.number == candidate.number), candidate)


class Failure(NamedTuple):
    path: str
    star_id: str  # empty if the file did not get as far as naming one
    cause: str


def make(path: Path) -> None:
    database.create(path, SCHEMA, _PAGE_BYTES)


def get_meta(db: Connection, key: str, default: Any = None) -> Any:
    found = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return default if found is None else found[0]


def set_meta(db: Connection, key: str, value: str | int | bytes) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))


def made(db: Connection, star_id: str) -> Made:
    """A dropped result leaves the prefix of `inputs`, which says whether the star was searched."""
    query = """SELECT inputs, model, corrections FROM stars WHERE star_id = :star_id
        UNION ALL SELECT inputs, '', '' FROM failures WHERE star_id = :star_id AND cause = :cause"""
    parameters = {"star_id": star_id, "cause": DROPPED_RESULT_CAUSE}
    return Made(*db.execute(query, parameters).fetchone() or ())


def list_outdated_stars(db: Connection, recipe: str) -> list[str]:
    """Return the stars whose input digest lacks `recipe`, the version and settings' digest."""
    query = "SELECT star_id FROM stars WHERE NOT instr(inputs, ?)"
    return [star_id for (star_id,) in db.execute(query, (recipe,))]


def count_outdated_stars(db: Connection, recipe: str) -> dict[str, int]:
    """Return, for each model that has scored stars, how many of them are outdated."""
    query = "SELECT model, sum(NOT instr(inputs, ?)) FROM stars GROUP BY model ORDER BY model"
    return dict(db.execute(query, (recipe,)))


def list_stars_of_other_models(db: Connection, model_digest: str) -> list[str]:
    query = "SELECT star_id FROM stars WHERE model != ? ORDER BY row"
    return [star_id for (star_id,) in db.execute(query, (model_digest,))]


def get(db: Connection, star_id: str) -> Record | None:
    query = "SELECT vocabulary, record FROM stars LEFT JOIN records USING (row) WHERE star_id = ?"
    if (row := db.execute(query, (star_id,)).fetchone()) is None:
        return None
    dictionary_key, data = row
    with codec.translate_decode_errors(f"the result of {star_id}"):
        stored = records_v2.decode_record(data, get_meta(db, dictionary_key))
        originals = tuple(map(load_candidate, stored.originals))
        return Record(load_result(stored.result), originals, stored.ids)


def existing(db: Connection, star_id: str) -> Record:
    if (record := get(db, star_id)) is None:
        raise ProjectError(f"{star_id} has no result in this project")
    return record


def put(db: Connection, stars: Iterable[tuple[Record, Made]]) -> list[Record]:
    """Store or replace stars. A candidate that was there before, by its transits, keeps its id."""
    next_row, next_id = column_chunks.size(db, "stars"), column_chunks.size(db, "candidates")
    star_rows: dict[int, Row] = {}
    rows: dict[int, Row] = {}
    stored = []
    for record, digests in stars:
        result = record.result
        known = db.execute("SELECT row FROM stars WHERE star_id = ?", (result.star_id,)).fetchone()
        old = get(db, result.star_id) if known else None
        row, next_row = (known[0], next_row) if known else (next_row, next_row + 1)
        rows |= {id_: {"present": 0.0} for id_ in (old.ids if old else ())}
        ids = []
        for candidate, (id_, moved) in zip(result.candidates, _heirs(old, record), strict=True):
            if id_ is None:
                id_, next_id = next_id, next_id + 1
            ids.append(id_)
            rows[id_] = candidate_row(result, candidate, record.found(candidate)) | {"star": row}
            if moved:
                rows[id_] |= _UNMATCHED
        star_rows[row] = star_row(result)
        stored.append(replace(record, ids=tuple(ids)))
        db.execute("REPLACE INTO stars VALUES (?, ?, ?, ?, ?)", (result.star_id, row, *digests))
        _write_record(db, row, stored[-1])
    column_chunks.write_rows(db, "stars", star_rows)
    column_chunks.write_rows(db, "candidates", rows)
    if stored:
        _note_change(db)
    return stored


def remove(db: Connection, star_id: str) -> None:
    """Take a star's result away. Its labels stay, as lost rows."""
    clear_failures(db, star_id)
    if (record := get(db, star_id)) is not None:
        (row,) = db.execute("SELECT row FROM stars WHERE star_id = ?", (star_id,)).fetchone()
        db.execute("DELETE FROM stars WHERE star_id = ?", (star_id,))
        db.execute("DELETE FROM records WHERE row = ?", (row,))
        column_chunks.write_rows(db, "stars", {row: {"present": 0.0}})
        column_chunks.write_rows(db, "candidates", {id_: {"present": 0.0} for id_ in record.ids})
        _note_change(db)


def _note_change(db: Connection) -> None:
    """Make the batch's second pass due."""
    set_meta(db, "changes", get_meta(db, "changes", 0) + 1)


def _heirs(old: Record | None, new: Record) -> list[tuple[int | None, bool]]:
    """For each new candidate, the id that it inherits, and whether its transits have moved."""
    heirs: list[tuple[int | None, bool]] = [(None, False)] * len(new.result.candidates)
    if old is None:
        return heirs
    pairs = []
    for id_, before in zip(old.ids, old.result.candidates, strict=True):
        for place, after in enumerate(new.result.candidates):
            now = overlap(signal_of(old.result, before), signal_of(new.result, after))
            found = overlap(
                signal_of(old.result, old.found(before)), signal_of(new.result, new.found(after))
            )
            pairs.append((max(now, found), found, id_, place, now < SAME))
    for shared, _, id_, place, moved in sorted(pairs, reverse=True):
        if shared > 0 and heirs[place][0] is None and all(id_ != taken for taken, _ in heirs):
            heirs[place] = (id_, moved)
    return heirs


def _write_record(db: Connection, row: int, record: Record) -> None:
    originals = tuple(map(dump_candidate, record.originals))
    stored = records_v2.Record(dump_result(record.result), originals, record.ids)
    dictionary_key = records_v2.compute_dictionary_key(stored)
    if (dictionary := get_meta(db, dictionary_key)) is None:
        dictionary = records_v2.build_dictionary(stored)
        set_meta(db, dictionary_key, dictionary)
    if not isinstance(dictionary, bytes):
        raise database.SchemaError(f"the meta value {dictionary_key!r} is not a blob")
    data = records_v2.encode_record(stored, dictionary)
    db.execute("REPLACE INTO records VALUES (?, ?, ?)", (row, dictionary_key, data))


def add_failures(db: Connection, star_id: str, errors: Iterable[InputError], inputs: str) -> None:
    """`inputs` is the digest of the star's inputs when it failed."""
    rows = [(star_id, fsencode(e.path), printable(e.cause), inputs) for e in errors]
    db.executemany("REPLACE INTO failures VALUES (?, ?, ?, ?)", rows)


def clear_failures(db: Connection, star_id: str, path: Path | None = None) -> None:
    """Forget a star's failures, or only that of one file."""
    if path is None:
        db.execute("DELETE FROM failures WHERE star_id = ?", (star_id,))
    else:
        db.execute("DELETE FROM failures WHERE star_id = ? AND path = ?", (star_id, fsencode(path)))


def failed_on(db: Connection, star_id: str) -> str | None:
    """The digest of the inputs on which a star failed, if it did."""
    found = db.execute("SELECT inputs FROM failures WHERE star_id = ?", (star_id,)).fetchone()
    return found and str(found[0])


def failures(db: Connection) -> list[Failure]:
    found = db.execute("SELECT path, star_id, cause FROM failures ORDER BY path, star_id")
    return [Failure(fsdecode(path), star_id, cause) for path, star_id, cause in found]


def printable(text: str) -> str:
    """Text that can be stored, though it came from a file name that is not valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
