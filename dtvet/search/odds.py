"""The odds of a signal against noise, by which peaks of all the searches are compared."""

from math import log

import numpy as np

from dtvet.arrays import Floats, median
from dtvet.search.grid import duration_prior, period_prior
from dtvet.search.template import Filter, Match

_GLITCH = 0.002  # the height of the noise's heavy tail, relative to its Gaussian core
_DEPTH_SCATTER = 0.1  # between one planet's transits, from sampling, spots and crowding
_SINGLE_PRIOR = -3.0  # most lone dips are the instrument's
_CONVINCING_SNR, _CONVINCING_ODDS = 7.0, 7.0


def _log_density(snr: Floats, scale: Floats | float) -> Floats:
    return np.log(np.exp(-0.5 * (snr / scale) ** 2) / scale + _GLITCH / (1 + snr**2 / 9) ** 2)


def log_likelihood_ratio(match: Match) -> float:
    """About S/N² / 2, but one glitch cannot carry a signal whose other transits are flat."""
    if match.cycle.size == 0:
        return 0.0
    snr, unit = match.event_snr, np.sqrt(match.information)
    expected = np.maximum([[match.depth], [median(snr / unit)]], 0) * unit
    scale = np.hypot(1, _DEPTH_SCATTER * expected)
    return float((_log_density(snr - expected, scale) - _log_density(snr, 1.0)).sum(axis=1).max())


def log_prior(match: Match, matched: Filter) -> float:
    """The share of all trial signals that this one stands for."""
    period, duration = match.ephemeris.period, match.ephemeris.duration
    prior = log(duration / matched.noise.curve.baseline)
    if match.ephemeris.single:
        return prior + _SINGLE_PRIOR
    prior += log(duration / period) + period_prior(period)
    prior += float(duration_prior(duration, period, matched.density))
    if np.count_nonzero(match.information > 0.05 * match.information.max(initial=0)) < 2:
        prior -= 100  # a period needs two transits
    return prior


def log_odds(match: Match, matched: Filter) -> float:
    return log_likelihood_ratio(match) + log_prior(match, matched)


def steady_snr(match: Match) -> float:
    """The S/N if every transit were as deep as the median one, and no more than it really is."""
    if match.cycle.size == 0:
        return 0.0
    depths = np.sort(match.signal / match.information)
    return min(match.snr, depths[(depths.size - 1) // 2] * 1.2 * np.sqrt(match.information.sum()))


def standing(
    match: Match, matched: Filter, least_snr: float = _CONVINCING_SNR
) -> tuple[bool, float]:
    """Whether a periodic signal is significant, and its merit among those that are, or are not.

    The odds decide between weak signals. They level off for strong ones, which the S/N then ranks,
    with the prior settling near ties such as a period whose every other transit is in a gap.
    """
    prior, steady = log_prior(match, matched), steady_snr(match)
    odds = log_likelihood_ratio(match) + prior
    needed = _CONVINCING_ODDS * (least_snr / _CONVINCING_SNR) ** 2
    if match.snr > least_snr and odds > (needed if steady < 1.3 * least_snr else 0):
        return True, 25 * log(max(steady, 1.0)) + prior
    return False, odds
