"""One star's photometry, as the readers hand it to the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from dtvet.arrays import Floats, Ints, Mask, group_means


@dataclass(frozen=True)
class Star:
    """What is known of the star, in solar units, kelvin, cgs log g and degrees. NaN is unknown."""

    teff: float = nan
    logg: float = nan
    radius: float = nan
    mass: float = nan
    mag: float = nan
    ra: float = nan
    dec: float = nan
    bp_rp: float = nan
    luminosity: float = nan
    j_mag: float = nan
    h_mag: float = nan
    #: The star's share of the flux, where the file states it and has not already removed the rest.
    flux_share: float = 1.0
    #: Names of the fields above that hold a stand-in, such as the Sun's radius.
    assumed: tuple[str, ...] = ()

    def known(self, name: str) -> float:
        """A field's value, or NaN if it is only assumed."""
        return nan if name in self.assumed else float(getattr(self, name))

    @property
    def density(self) -> float:
        """The mean density in solar units; NaN if the radius or the mass is unknown or assumed."""
        return self.known("mass") / self.known("radius") ** 3


@dataclass(frozen=True)
class Segment:
    """The stretch of a light curve that came from one file: a sector, quarter or campaign."""

    name: str  # "sector 14", or the file's name where it states none
    source: str
    product: str
    start: float
    end: float
    field: str = ""  # stars observed together share it, as in "TESS sector 14 camera 2"


@dataclass(frozen=True, eq=False)
class Pixels:
    """The images of one segment. Positions are (column, row), zero at the first pixel's centre."""

    time: Floats
    flux: Floats  # (time, row, column), background removed
    aperture: Mask  # (row, column)
    target: tuple[float, float]  # the catalogue position; NaN if unknown
    arcsec_per_pixel: float


@dataclass(frozen=True, eq=False)
class LightCurve:
    """Finite float64 points in time order, with each segment's flux divided by its median.

    Times are days in the file's own system: add `time_offset` for a full Julian date.
    """

    time: Floats
    flux: Floats
    error: Floats  # positive; from the point-to-point scatter where the file gives none
    exposure: Floats  # days, for each point
    star_id: str = ""
    source: str = ""  # the star's first input file
    time_offset: float | None = None  # None if the file does not settle it
    survey: str = ""  # "TESS", "Kepler", "K2", "simulated", ...
    star: Star = field(default_factory=Star)
    segments: tuple[Segment, ...] = ()
    #: Further values for each point, NaN where missing. Known names are `centroid_col` and
    #: `centroid_row` (pixels), `background` (any unit), and the normalised fluxes `flux_small`
    #: and `flux_large` of other apertures.
    extras: dict[str, Floats] = field(default_factory=dict)
    dumps: Floats = field(default_factory=lambda: np.empty(0))  # times of momentum dumps
    pixels: tuple[Pixels, ...] = ()
    notes: tuple[str, ...] = ()  # choices made in reading, such as a duplicate product left out

    def __len__(self) -> int:
        return self.time.size

    @property
    def baseline(self) -> float:
        return float(self.time[-1] - self.time[0])

    def select(self, keep: Mask | Ints) -> LightCurve:
        """The same star with only these points."""
        return self._mapped(lambda values: values[keep])

    def binned(self, slot: Ints) -> LightCurve:
        """Weighted means of the points that share a slot. Slots never fall with time."""
        group = np.concatenate(([0], np.cumsum(np.diff(slot) > 0)))
        weights = self.error**-2
        means = self._mapped(lambda values: group_means(group, values, weights))
        first = np.flatnonzero(np.diff(group, prepend=-1))
        last = np.append(first[1:], len(self)) - 1
        return replace(
            means,
            error=np.bincount(group, weights) ** -0.5,
            exposure=self.time[last] - self.time[first] + means.exposure,
        )

    def _mapped(self, change: Callable[[Floats], Floats]) -> LightCurve:
        return replace(
            self,
            time=change(self.time),
            flux=change(self.flux),
            error=change(self.error),
            exposure=change(self.exposure),
            extras={name: change(values) for name, values in self.extras.items()},
        )
