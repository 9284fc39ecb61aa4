"""One star's path, from a light curve to scored candidates. Every function here is pure."""

from dtvet.pipeline.revisit import arima_residuals, correct, evidence, periodograms, search_again
from dtvet.pipeline.star import analyse
from dtvet.pipeline.warm import warm_up

__all__ = [
    "analyse",
    "arima_residuals",
    "correct",
    "evidence",
    "periodograms",
    "search_again",
    "warm_up",
]
