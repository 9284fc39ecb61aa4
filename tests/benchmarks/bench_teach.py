"""What 200 model-labelled answers teach, on real stars with an artefact that fools the model."""

from time import process_time

import numpy as np

from dtvet.classify.models import load_models
from dtvet.classify.scoring import score
from dtvet.io.read import read_file
from dtvet.training.metrics import auc
from dtvet.training.teach import retrain
from tests.artefact import labelled_survey
from tests.benchmarks.timing import Figure
from tests.realdata import DATA

STARS, LABELS = 600, 200


def measure():
    paths = np.random.default_rng(0).permutation(sorted((DATA / "field" / "test").iterdir()))
    survey = labelled_survey(STARS, [read_file(path) for path in paths[:STARS]])
    kinds, rest = zip(*survey[LABELS:], strict=True)
    start = process_time()
    taught = retrain([example for _, example in survey[:LABELS]], load_models())
    yield Figure("retraining, with cross-validation", process_time() - start, "s")
    planet = np.array([example.label == "planet" for example in rest])
    misses = []
    for when, models in (("before", load_models()), ("after", taught.models)):
        scores = np.array([score(*example[2:], models).score for example in rest])
        fooled = np.mean(scores[np.equal(kinds, "artefact")] > 0.5)
        misses.append(1 - auc(scores, planet))
        yield Figure(f"{when}: artefacts that score over 0.5", 100 * fooled, "%")
        yield Figure(f"{when}: 1 - AUC on {len(rest)} unlabelled candidates", misses[-1], "")
        yield Figure(
            f"{when}: cross-validated 1 - AUC of the labels", 1 - getattr(taught, when).auc, ""
        )
    yield Figure("1 - AUC, after over before", misses[1] / misses[0], "x", "<= 0.5")
