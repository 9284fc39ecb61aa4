"""A file's bytes, gzipped or not, with every failure put in the user's words."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from dtvet.errors import InputError
from dtvet.io import limits
from dtvet.io.access import require_access

CHUNK = 2**22


@contextmanager
def open_stream(path: Path) -> Iterator[BufferedIOBase]:
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            require_access(path)
            raise InputError(path, "is not a file" if path.exists() else "no such file")
        with path.open("rb") as file:
            start = file.peek(2)[:2]
            if not start:
                raise InputError(path, "the file is empty")
            if start == b"\x1f\x8b":
                with gzip.GzipFile(fileobj=file) as unpacked:
                    yield unpacked
            else:
                yield file
    except EOFError:
        raise InputError(path, "the file is truncated: its gzip data end early") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(path, f"the gzip data are damaged ({error})") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from None


def read_all(path: Path, many_stars: bool = True) -> bytes:
    """The unpacked contents. Size and lines are counted first, so a refusal costs no memory."""
    with open_stream(path) as stream:
        limits.check_bytes(path, path.stat().st_size)
        size = lines = 0
        while chunk := stream.read(CHUNK):
            if not size and len(chunk) < CHUNK:
                return chunk
            size += len(chunk)
            ends = chunk.count(b"\n") or chunk.count(b"\r")
            if not ends and len(chunk) == CHUNK:
                raise InputError(path, f"has a line longer than the limit of {CHUNK // 2**20} MB")
            lines += ends
            limits.check_bytes(path, size)
            limits.check_rows(path, lines - 1, many_stars)
        stream.seek(0)
        return stream.read()
