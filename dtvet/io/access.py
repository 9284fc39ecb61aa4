"""Tell an unreadable path from an absent one. `Path.is_file` and `exists` are false for both."""

import errno
import os
from pathlib import Path
from stat import S_ISDIR

from dtvet.errors import InputError


def is_access_denied(path: str | Path) -> bool:
    """Return whether permissions hide `path` or, for a directory, its entries."""
    try:
        if S_ISDIR(Path(path).stat().st_mode):
            os.scandir(f"{path}/.").close()  # resolving "." also needs the search permission
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)
    return False


def is_absent(path: Path) -> bool:
    """Return whether `path` does not exist, as opposed to being hidden by permissions."""
    return not (path.exists() or is_access_denied(path))


def require_access(path: str | Path) -> None:
    """Raise InputError if permissions hide `path`. Call it before reporting `path` as absent."""
    if is_access_denied(path):
        raise InputError(path, f"cannot be read: {os.strerror(errno.EACCES)}")
