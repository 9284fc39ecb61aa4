"""The configuration and the read options in `results.sqlite`, format 2. Both are stored as JSON.

The field names and types here are the file format, and migrations depend on them. To change one,
add the next format's module and a migration; leave this module as it is.
"""

import json

from msgspec import Struct, convert, to_builtins


class _Schema(Struct, frozen=True, forbid_unknown_fields=True):
    """No field has a default, so a missing field is an error, like an unknown one."""


class Settings(_Schema, frozen=True):
    period_min: float
    period_max: float
    duration_max_hours: float
    searches: tuple[str, ...]
    max_candidates: int
    further_snr: float
    paper_tcf_grid: bool
    thresholds: dict[str, float]


class Config(_Schema, frozen=True):
    settings: Settings
    stars: str | None
    ephemerides: tuple[str, ...]
    catalogues: tuple[str, ...]
    neighbours: str | None
    model: str | None
    earlier_models: tuple[str | None, ...]
    packed: bool
    assigned_vetter: str | None


class ReadOptions(_Schema, frozen=True):
    time_column: str | None
    value_column: str | None
    error_column: str | None
    id_column: str | None
    value_kind: str | None
    time_offset: float | None


def encode_json(value: Config | ReadOptions) -> str:
    """Uses `json`, because msgspec writes NaN and infinity as null and rejects lone surrogates.

    `value` is validated first, so that a field of the wrong type is never stored.
    """
    validated = convert(to_builtins(value), type(value))
    return json.dumps(to_builtins(validated), separators=(",", ":"))


def decode_json[T: Config | ReadOptions](text: str, schema: type[T]) -> T:
    """Raises one of `codec.DECODE_ERRORS` if `text` violates `schema`."""
    return convert(json.loads(text), schema)
