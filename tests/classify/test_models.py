import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from dtvet.classify.balanced import grow_balanced_forest
from dtvet.classify.models import CANDIDATE_FORESTS, load_models, save_models
from dtvet.errors import InputError
from dtvet.io.discover import find_files, group_by_star
from dtvet.paths import resource
from dtvet.training.dataset import load_set
from dtvet.training.triage import fit_sidra


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    rows, path = np.random.default_rng(0).random((10, 12)), tmp_path_factory.mktemp("m") / "m.npz"
    forest = grow_balanced_forest(rows[:, :1], np.arange(10) < 5, ["vet_depth"], [1], trees=2)
    forests = dict.fromkeys(CANDIDATE_FORESTS, forest) | {
        "sidra": fit_sidra(rows, np.arange(10) % 5)
    }
    models = replace(load_models(), name="étoile", hosts=("TIC 1",), **forests)
    save_models(models, path)
    return models, path


def test_models_come_back_as_they_were_saved(small):
    models, loaded = small[0], load_models(small[1])
    assert (loaded.name, loaded.hosts, loaded.features) == ("étoile", ("TIC 1",), ("vet_depth",))
    assert loaded.digest == models.digest != load_models().digest
    assert loaded.calibration == models.calibration


def test_a_damaged_file_is_named_or_else_reads_the_same(small, tmp_path):
    content, path = small[1].read_bytes(), tmp_path / "damaged.npz"
    rng = np.random.default_rng(0)
    for place in [
        *rng.integers(len(content), size=20),
        *range(len(content) - 200, len(content), 5),
    ]:
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        with suppress(InputError):
            assert load_models(path).digest == small[0].digest
    for wrong in (b"", content[:5000], pickle.dumps({"a": 1})):
        path.write_bytes(wrong)
        with pytest.raises(InputError, match=r"damaged\.npz: is not a sound file"):
            load_models(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda right: right + 10**6, "out of its forest"),
        (lambda right: right.astype(float), "wrong types"),
        (lambda right: right.astype(object), "not a sound file"),
    ],
)
def test_arrays_are_checked_on_loading(small, tmp_path, change, cause):
    with np.load(small[1]) as archive:
        arrays = dict(archive)
    np.savez(tmp_path / "edited.npz", **arrays | {"score.right": change(arrays["score.right"])})
    with pytest.raises(InputError, match=cause):
        load_models(tmp_path / "edited.npz")


def test_other_files_are_told_apart(tmp_path):
    with pytest.raises(InputError, match="holds dtvet training trials, not dtvet models"):
        load_models(resource("models.training.npz"))
    with pytest.raises(InputError, match="No such file"):
        load_models(tmp_path / "absent.npz")


def test_the_shipped_files_are_under_15_mb_and_agree_on_their_hosts():
    files = ("models.npz", "models.training.npz", "kepler_transits.csv")
    assert sum(resource(name).stat().st_size for name in files) < 15e6
    hosts = set(load_set(resource("models.training.npz")).trials["host"])
    real = {host for host in hosts if not host.startswith("simulated")}
    assert real and real <= set(load_models().hosts)


def test_no_star_kept_for_testing_trained_the_shipped_models(data):
    def ids(*folders):
        return {star.star_id for star in group_by_star(find_files(data / f for f in folders))[0]}

    hosts = set(load_models().hosts)
    assert hosts <= ids("field/train")
    assert hosts.isdisjoint(ids("field/test", "known"))
