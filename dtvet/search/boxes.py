"""Box periodograms over bands of periods, and their peaks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtvet.arrays import Floats, Ints, group_sums
from dtvet.ephemeris import Ephemeris
from dtvet.jit import kernel
from dtvet.results import Peak, Periodogram
from dtvet.search.continuum import fit_continuum, peak_indices
from dtvet.search.fold import Boxes, fold_power
from dtvet.search.grid import Band


@dataclass(frozen=True, eq=False)
class BoxSearch:
    """A box's power is (Σ signal)² / Σ weight, scaled as `boxes` says for its band."""

    time: Floats
    signal: Floats  # positive in a dip
    weight: Floats
    bands: Sequence[Band]
    boxes: Callable[[Band], Boxes]
    total_weight: float = np.inf

    @cached_property
    def periods(self) -> Floats:
        return np.concatenate([band.periods for band in self.bands])

    @cached_property
    def _boxes(self) -> list[Boxes]:
        return [self.boxes(band) for band in self.bands]

    def power(self) -> Floats:
        powers, binned = [], {}
        for band, boxes in zip(self.bands, self._boxes, strict=True):
            if band.bin_days not in binned:
                slot = ((self.time - self.time[0]) / band.bin_days + 0.25).astype(np.int64)
                binned[band.bin_days] = (
                    group_sums(slot, self.signal),
                    group_sums(slot, self.weight),
                )
            signal, weight = binned[band.bin_days]
            periods = band.periods / band.bin_days
            powers.append(fold_power(signal, weight, periods, boxes, self.total_weight))
        return np.concatenate(powers)

    def best_box(self, period: float) -> Ephemeris:
        """The strongest box at one period, from the points' own times."""
        at = max(sum(band.periods[0] <= period for band in self.bands) - 1, 0)
        band, boxes = self.bands[at], self._boxes[at]
        sums = np.zeros((2, max(round(2 * period / band.bin_days), 4)))
        table = np.array([boxes.scale, boxes.bias, boxes.floor], np.float64)
        first, width = _best_box(
            self.time - self.time[0],
            self.signal,
            self.weight,
            period,
            2 * boxes.widths,
            table,
            1 / self.total_weight,
            sums,
        )
        size = period / sums.shape[1]
        return Ephemeris(period, float(self.time[0] + (first + width / 2) * size), width * size)

    def periodogram(self, name: str, power: Floats, count: int) -> Periodogram:
        """Peaks are ranked by their power above the trend."""
        continuum = fit_continuum(self.periods, power)
        snr = continuum.snr(self.periods, power)
        height = power - continuum.level_at(self.periods)
        chosen = peak_indices(self.periods, height, count, self.time[-1] - self.time[0])
        peaks = (Peak(self.best_box(float(self.periods[i])), power[i], snr[i]) for i in chosen)
        return Periodogram(name, self.periods, power, continuum, tuple(peaks))


@kernel
def _best_box(
    time: Floats,
    signal: Floats,
    weight: Floats,
    period: float,
    widths: Ints,
    table: Floats,
    inverse_total: float,
    sums: Floats,
) -> tuple[int, int]:
    bins = sums.shape[1]
    for i in range(time.size):
        cycles = time[i] / period
        j = min(int((cycles - int(cycles)) * bins), bins - 1)
        sums[0, j] += signal[i]
        sums[1, j] += weight[i]
    best, best_first, best_width = -np.inf, 0, min(widths[0], bins // 2)
    for d in range(widths.size):
        width = min(widths[d], bins // 2)
        s = w = 0.0
        for j in range(bins + width):
            k = j - bins if j >= bins else j
            s, w = s + sums[0, k], w + sums[1, k]
            if j >= width:
                s, w = s - sums[0, j - width], w - sums[1, j - width]
                spread = max(w - w * w * inverse_total, table[2, d], 1e-6)
                power = s * abs(s) / spread * table[0, d] + table[1, d]
                if power > best:
                    best, best_first, best_width = power, j - width + 1, width
    return best_first, best_width
