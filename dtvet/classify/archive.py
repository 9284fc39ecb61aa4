"""A `.npz` file of plain arrays with a JSON header. Reading one runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from dtvet.classify.feature_versions import describe_incompatible_features, get_feature_versions
from dtvet.errors import InputError
from dtvet.io.atomic import atomic_path

FORMAT = 1
# What zipfile and NumPy raise on damaged bytes, and what building objects from wrong arrays does.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, TokenError, SyntaxError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError),
)


def write_archive(
    path: Path,
    kind: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    feature_names: Iterable[str],
) -> None:
    """Write `arrays`, and `header` with the current version of each of `feature_names`."""
    versions = get_feature_versions(feature_names)
    text = json.dumps({"kind": kind, "format": FORMAT, **header, "feature_versions": versions})
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def read_archive(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and the arrays. If the block cannot use them, that too is the file's fault."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise InputError(path, f"holds {header['kind']}, not {kind}")
        if header["format"] != FORMAT:
            raise InputError(path, f"has format {header['format']}; this dtvet reads {FORMAT}")
        yield header, arrays
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(path, f"is not a sound file of {kind}: {cause}") from error


def require_compatible_features(
    path: Path, header: Mapping[str, Any], feature_names: Iterable[str]
) -> None:
    """Raise InputError unless `feature_names` are still computed as when `path` was written."""
    # A file from dtvet 0.1 records no versions, and all of its features have version 1.
    if conflicts := describe_incompatible_features(
        feature_names, header.get("feature_versions", {})
    ):
        raise InputError(
            path,
            f"its features differ from this dtvet's ({conflicts}). Retrain with "
            "`dtvet train INPUT... --out NEW.npz`, which uses a new work directory. In a project, "
            "pass `dtvet run` either `--model NEW.npz`, or `--forget model` for the shipped model",
        )
