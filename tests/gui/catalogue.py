"""Hand-built results with a distinct value in every column, and no light curves."""

from dataclasses import replace
from math import nan

import numpy as np

from dtvet.lightcurve import Star
from dtvet.project.project import Project
from dtvet.results import Check, Scores, Value
from tests import fakeproject

#: The names in the queue, by descending score. TIC 44 is a false alarm, and so is folded.
QUEUE_NAMES = ["TIC 11", "KIC 33", "TIC 11 #2", "my star", "TIC 22"]
#: The id of each candidate in the project.
IDS = {"TIC 11": 0, "TIC 11 #2": 1, "TIC 22": 2, "KIC 33": 3, "TIC 44": 4, "my star": 5}
CHECKS = (
    Check("significance", "pass", 55.4, 7.1),
    Check("odd_even", "fail", 9.0, 3.0),
    Check("sinusoid", "pass", 0.254, 0.8),
    Check("centroid", "could not run", note="the file holds no centroids"),
    Check("score", "pass", 0.3, 0.2),
)


def create_catalogue_project(directory, features):
    """`features` is a feature vector that the shipped models accept."""

    def make_candidate(period, depth, snr, radius, score, verdict, cell, checks=()):
        candidate = fakeproject.candidate(period, verdict=verdict, depth=depth)
        return replace(
            candidate,
            fit=replace(candidate.fit, snr=snr, radius_earth=Value(radius, 0.1)),
            scores=Scores(score, 0.25, 0.5, 0.75, 0.125, 1.0, cell),
            features=features,
            checks=checks,
            shape=np.linspace(0, 1, 20) ** (1 + score),
        )

    results = [
        fakeproject.result(
            "TIC 11",
            make_candidate(2.5, 5000.0, 31.0, 2.0, 0.95, "PC", 43),
            make_candidate(120.25, 800.0, 9.0, 3.5, 0.6, "PC", 44),
        ),
        fakeproject.result(
            "TIC 22", make_candidate(0.75, 24000.0, 55.0, 16.0, 0.3, "FP", 125, CHECKS)
        ),
        replace(
            fakeproject.result("KIC 33", make_candidate(nan, 1500.0, 12.0, 6.0, 0.8, "PC", 43)),
            star=Star(radius=0.8, teff=5200.0, mag=9.5),
            notes=("Read as magnitudes.",),
            sidra_class="transit",
            sidra_probability=0.87,
        ),
        fakeproject.result("TIC 44", make_candidate(7.0, 300.0, 4.0, 1.0, 0.05, "FA", 380)),
        fakeproject.result("TIC 55"),
        fakeproject.result("my star", make_candidate(16.0, 9000.0, 18.0, 9.0, 0.45, "FP", 43)),
    ]
    fakeproject.put(Project.create(directory), *results)
    return directory


def get_current_name(window):
    return {id_: name for name, id_ in IDS.items()}[window.session.candidates.current]


def get_selected_names(window):
    return {name for name, id_ in IDS.items() if id_ in window.session.candidates.selection}


def load_saved_values(window, column="label"):
    """Return the non-empty values of `column` on disk, by candidate name."""
    table = Project.open(window.session.project.path, "ann").candidates
    return {name: value for name, id_ in IDS.items() if (value := table.value(id_, column))}
