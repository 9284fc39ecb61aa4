"""One fitted dip, and the geometry that it implies."""

from dataclasses import dataclass
from math import pi, sin, sqrt, tanh

import numpy as np

from dtvet.arrays import Floats
from dtvet.ephemeris import Ephemeris
from dtvet.vetting import model


@dataclass(frozen=True)
class Transit:
    """A limb-darkened transit, or a trapezoid if `limb` is None."""

    ephemeris: Ephemeris
    depth: float  # at the centre, as a share of the flux, before the exposure smears it
    shape: float  # see `model.SHAPE`
    limb: tuple[float, float] | None
    exposure: float  # the light curve's usual one, in days

    @property
    def nodes(self) -> int:
        return model.TRAPEZOID_NODES if self.limb is None else model.FIT_NODES

    @property
    def orbit_days(self) -> float:
        """The period; for a single transit, one so long that the planet's path is straight."""
        return 1e3 * self.ephemeris.duration if self.ephemeris.single else self.ephemeris.period

    def vector(self) -> Floats:
        """The parameters in the order of the kernels in `model`."""
        dip = (self.ephemeris.duration, self.depth, self.shape)
        return np.array([0.0, 0.0, *dip, self.orbit_days, *(self.limb or (0.0, 0.0))])

    def flux(self, time: Floats, exposure: Floats | None = None) -> Floats:
        """The model, 1 out of transit, averaged over these exposures or the usual one."""
        offset = self.ephemeris.offset(np.asarray(time, float))
        flux, zeros = np.empty(offset.size), np.zeros(offset.size)
        exposures = zeros + (self.exposure if exposure is None else exposure)
        model.evaluate(flux, self.vector(), self.nodes, offset, zeros, exposures)
        return flux

    def geometry(self) -> tuple[float, float, float]:
        """A limb-darkened transit's radius ratio, impact parameter and a/R*."""
        ratio = model.radius_ratio_of(self.depth, self.shape, *(self.limb or (0.0, 0.0)))
        impact = tanh(self.shape) * (1 + ratio)
        edge = sin(pi * min(self.ephemeris.duration / self.orbit_days, 0.5))
        return ratio, impact, sqrt(((1 + ratio) ** 2 - impact**2) / edge**2 + impact**2)
