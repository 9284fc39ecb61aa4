"""Digests depend on values, and not on Python names."""

import zipfile
from dataclasses import make_dataclass
from pathlib import Path

import numpy as np
import pytest

from dtvet.settings import Settings
from dtvet.storage.codec import digest


def test_digest_of_a_path_names_the_table_copy_that_format_1_wrote():
    with zipfile.ZipFile(Path(__file__).parents[1] / "project" / "format1.zip") as archive:
        assert f"tables/{digest('/tmp/dtvet-format1/stars.csv')}-stars.csv" in archive.namelist()


def test_digest_of_a_dataclass_ignores_field_names_and_key_order():
    original = make_dataclass("Original", ["period", "limits"])
    renamed = make_dataclass("Renamed", ["period_days", "thresholds"])
    expected = digest(original(2.5, {"a": 1, "b": 2}))
    assert digest(renamed(np.float32(2.5), frozendict(b=2, a=1))) == expected
    assert digest(original(2.5, {"a": 2, "b": 1})) != expected
    assert digest(Settings(period_max=50.0)) != digest(Settings())


def test_digest_rejects_an_unsupported_type():
    with pytest.raises(TypeError, match="type set"):
        digest({7.1})
