"""Each transit by itself: the fitted shape, scaled to that transit's points."""

from dataclasses import dataclass
from functools import cached_property
from math import nan, sqrt

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.results import Value
from dtvet.vetting.transit import Transit


@dataclass(frozen=True, eq=False)
class Template:
    """The fitted dip, scaled to a depth of 1, at the points of the transits that have data."""

    index: Ints  # of those points in the curve
    event: Ints  # for each of them: 0, 1, 2, ...
    dip: Floats
    cycle: Ints  # for each event
    time: Floats

    @classmethod
    def of(cls, transit: Transit, time: Floats, exposure: Floats) -> Template:
        ephemeris = transit.ephemeris
        index = np.flatnonzero(np.abs(ephemeris.offset(time)) < (ephemeris.duration + exposure) / 2)
        dip = (1 - transit.flux(time[index], exposure[index])) / transit.depth
        cycle = ephemeris.cycle(time[index])
        # A transit counts if the data reach well into it.
        seen = np.unique(cycle[dip > 0.3 * dip.max(initial=1e-9)])
        event = seen.searchsorted(cycle)
        keep = event < seen.searchsorted(cycle, "right")
        middles = ephemeris.epoch + seen * (0.0 if ephemeris.single else ephemeris.period)
        return cls(index[keep], event[keep], dip[keep], seen, middles)

    def events(self, drop: Floats, weight: Floats, trend_variance: Floats | float) -> Events:
        """The depths of a series that drops by so much at each of the curve's points.

        `trend_variance` is that of the series' level under each event, red noise included.
        """
        weighted = weight[self.index] * self.dip
        power = np.maximum(np.bincount(self.event, weighted * self.dip), 1e-300)
        depth = np.bincount(self.event, weighted * drop[self.index]) / power
        response = np.bincount(self.event, weighted) / power
        return Events(depth, 1 / power + response**2 * trend_variance, 1 / power)


@dataclass(frozen=True, eq=False)
class Events:
    depth: Floats
    variance: Floats
    white_variance: Floats

    def __len__(self) -> int:
        return self.depth.size

    @property
    def snr(self) -> Floats:
        return self.depth / np.sqrt(self.variance)

    def select(self, keep: Mask) -> Events:
        return Events(self.depth[keep], self.variance[keep], self.white_variance[keep])

    @cached_property
    def mean(self) -> Value:
        if not len(self):
            return Value()
        weight = 1 / self.variance
        total = float(weight.sum())
        return Value(float(weight @ self.depth) / total, total**-0.5)

    @property
    def total_snr(self) -> float:
        depth, error = self.mean
        return depth / error

    @cached_property
    def chi2(self) -> float:
        """Of the depths about their mean."""
        return float(((self.depth - self.mean.value) ** 2 / self.variance).sum())

    @property
    def redness(self) -> float:
        """The mean depth's error, over what white noise and a perfect trend would give."""
        return self.mean.error * sqrt((1 / self.white_variance).sum()) if len(self) else nan
