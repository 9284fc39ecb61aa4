"""The project's log of unexpected exceptions, which a user can attach to a bug report."""

import platform
import time
from pathlib import Path

from dtvet import __version__

FILE_NAME = "errors.log"


def log_traceback(directory: Path, subject: str, error: BaseException) -> str:
    """Append the worker's traceback in `error.__notes__`, if there is one, to the log.

    Returns a one-line cause, which names the log file if it was written.
    """
    cause, log_path = " ".join(str(error).splitlines()), directory / FILE_NAME
    if not (notes := getattr(error, "__notes__", None)):
        return cause
    heading = (
        f"{time.strftime('%Y-%m-%d %H:%M:%S %z')} {subject}\n"
        f"dtvet {__version__}, Python {platform.python_version()}, {platform.platform()}"
    )
    try:
        with log_path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(heading, *notes, sep="\n", file=log)
    except OSError as write_error:
        return f"{cause}; the traceback cannot be written to {log_path} ({write_error.strerror})"
    return f"{cause}; the traceback is in {log_path}"
