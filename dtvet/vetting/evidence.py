"""All that vetting finds out about one signal. Depths are in ppm, and NaN means unknown."""

from dataclasses import dataclass

from dtvet.arrays import Floats, Mask
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve
from dtvet.results import Check, Fit, Value
from dtvet.vetting.transit import Transit


@dataclass(frozen=True)
class Secondary:
    """The strongest dip at any other phase, whether or not it is significant."""

    offset: float  # days after mid-transit, between 0 and the period
    depth_ppm: Value
    snr: float


@dataclass(frozen=True, eq=False)
class DifferenceImage:
    """Where the light went missing in one segment. Positions are (column, row) in pixels."""

    direct: Floats  # (row, column), the mean image beside the transits
    difference: Floats  # the same minus the mean image in transit: the source is positive
    aperture: Mask
    target: tuple[float, float]
    source: tuple[float, float]
    error: float  # of the source's position on each axis, in pixels
    snr: float  # of the dip in the pixels about the source
    arcsec_per_pixel: float


@dataclass(frozen=True, eq=False)
class Evidence:
    curve: LightCurve  # the points used: other signals' transits are left out
    trend: Floats  # the star's own variation at each point, pulsations included
    flat: Floats  # curve.flux / trend
    detrend_days: float  # the window that was used
    ephemeris: Ephemeris  # as fitted
    fit: Fit
    checks: tuple[Check, ...]
    features: dict[str, float]
    shape: Floats  # the SOM's 20 bins
    shape_error: Floats
    # One value for each transit that has data.
    event_times: Floats
    event_snr: Floats
    event_depth_ppm: Floats
    event_error_ppm: Floats
    # The fitted models. Odd transits have an odd `ephemeris.cycle`; None if there are none.
    transit: Transit
    trapezoid: Transit
    odd: Transit | None
    even: Transit | None
    odd_depth_ppm: Value
    even_depth_ppm: Value
    secondary: Secondary
    segment_depths_ppm: dict[str, Value]  # by the segment's name
    aperture_depths_ppm: dict[str, Value]  # "small", "main" and "large"; empty with one aperture
    # At each point, with the slow drift taken out; None where the file has none.
    centroid_col: Floats | None  # pixels
    centroid_row: Floats | None
    background: Floats | None  # in the file's unit
    difference_images: tuple[DifferenceImage, ...]

    def model(self, time: Floats) -> Floats:
        """The fitted transit at any times, averaged over the curve's usual exposure."""
        return self.transit.flux(time)
