"""The periodograms against GERBLS, on GERBLS's own periods and the same durations."""

from dataclasses import replace

import gerbls
import numpy as np

from dtvet.search.bls import Flattened, box_search
from dtvet.search.grid import Band
from dtvet.search.noise import fit_noise
from dtvet.search.sampling import sample
from dtvet.search.template import Filter
from dtvet.search.whitened import whitened_boxes
from tests.benchmarks.timing import Figure, cpu_seconds
from tests.stars import star, with_planet

WIDTHS = np.array([2, 3, 4, 5, 6, 8, 10, 12])  # half hours


def compare(name, days, goal):
    curve = with_planet(star(np.arange(days * 48) / 48), 3.1, 1.0, 0.055)
    points = gerbls.pyDataContainer()
    points.store(curve.time, curve.flux, curve.error, convert_to_flux=False)

    def peer():
        search = gerbls.pyFastBLS()
        options = {"duration_mode": "constant", "durations": list(WIDTHS / 48), "verbose": False}
        search.setup(points, 0.5, 13.5, t_samp=1 / 48, **options)
        search.run(verbose=False)
        return search

    periods = np.sort(gerbls.pyBLSAnalyzer(peer()).P)
    bands = [Band(part, 1 / 48, WIDTHS) for part in np.array_split(periods, 4)]
    flat = Flattened(curve.time, curve.flux - curve.flux.mean(), curve.error**-2, False)
    noise = fit_noise(sample(curve))
    ours = {
        "whitened": lambda: whitened_boxes(Filter(replace(noise), 1.0), bands).power(),
        "BLS": lambda: box_search(flat, bands).power(),
    }
    theirs = cpu_seconds(peer, 5)
    for search, power in ours.items():
        assert abs(periods[power().argmax()] - 3.1) < 0.01
        what = f"{search} periodogram against GERBLS, {name}, {periods.size:,} periods"
        yield Figure(what, theirs / cpu_seconds(power, 5), "x", goal)


def measure():
    yield from compare("one sector", 27, ">= 6")
    yield from compare("one year", 365, ">= 3")
