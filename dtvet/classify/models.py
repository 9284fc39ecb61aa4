"""All the trained models together, and their file: plain arrays, checked on loading."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from dtvet.classify import sidra
from dtvet.classify.archive import read_archive, require_compatible_features, write_archive
from dtvet.classify.feature_versions import SOM_SHAPE
from dtvet.classify.som import Som
from dtvet.classify.trees import Trees
from dtvet.paths import resource

KIND = "dtvet models"
#: Features that the map supplies at scoring, so that a candidate does not store them.
SOM_FEATURES = ("som_theta1", "som_distance")
CANDIDATE_FORESTS = ("score", "dtarps", "ngts_wd", "ngts_nd")
_FORESTS = (*CANDIDATE_FORESTS, "sidra")


@dataclass(frozen=True, eq=False)
class Models:
    name: str
    hosts: tuple[str, ...]  # the ids of the stars that trained it
    som: Som
    score: Trees  # calibrated log-odds
    dtarps: Trees
    ngts_wd: Trees
    ngts_nd: Trees
    sidra: Trees
    #: The slope and offset already applied to `score`'s log-odds, which retraining reuses.
    calibration: tuple[float, float] = (1.0, 0.0)
    #: The file of the training set, which retraining needs; empty for the shipped one.
    training_set: str = ""
    #: What training found, such as cross-validated figures. Plain JSON values.
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any(getattr(self, name).value.shape[1] != 1 for name in CANDIDATE_FORESTS):
            raise ValueError("a candidate's forest must give one number")
        if self.sidra.names != sidra.FEATURES or self.sidra.value.shape[1] != len(sidra.CLASSES):
            raise ValueError("SIDRA's forest has other features or classes")
        texts = (self.name, self.training_set, *self.hosts, *self.features)
        if len(self.calibration) != 2 or not all(map(isfinite, self.calibration)):
            raise ValueError("its calibration is not two numbers")
        if not all(isinstance(text, str) for text in texts) or not isinstance(self.notes, dict):
            raise ValueError("its names are not text")

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Every name that scoring reads from a candidate."""
        names = (name for forest in CANDIDATE_FORESTS for name in getattr(self, forest).names)
        return tuple(name for name in dict.fromkeys(names) if name not in SOM_FEATURES)

    @cached_property
    def digest(self) -> str:
        """The same for two models exactly when they score alike."""
        digest = hashlib.sha256(json.dumps([getattr(self, n).names for n in _FORESTS]).encode())
        for array in _arrays(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]


def load_models(path: str | Path | None = None) -> Models:
    """The models in a file, or the shipped ones.

    Raises InputError for a corrupt file, or one whose features have changed since training.
    """
    return _shipped() if path is None else _read(Path(path))


def save_models(models: Models, path: str | Path) -> None:
    header = {
        "name": models.name,
        "hosts": models.hosts,
        "training_set": models.training_set,
        "calibration": models.calibration,
        "notes": models.notes,
        "features": {name: getattr(models, name).names for name in _FORESTS},
    }
    write_archive(Path(path), KIND, header, _arrays(models), _list_features(header))


def _list_features(header: dict[str, Any]) -> list[str]:
    """Return the names of the inputs of the SOM and of every forest in a file's `header`."""
    forest_features = (name for forest in _FORESTS for name in header["features"][forest])
    return [SOM_SHAPE, *SOM_FEATURES, *forest_features]


@cache
def _shipped() -> Models:
    return replace(_read(resource("models.npz")), training_set="")


def _arrays(models: Models) -> dict[str, np.ndarray]:
    parts = {name: getattr(models, name) for name in ("som", *_FORESTS)}
    return {
        f"{name}.{member.name}": getattr(part, member.name)
        for name, part in parts.items()
        for member in fields(part)
        if member.name != "names"
    }


def _read(path: Path) -> Models:
    with read_archive(path, KIND) as (header, arrays):
        require_compatible_features(path, header, _list_features(header))

        def members(name: str) -> dict[str, Any]:
            prefix = f"{name}."
            return {key[len(prefix) :]: a for key, a in arrays.items() if key.startswith(prefix)}

        forests = {
            name: Trees(tuple(header["features"][name]), **members(name)) for name in _FORESTS
        }
        stored = header["training_set"]  # `dtvet train` gives only a name, so the pair can move
        return Models(
            name=header["name"],
            hosts=tuple(header["hosts"]),
            som=Som(**members("som")),
            training_set=str((path.parent / stored).resolve()) if stored else "",
            calibration=tuple(header["calibration"]),
            notes=header["notes"],
            **forests,
        )
