"""Features' names in plain words."""

from dtvet.classify import dtarps_features, ngts_names
from dtvet.search import statistics
from dtvet.vetting import feature_names

TITLES = {
    "som_theta1": "share of planets among like shapes",
    "som_distance": "distance from the map's nearest shape",
    "orion_rank": "rank among the BLS peaks",
    "orion_delta_chisq": "χ² gained by a box",
    "orion_npts_transit": "points in transit",
    "orion_nbound_in_trans": "ends of data in transit",
    "orion_amp_ellipse": "amplitude of a tide",
    "orion_sn_ellipse": "S/N of a tide",
    "orion_gap_ratio": "widest gap in phase",
    "orion_sn_anti": "best dip over best brightening",
    "orion_sde": "BLS peak over its surroundings",
    **dtarps_features.TITLES,
    **ngts_names.TITLES,
    **statistics.TITLES,
    **feature_names.TITLES,
}


def title(name: str) -> str:
    return TITLES.get(name, name.replace("_", " "))
