"""The candidates that trials gave, with the truth about each, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.classify.archive import read_archive, require_compatible_features, write_archive
from dtvet.classify.feature_versions import SOM_SHAPE
from dtvet.classify.scoring import pick
from dtvet.classify.som import BINS
from dtvet.classify.trees import as_inputs
from dtvet.errors import DtvetError

KIND = "dtvet training trials"
#: What is recorded of each trial. Times are days, and the numbers are of its first signal.
TEXTS = ("kind", "host", "field")
NUMBERS = ("period", "duration", "depth", "radius_earth", "snr", "effective_snr")
#: A column among the features that no model reads: 1 if one of the TCF's peaks was the candidate.
BY_TCF = "found_by_tcf"
_MATRICES = ("features", "shape", "shape_error")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`trials` has a row for each trial, and the other arrays one for each candidate."""

    trials: dict[str, np.ndarray]
    names: tuple[str, ...]
    trial: Ints
    planet: Mask  # whether the candidate is a recovered planet injection
    features: Floats
    shape: Floats
    shape_error: Floats
    failures: tuple[tuple[str, str], ...] = ()  # a file and the cause

    def __post_init__(self) -> None:
        count = self.trial.size
        sizes = [self.planet.shape, *(getattr(self, name).shape for name in _MATRICES)]
        if sizes != [(count,), (count, len(self.names)), (count, BINS), (count, BINS)]:
            raise ValueError("its candidates' arrays differ in size")
        if any(self.trials[name].shape != (len(self),) for name in TEXTS + NUMBERS):
            raise ValueError("its trials' arrays differ in size")
        if self.planet.dtype != bool or self.trial.dtype.kind != "i":
            raise ValueError("its labels have the wrong type")
        if np.any((self.trial < 0) | (self.trial >= len(self))):
            raise ValueError("a candidate belongs to no trial")

    def __len__(self) -> int:
        return self.trials["kind"].size

    def column(self, name: str) -> np.ndarray:
        """A value of the trials, for each candidate."""
        return self.trials[name][self.trial]

    def select(self, keep: Mask | Ints) -> TrainingSet:
        """Only these candidates."""
        arrays = {name: getattr(self, name)[keep] for name in ("trial", "planet", *_MATRICES)}
        return replace(self, **arrays)

    def with_features(self, names: Sequence[str]) -> TrainingSet:
        return replace(self, names=tuple(names), features=pick(self.names, self.features, names))


def concatenate(parts: Sequence[TrainingSet]) -> TrainingSet:
    names = max((part.names for part in parts), key=len)
    if any(part.trial.size and part.names != names for part in parts):
        raise DtvetError("these trials were made with different features; use a new work folder")
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return TrainingSet(
        {name: np.concatenate([part.trials[name] for part in parts]) for name in TEXTS + NUMBERS},
        names,
        np.concatenate([part.trial + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.planet for part in parts]),
        np.concatenate([part.features.reshape(part.trial.size, len(names)) for part in parts]),
        np.concatenate([part.shape for part in parts]),
        np.concatenate([part.shape_error for part in parts]),
        tuple(dict.fromkeys(failure for part in parts for failure in part.failures)),
    )


def save_set(data: TrainingSet, path: Path, rounded: bool = False) -> None:
    """`rounded` keeps values to 0.4%, which is finer than a tree's bins, in a third of the room."""
    arrays = {name: _planes(getattr(data, name), rounded) for name in _MATRICES}
    header = {"names": data.names, "failures": data.failures}
    arrays |= {"trial": data.trial, "planet": data.planet} | data.trials
    write_archive(path, KIND, header, arrays, _list_features(data.names))


def load_set(path: Path) -> TrainingSet:
    with read_archive(path, KIND) as (header, arrays):
        require_compatible_features(path, header, _list_features(header["names"]))
        features, shape, shape_error = (_values(arrays[name]) for name in _MATRICES)
        return TrainingSet(
            {name: arrays[name] for name in TEXTS + NUMBERS},
            tuple(header["names"]),
            arrays["trial"],
            arrays["planet"],
            features,
            shape,
            shape_error,
            tuple((file, cause) for file, cause in header["failures"]),
        )


def _list_features(column_names: Sequence[str]) -> list[str]:
    return [SOM_SHAPE, *(name for name in column_names if name != BY_TCF)]


def _planes(matrix: Floats, rounded: bool) -> np.ndarray:
    """(byte, column, row): like bytes of like numbers lie together, and so compress well."""
    bits = as_inputs(matrix).astype("<f4").view("<u4")
    if rounded:
        bits = (bits + 0x8000) & 0xFFFF0000
    return np.ascontiguousarray(bits.view(np.uint8).reshape(*matrix.shape, 4).T)


def _values(planes: np.ndarray) -> Floats:
    return np.ascontiguousarray(planes.T, np.uint8).view("<f4")[..., 0]
