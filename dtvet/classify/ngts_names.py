"""The features of the two NGTS forests (Armstrong et al. 2018)."""

#: Those that `ngts_features` measures, each with a short name for people.
TITLES = {
    "ngts_transit_snr": "binned transit S/N",
    "ngts_max_sec_depth": "depth of the best secondary",
    "ngts_max_sec_sig": "secondary over its own scatter",
    "ngts_max_sec_self_sig": "secondary over other phases",
    "ngts_fit_aovrstar": "a/R* of a central transit",
    "ngts_fit_rprstar": "radius ratio of a central transit",
    "ngts_fit_chisq": "misfit of a central transit",
    "ngts_fit_depth_snr": "S/N of the radius ratio",
    "ngts_even_fit_rprstar": "radius ratio of even transits",
    "ngts_odd_fit_rprstar": "radius ratio of odd transits",
    "ngts_even_fit_depth_snr": "S/N of even transits",
    "ngts_odd_fit_depth_snr": "S/N of odd transits",
    "ngts_even_odd_depthratio": "even over odd radius ratio",
    "ngts_even_odd_depthdiff_fractional": "odd/even radius difference",
    "ngts_trapfit_t14phase": "trapezoid's duration over period",
    "ngts_trapfit_depth": "trapezoid's depth",
    "ngts_even_trapfit_depth": "even trapezoid's depth",
    "ngts_odd_trapfit_depth": "odd trapezoid's depth",
    "ngts_full_partial_tdurratio": "share of the flat bottom",
    "ngts_even_full_partial_tdurratio": "flat bottom of even transits",
    "ngts_odd_full_partial_tdurratio": "flat bottom of odd transits",
    "ngts_even_odd_trapdurratio": "even over odd duration",
    "ngts_even_odd_trapdepthratio": "even over odd depth",
    "ngts_point_density_transit": "density of points in transit",
    "ngts_point_density_ingress": "density of points in ingress",
    "ngts_scatter_transit": "scatter in transit",
    "ngts_missing_data": "empty phases near transit",
    "ngts_ntransits": "transits with data",
}
_ORION = (
    *("rank", "delta_chisq", "npts_transit", "nbound_in_trans", "amp_ellipse", "sn_ellipse"),
    *("gap_ratio", "sn_anti", "sde"),
)
_DEPTH_ENDINGS = ("fit_rprstar", "fit_depth_snr", "trapfit_depth")

#: The 39 features of the forest with depth.
WD_NAMES = ("som_theta1", "som_distance", *TITLES, *(f"orion_{name}" for name in _ORION))
#: The 30 of the forest without it.
ND_NAMES = tuple(name for name in WD_NAMES if not name.endswith(_DEPTH_ENDINGS))
