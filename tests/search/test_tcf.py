from dataclasses import replace
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.errors import SearchError
from dtvet.search import arima
from dtvet.search.continuum import fit_continuum
from dtvet.search.tcf import comb_at, tcf_periodogram, transit_comb_filter
from tests.dtarps import PLANET, REFERENCE_STARS, awkward_series, reference_star, sector


def slow_comb(values, period):
    """The power, depth, ingress and duration, by trying every comb in turn."""
    centre = np.nanmedian(values)
    scale = np.nanmedian(np.abs(values - centre))
    z, present = (np.nan_to_num(values) - centre) / scale, np.isfinite(values)
    places = np.flatnonzero(present)
    for before, after in np.column_stack((places[:-1], places[1:]))[np.diff(places) > 1000]:
        z[before + 1 : after] = 0
    bins = ceil(period)
    sums, counts = np.zeros(bins), np.zeros(bins)
    for cycle in range(int(values.size / period) + 1):
        taken = np.arange(values.size - 1)[ceil(cycle * period) :][:bins]
        sums[: taken.size] += z[taken]
        counts[: taken.size] += present[taken]
    counts = np.maximum(counts, 1)
    contrasts = []
    for duration in range(1, max(1, min(bins // 6, 50)) + 1):
        offsets = [0, *range(2, min(duration, 5) + 1)]
        teeth = np.mean([np.roll(sums / counts, -offset) for offset in offsets], axis=0)
        contrasts.append(np.roll(teeth, -duration) - teeth)
    row, ingress = np.unravel_index(np.argmax(contrasts), np.shape(contrasts))
    down = (ingress + np.arange(min(row + 1, 5))) % bins
    up = (down + row + 1) % bins
    total, count = (sums[up] - sums[down]).sum(), (counts[up] + counts[down]).sum()
    return total**2 / count, 2 * scale * total / count, ingress, row + 1


def whitened(series):
    return arima.residuals(series, arima.select_arima(series))


@given(st.integers(0, 999), st.lists(st.floats(0, 6), min_size=1, max_size=4), st.booleans())
def test_the_kernel_agrees_with_its_slow_twin(seed, logs, long_gap):
    rng = np.random.default_rng(seed)
    values = 0.1 + rng.normal(size=rng.integers(200, 900))
    values[rng.random(values.size) < 0.1] = np.nan
    if long_gap:
        values = np.insert(values, 100, np.full(rng.integers(1001, 3000), np.nan))
    periods = 4 * np.exp(logs)
    combs = transit_comb_filter(values, periods)
    found = np.column_stack((combs.power, combs.depth, combs.ingress, combs.duration))
    expected = np.array([slow_comb(values, period) for period in periods])
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("name", REFERENCE_STARS)
def test_the_filter_agrees_with_the_authors_program(data, name):
    reference, _ = reference_star(data, name)
    combs = transit_comb_filter(reference["residuals"], reference["period_cadences"])
    assert np.isclose(combs.power, reference["power"], rtol=1e-3, atol=0).mean() >= 0.99
    assert np.isclose(combs.depth, reference["depth"], rtol=1e-3, atol=0).mean() >= 0.99
    assert np.mean(combs.ingress + 1 == reference["phase"]) >= 0.99
    assert np.mean(combs.duration == reference["duration"]) >= 0.99


@pytest.mark.parametrize("name", REFERENCE_STARS)
def test_arima_and_tcf_find_the_authors_peak(data, name):
    reference, series = reference_star(data, name)
    expected = reference["period_cadences"][reference["power"].argmax()] * series.step
    best = tcf_periodogram(whitened(series), 0.2, 30).peaks[0]
    # Sampling splits a peak into lobes, up to 0.4% apart here, and the grid decides which wins.
    assert best.ephemeris.period == pytest.approx(expected, rel=5e-3)


@pytest.mark.parametrize("paper_grid", [False, True])
def test_the_best_peak_has_the_planets_ephemeris(paper_grid):
    series = sector(depth=3e-3, spots=5e-3)
    periodogram = tcf_periodogram(whitened(series), 0.2, 100, paper_grid)
    best = periodogram.peaks[0]
    assert np.abs(best.ephemeris.offset(PLANET.times(1500, 1527))).max() < PLANET.duration / 2
    assert best.ephemeris.period == pytest.approx(PLANET.period, rel=3e-3)
    assert best.ephemeris.duration == pytest.approx(PLANET.duration, rel=0.5)
    assert best.snr > 15
    assert (periodogram.period.size == 354_982) == paper_grid
    assert periodogram.period[[0, -1]] == pytest.approx([0.2, 30 if paper_grid else 1300 / 48])


def test_sectors_years_apart_keep_their_count_of_cycles():
    series = sector(depth=3e-3, size=36_000)
    series.values[1300:-1300] = np.nan
    best = tcf_periodogram(whitened(series), 2, 5).peaks[0].ephemeris
    seen = np.append(PLANET.times(1500, 1527), PLANET.times(2223, 2250))
    assert np.abs(best.offset(seen)).max() < PLANET.duration


def test_the_comb_at_an_ephemeris_keeps_to_its_phase():
    noise = whitened(sector(depth=3e-3))
    peak = tcf_periodogram(noise, 0.2, 100).peaks[0]
    assert comb_at(noise, PLANET)[0] == pytest.approx(peak.power, rel=0.15)
    assert comb_at(noise, replace(PLANET, epoch=PLANET.epoch + 1))[0] < peak.power / 5


def test_noise_has_the_papers_level_of_snr():
    noise = whitened(sector())
    period = np.geomspace(0.2, 5, 4000)
    power = transit_comb_filter(noise.values, period / noise.step).power
    assert 4 < fit_continuum(period, power).snr(period, power).max() < 13


def test_hopeless_searches_are_refused():
    noise = whitened(sector())
    with pytest.raises(SearchError, match="no period to try"):
        tcf_periodogram(noise, 40, 100)
    with pytest.raises(SearchError, match="vary"):
        tcf_periodogram(replace(noise, values=np.zeros(1300)), 0.2, 100)
    with pytest.raises(SearchError, match="at least 4"):
        transit_comb_filter(noise.values, np.array([10, np.nan]))


@given(awkward_series(), st.floats(0.001, 3), st.floats(0.01, 200))
def test_tcf_refuses_only_constant_series_or_empty_period_ranges(series, shortest, span):
    values = series.values[np.isfinite(series.values)]
    is_constant = not values.size or np.median(np.abs(values - np.median(values))) == 0
    longest = min(shortest + span, series.step * series.values.size)
    try:
        periodogram = tcf_periodogram(series, shortest, shortest + span)
    except SearchError:
        assert is_constant or longest < 1.1 * max(shortest, 4 * series.step)
        return
    assert not is_constant
    assert np.isfinite(periodogram.power).all()
    assert all(np.isfinite(peak.snr + peak.ephemeris.epoch) for peak in periodogram.peaks)
