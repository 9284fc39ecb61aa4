"""Every field of the domain types is stored, and stored values are validated on loading."""

import json
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from itertools import count
from math import inf, nan
from types import NoneType, UnionType
from typing import Literal, TypeAliasType, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.io.options import ReadOptions
from dtvet.project import config
from dtvet.results import Check, Correction, Value
from dtvet.settings import Settings
from dtvet.storage import database, files, store
from dtvet.storage.database import SchemaError
from dtvet.storage.schemas import config_v2, labels, records_v2
from dtvet.storage.schemas.record_dump import dump_result
from tests.fakeproject import candidate, result

#: How Python decodes the Latin-1 file name b"caf\xe9.csv".
SURROGATE_NAME = "caf\udce9.csv"
#: The values of the fields that their classes validate.
CONSTRAINED_VALUES = {
    (Settings, "searches"): ("bls",),
    (ReadOptions, "value_kind"): "ppm",
    (store.Record, "ids"): (0,),
}


def build_sample(hint, counter):
    """Build a value of type `hint` in which each field is distinct and differs from its default."""
    if isinstance(hint, TypeAliasType):
        return build_sample(hint.__value__, counter)
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (float, int, str, bool):
        return hint(next(counter))
    if is_dataclass(hint) or hint is Value:
        values = {
            name: CONSTRAINED_VALUES.get((hint, name)) or build_sample(field_hint, counter)
            for name, field_hint in get_type_hints(hint).items()
        }
        return hint(**values)
    if origin is tuple:
        return tuple(build_sample(item, counter) for item in arguments if item is not ...)
    if origin is dict:
        return {str(next(counter)): build_sample(arguments[1], counter)}
    if origin is UnionType:
        return build_sample(next(item for item in arguments if item is not NoneType), counter)
    if origin is Literal:
        return arguments[0]
    assert "array" in str(hint).lower(), f"build_sample does not support {hint}"
    return np.array([next(counter), next(counter)], float)


def flatten(value, path=""):
    """Return the repr of each scalar by its path. Unlike ==, this compares NaN and types."""
    if is_dataclass(value):
        items = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif isinstance(value, dict | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
    else:
        return {path: repr(value.tolist() if isinstance(value, np.ndarray) else value)}
    leaves = {path: type(value).__name__}
    for key, item in items:
        leaves |= flatten(item, f"{path}.{key}")
    return leaves


@pytest.fixture
def round_trip(tmp_path):
    def store_and_load(record):
        store.make(tmp_path / store.FILE)
        with database.writing(tmp_path / store.FILE) as db:
            store.put(db, [(record, store.Made())])
            return store.get(db, record.result.star_id)

    return store_and_load


def test_every_field_of_a_record_is_stored(round_trip):
    record = build_sample(store.Record, count(1))
    assert flatten(round_trip(record)) == flatten(record)


def test_every_field_of_the_config_is_stored():
    expected = build_sample(config.Config, count(1))
    assert flatten(config.parse(config.serialize(expected))) == flatten(expected)


def test_every_read_option_is_stored():
    expected = build_sample(ReadOptions, count(1))
    assert flatten(files.decode(files.encode(expected))) == flatten(expected)


@pytest.mark.parametrize("value", [nan, inf, -inf, -0.0, 5e-324, 2456001.123456789])
def test_floats_round_trip_exactly(round_trip, value):
    original = replace(
        candidate(),
        checks=(Check("size", "pass", value, value),),
        correction=Correction(masked=((value, value),), detrend_days=value),
        shape=np.array([value]),
        event_times=np.array([value]),
        event_snr=np.array([nan]),
        features={"a": nan, "b": inf, "c": -inf},
    )
    (loaded,) = round_trip(store.Record(result("TIC 1", original))).result.candidates
    for name in ("checks", "correction", "shape", "event_times", "event_snr", "features"):
        assert flatten(getattr(loaded, name)) == flatten(getattr(original, name))
    expected = config.Config(Settings(thresholds={"size": value}))
    assert flatten(config.parse(config.serialize(expected))) == flatten(expected)


@pytest.mark.parametrize("shape", [(2, 3), (0, 4), (3, 1, 2)])
def test_arrays_keep_their_shape(round_trip, shape):
    array = np.asfortranarray(np.random.default_rng(0).normal(size=shape))
    record = round_trip(store.Record(result("TIC 1", replace(candidate(), shape=array))))
    np.testing.assert_array_equal(record.result.candidates[0].shape, array, strict=True)


def test_features_have_single_precision(round_trip):
    original = replace(candidate(), features={"a": 0.1, "b": 1e300})
    (loaded,) = round_trip(store.Record(result("TIC 1", original))).result.candidates
    assert loaded.features == {"a": float(np.float32(0.1)), "b": inf}


def test_numpy_scalars_are_stored_as_python_numbers(round_trip):
    original = replace(result("TIC 1"), n_points=np.int64(7), start=np.float32(1.5))
    loaded = round_trip(store.Record(original)).result
    assert repr((loaded.n_points, loaded.start)) == "(7, 1.5)"


def test_lone_surrogates_round_trip(round_trip):
    checks = (Check("size", "pass", note=SURROGATE_NAME),)
    original = result("TIC 1", replace(candidate(), checks=checks))
    segment = replace(original.segments[0], name=SURROGATE_NAME, source=SURROGATE_NAME)
    original = replace(original, source=SURROGATE_NAME, segments=(segment,), notes=("\ud800",))
    loaded = round_trip(store.Record(original)).result
    assert (loaded.source, loaded.segments) == (SURROGATE_NAME, (segment,))
    assert (loaded.notes, loaded.candidates[0].checks[0].note) == (("\ud800",), SURROGATE_NAME)
    expected = config.Config(stars=SURROGATE_NAME, ephemerides=(SURROGATE_NAME,))
    assert config.parse(config.serialize(expected).encode().decode()) == expected
    options = ReadOptions(time_column=SURROGATE_NAME)
    assert files.decode(files.encode(options).encode().decode()) == options


def iterate_objects(value):
    """Yield each struct's dict in the builtin form of a schema."""
    if isinstance(value, dict):
        if not all(key.isdecimal() for key in value):  # a sample's mappings have numeric keys
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from iterate_objects(item)


def iterate_mutations(document):
    """Mutate `document` in place: remove each field in turn, and add one to each object."""
    for values in list(iterate_objects(document)):
        for key in list(values):
            value = values.pop(key)
            yield f"missing required field `{key}`"
            values[key] = value
        values["extra"] = 1
        yield "unknown field `extra`"
        del values["extra"]


def test_missing_or_unknown_record_field_is_an_error():
    stored = dump_result(build_sample(store.Record, count(1)).result)
    document = msgspec.msgpack.decode(msgspec.msgpack.encode(records_v2.Record(stored, (), (0,))))
    mutation_count = 0
    for expected_message in iterate_mutations(document):
        mutation_count += 1
        data = records_v2.encode_record(document, b"a dictionary")
        with pytest.raises(msgspec.ValidationError, match=expected_message):
            records_v2.decode_record(data, b"a dictionary")
    assert mutation_count > 100


@pytest.mark.parametrize(
    ("domain_type", "encode", "decode"),
    [(config.Config, config.serialize, config.parse), (ReadOptions, files.encode, files.decode)],
)
def test_missing_or_unknown_json_field_is_an_error(domain_type, encode, decode):
    document = json.loads(encode(build_sample(domain_type, count(1))))
    for expected_message in iterate_mutations(document):
        with pytest.raises(SchemaError, match=expected_message):
            decode(json.dumps(document))
    assert decode(json.dumps(document)) == build_sample(domain_type, count(1))


@pytest.mark.parametrize(
    "array", [["<f4", [2], bytes(8)], ["<f8", [2], bytes(8)], ["<f8", [-1, -1], bytes(8)]]
)
def test_array_of_the_wrong_precision_or_size_is_an_error(array):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(array, records_v2.Float64Array)


@given(
    st.sampled_from(["period_min", "period_max", "searches", "thresholds"]),
    st.none() | st.booleans() | st.integers() | st.floats() | st.lists(st.text(max_size=3)),
)
def test_stored_settings_are_valid_or_rejected(name, value):
    document = json.loads(config.serialize(config.Config()))
    document["settings"][name] = value
    try:
        settings = config.parse(json.dumps(document)).settings
    except SchemaError as error:
        assert "cannot decode the settings" in str(error)
    else:
        assert 0 < settings.period_min < settings.period_max < inf


def test_schemas_of_format_2_are_frozen():
    """Existing projects have these names and types. A change needs a new format and a migration."""

    def describe_type(info):
        if isinstance(info, msgspec.inspect.StructType):
            members = {field.encode_name: describe_type(field.type) for field in info.fields}
            return [info.tag, info.array_like, members]
        names = ("item_type", "key_type", "value_type")
        children = [getattr(info, name) for name in names if hasattr(info, name)]
        children += [*getattr(info, "types", ()), *getattr(info, "item_types", ())]
        literals = sorted(getattr(info, "values", ()))
        return [type(info).__name__, *literals, *map(describe_type, children)]

    schemas = (records_v2.Record, config_v2.Config, config_v2.ReadOptions)
    schemas += (labels.StoredEntry, labels.StoredCorrection, labels.StoredSource)
    description = json.dumps([describe_type(msgspec.inspect.type_info(s)) for s in schemas])
    assert sha256(description.encode()).hexdigest()[:16] == "30ee9826c8253eee"
