"""Digests of values, and the reporting of stored values that cannot be decoded."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping
from compression.zstd import ZstdError
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from dtvet.errors import UsageError
from dtvet.storage.database import SchemaError

#: What decoding a corrupt value can raise. Settings and ReadOptions raise UsageError.
DECODE_ERRORS = (
    *(ValueError, TypeError, LookupError, OverflowError, RecursionError),
    *(zlib.error, ZstdError, UsageError),
)


def digest(*values: object) -> str:
    """Return a short hash of plain values and dataclasses. Field names do not affect it.

    The digest of a string is part of the format: it names a table's copy in `tables/`.
    """
    text = json.dumps(values, separators=(",", ":"), sort_keys=True, default=_convert_for_digest)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _convert_for_digest(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    raise TypeError(f"cannot compute the digest of a value of type {type(value).__name__}")


@contextmanager
def translate_decode_errors(subject: str) -> Iterator[None]:
    """Raise SchemaError, naming `subject`, if the block fails to decode a stored value.

    Use it inside a connection's block, so that `database.connect` adds the file and the advice.
    """
    try:
        yield
    except DECODE_ERRORS as error:
        raise SchemaError(f"cannot decode {subject}: {error}") from error
