"""A star's record in `results.sqlite`, format 2: MessagePack, compressed with Zstandard.

The field names and types here are the file format, and migrations depend on them. To change one,
add the next format's module and a migration; leave this module as it is.
"""

import zlib
from compression import zstd
from functools import lru_cache
from math import prod
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct, msgpack
from msgspec.structs import replace

MAX_RECORD_BYTES = 200_000_000
_ZSTD_OPTIONS: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}

#: UTF-8 that allows lone surrogates, which file names can contain and a MessagePack string cannot.
type Text = bytes
type Index = Annotated[int, Meta(ge=0)]
#: A measurement and its one-sigma error.
type Value = tuple[float, float]


def encode_text(text: str) -> Text:
    return text.encode(errors="surrogatepass")


def decode_text(text: Text) -> str:
    return text.decode(errors="surrogatepass")


class _Schema(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """No field has a default, so a missing field is an error, like an unknown one."""


class Array(_Schema, frozen=True, array_like=True):
    """Values in C order. The subclass declares their precision, which is stored as its tag."""

    DTYPE: ClassVar[str]
    ITEM_BYTES: ClassVar[int]

    shape: tuple[Index, ...]
    data: bytes

    def __post_init__(self) -> None:
        if len(self.data) != prod(self.shape) * self.ITEM_BYTES:
            raise ValueError(
                f"a {self.DTYPE} array of shape {self.shape} has {len(self.data)} bytes"
            )


class Float32Array(Array, frozen=True, tag="<f4"):
    """For values that are only plotted, or are read by forests, which use single precision."""

    DTYPE, ITEM_BYTES = "<f4", 4


class Float64Array(Array, frozen=True, tag="<f8"):
    DTYPE, ITEM_BYTES = "<f8", 8


class Ephemeris(_Schema, frozen=True):
    period: float
    epoch: float
    duration: float


class Star(_Schema, frozen=True):
    teff: float
    logg: float
    radius: float
    mass: float
    mag: float
    ra: float
    dec: float
    bp_rp: float
    luminosity: float
    j_mag: float
    h_mag: float
    flux_share: float
    assumed: tuple[str, ...]


class Segment(_Schema, frozen=True):
    name: Text
    source: Text
    product: Text
    start: float
    end: float
    field: Text


class Continuum(_Schema, frozen=True):
    period: Float32Array
    level: Float32Array
    scatter: Float32Array


class Peak(_Schema, frozen=True):
    ephemeris: Ephemeris
    power: float
    snr: float


class Periodogram(_Schema, frozen=True):
    search: str
    period: Float32Array
    power: Float32Array
    continuum: Continuum
    peaks: tuple[Peak, ...]


class ArimaModel(_Schema, frozen=True):
    ar: tuple[float, ...]
    ma: tuple[float, ...]
    variance: float
    aic: float
    step: float


class Fit(_Schema, frozen=True):
    period_days: Value
    epoch: Value
    duration_hours: Value
    depth_ppm: Value
    radius_ratio: Value
    impact: Value
    a_over_rstar: Value
    radius_earth: Value
    insolation_earth: Value
    temperature_k: Value
    snr: float
    n_transits: int


class Check(_Schema, frozen=True):
    name: str
    status: Literal["pass", "fail", "could not run"]
    value: float
    threshold: float
    note: Text


class Correction(_Schema, frozen=True):
    ephemeris: Ephemeris | None
    masked: tuple[tuple[float, float], ...]
    detrend_days: float | None


class Scores(_Schema, frozen=True):
    score: float
    score_dtarps: float
    score_ngts_wd: float
    score_ngts_nd: float
    som_theta1: float
    som_distance: float
    som_cell: int


class Features(_Schema, frozen=True):
    names: tuple[str, ...]
    values: Float32Array

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.names),):
            raise ValueError(f"{len(self.names)} features have values of shape {self.values.shape}")


class Candidate(_Schema, frozen=True):
    number: int
    ephemeris: Ephemeris
    found_by: tuple[str, ...]
    fit: Fit
    checks: tuple[Check, ...]
    features: Features
    shape: Float64Array
    shape_error: Float64Array
    scores: Scores
    verdict: Literal["PC", "FP", "FA"]
    correction: Correction
    periodograms: tuple[Periodogram, ...]
    event_times: Float64Array
    event_snr: Float32Array


class StarResult(_Schema, frozen=True):
    star_id: Text
    source: Text
    survey: Text
    time_offset: float | None
    start: float
    end: float
    n_points: int
    star: Star
    segments: tuple[Segment, ...]
    sidra_class: str
    sidra_probability: float
    arima: ArimaModel | None
    continua: dict[str, Continuum]
    notes: tuple[Text, ...]
    feature_versions: dict[str, int]
    candidates: tuple[Candidate, ...]


class Record(_Schema, frozen=True):
    result: StarResult
    originals: tuple[Candidate, ...]
    ids: tuple[Index, ...]

    def __post_init__(self) -> None:
        if len(self.ids) != len(self.result.candidates):
            raise ValueError(f"{len(self.result.candidates)} candidates have {len(self.ids)} ids")


_DECODER = msgpack.Decoder(Record)


@lru_cache(8)
def _load_dictionary(dictionary: bytes) -> zstd.ZstdDict:
    return zstd.ZstdDict(dictionary, is_raw=True)


def encode_record(record: Record, dictionary: bytes) -> bytes:
    zstd_dict = _load_dictionary(dictionary).as_digested_dict
    return zstd.compress(msgpack.encode(record), options=_ZSTD_OPTIONS, zstd_dict=zstd_dict)


def decode_record(data: bytes, dictionary: bytes) -> Record:
    """Raises one of `codec.DECODE_ERRORS` if `data` fails its checksum or violates the schema."""
    decompressor = zstd.ZstdDecompressor(_load_dictionary(dictionary))
    message = decompressor.decompress(data, MAX_RECORD_BYTES)
    if not decompressor.eof:
        raise ValueError(f"the record is truncated, or larger than {MAX_RECORD_BYTES:,} bytes")
    return _DECODER.decode(message)


def compute_dictionary_key(record: Record) -> str:
    """Return the `meta` key of the dictionary that records with these feature names share."""
    names = (name for c in record.result.candidates[:1] for name in c.features.names)
    return f"dictionary {zlib.crc32(' '.join(names).encode())}"


def build_dictionary(record: Record) -> bytes:
    """Return a compression dictionary with the field, check and feature names of `record`."""
    candidates = tuple(replace(c, periodograms=()) for c in record.result.candidates[:1])
    sample = Record(replace(record.result, candidates=candidates), (), record.ids[:1])
    return msgpack.encode(sample)
