"""The difference image: where on the detector the light goes missing."""

from math import dist, isnan, sqrt

import numpy as np

from dtvet.arrays import Floats
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve, Pixels
from dtvet.vetting.checks import Reading
from dtvet.vetting.evidence import DifferenceImage

_WIDTHS = (0.55, 0.8, 1.15, 1.6)  # of the Gaussian spots that are tried, in pixels
_LEAST_SNR = 5.0
#: A star brighter than this bleeds along its column, and its transit shows at the column's ends.
_SATURATION_MAG = {"TESS": 6.8, "Kepler": 11.3, "K2": 11.3}


def difference_image(pixels: Pixels, ephemeris: Ephemeris) -> DifferenceImage | None:
    """The mean over the transits that have images before, in and after them; None without any."""
    offset = ephemeris.offset(pixels.time) / ephemeris.duration
    cadence = float(np.median(np.diff(pixels.time))) if pixels.time.size > 1 else 0.0
    smear = cadence / ephemeris.duration / 2
    near = np.flatnonzero(np.abs(offset) < 1.6 + 3 * smear)
    near = near[np.isfinite(pixels.flux[near]).any(axis=(1, 2))]
    frames, offset = pixels.flux[near].astype(float), offset[near]
    frames[:, ~np.isfinite(frames).all(axis=0)] = 0.0
    cycle = ephemeris.cycle(pixels.time[near])
    inside, beside = np.abs(offset) < max(0.4, smear), np.abs(offset) > 0.55 + smear

    directs, differences, weights = [], [], []
    for number in np.unique(cycle[inside]):
        own = cycle == number
        before, during, after = (
            frames[own & part] for part in (beside & (offset < 0), inside, beside & (offset > 0))
        )
        if len(before) and len(after):
            directs.append((before.mean(axis=0) + after.mean(axis=0)) / 2)
            differences.append(directs[-1] - during.mean(axis=0))
            weights.append(1 / (1 / len(during) + 0.25 / len(before) + 0.25 / len(after)))
    if not weights:
        return None
    direct = np.average(directs, axis=0, weights=weights)
    difference = np.average(differences, axis=0, weights=weights)
    steps = np.abs(np.diff(frames[beside], axis=0))
    variance = (1.4826 * np.median(steps, axis=0)) ** 2 / 2 / sum(weights)
    if len(weights) > 2:  # the transits' own scatter holds the pointing's jitter too
        scatter = np.average((differences - difference) ** 2, axis=0, weights=weights)
        variance = np.maximum(variance, scatter / (len(weights) - 1))
    variance += np.median(variance) / 10 + 1e-30

    source, snr, width = _spot(difference, variance)
    target = pixels.target
    if isnan(target[0] + target[1]):
        target = _spot(direct * pixels.aperture, np.ones_like(direct))[0]
    error = sqrt(2) * width / max(snr, 0.1)
    return DifferenceImage(
        direct, difference, pixels.aperture, target, source, error, snr, pixels.arcsec_per_pixel
    )


def _spot(image: Floats, variance: Floats) -> tuple[tuple[float, float], float, float]:
    """The place, S/N and width of the Gaussian spot that fits best about the most significant peak.

    The fit itself is unweighted: weights would favour the wings, where a real spot is least
    Gaussian.
    """
    rows, columns = (np.arange(size, dtype=float) for size in image.shape)

    def profiles(centres: Floats, pixels: Floats, width: float) -> Floats:
        return np.exp(-0.5 * ((centres[:, None] - pixels) / width) ** 2)

    down, across = profiles(rows, rows, _WIDTHS[1]), profiles(columns, columns, _WIDTHS[1])
    snr = down @ image @ across.T / np.sqrt(down**2 @ variance @ across.T**2)
    row, column = np.unravel_index(snr.argmax(), snr.shape)
    steps = np.linspace(-1.5, 1.5, 61)
    spots = []
    for width in _WIDTHS:
        down, across = profiles(row + steps, rows, width), profiles(column + steps, columns, width)
        gain = down @ image @ across.T / np.sqrt(np.outer((down**2).sum(1), (across**2).sum(1)))
        i, j = np.unravel_index(gain.argmax(), gain.shape)
        spots.append((gain[i, j], (float(column + steps[j]), float(row + steps[i])), width))
    _, place, width = max(spots)
    return place, float(snr.max()), width


def difference_reading(curve: LightCurve, images: tuple[DifferenceImage, ...]) -> Reading:
    """From the segment that shows the dip best. The value is three sigma short of the offset."""
    if not curve.pixels:
        return Reading(note="there is no pixel file")
    if not images:
        return Reading(note="no transit has images before, in and after it")
    if curve.star.mag < _SATURATION_MAG.get(curve.survey, -np.inf):
        return Reading(note="the star is saturated")
    image = max(images, key=lambda each: each.snr)
    if image.snr < _LEAST_SNR:
        return Reading(note="the dip does not show in the difference image")
    offset = dist(image.source, image.target)
    note = f"{offset:.2f} ± {image.error:.2f}"
    if not isnan(image.arcsec_per_pixel):
        note += f", or {offset * image.arcsec_per_pixel:.0f} arcsec"
    return Reading(max(offset - 3 * image.error, 0.0), note)
