"""Planets found and kept, on blind trials in real noise and on real planets and binaries.

The peers take about an hour. Name a folder in DTVET_TRIALS to keep the trials and their answers.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from astropy.io import fits

from tests.benchmarks.timing import Figure
from tests.realdata import DATA, MISSING, TOOLS

SEEDS = (1, 2)
PEERS = {"marginal": "tls", "ranking": "tls+leo"}
PAPERS = ("score_dtarps", "score_ngts_wd", "score_ngts_nd")


def python(*words):
    return subprocess.check_output([sys.executable, *map(str, words)], text=True)


def grade(how, truth, catalogue):
    return pd.Series(json.loads(python(TOOLS / "trials.py", how, truth, catalogue)))


def search(curves, scratch, name):
    python("-m", "dtvet", "run", *curves, "--project", scratch / name, "--quiet")
    python("-m", "dtvet", "export", scratch / name, scratch / f"{name}.csv", "--all")
    return scratch / f"{name}.csv"


def trial(suite, seed, kept, scratch):
    """Each ranking's figures on one set of trials."""
    folder = kept / f"{suite}{seed}"
    if not folder.is_dir():
        python(TOOLS / "trials.py", "make", suite, DATA / "field" / "test", folder, "--seed", seed)
    if not (folder / "peer.csv").is_file():
        python(TOOLS / "peers.py", PEERS[suite], folder / "curves", folder / "peer.csv")
    files = {
        "dtvet": search([folder / "curves"], scratch, folder.name),
        "peer": folder / "peer.csv",
    }
    rows = pd.read_csv(files["dtvet"])
    for column in PAPERS if suite == "ranking" else ():
        files[column] = scratch / f"{column}.csv"
        rows.assign(score=rows[column]).to_csv(files[column])
    return pd.DataFrame({name: grade("grade", folder, path) for name, path in files.items()})


def without_radii(paths, folder):
    folder.mkdir()
    for path in paths:
        with fits.open(path) as hdus:
            for card in ("RADIUS", "LOGG", "TEFF", "MASS"):
                hdus[0].header.remove(card, ignore_missing=True)
            hdus.writeto(folder / path.name)
    return [folder]


def known(scratch):
    rows = pd.read_csv(DATA / "known.csv").query("true_snr > 10 and 0.5 < true_period < 13.5")
    rows = rows[rows["star_id"].str.startswith("TIC") & rows["kind"].isin(["planet", "binary"])]
    paths = [DATA / "known" / name for name in rows["source"].unique()]
    for name, curves in {"with": paths, "without": without_radii(paths, scratch / "bare")}.items():
        for what, value in grade(
            "grade-known", DATA / "known.csv", search(curves, scratch, name)
        ).items():
            yield Figure(f"real stars {name} radii: {what}", value, "")


def measure():
    if not DATA.is_dir():
        raise FileNotFoundError(MISSING)
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        kept = Path(os.environ.get("DTVET_TRIALS", scratch / "trials"))
        yield from known(scratch)
        for suite, peer in reversed(PEERS.items()):
            mean = sum(trial(suite, seed, kept, scratch) for seed in SEEDS) / len(SEEDS)
            for what, row in mean.iterrows():
                yield Figure(f"{suite}: {what}", row["dtvet"], "", f"{peer}: {row['peer']:.4g}")
            for column in mean.columns[2:]:
                yield Figure(
                    f"{suite}: AUC of {column}", mean[column].filter(like="auc").item(), ""
                )
