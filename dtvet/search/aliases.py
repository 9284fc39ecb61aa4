"""Telling a signal's true period from its multiples and fractions."""

from dataclasses import replace

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.search.odds import standing
from dtvet.search.template import Filter, Match

_FACTORS = (2, 3, 5, 7)
_MARGIN = 0.2  # in log odds


def resolve_alias(match: Match, matched: Filter, shortest: float, longest: float) -> Match:
    """The same signal at the period that fits best, and a binary at its whole orbit."""
    for _ in range(4):
        ephemeris = match.ephemeris
        rivals = [
            matched.match(replace(ephemeris, period=ephemeris.period / factor))
            for factor in _FACTORS
            if ephemeris.period / factor > max(shortest, 3 * ephemeris.duration)
        ]
        rivals += [
            _every(match, factor, first)
            for factor in _FACTORS
            if ephemeris.period * factor <= longest
            for first in range(factor)
            if match.subset(match.cycle % factor == first).snr > 0.8 * match.snr
        ]
        best = max(rivals, key=lambda rival: standing(rival, matched), default=match)
        significant, merit = standing(match, matched)
        if standing(best, matched) < (significant, merit + _MARGIN):
            break
        match = matched.match(matched.refine(best.ephemeris, 2 * ephemeris.duration))
    if 2 * match.ephemeris.period <= longest and _alternates(match):
        deeper = max((_every(match, 2, first) for first in (0, 1)), key=lambda half: half.depth)
        return matched.match(matched.refine(deeper.ephemeris, 2 * match.ephemeris.duration))
    return match


def _every(match: Match, factor: int, first: int) -> Match:
    """Every so many transits, as a signal of their own."""
    old = match.ephemeris
    part = match.subset(match.cycle % factor == first)
    ephemeris = Ephemeris(old.period * factor, old.epoch + first * old.period, old.duration)
    return replace(part, ephemeris=ephemeris, cycle=part.cycle // factor)


def odd_even(match: Match) -> tuple[float, float]:
    """How odd and even depths differ: in sigmas, allowing for their scatter, and as a share."""
    halves = [match.subset(match.cycle % 2 == parity) for parity in (0, 1)]
    if min(half.cycle.size for half in halves) == 0:
        return np.nan, np.nan
    misfit = sum(((h.event_snr - h.depth * np.sqrt(h.information)) ** 2).sum() for h in halves)
    variance = float(sum(1 / half.information.sum() for half in halves))
    variance *= max(1, misfit / max(match.cycle.size - 2, 1))
    difference = abs(halves[0].depth - halves[1].depth)
    deeper = max(abs(half.depth) for half in halves)
    return float(difference / np.sqrt(variance)), float(difference / (deeper + 1e-300))


def _alternates(match: Match) -> bool:
    sigmas, share = odd_even(match)
    return match.cycle.size >= 3 and sigmas > (5 if match.cycle.size > 5 else 8) and share > 0.12


def commensurate(new: Ephemeris, old: Ephemeris, baseline: float) -> bool:
    """Whether a further signal is an earlier one's secondary eclipse or its leftovers."""
    if new.single or old.single:
        return False
    short, long = sorted((new.period, old.period))
    multiple = round(long / short)
    slip = abs(long - multiple * short) * baseline / long
    allowed = 0.75 * max(new.duration, old.duration)
    if multiple == 1:  # timing variations leave dips beside the mask, at nearly the same period
        allowed = max(allowed, 0.003 * baseline)
    return multiple <= 4 and slip < allowed
