"""A star's signals: the searches' peaks are merged, the best is masked, and the search repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from dtvet.arrays import Ints, Mask
from dtvet.ephemeris import Ephemeris, in_any_transit
from dtvet.errors import SearchError
from dtvet.results import Peak, Periodogram
from dtvet.search.aliases import commensurate, resolve_alias
from dtvet.search.bls import Flattened, bls_periodogram, flatten, fold_kind
from dtvet.search.deep import deep_dips
from dtvet.search.grid import Band, bands
from dtvet.search.noise import Noise, fit_noise
from dtvet.search.odds import log_odds, standing
from dtvet.search.sampling import Sampling
from dtvet.search.template import Filter, Match
from dtvet.search.whitened import strongest_events, whitened_periodogram
from dtvet.settings import Settings

#: Transits are masked over this many durations.
MASK = 1.5
_SINGLE_SNR = 8.0
_PLAIN_SINGLE_SNR = 12.0  # it then goes before any periodic signal that is not significant
_MOST_LEFTOVERS = 4  # masked signals that get no row
_MOST_SINGLES = 3
_BOX_SHARE = 0.55  # the least share of its squared S/N that a signal shows in a periodogram


@dataclass(frozen=True, eq=False)
class Signal:
    ephemeris: Ephemeris
    found_by: tuple[str, ...]
    periodograms: tuple[Periodogram, ...]


@dataclass(frozen=True, eq=False)
class Search:
    """The searches of one sampled curve."""

    sampling: Sampling
    settings: Settings

    @cached_property
    def flat(self) -> Flattened:
        return flatten(self.sampling)

    @cached_property
    def bands(self) -> list[Band]:
        curve = self.sampling.curve
        return bands(curve.baseline, self.sampling.step, curve.star.density, self.settings)

    @property
    def whitened(self) -> bool:
        return self.sampling.even and "whitened" in self.settings.searches

    @cached_property
    def _deep_dips(self) -> Ints:
        return deep_dips(self.sampling.curve)

    def hidden(self, ephemerides: Sequence[Ephemeris]) -> Mask:
        """The points in these transits. A signal made of deep dips takes the whole of each."""
        time, dips = self.sampling.curve.time, self._deep_dips
        owned = np.zeros(dips.max() + 1, bool)
        for ephemeris in ephemerides:
            met = dips[ephemeris.in_transit(time, 0.5)]
            owned[met] |= 3 * np.count_nonzero(met) > met.size
        return in_any_transit(ephemerides, time, MASK) | (owned[dips] & (dips > 0))

    def noise(self, ephemerides: Sequence[Ephemeris]) -> Noise:
        """The noise model, fitted away from these transits and from all deep dips."""
        return fit_noise(self.sampling, self.hidden(ephemerides) | (self._deep_dips > 0))

    def filter(self, noise: Noise, masked: Sequence[Ephemeris]) -> Filter:
        noise = noise.without(self.hidden(masked)) if masked else noise
        return Filter(noise, self.sampling.curve.star.density)

    def periodogram(self, matched: Filter) -> Periodogram:
        """The search that is repeated after masking: the whitened one where it can run."""
        if not matched.noise.weight.any():
            raise SearchError("the star's signals mask every point, so none is left to search")
        if self.whitened:
            return whitened_periodogram(matched, self.bands)
        return self.bls(matched)[0]

    def bls(self, matched: Filter | None = None) -> tuple[Periodogram, dict[str, float]]:
        """BLS and its statistics, without the points that a filter masks."""
        flat = self.flat
        if matched is not None:
            flat = replace(flat, weight=flat.weight * (matched.noise.weight > 0))
        if self.sampling.even:
            return bls_periodogram(flat, self.bands)
        judge = matched or self.filter(self.noise(()), ())
        return bls_periodogram(
            flat, self.bands, lambda box: log_odds(self._match(judge, box), judge)
        )

    def _match(self, matched: Filter, guess: Ephemeris, halvings: int = 2) -> Match:
        return matched.match(matched.refine(guess, self.settings.duration_max_hours / 24, halvings))

    @cached_property
    def first_bls(self) -> tuple[Periodogram, dict[str, float]]:
        return self.bls()

    def first_filter(self) -> tuple[Filter, list[Ephemeris]]:
        """The filter for the first search, and a contact binary if the star is one.

        A deep dip would be taken for noise, so the strong one that BLS sees is masked in the fit.
        A contact binary has no time outside eclipse, and is fitted as pulsations instead.
        """
        periodogram, statistics = self.first_bls
        boxes = [peak.ephemeris for peak in periodogram.peaks[:1] if _is_strong(peak)]
        kind = fold_kind(self.flat, boxes[0], statistics) if boxes else "wave"
        noise = self.noise(boxes if kind == "dip" else ())
        return self.filter(noise, ()), boxes if kind == "contact" else []

    def signals(self, others: Sequence[Periodogram]) -> tuple[list[Signal], Noise]:
        """The signals, given the TCF's and BLS's periodograms, and the noise away from them."""
        matched, contact = self.first_filter()
        noise = matched.noise
        own = first = (self.periodogram(matched),) if self.whitened else ()
        match = self.best(matched, (*own, *others), self.settings.further_snr if contact else 0)
        found: list[Signal] = []
        masked: list[Ephemeris] = []
        while match is not None:
            if self._is_new(match.ephemeris, found):
                found.append(signal_of(match.ephemeris, own, others))
            elif len(masked) == 1 and _outdoes(match, self.filter(noise, ()).match(masked[0])):
                found[0] = replace(found[0], ephemeris=match.ephemeris)
            masked.append(match.ephemeris)
            noise = self.noise(masked)
            if (
                len(found) == self.settings.max_candidates
                or len(masked) - len(found) > _MOST_LEFTOVERS
            ):
                break
            matched = self.filter(noise, masked)
            if not matched.noise.weight.any():
                break
            if len(masked) == 1 and not self._worth_masking(noise, match.ephemeris):
                lone = self.singles(matched)[:1]
                found += [signal_of(single.ephemeris, own, others) for single in lone]
                break
            own = (self.periodogram(matched),)
            match = self.best(matched, own, self.settings.further_snr)
        for box in contact:
            if all(self._is_new(box, [signal]) for signal in found):
                found.insert(0, signal_of(box, first, others))
        return found[: self.settings.max_candidates], noise

    def best(
        self, matched: Filter, periodograms: Sequence[Periodogram], least_snr: float = 0.0
    ) -> Match | None:
        """The likeliest of the periodograms' peaks and the strongest single events.

        Given a least S/N, it is None unless something is significant at that level.
        """
        singles = self.singles(matched)
        guesses = [
            peak.ephemeris
            for periodogram in periodograms
            for peak in periodogram.peaks[: None if periodogram is periodograms[0] else 2]
            if peak.power > _BOX_SHARE * least_snr**2
        ]
        guesses += self._links(singles)
        matches = [self._match(matched, guess) for guess in guesses]
        best = max(matches, key=lambda match: standing(match, matched), default=None)
        if best is not None:
            best = self._match(matched, matched.recount(best.ephemeris), 5)
            best = resolve_alias(best, matched, self.settings.period_min, self._longest_period)
        if best and standing(best, matched, least_snr or self.settings.further_snr)[0]:
            return best
        if singles and (least_snr or singles[0].snr > _PLAIN_SINGLE_SNR):
            return singles[0]
        return None if least_snr else best

    def singles(self, matched: Filter) -> list[Match]:
        longest = self.settings.duration_max_hours / 24
        events = strongest_events(matched, longest, _SINGLE_SNR - 1.5)
        matches = [self._match(matched, event, 3) for event in events]
        time = matched.noise.curve.time
        resolved = [match for match in matches if match.ephemeris.in_transit(time).sum() > 2]
        return [match for match in resolved if match.snr > _SINGLE_SNR]

    @property
    def _longest_period(self) -> float:
        """A narrowed range is obeyed. Otherwise a true period beyond it beats an alias within."""
        narrowed = self.settings.period_max < Settings().period_max
        return self.settings.period_max if narrowed else self.sampling.curve.baseline

    def _links(self, singles: Sequence[Match]) -> list[Ephemeris]:
        """Periods that join two strong events, as a planet beyond the grid would."""
        links = []
        for first, second in combinations(singles, 2):
            apart = abs(first.ephemeris.epoch - second.ephemeris.epoch)
            if 0.5 < first.depth / second.depth < 2:
                links += [replace(first.ephemeris, period=apart / turns) for turns in (1, 2, 3)]
        beyond = self.bands[-1].periods[-1]
        return [link for link in links if beyond < link.period <= self._longest_period]

    def _is_new(self, ephemeris: Ephemeris, found: Sequence[Signal]) -> bool:
        if ephemeris.single:
            return sum(signal.ephemeris.single for signal in found) < _MOST_SINGLES
        baseline = self.sampling.curve.baseline
        return not any(commensurate(ephemeris, old.ephemeris, baseline) for old in found)

    def _worth_masking(self, noise: Noise, ephemeris: Ephemeris) -> bool:
        """If the best signal is not significant, no other will be."""
        repeatable = self.whitened or "bls" in self.settings.searches
        return (
            repeatable and self.filter(noise, ()).match(ephemeris).snr > self.settings.further_snr
        )


def _outdoes(new: Match, old: Match) -> bool:
    """Whether a second eclipse is the primary: a longer one has more S/N, but this is deeper."""
    same_period = abs(new.ephemeris.period / old.ephemeris.period - 1) < 0.01
    return same_period and new.depth > old.depth and new.snr > 0.5 * old.snr


def _is_strong(peak: Peak) -> bool:
    """A lone event lifts the whole periodogram, so only its Δχ² shows how strong it is."""
    return peak.snr > 14 or peak.power > 200


def signal_of(
    ephemeris: Ephemeris, own: Sequence[Periodogram], others: Sequence[Periodogram]
) -> Signal:
    """A search saw the signal if one of its five best peaks has the period, its half or double."""
    names = [periodogram.search for periodogram in own]
    periodograms = (*own, *(other for other in others if other.search not in names))
    if ephemeris.single:
        return Signal(ephemeris, ("single",), periodograms)

    def saw(periodogram: Periodogram, count: int) -> bool:
        ratio = np.array([peak.ephemeris.period for peak in periodogram.peaks[:count]])
        ratio = ratio[:, None] / ephemeris.period * np.array([0.5, 1, 2])
        return bool((np.abs(ratio - 1) < 0.005).any())

    found_by = [periodogram.search for periodogram in periodograms if saw(periodogram, 5)]
    return Signal(ephemeris, tuple(found_by or [periodograms[0].search]), periodograms)
