"""Find transiting planets in survey light curves, and vet them.

`dtvet.api` is imported on first use, so that `dtvet --help` loads no numerical library.
"""

lazy from dtvet.api import (
    analyse,
    bls_search,
    clean,
    fit_arima,
    read,
    tcf_search,
    vet,
    whitened_search,
)
lazy from dtvet.ephemeris import Ephemeris
lazy from dtvet.lightcurve import LightCurve, Star

__version__ = "0.2.0"
__all__ = [
    "Ephemeris",
    "LightCurve",
    "Star",
    "analyse",
    "bls_search",
    "clean",
    "fit_arima",
    "read",
    "tcf_search",
    "vet",
    "whitened_search",
]
