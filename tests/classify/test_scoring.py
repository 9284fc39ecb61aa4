from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet import pipeline
from dtvet.classify.models import load_models
from dtvet.classify.scoring import explain, score, score_many
from dtvet.simulate.survey import demo_trial


@pytest.fixture(scope="module")
def candidates():
    """A hot Jupiter, a binary and an empty star."""
    return [pipeline.analyse(demo_trial(number).curve).candidates[0] for number in range(3)]


def inputs(candidate):
    return candidate.features, candidate.shape, candidate.shape_error


def test_the_planet_leads_in_every_score(candidates):
    planet, *others = (astuple(score(*inputs(c), load_models()))[:4] for c in candidates)
    assert np.all(np.array(planet) > np.max(others, axis=0))


def test_the_shipped_models_read_only_features_that_the_pipeline_makes(candidates):
    assert set(load_models().features) <= set(candidates[0].features)


def test_scoring_many_is_scoring_each(candidates):
    features, shapes, errors = zip(*map(inputs, candidates), strict=True)
    together = score_many(features, np.array(shapes), np.array(errors), load_models())
    assert together == [score(*inputs(candidate), load_models()) for candidate in candidates]


def test_pushes_account_for_the_difference_between_two_scores(candidates):
    pushes = [explain(*inputs(c), load_models()) for c in candidates[:2]]
    scores = np.array([score(*inputs(c), load_models()).score for c in candidates[:2]])
    totals = [sum(push.push for push in own) for own in pushes]
    assert np.diff(totals) == pytest.approx(np.diff(np.log(scores / (1 - scores))), abs=1e-3)
    assert pushes[0][0].push > 0 > pushes[1][0].push
    assert not any("_" in push.name for push in pushes[0])


@given(value=st.floats() | st.none(), share=st.floats(0, 1), bin_value=st.floats())
def test_unknown_or_extreme_values_still_give_scores(candidates, value, share, bin_value):
    names = load_models().features
    features = candidates[0].features | dict.fromkeys(names[: int(share * len(names))], value)
    shape = np.full(20, bin_value)
    *scores, distance, cell = astuple(score(features, shape, shape, load_models()))
    assert all(0 <= value <= 1 for value in scores) and distance >= 0 and 0 <= cell < 400
