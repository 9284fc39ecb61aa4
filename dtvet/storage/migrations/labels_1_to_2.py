"""`labels.sqlite`, from format 1 to format 2.

Format 1 did not record a signal's siblings, its time offset or its file. They are taken from the
project's results where those still hold the signal. Nor did it record which entry replaced which.
"""

import json
from collections import defaultdict
from contextlib import suppress
from math import nan
from os import fsdecode
from pathlib import Path
from typing import Any

import msgspec

from dtvet.ephemeris import Ephemeris
from dtvet.io.ids import file_stem, is_catalogued
from dtvet.results import Correction
from dtvet.storage import database, files, history, store
from dtvet.storage.database import Connection, CorruptFileError, SchemaError
from dtvet.storage.entries import CORRECTION, Entry, FileIdentity, SavedCorrection
from dtvet.storage.schemas.labels import decode_correction, encode_correction
from dtvet.storage.signals import Signal
from dtvet.storage.subjects import Similarity, Subject, collect_signals, compare, match_signal

#: The tables of format 1, against which a foreign file is checked before it is migrated.
SCHEMA = """
CREATE TABLE IF NOT EXISTS history (
    seq INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, time REAL NOT NULL, vetter TEXT NOT NULL,
    kind TEXT NOT NULL, value TEXT NOT NULL, star_id TEXT NOT NULL, seen TEXT NOT NULL,
    origin TEXT NOT NULL,
    period REAL, epoch REAL, duration REAL,
    found_period REAL, found_epoch REAL, found_duration REAL, start REAL, end REAL);
CREATE INDEX IF NOT EXISTS corrections ON history (star_id) WHERE kind = 'correction';
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER IF NOT EXISTS no_delete BEFORE DELETE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
"""


class _Ephemeris(msgspec.Struct, forbid_unknown_fields=True):
    period: float
    epoch: float
    duration: float


class _Correction(msgspec.Struct, forbid_unknown_fields=True):
    ephemeris: _Ephemeris | None
    masked: tuple[tuple[float, float], ...]
    detrend_days: float | None


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    correction: _Correction
    time_offset: float
    added: bool


def migrate(db: Connection, directory: Path) -> None:
    entries = [_convert_row(*row) for row in db.execute("SELECT * FROM history ORDER BY seq")]
    results_path = directory / store.FILE
    if database.read_format(results_path) == database.FORMAT:
        with suppress(CorruptFileError), database.reading(results_path) as results_db:
            entries = _add_context(entries, results_db, directory)
    db.execute("DROP TABLE history")
    for statement in history.STATEMENTS:
        db.execute(statement)
    history.insert(db, _follow_corrections(_link_entries(entries)))


def _convert_row(seq: int, uid: Any, time: Any, *cells: Any) -> Entry:
    vetter, kind, value, star_id, seen_text, origin = map(str, cells[:6])
    try:
        # json, unlike msgspec, reads the NaN that format 1 wrote.
        seen = msgspec.convert(json.loads(seen_text), dict[str, float | str | None])
        time_offset = 0.0 if seen.get("time_system") == "file's own time" else nan
        if kind == CORRECTION and value:
            value, time_offset = _convert_correction(value)
        subject = None
        if cells[7] is not None:
            days = [nan if number is None else float(number) for number in cells[6:]]
            judged, found = Signal(*days[:3], *days[6:]), Signal(*days[3:])
            subject = Subject(judged, found, time_offset=time_offset)
        entry = Entry(vetter, kind, value, star_id, subject, uid=str(uid), time=float(time))
    except (TypeError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise SchemaError(f"entry {seq} is invalid: {error}") from error
    source = Path(str(seen.get("source", "")))
    is_anonymous = not is_catalogued(star_id) and (
        star_id == file_stem(source) or Path(star_id).name == source.name
    )
    return entry._replace(
        seen={
            name: store.printable(v) if isinstance(v, str) else v
            for name, v in seen.items()
            if v is not None
        },
        file=FileIdentity(star_id, str(source), "") if is_anonymous else None,
        origin=origin,
    )


def _convert_correction(text: str) -> tuple[str, float]:
    """Return a correction's value in format 2, and the offset that its times exclude."""
    saved = msgspec.convert(json.loads(text), _Saved)
    old = saved.correction
    ephemeris = Ephemeris(*msgspec.structs.astuple(old.ephemeris)) if old.ephemeris else None
    correction = Correction(ephemeris, old.masked, old.detrend_days)
    return encode_correction(SavedCorrection(correction, saved.added)), saved.time_offset


def _add_context(entries: list[Entry], db: Connection, directory: Path) -> list[Entry]:
    indices_by_star = defaultdict(list)
    for index, entry in enumerate(entries):
        # A rebuild of the results may have given the file's id to another star.
        holders = files.at_path(db, directory, Path(entry.file.path)) if entry.file else []
        indices_by_star[holders[0].star_id if len(holders) == 1 else entry.star_id].append(index)
    entries = entries.copy()
    for star_id, indices in indices_by_star.items():
        identity, record = _identify_file(db, directory, star_id), store.get(db, star_id)
        signals = record and collect_signals(record.result, record.originals)
        for index in indices:
            entry = entries[index]
            subject = entry.subject
            match = signals.match_found(subject) if signals and subject else None
            if signals and subject and match and match.similarity >= Similarity.SAME:
                present = signals.create_subject(match.key)
                is_exact = match.similarity == Similarity.EXACT
                subject = subject._replace(
                    siblings=present.siblings, number=present.number * is_exact
                )
                if entry.kind != CORRECTION:
                    subject = subject._replace(time_offset=present.time_offset)
            entries[index] = entry._replace(
                star_id=star_id, subject=subject, file=identity or entry.file
            )
    return entries


def _identify_file(db: Connection, directory: Path, star_id: str) -> FileIdentity | None:
    for file in files.of_star(db, directory, star_id):
        if file.is_anonymous:
            is_unchanged = files.state(file.path) == (file.size, file.modified)
            digest = file.digest or (files.compute_digest(file.path) if is_unchanged else "")
            return FileIdentity(star_id, fsdecode(files.spelled(directory, file.path)), digest)
    return None


def _link_entries(entries: list[Entry]) -> list[Entry]:
    """Make each entry supersede the earlier ones in its slot that were on its row."""
    heads: dict[tuple[str, tuple[str, str]], list[Entry]] = defaultdict(list)
    linked = []
    for entry in entries:
        slot_heads = heads[entry.star_id, entry.slot]
        uids = tuple(head.uid for head in slot_heads if _is_same_row(entry, head))
        entry = entry._replace(supersedes=uids)
        slot_heads[:] = [*(head for head in slot_heads if head.uid not in uids), entry]
        linked.append(entry)
    return linked


def _is_same_row(entry: Entry, earlier: Entry) -> bool:
    new, old = entry.subject, earlier.subject
    if new is None or old is None:
        return new is old
    match = match_signal(old.found, old.siblings, dict(enumerate((new.found, *new.siblings))))
    if match is None or match.key != 0:
        return False
    # A harmonic is the same row in another result, or else another row of the same result. A
    # number shows that the present result is an entry's own, and it lacks the other signal.
    is_other_result = new.number or old.number or old.found[3:] != new.found[3:]
    may_be_harmonic = not _is_added(entry, earlier) and bool(is_other_result or not entry.value)
    return match.similarity >= Similarity.SAME or may_be_harmonic


def _follow_corrections(entries: list[Entry]) -> list[Entry]:
    """Give each annotation the ephemeris to which its own vetter later corrected its row."""
    latest: dict[tuple[str, str], list[Entry]] = defaultdict(list)  # corrections, newest first
    followed = []
    for entry in reversed(entries):
        later, subject = latest[entry.star_id, entry.vetter], entry.subject
        if entry.kind == CORRECTION:
            later.append(entry)
        elif subject is not None:
            judged = next(filter(None, (_get_corrected(subject, c) for c in later)), subject.judged)
            entry = entry._replace(subject=subject._replace(judged=judged))
        followed.append(entry)
    return followed[::-1]


def _get_corrected(subject: Subject, correction: Entry) -> Signal | None:
    """Return `subject` as `correction` left it, or None if that is about another signal."""
    corrected = correction.subject
    if corrected is None or compare(subject.found, corrected.found) < Similarity.SAME:
        return None
    ephemeris = correction.value and decode_correction(correction.value).correction.ephemeris
    if not ephemeris:
        return subject.found
    epoch = ephemeris.epoch + corrected.time_offset
    return Signal(ephemeris.period, epoch, ephemeris.duration, *subject.found[3:])


def _is_added(*entries: Entry) -> bool:
    return any(
        e.kind == CORRECTION and e.value and decode_correction(e.value).is_added for e in entries
    )
