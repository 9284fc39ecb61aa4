"""ARIMA selection against statsforecast's exhaustive search, and the cost of the DTARPS stages."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dtvet.classify.dtarps_features import signal_features, star_features
from dtvet.lightcurve import Star
from dtvet.search import arima
from dtvet.search.tcf import tcf_periodogram
from tests.benchmarks.timing import Figure, cpu_seconds, time_isolated_peer
from tests.dtarps import PLANET, sector


def stages(name, series):
    model = arima.select_arima(series)
    noise = arima.residuals(series, model)
    periodogram = tcf_periodogram(noise, 0.2, 100)
    for what, stage in {
        "ARIMA selection": lambda: arima.select_arima(series),
        "TCF": lambda: tcf_periodogram(noise, 0.2, 100),
        "37 features": lambda: (
            star_features(series, noise, Star(), 1e-3, periodogram),
            signal_features(series, noise, model, periodogram.continuum, Star(), PLANET),
        ),
    }.items():
        yield Figure(f"{what}, {name}", 1e3 * cpu_seconds(stage, 1), "ms")


def measure():
    series = sector(depth=3e-3)
    series.values[np.isnan(series.values)] = 1  # statsforecast is given no gaps
    with TemporaryDirectory() as directory:
        changes_path = Path(directory, "changes.npy")
        np.save(changes_path, 1e3 * np.diff(series.values))
        peer = time_isolated_peer("statsforecast", changes_path)
    ours = cpu_seconds(lambda: arima.select_arima(series))
    yield Figure("ARIMA selection against statsforecast, p + q <= 10", peer / ours, "x", ">= 400")
    yield from stages("one sector", sector(depth=3e-3))
    yield from stages("four years", sector(depth=3e-3, size=70_000))
