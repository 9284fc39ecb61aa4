"""A star's record, from format 1 to format 2.

A record of format 1 is JSON, compressed with a preset dictionary, followed by the bytes of its
arrays. The JSON has format 2's field names, and refers to an array as [dtype, offset, size].
"""

import json
import zlib
from typing import Any

from msgspec import convert

from dtvet.storage.schemas import records_v2

_ITEM_BYTES = {"<f4": 4, "<f8": 8}


def convert_record(data: bytes, dictionary: bytes) -> records_v2.Record:
    """Raises one of `codec.DECODE_ERRORS` if `data` is not a valid record of format 1."""
    decompressor = zlib.decompressobj(zdict=dictionary)
    record = json.loads(decompressor.decompress(data, records_v2.MAX_RECORD_BYTES))
    if not decompressor.eof:
        raise ValueError("the record is truncated")
    buffer, result = decompressor.unused_data, record["result"]
    if "feature_versions" not in result:
        result["feature_versions"] = {}
    _encode_texts(result, "star_id", "source", "survey")
    result["notes"] = [_encode_text(note) for note in result["notes"]]
    for segment in result["segments"]:
        _encode_texts(segment, "name", "source", "product", "field")
    for search in result["continua"]:
        _inline_arrays(result["continua"][search], buffer, "period", "level", "scatter")
    for candidate in (*result["candidates"], *record["originals"]):
        _convert_candidate(candidate, buffer)
    return convert(record, records_v2.Record)


def _convert_candidate(candidate: dict[str, Any], buffer: bytes) -> None:
    names, values = candidate["features"]
    candidate["features"] = {"names": names, "values": values}
    _inline_arrays(candidate["features"], buffer, "values")
    _inline_arrays(candidate, buffer, "shape", "shape_error", "event_times", "event_snr")
    for check in candidate["checks"]:
        _encode_texts(check, "note")
    for periodogram in candidate["periodograms"]:
        _inline_arrays(periodogram, buffer, "period", "power")
        _inline_arrays(periodogram["continuum"], buffer, "period", "level", "scatter")


def _encode_text(text: object) -> bytes:
    return records_v2.encode_text(convert(text, str))


def _encode_texts(values: dict[str, Any], *keys: str) -> None:
    for key in keys:
        values[key] = _encode_text(values[key])


def _inline_arrays(values: dict[str, Any], buffer: bytes, *keys: str) -> None:
    """Replace the array reference at each of `keys` with [dtype, shape, data]."""
    for key in keys:
        dtype, offset, size = values[key]
        values[key] = [dtype, [size], buffer[offset : offset + size * _ITEM_BYTES[dtype]]]
