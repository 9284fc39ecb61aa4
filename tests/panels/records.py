"""A hand-built result in which every value is distinct, and the text expected for it."""

from dataclasses import replace

from dtvet.lightcurve import Star
from dtvet.results import Check, Fit, Scores, Value
from tests.fakeproject import candidate, result

STAR = Star(teff=6123.0, logg=4.31, radius=1.25, mass=1.15, mag=10.42, ra=12.3456, dec=45.6789)
FIT = Fit(
    period_days=Value(3.210987, 4e-5),
    epoch=Value(1501.2345, 0.0012),
    duration_hours=Value(2.567, 0.05),
    depth_ppm=Value(5432.1, 87.0),
    radius_ratio=Value(0.0704, 0.0011),
    impact=Value(0.35, 0.21),
    a_over_rstar=Value(8.76, 0.6),
    radius_earth=Value(9.61, 0.4),
    insolation_earth=Value(765.0, 55.0),
    temperature_k=Value(1456.0, 33.0),
    snr=23.46,
    n_transits=8,
)
CHECKS = (
    Check("significance", "pass", 23.46, 7.0),
    Check("centroid", "could not run", note="the file has no centroids"),
    Check("odd_even", "fail", 6.78, 3.0),
    Check("size", "pass", 8.41, 25.0),
)
CANDIDATE = replace(
    candidate(3.210987, 1501.2345, verdict="FP"),
    fit=FIT,
    checks=CHECKS,
    found_by=("tcf", "bls"),
    scores=Scores(0.912, 0.823, 0.734, 0.645, 0.556),
)
RESULT = replace(
    result("TIC 77", CANDIDATE), star=STAR, sidra_class="transit", sidra_probability=0.87
)

FIT_ROWS = {
    "Period": "3.21099 ± 0.00004 d",
    "BJD": "2458501.2345 ± 0.0012",
    "Duration": "2.57 ± 0.05 h",
    "Depth": "5,432 ± 87 ppm",
    "Radius": "9.6 ± 0.4 R⊕",
    "Rp/R*": "0.0704 ± 0.0011",
    "Impact": "0.35 ± 0.21",
    "a/R*": "8.8 ± 0.6",
    "Insolation": "765 ± 55 S⊕",
    "Teq": "1,456 ± 33 K",
    "Found by": "tcf, bls",
}
STAR_ROWS = {
    "Radius": "1.25 R☉",
    "Mass": "1.15 M☉",
    "Teff": "6,123 K",
    "log g": "4.31",
    "Magnitude": "10.42",
    "RA, Dec": "12.3456, +45.6789",
    "Data": "TESS sector 7",
}
SCORE_ROWS = {
    "dtvet score": "0.912",
    "DTARPS": "0.823",
    "NGTS, with depth": "0.734",
    "NGTS, no depth": "0.645",
    "SOM θ1": "0.556",
    "SIDRA": "transit 0.87",
}
