"""Nearby stars that dip together, since one's light falls in the other's aperture.

After Coughlin et al. 2014, with two changes. Periods agree if their transits drift apart by less
than a duration over the data, since one sector cannot give the 0.05% that the paper asks. And the
source is the star that loses more light, where magnitudes are known, and not the deeper one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dtvet.arrays import Floats, Ints, Mask
from dtvet.vetting.matching_sky import SAME_STAR

#: The ratios of periods that match: these and their inverses.
_RATIOS = (1, 2, 3, 4)
_MAX_PERIOD_TOLERANCE = 0.01
_MIN_REACH_PIXELS = 12
_MAX_REACH = 1200.0  # arcseconds
#: More candidates than this at exactly one position: a placeholder such as (0, 0).
_PLACEHOLDER = 100
_CHUNK = 10_000


class Signals(NamedTuple):
    """One item for each candidate. Times are days."""

    star: Ints
    position: Floats  # from `on_sphere`; NaN if unknown
    mag: Floats
    pixel: Floats  # arcseconds
    period: Floats
    epoch: Floats
    duration: Floats
    depth: Floats
    baseline: Floats
    eclipse: Mask  # whether it is an eclipse at all: only those count as sources


class Matches(NamedTuple):
    """For each candidate, its best match. A match to a likelier source is preferred."""

    other: Ints  # that match's index; -1 for none
    other_is_source: Mask
    arcsec: Floats
    chance: Floats  # that an unrelated neighbour matches so well; NaN if it cannot be compared
    convincing: Mask  # whether it stands out from the matches that chance gives the whole batch


def match_ephemerides(s: Signals) -> Matches:
    count = s.star.size
    usable = np.isfinite(s.position).all(axis=1) & (s.period > 0) & (s.duration > 0)
    _, group, sharing = np.unique(s.position @ (1, np.e, np.pi), False, True, True)
    usable &= sharing[group] <= _PLACEHOLDER
    # Coughlin's limit on distance, which grows with a star's brightness.
    halo = 50 * np.sqrt(1 + 1e6 * 10 ** (-0.4 * np.maximum(s.mag, -5)))
    reach = np.minimum(np.fmax(halo, _MIN_REACH_PIXELS * s.pixel), _MAX_REACH)
    matches = Matches(
        np.full(count, -1),
        np.zeros(count, bool),
        np.full(count, np.nan),
        np.where(usable, 1, np.nan),
        np.zeros(count, bool),
    )
    found = [_agreeing(s, a, b, reach) for a, b in _near_pairs(s, usable, reach)]
    if not found:
        return matches
    a, b, arcsec, tolerance, phase_chance = map(np.concatenate, zip(*found, strict=True))
    pair_chance = _period_density(s.period[usable], s.period[a], s.period[b])
    pair_chance *= 2 * tolerance * phase_chance * (2 * len(_RATIOS) - 1)
    radius = np.maximum(reach[a], reach[b])
    this, other = np.concatenate((a, b)), np.concatenate((b, a))
    pair_chance, arcsec, radius = (np.tile(x, 2) for x in (pair_chance, arcsec, radius))
    eclipses = KDTree(s.position[usable & s.eclipse])
    tried = eclipses.query_ball_point(s.position[this], radius, return_length=True)
    chance = np.minimum(pair_chance * np.maximum(tried - s.eclipse[this], 1), 1)
    brighter = np.nan_to_num(10 ** (-0.4 * np.clip(s.mag[other] - s.mag[this], -50, 50)), nan=1)
    source = s.eclipse[other] & ((s.depth[other] * brighter > s.depth[this]) | ~s.eclipse[this])
    order = np.lexsort((other, chance, ~source, this))
    best = order[np.diff(this[order], prepend=-1) > 0]
    for column, values in zip(matches[:4], (other, source, arcsec, chance), strict=True):
        column[this[best]] = values[best]
    nearest, _ = eclipses.query(s.position[usable], 2, distance_upper_bound=_MAX_REACH)
    exposed = np.where(s.eclipse[usable], nearest[:, 1], nearest[:, 0]) < reach[usable]
    matches.convincing[this[best]] = _beyond_chance(chance[best], int(exposed.sum()))
    return matches


def _beyond_chance(chance: Floats, trials: int) -> Mask:
    """Which matches are more likely real than not, in a batch of this size (Benjamini-Hochberg).

    One chance in a thousand is rare for a star, and happens a thousand times in a survey.
    """
    ordered = np.sort(chance)
    standing = ordered * trials <= 0.5 * np.arange(1, ordered.size + 1)
    return chance <= ordered[standing].max(initial=-1)


def _near_pairs(s: Signals, usable: Mask, reach: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Pairs with an eclipse in them that are near on the sky and near a ratio in period.

    Periods are cut into bands that repeat at each octave, and a band meets only the few that it
    could match, so the pairs stay few in a crowded field. The star that reaches farther looks.
    """
    count = int(1 / np.log2(1 + _MAX_PERIOD_TOLERANCE))
    octave = np.log2(s.period, where=usable, out=np.zeros(usable.size))
    band = np.where(usable, np.floor(octave * count) % count, -1)
    members = [np.flatnonzero(band == number) for number in range(count)]
    third = int(np.log2(3) * count)
    steps = [-1, 0, 1, *(sign * (third + step) for sign in (1, -1) for step in (-1, 0, 1, 2))]
    for number, rows in enumerate(members):
        partners = np.concatenate([members[(number + step) % count] for step in steps])
        everyone = KDTree(s.position[partners], balanced_tree=False, compact_nodes=False)
        classes = np.ceil(2 * np.log2(reach[rows]))
        for class_ in np.unique(classes):
            lookers = rows[classes == class_]
            for part in np.array_split(lookers, lookers.size // _CHUNK + 1):
                pairs = KDTree(s.position[part]).sparse_distance_matrix(
                    everyone, reach[part].max(), output_type="ndarray"
                )
                a, b = part[pairs["i"]], partners[pairs["j"]]
                keep = (s.eclipse[a] | s.eclipse[b]) & (reach[a] >= reach[b]) & (a != b)
                yield a[keep], b[keep]


def _agreeing(s: Signals, a: Ints, b: Ints, reach: Floats) -> tuple[np.ndarray, ...]:
    """The pairs whose transits coincide: both indices, their distance, the tolerance in the ratio
    of periods, and the chance that a pair within that tolerance agrees as well as they do."""
    swap = s.period[a] > s.period[b]
    short, long = np.where(swap, b, a), np.where(swap, a, b)
    period, duration = s.period[short], np.maximum(s.duration[a], s.duration[b])
    ratio = np.rint(s.period[long] / period)
    tolerance = duration / np.minimum(s.baseline[a], s.baseline[b])
    tolerance = np.minimum(tolerance, _MAX_PERIOD_TOLERANCE)
    drift = np.abs(s.period[long] / (ratio * period) - 1) / tolerance
    phase = (s.epoch[long] - s.epoch[short]) / period
    window = np.minimum(duration / period, 0.5)
    slip = 2 * np.abs(phase - np.rint(phase)) / window
    arcsec = np.linalg.norm(s.position[a] - s.position[b], axis=1)
    keep = (drift < 1) & (slip < 1) & np.isin(ratio, _RATIOS) & (s.star[a] != s.star[b])
    keep &= (arcsec > SAME_STAR) & (arcsec < np.maximum(reach[a], reach[b]))
    # Both are uniform by chance, and Fisher's formula gives the chance of so small a product.
    product = np.maximum(drift[keep] * slip[keep], 1e-4)
    chance = window[keep] * product * (1 - np.log(product))
    return a[keep], b[keep], arcsec[keep], tolerance[keep], chance


def _period_density(batch: Floats, *periods: Floats) -> Floats:
    """The batch's share of periods for each unit of ln P, at the commoner of a pair's two periods.

    Stars match easily where periods pile up. A small batch counts as even over a factor of 100.
    """
    logs, width = np.sort(np.log(batch)), 2 * _MAX_PERIOD_TOLERANCE
    counts = [
        np.searchsorted(logs, np.log(p) + width / 2) - np.searchsorted(logs, np.log(p) - width / 2)
        for p in periods
    ]
    # Less the pair itself, and two more that a small batch may hold by chance.
    return np.asarray(np.maximum((np.max(counts, 0) - 4) / (logs.size * width), 1 / np.log(100)))
