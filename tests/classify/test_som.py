from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtvet.classify.som import Placement, Som, place, train_templates

PHASE = np.linspace(-1.5, 1.5, 20)
U_SHAPE, V_SHAPE = 1.0 * (np.abs(PHASE) > 0.5), np.minimum(2 * np.abs(PHASE), 1)


def shapes(count=300):
    planet = np.arange(count) % 2 == 0
    noise = np.random.default_rng(0).normal(0, 0.05, (count, 20))
    return np.where(planet[:, None], U_SHAPE, V_SHAPE) + noise, planet


def test_training_follows_the_published_rule_on_a_torus():
    inputs, start = shapes(12)[0], np.random.default_rng(1).random((20, 20, 20))
    expected, grid = start.copy(), np.indices((20, 20))
    for epoch in range(4):
        rate, radius = 0.1 * (1 - epoch / 4), 20 * np.exp(-epoch * np.log(20) / 4)
        for x in inputs:
            best = np.unravel_index(((expected - x) ** 2).sum(axis=2).argmin(), (20, 20))
            offset = np.abs(grid - np.reshape(best, (2, 1, 1)))
            squared = (np.minimum(offset, 20 - offset) ** 2).sum(axis=0)
            expected += rate * np.exp(-squared / (2 * radius**2))[..., None] * (x - expected)
    np.testing.assert_allclose(train_templates(inputs, 4, start=start), expected, atol=1e-5)


def test_theta1_tells_u_from_v_until_the_errors_hide_the_shape():
    inputs, planet = shapes()
    templates = train_templates(inputs, 40)
    som = place(templates, inputs, 0 * inputs).counted(templates, planet, np.ones(planet.size))
    errors = np.repeat([[0.02], [0.02], [5.0]], 20, axis=1)
    placed = place(templates, np.array([U_SHAPE, V_SHAPE, U_SHAPE]), errors)
    u, v, hidden = placed.theta1(som)
    assert u > 0.95 and v < 0.05 and 0.25 < hidden < 0.75
    distances = np.linalg.norm(templates.reshape(400, 20) - U_SHAPE, axis=1)
    assert placed.distance[0] == pytest.approx(distances.min(), abs=1e-4)
    assert distances[placed.cell[0]] == pytest.approx(distances.min(), abs=1e-4)
    assert np.nanmax(som.planet_share) == 1 and np.nanmin(som.planet_share) == 0


def test_place_finds_the_nearest_template_to_each_of_100_fixed_draws():
    rng = np.random.default_rng(0)
    templates, shape, error = rng.random((20, 20, 20)), rng.random(20), 0.3 * rng.random(20)
    draws = shape + error * np.random.RandomState(0).normal(size=(100, 20))
    expected = cdist([shape, *draws], templates.reshape(400, 20)).argmin(axis=1)
    placed = place(templates, shape[None], error[None])
    assert [*placed.cell, *placed.perturbed[0]] == expected.tolist()


@pytest.mark.parametrize(("value", "equivalent"), [(np.nan, 1), (-np.inf, 1), (1e30, 100)])
def test_place_replaces_unknown_and_extreme_bins(value, equivalent):
    templates = np.random.default_rng(0).random((20, 20, 20))
    inputs = np.tile(V_SHAPE, (2, 1))
    inputs[:, 9] = value, equivalent
    placed = place(templates, inputs, inputs)
    assert placed.distance[0] == placed.distance[1]
    np.testing.assert_equal(*placed.perturbed)


def test_theta1_pools_weighted_counts_and_is_half_for_empty_cells():
    cells, draws = np.array([23, 23, 41, 41]), np.array([[23, 23], [23, 41], [41, 7], [7, 8]])
    placed = Placement(cells, np.zeros(4), draws)
    som = placed.counted(
        np.zeros((20, 20, 20)), np.array([1, 0, 0, 1], bool), np.array([3, 1, 6, 0])
    )
    assert placed.theta1(som).tolist() == [0.75, 0.3, 0, 0.5]
    np.testing.assert_equal(som.planet_share[[1, 2, 0], [3, 1, 0]], [0.75, 0, np.nan])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("templates", np.zeros((20, 20, 19))),
        ("templates", np.full((20, 20, 20), np.nan)),
        ("planets", np.zeros(400)),
        ("planets", np.full((20, 20), -1)),
        ("others", np.full((20, 20), np.inf)),
    ],
)
def test_som_raises_for_invalid_array(name, value):
    valid = Som(np.zeros((20, 20, 20)), np.zeros((20, 20)), np.zeros((20, 20)))
    with pytest.raises(ValueError, match="the map"):
        replace(valid, **{name: value})


def test_train_templates_defaults_to_300_epochs_from_a_seeded_start():
    inputs, fractions = shapes(4)[0], []
    expected = train_templates(inputs, 300, start=np.random.default_rng(0).random((20, 20, 20)))
    np.testing.assert_equal(train_templates(inputs, on_epoch=fractions.append), expected)
    assert fractions == pytest.approx(np.arange(1, 301) / 300)
