"""The inverse covariance of one stretch of evenly sampled photometry, exact at gaps and edges.

With white weights W (zero where a point is missing) and the red process's banded precision Q,
the inverse covariance is W − W (Q + W)⁻¹ W, and (Q + W)⁻¹ W y is the expected red part.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.search import banded
from dtvet.search.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Covariance:
    spectrum: Spectrum
    slot: Ints  # each point's place on the grid, rising from zero
    share: Floats  # each point's white weight relative to the spectrum's; zero leaves it out

    @cached_property
    def weight(self) -> Floats:
        return self.share / self.spectrum.white

    @cached_property
    def _factor(self) -> Floats:
        size, width = int(self.slot[-1]) + 1, len(self.spectrum.filters)
        band = np.zeros((size, width))
        band[self.slot, 0] = self.weight
        banded.add_penalty(band, self.spectrum.filters, np.minimum(np.arange(size), width - 1))
        banded.factor(band)
        return band

    def red(self, values: Floats) -> Floats:
        """The expected red noise at every place on the grid, for a vector or for columns."""
        grid = np.zeros((len(self._factor), *values.shape[1:]))
        grid[self.slot] = (self.weight * values.T).T
        (banded.solve if values.ndim == 1 else banded.solve_columns)(self._factor, grid)
        return grid

    def inverse(self, values: Floats) -> Floats:
        """The inverse covariance times a vector or columns."""
        return (self.weight * (values - self.red(values)[self.slot]).T).T

    def periodogram(self, values: Floats, size: int) -> tuple[Floats, Floats]:
        """The values' power spectrum, and their white residuals in standard deviations.

        It is taken of the two whitened parts and then coloured again, since gaps would spread
        the slow variations' power over all frequencies.
        """
        red = self.red(values)
        residual = np.sqrt(self.weight) * (values - red[self.slot])
        parts = np.zeros((2, size))
        parts[0, self.slot] = residual
        order = len(self.spectrum.filters) - 1
        parts[1, order : red.size] = np.convolve(red, self.spectrum.filters[-1])[order : red.size]
        transform = np.fft.rfft(parts)
        whitened = (transform.real**2 + transform.imag**2).sum(0) / np.count_nonzero(self.share)
        return (whitened + 1e-6) * self.spectrum.power(size), residual
