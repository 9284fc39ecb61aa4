"""Reading someone else's history. It is validated, since what enters ours is never deleted."""

from math import isinf
from pathlib import Path
from tempfile import TemporaryDirectory

from dtvet.storage import database, history, migrations
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.database import CorruptFileError, ProjectError, SchemaError
from dtvet.storage.entries import (
    CORRECTION,
    FINAL,
    FLAGS,
    LABELS,
    LOCAL_KINDS,
    REASONS,
    Entry,
    split_list,
)
from dtvet.storage.schemas.labels import decode_correction

_MAX_DAYS = 1e13  # beyond this, transits cannot be counted
#: The items that the value of each kind of entry may hold; None allows any text.
_ALLOWED_ITEMS = {
    **dict.fromkeys(("label", FINAL), LABELS),
    **{"flags": FLAGS, "reasons": REASONS},
    **dict.fromkeys(("comment", "tags", CORRECTION)),
}


def read_foreign(path: Path) -> list[Entry]:
    """Return the annotations and corrections in a history of any format, without changing it."""
    with TemporaryDirectory() as directory:
        copy_path = Path(directory, "foreign.sqlite")
        database.read_format(path)
        database.copy(path, copy_path)
        try:
            migrations.migrate_foreign(copy_path, history.FILE, history.SCHEMA, Path(directory))
            entries = history.read(copy_path)
        except CorruptFileError as error:
            raise CorruptFileError(path, error.cause) from error
    entries = [entry for entry in entries if entry.kind not in LOCAL_KINDS]
    for entry in entries:
        if not _is_valid(entry):
            raise ProjectError(f"{path}: entry {entry.seq} is not one that dtvet could have made")
    unique = {e.uid: e._replace(merge_uid="", source_id="", seq=0) for e in entries}
    return list(unique.values())


def _is_valid(entry: Entry) -> bool:
    if entry.kind not in _ALLOWED_ITEMS or not (entry.uid and entry.vetter.strip()):
        return False
    allowed = _ALLOWED_ITEMS[entry.kind]
    items = [entry.value] if allowed is LABELS else split_list(entry.value)
    if SEPARATOR in entry.vetter or (allowed and not set(items) <= {"", *allowed}):
        return False
    if (subject := entry.subject) is None:
        return entry.kind != CORRECTION
    if entry.kind == CORRECTION and entry.value:
        try:
            decode_correction(entry.value)
        except SchemaError:
            return False
    return all(
        all(abs(days) < _MAX_DAYS for days in signal[1:]) and not isinf(signal.period)
        for signal in (
            subject.judged,
            subject.found,
            *subject.siblings,
            *subject.corrected_siblings,
        )
    )
