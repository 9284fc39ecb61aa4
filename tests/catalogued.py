"""Vetting real stars at their catalogue periods, without dtvet's search."""

from dataclasses import replace

import numpy as np
import pandas as pd
from astropy.timeseries import BoxLeastSquares

from dtvet.ephemeris import Ephemeris
from dtvet.io.read import read_file
from dtvet.search.clean import clean
from dtvet.vetting.examine import examine
from dtvet.vetting.stellar import resolve


def prepared(path):
    curve = read_file(path)
    return clean(replace(curve, star=resolve(curve.star)))


def vetted(curve, period, hours):
    """The epoch comes from astropy's BLS, since many catalogue epochs are from other years."""
    box = BoxLeastSquares(curve.time, curve.flux).power([period], 0.8 * hours / 24)
    return examine(curve, Ephemeris(period, float(box.transit_time[0]), 0.8 * hours / 24))


def giant_errors(data, count=None):
    """The relative errors of depth and duration, for TESS giants with sound photometry."""
    rows = pd.read_csv(data / "known.csv").query(
        "kind == 'planet' and note != note and true_depth_ppm > 4000 and true_snr > 10"
    )
    errors = []
    for row in rows[rows["star_id"].str.startswith("TIC")].iloc[:count].itertuples():
        curve = prepared(data / "known" / row.source)
        fit = vetted(curve, row.true_period, row.true_duration_hours).fit
        depth, hours = fit.depth_ppm.value, fit.duration_hours.value
        errors.append((depth / row.true_depth_ppm - 1, hours / row.true_duration_hours - 1))
    return np.array(errors)
