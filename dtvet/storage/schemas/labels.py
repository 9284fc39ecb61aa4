"""Format 2 of the values in `labels.sqlite`, as JSON. A number that is not finite is null."""

from collections.abc import Iterable
from math import nan
from os import fsdecode, fsencode

import msgspec

from dtvet.ephemeris import Ephemeris
from dtvet.results import Correction
from dtvet.storage.database import SchemaError
from dtvet.storage.entries import Entry, FileIdentity, MergeSource, SavedCorrection
from dtvet.storage.signals import Signal
from dtvet.storage.subjects import Subject

#: Period, epoch and duration, in days.
type StoredEphemeris = tuple[float | None, float | None, float | None]
#: A row of the history without its `seq` and checksum, in the order of the table's columns.
type EntryRow = tuple[str, str, str, str, bytes | None, str, str]


class _Schema(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class StoredSubject(_Schema):
    judged: StoredEphemeris
    found: StoredEphemeris
    siblings: list[StoredEphemeris]
    span: tuple[float | None, float | None]
    time_offset: float | None
    number: int
    corrected_siblings: list[StoredEphemeris]


class StoredEntry(_Schema):
    time: float
    vetter: str
    value: str
    subject: StoredSubject | None
    seen: dict[str, float | str | None]
    supersedes: tuple[str, ...]
    origin: str
    source_id: str


class StoredCorrection(_Schema):
    ephemeris: StoredEphemeris | None
    masked: tuple[tuple[float, float], ...]
    detrend_days: float | None
    is_added: bool


class StoredSource(_Schema):
    source_id: str
    path: bytes
    digest: str
    vetters: dict[str, str]


def encode_entry(entry: Entry) -> EntryRow:
    stored = StoredEntry(
        time=entry.time,
        vetter=entry.vetter,
        value=entry.value,
        subject=entry.subject and _store_subject(entry.subject),
        seen=dict(entry.seen),
        supersedes=entry.supersedes,
        origin=entry.origin,
        source_id=entry.source_id,
    )
    path, digest = (fsencode(entry.file.path), entry.file.digest) if entry.file else (None, "")
    return entry.uid, entry.merge_uid, entry.kind, entry.star_id, path, digest, _encode(stored)


def decode_entry(seq: int, row: EntryRow) -> Entry:
    uid, merge_uid, kind, star_id, path, digest, body = row
    stored = _decode(body, StoredEntry)
    return Entry(
        vetter=stored.vetter,
        kind=kind,
        value=stored.value,
        star_id=star_id,
        subject=None if stored.subject is None else _load_subject(stored.subject),
        seen={name: nan if value is None else value for name, value in stored.seen.items()},
        file=None if path is None else FileIdentity(star_id, fsdecode(path), digest),
        supersedes=stored.supersedes,
        uid=uid,
        time=stored.time,
        origin=stored.origin,
        source_id=stored.source_id,
        merge_uid=merge_uid,
        seq=seq,
    )


def encode_correction(saved: SavedCorrection) -> str:
    correction, ephemeris = saved.correction, saved.correction.ephemeris
    stored = StoredCorrection(
        ephemeris=(ephemeris.period, ephemeris.epoch, ephemeris.duration) if ephemeris else None,
        masked=correction.masked,
        detrend_days=correction.detrend_days,
        is_added=saved.is_added,
    )
    return _encode(stored)


def decode_correction(text: str) -> SavedCorrection:
    stored = _decode(text, StoredCorrection)
    ephemeris = None if stored.ephemeris is None else Ephemeris(*_load_numbers(stored.ephemeris))
    correction = Correction(ephemeris, stored.masked, stored.detrend_days)
    return SavedCorrection(correction, stored.is_added)


def encode_sources(sources: Iterable[MergeSource]) -> str:
    return _encode(
        [StoredSource(s.source_id, fsencode(s.path), s.digest, dict(s.vetters)) for s in sources]
    )


def decode_sources(text: str) -> list[MergeSource]:
    sources = _decode(text, list[StoredSource])
    return [MergeSource(s.source_id, fsdecode(s.path), s.digest, s.vetters) for s in sources]


def _store_subject(subject: Subject) -> StoredSubject:
    return StoredSubject(
        judged=subject.judged[:3],
        found=subject.found[:3],
        siblings=[sibling[:3] for sibling in subject.siblings],
        span=(subject.found.start, subject.found.end),
        time_offset=subject.time_offset,
        number=subject.number,
        corrected_siblings=[sibling[:3] for sibling in subject.corrected_siblings],
    )


def _load_subject(stored: StoredSubject) -> Subject:
    def load_signal(ephemeris: StoredEphemeris) -> Signal:
        return Signal._make(_load_numbers(ephemeris + stored.span))

    return Subject(
        judged=load_signal(stored.judged),
        found=load_signal(stored.found),
        siblings=tuple(map(load_signal, stored.siblings)),
        time_offset=nan if stored.time_offset is None else stored.time_offset,
        number=stored.number,
        corrected_siblings=tuple(map(load_signal, stored.corrected_siblings)),
    )


def _load_numbers(numbers: Iterable[float | None]) -> list[float]:
    return [nan if number is None else number for number in numbers]


def _encode(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=float).decode()  # the hook takes numpy's scalars


def _decode[T](text: str, schema: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=schema)
    except msgspec.DecodeError as error:
        raise SchemaError(f"a stored entry is invalid: {error}") from error
