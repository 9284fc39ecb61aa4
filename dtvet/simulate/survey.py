"""Trials as FITS files, and the demo's survey."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite
from pathlib import Path

import numpy as np
lazy from astropy.io import fits

from dtvet.io.atomic import atomic_path
from dtvet.simulate.sampling import MINUTE, SECTOR, SURVEY, space_star
from dtvet.simulate.signals import log_uniform
from dtvet.simulate.trials import Conditions, Trial, make_trial

# Far richer than a real survey, so that a first visit meets every kind of signal.
_DEMO_KINDS = (
    *("giant", "circular", "untouched", "planet", "spots", "untouched", "blend", "multi"),
    *("untouched", "eccentric", "pulsator", "planet", "untouched", "twin", "sinusoid"),
    *("untouched", "planet", "contact", "untouched", "untouched"),
)
_DEMO_CONDITIONS = Conditions(no_parameters=0.04, spotted=0.2, centroids=1.0)
_COLUMNS = {"centroid_col": "MOM_CENTR1", "centroid_row": "MOM_CENTR2", "background": "SAP_BKG"}


def demo_trial(number: int, seed: int = 0) -> Trial:
    """One TESS-like sector at 30 minutes, of a star named as simulated."""
    rng = np.random.default_rng((seed, number))
    kind, trial = _DEMO_KINDS[number % len(_DEMO_KINDS)], None
    while trial is None:
        host = space_star(rng, SECTOR, 30 * MINUTE, log_uniform(rng, 1.2e-4, 1.5e-3))
        star = replace(host.star, ra=rng.uniform(60, 100), dec=rng.uniform(-60, -35))
        host = replace(host, star_id=f"SIM {number + 1:04d}", star=star)
        trial = make_trial(host, kind, rng, _DEMO_CONDITIONS)
    return trial


def write_demo_survey(
    folder: str | Path,
    stars: int = 200,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Write planets, binaries, blends, variables and empty stars. Progress is (done, total)."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for number in range(stars):
        trial = demo_trial(number, seed)
        paths.append(Path(folder) / f"{trial.curve.star_id.replace(' ', '')}.fits")
        write_trial(trial, paths[-1])
        if progress:
            progress(number + 1, stars)
    return paths


def write_trial(trial: Trial, path: Path) -> None:
    """A light-curve file marked as simulated, whose header also holds the truth."""
    curve, star, signal = trial.curve, trial.curve.star, trial.signals[0]
    numbers = {
        "TEFF": star.teff,
        "LOGG": star.logg,
        "RADIUS": star.radius,
        "MASS": star.mass,
        "TESSMAG": star.mag,
        "RA_OBJ": star.ra,
        "DEC_OBJ": star.dec,
        "SIMPER": signal.period,
        "SIMEPOCH": signal.epoch,
    }
    primary = fits.PrimaryHDU()
    primary.header.update(OBJECT=curve.star_id, TELESCOP=SURVEY, SIMKIND=trial.kind)
    primary.header.update({key: value for key, value in numbers.items() if isfinite(value)})
    values = {"FLUX": curve.flux, "FLUX_ERR": curve.error}
    values |= {_COLUMNS[name]: extra for name, extra in curve.extras.items()}
    columns = [fits.Column(name, "E", array=column) for name, column in values.items()]
    time = fits.Column("TIME", "D", "d", array=curve.time)
    table = fits.BinTableHDU.from_columns([time, *columns], name="LIGHTCURVE")
    if curve.time_offset is not None:
        whole, part = divmod(curve.time_offset, 1)
        table.header.update(BJDREFI=int(whole), BJDREFF=part)
    with atomic_path(path) as temporary:
        fits.HDUList([primary, table]).writeto(temporary, overwrite=True)
