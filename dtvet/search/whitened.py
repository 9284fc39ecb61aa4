"""The whitened search: the best linear detector of a dip in correlated noise.

For a dip m in noise of covariance C it is m' C⁻¹ y / √(m' C⁻¹ m). The flux is filtered once, and
the filtered flux is then folded as BLS folds the flux.
"""

from collections.abc import Sequence

import numpy as np

from dtvet.arrays import Floats, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.results import Periodogram
from dtvet.search.boxes import BoxSearch
from dtvet.search.fold import Boxes
from dtvet.search.grid import Band, duration_prior
from dtvet.search.template import Filter

PEAKS = 12
_WILD_SIGMAS = 5.0


def whitened_periodogram(matched: Filter, bands: Sequence[Band]) -> Periodogram:
    search = whitened_boxes(matched, bands)
    return search.periodogram("whitened", search.power(), PEAKS)


def whitened_boxes(matched: Filter, bands: Sequence[Band]) -> BoxSearch:
    """The power is the squared S/N, less twice the log odds against the duration."""
    curve = matched.noise.curve
    daily_weight = median(matched.noise.weight) / median(np.diff(curve.time))

    def boxes(band: Band) -> Boxes:
        # A box is a little shorter than its transit, and its bins blur the duration.
        durations = 1.1 * band.durations * np.array([[1 / 1.2], [1], [1.2]])
        prior = duration_prior(durations, band.middle, matched.density).max(axis=0)
        one_and_a_half_transits = 1.5 * daily_weight * band.durations
        scale = 1 / matched.noise.gain(band.durations)
        return Boxes(band.widths, scale, 2 * prior, one_and_a_half_transits)

    # A few wild points would otherwise fill the list of peaks with periods that join them.
    dips, weight = matched.noise.dips, matched.noise.weight
    seen = weight > 0
    limit = _WILD_SIGMAS * robust_std(dips[seen] / np.sqrt(weight[seen])) if seen.any() else 0.0
    limits = limit * np.sqrt(weight)
    return BoxSearch(curve.time, np.clip(dips, -limits, limits), weight, bands, boxes)


def event_snr(matched: Filter, duration: float) -> Floats:
    """The S/N of one box of this duration centred on each point."""
    time = matched.noise.curve.time
    first, end = (np.searchsorted(time, time + side * duration / 2) for side in (-1, 1))
    signal, weight = (
        np.concatenate(([0], np.cumsum(v))) for v in (matched.noise.dips, matched.noise.weight)
    )
    information = (weight[end] - weight[first]) * matched.noise.gain(duration)
    min_information = max(1e-9 * float(weight[-1]) / time.size, 1e-300)  # all may be masked
    return (signal[end] - signal[first]) / np.sqrt(information + min_information)


def strongest_events(matched: Filter, longest: float, least_snr: float) -> list[Ephemeris]:
    """Up to four separate dips, strongest first."""
    time = matched.noise.curve.time
    durations = longest / 1.6 ** np.arange(int(np.log(longest / 0.02) / np.log(1.6)) + 1)
    snr = np.array([event_snr(matched, duration) for duration in durations])
    best, events = snr.max(axis=0), list[Ephemeris]()
    while len(events) < 4 and best[at := int(best.argmax())] > least_snr:
        duration = float(durations[snr[:, at].argmax()])
        events.append(Ephemeris(np.nan, float(time[at]), duration))
        best[np.abs(time - time[at]) < max(2 * duration, 0.4)] = 0
    return events
