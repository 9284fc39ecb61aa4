"""The version of each feature, so that a model never reads a feature that it was not fitted to."""

from collections.abc import Iterable, Mapping
from functools import cache

from dtvet.errors import DtvetError
from dtvet.results import StarResult
lazy from dtvet.classify import sidra
lazy from dtvet.classify.titles import TITLES
lazy from dtvet.search.bls import STAR_FEATURES

#: The features whose definition has changed. Every other feature has version 1. Increment a
#: version when the same signal would get a different value, then rebuild the shipped models.
REVISED_VERSIONS: dict[str, int] = {}

#: A feature that is 1 if pulsations were subtracted before detrending.
PULSATES = "pulsates"
#: The name under which the binned transit shape and its errors, the SOM's input, are versioned.
SOM_SHAPE = "som_shape"

_MAX_LISTED_FEATURES = 5


@cache
def get_feature_names() -> frozenset[str]:
    """Return the name of every input that the pipeline computes for a model."""
    return frozenset((*TITLES, *STAR_FEATURES, *sidra.FEATURES, PULSATES, SOM_SHAPE))


def get_feature_versions(names: Iterable[str]) -> dict[str, int]:
    """Return the current version of each of `names`."""
    return {name: REVISED_VERSIONS.get(name, 1) for name in names}


def describe_incompatible_features(names: Iterable[str], recorded: Mapping[str, int]) -> str:
    """List those of `names` that are no longer computed, or not in their `recorded` version.

    A name that `recorded` lacks has version 1. Returns "" if all are compatible.
    """
    if not isinstance(recorded, Mapping):
        raise TypeError(f"feature_versions must be a mapping, got {type(recorded).__name__}")
    conflicts = []
    for name, current in get_feature_versions(names).items():
        if name not in get_feature_names():
            conflicts.append(f"{name} is not computed by this dtvet")
        elif (version := recorded.get(name, 1)) != current:
            conflicts.append(f"{name} has version {version!r}, and this dtvet computes {current}")
    if (omitted_count := len(conflicts) - _MAX_LISTED_FEATURES) > 0:
        conflicts[_MAX_LISTED_FEATURES:] = [f"and {omitted_count} more"]
    return "; ".join(conflicts)


def require_current_features(result: StarResult) -> None:
    """Raise DtvetError if a feature was revised after `result` was computed."""
    revised_names = sorted(get_feature_names() & {*REVISED_VERSIONS, *result.feature_versions})
    if conflicts := describe_incompatible_features(revised_names, result.feature_versions):
        raise DtvetError(
            f"the stored features of {result.star_id} are outdated ({conflicts}). "
            "Recompute them with `dtvet run --project PROJECT`"
        )
