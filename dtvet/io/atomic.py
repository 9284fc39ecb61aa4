"""Writing a file whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dtvet.errors import DtvetError, UsageError

_NO_SPACE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_path(path: str | Path, protected: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Gives a temporary path to write, which replaces `path` if the block ends without an error.

    `protected` lists files that must not be replaced, and folders that must not be written in.
    """
    target = Path(os.path.realpath(path))
    refuse_protected(path, protected)
    if target.exists() and not target.is_file():
        raise UsageError(f"{path} is a folder or a device; give the name of a file to write")
    temporary = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise DtvetError(f"{path} was not written: {error.strerror or error}") from error
    except Exception as error:  # a writer's cleanup can raise another error after a failed write
        for cause in iterate_error_chain(error):
            if isinstance(cause, OSError) and cause.errno in _NO_SPACE_ERRNOS:
                raise DtvetError(f"{path} was not written: {cause.strerror}") from error
        raise


def iterate_error_chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error`, then each exception that was being handled when the previous was raised."""
    while error is not None:
        yield error
        error = error.__context__


def refuse_protected(path: str | Path, protected: Iterable[str | Path]) -> None:
    """Compares files and not names, which links and case-blind disks would get past."""
    target = Path(os.path.realpath(path))
    places = {_identity(place) for place in (target, *target.parents)} - {None}
    for other in protected:
        if _identity(other) in places or Path(other) == target:
            raise UsageError(
                f"will not write {path}: {other} is an input or a merged table of labels, or "
                "belongs to the project; choose another name"
            )


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
