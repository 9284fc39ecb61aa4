"""A field of unrelated candidates, in which every match is chance."""

import numpy as np

from dtvet.vetting.matching_ephemerides import Signals
from dtvet.vetting.matching_sky import on_sphere


def unrelated(count, degrees, seed=0, eclipses=0.05):
    """One sector's candidates in a square of sky, with more of them at short periods."""
    rng = np.random.default_rng(seed)
    period = 0.3 * 45 ** rng.beta(1, 1.5, count)
    return Signals(
        star=np.arange(count),
        position=on_sphere(*rng.uniform(0, degrees, (2, count))),
        mag=15 - rng.exponential(1.3, count),
        pixel=np.full(count, 21.0),
        period=period,
        epoch=rng.uniform(size=count) * period,
        duration=0.07 * period ** (1 / 3),
        depth=10 ** rng.uniform(2.5, 5, count),
        baseline=np.full(count, 27.0),
        eclipse=rng.uniform(size=count) < eclipses,
    )
