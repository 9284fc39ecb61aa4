"""Periodic copies of `labels.sqlite`."""

import time
from contextlib import suppress
from pathlib import Path

from dtvet.errors import DtvetError
from dtvet.io.atomic import atomic_path
from dtvet.storage import database

DIRECTORY = "backups"

_INTERVAL_SECONDS = 600
_INTERVAL_ENTRIES = 100
_RECENT_COUNT = 5
_DAILY_COUNT = 14


def list_backups(directory: Path) -> list[Path]:
    """Return a project's backups, oldest first. Each is named for its time and its last seq."""
    return sorted((directory / DIRECTORY).glob(f"labels-????????-??????-{'[0-9]' * 9}.sqlite"))


def back_up(directory: Path, last_seq: int, force: bool = False) -> None:
    """Copy a history that ends at `last_seq`, if it has changed and a copy is due or forced.

    The last few copies are kept, and the last of each recent day. Failure is not an error: the
    entry that prompted the copy is already saved, and the next one will try again.
    """
    with suppress(OSError, DtvetError):
        paths = list_backups(directory)
        new_count = last_seq - int(paths[-1].stem[-9:]) if paths else last_seq
        is_due = not paths or time.time() - paths[-1].stat().st_mtime > _INTERVAL_SECONDS
        is_due |= new_count >= max(_INTERVAL_ENTRIES, last_seq // 20)
        if new_count == 0 or not (force or is_due):
            return
        timestamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        paths.append(directory / DIRECTORY / f"labels-{timestamp}-{last_seq:09}.sqlite")
        with atomic_path(paths[-1]) as partial:
            database.copy(directory / database.LABELS_FILE, partial)
        daily = list({path.stem[:15]: path for path in paths}.values())
        for path in set(paths[:-_RECENT_COUNT]) - set(daily[-_DAILY_COUNT:]):
            path.unlink()
