from dataclasses import replace

import numpy as np
import pytest

from dtvet.classify.models import load_models
from dtvet.classify.scoring import score
from dtvet.errors import DtvetError
from dtvet.paths import resource
from dtvet.training.dataset import load_set, save_set
from dtvet.training.progress import Cancelled
from dtvet.training.teach import retrain
from tests.artefact import labelled_survey


@pytest.fixture(scope="module")
def survey():
    return labelled_survey(48)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The shipped models, with a short training set so that retraining is quick."""
    path = tmp_path_factory.mktemp("teach") / "short.npz"
    save_set(load_set(resource("models.training.npz")).select(np.arange(400)), path)
    return replace(load_models(), training_set=str(path))


def test_labels_teach_the_model_an_artefact(survey, models):
    labels = [example for _, example in survey[:32]]
    unsure = labels[0]._replace(star_id="other", label="unsure")
    taught = retrain([*labels, unsure], models)

    def mean_score(wanted, models):
        return np.mean([score(*e[2:], models).score for kind, e in survey[32:] if kind == wanted])

    assert mean_score("artefact", models) > 0.5 > mean_score("artefact", taught.models)
    assert mean_score("giant", taught.models) > 0.5
    assert taught.after.accuracy > taught.before.accuracy and taught.after.labels == len(labels)
    assert "star 0" in taught.models.hosts and "other" not in taught.models.hosts
    assert not np.array_equal(taught.models.som.templates, models.som.templates)


def test_retraining_can_be_cancelled_and_needs_enough_stars(survey, models):
    labels = [example for _, example in survey]
    with pytest.raises(Cancelled):
        retrain(labels, models, cancelled=lambda: True)
    with pytest.raises(DtvetError, match="at least 10 stars, and there are 1"):
        retrain([example._replace(star_id="one") for example in labels], models)
