"""How searched trials are labelled and stored. The search itself is a stub."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError, UsageError
from dtvet.io.options import ReadOptions
from dtvet.lightcurve import Star
from dtvet.settings import Settings
from dtvet.training.dataset import BY_TCF
from dtvet.training.generate import generate, stored_trials
from dtvet.training.hosts import Plan, find_hosts
from dtvet.training.progress import Progress
from dtvet.training.recipes import Recipe
from tests.training.synthetic import write_hosts


@pytest.fixture
def plan(host_directory):
    return Plan(find_hosts([host_directory]), Recipe({"untouched": 1}))


@pytest.fixture
def search(monkeypatch):
    """The stub returns or raises each of `results` in turn, and then finds no candidate."""
    stub = SimpleNamespace(results=[], settings=[])

    def analyse(curve, settings):
        stub.settings.append(settings)
        result = stub.results.pop(0) if stub.results else ()
        if isinstance(result, Exception):
            raise result
        return SimpleNamespace(candidates=result)

    monkeypatch.setattr("dtvet.pipeline.analyse", analyse)
    return stub


def make_candidate(signal, phase=0.0, found_by=("bls",)):
    return SimpleNamespace(
        ephemeris=Ephemeris(signal.period, signal.epoch + phase * signal.period, signal.duration),
        features={"vet_period": signal.period},
        found_by=found_by,
        shape=np.full(20, phase),
        shape_error=np.full(20, 0.25),
    )


def test_only_the_first_candidate_on_an_injected_planet_is_positive(plan, search, tmp_path):
    plan = replace(plan, recipe=Recipe({"giant": 1, "circular": 1}))
    trials = [plan.trial(index, []) for index in range(20)]
    signals = [trial.signals[0] for trial in trials]
    for s in signals:
        search.results.append(
            [make_candidate(s, 0.5), make_candidate(s, 0, ("tcf",)), make_candidate(s)]
        )
    result = generate(plan, 20, tmp_path, workers=1)

    kinds = [trial.kind for trial in trials]
    assert set(kinds) == {"giant", "circular"} and result.trials["kind"].tolist() == kinds
    assert result.planet.reshape(20, 3).tolist() == [[False, k == "giant", False] for k in kinds]
    assert result.trial.tolist() == np.repeat(range(20), 3).tolist()
    assert result.with_features([BY_TCF]).features.ravel().tolist() == [0, 1, 0] * 20
    assert result.with_features(["vet_period"]).features[:, 0] == pytest.approx(
        result.column("period")
    )
    assert result.shape[:, 0].tolist() == [0.5, 0, 0] * 20 and np.all(result.shape_error == 0.25)
    for name in ("period", "duration", "depth", "radius_earth"):
        np.testing.assert_allclose(result.trials[name], [getattr(s, name) for s in signals], 1e-6)
    snr = [np.linalg.norm(trial.signals[0].dip) / trial.noise for trial in trials]
    assert result.trials["snr"] == pytest.approx(snr)
    assert result.trials["effective_snr"] == pytest.approx([t.effective_snr for t in trials])
    assert result.trials["host"].tolist() == [trial.curve.star_id for trial in trials]


def test_each_planet_of_a_multi_trial_is_positive(plan, search, tmp_path):
    plan = replace(plan, recipe=Recipe({"multi": 1}))
    signals = plan.trial(0, []).signals
    search.results.append([make_candidate(signal) for signal in signals])
    result = generate(plan, 20, tmp_path, workers=1)
    assert len(signals) > 1 and result.planet.tolist() == [True] * len(signals)
    assert result.trials["period"][0] == pytest.approx(signals[0].period)


def test_field_is_the_first_segments_or_else_the_survey(plan, search, tmp_path):
    result = generate(
        replace(plan, recipe=replace(plan.recipe, ground=0.5)), 20, tmp_path, workers=1
    )
    assert set(result.trials["field"]) == {"simulated ground", "simulated"}


def test_search_error_keeps_the_trial_and_other_errors_are_failures(plan, search, tmp_path):
    candidate = make_candidate(Ephemeris(3.0, 2001.0, 0.1))
    search.results += [SearchError("too short"), ValueError("overflow"), [candidate]]
    plan = replace(plan, hosts=replace(plan.hosts, failures=(("a.fits", "empty"),)))
    result = generate(plan, 20, tmp_path, workers=1)
    assert (len(result), result.trial.tolist()) == (19, [1])
    expected = (plan.trial(1, []).curve.source, "trial 1: ValueError('overflow')")
    assert result.failures == (("a.fits", "empty"), expected)


@pytest.mark.parametrize(
    ("searches", "reduced"), [(("tcf", "bls"), ("bls",)), (("tcf",), ("tcf",))]
)
def test_recipe_sets_the_fraction_searched_without_tcf(plan, search, tmp_path, searches, reduced):
    plan = replace(plan, recipe=replace(plan.recipe, without_arima=0.75))
    generate(plan, 40, tmp_path, Settings(searches=searches, period_min=0.7), workers=1)
    used = [settings.searches for settings in search.settings]
    assert set(used) == {searches, reduced} and used.count(reduced) > 24
    assert {settings.period_min for settings in search.settings} == {0.7}


def test_generate_rounds_up_to_batches_and_extends_stored_trials(plan, search, tmp_path):
    plan, fractions = replace(plan, recipe=Recipe({"sinusoid": 1})), []
    assert len(generate(plan, 1, tmp_path, workers=1)) == 20
    progress = Progress(lambda _, fraction: fractions.append(fraction))
    result = generate(plan, 21, tmp_path, workers=1, progress=progress)
    assert (len(result), len(search.settings), fractions[0], fractions[-1]) == (40, 40, 0.5, 1)
    assert result.trials["period"][20] == pytest.approx(plan.trial(20, []).signals[0].period)
    np.testing.assert_equal(stored_trials(tmp_path).trials, result.trials)


def test_generate_raises_for_work_directory_of_another_plan(plan, search, tmp_path, monkeypatch):
    generate(plan, 20, tmp_path, workers=1)
    other_hosts = [
        ("hosts", plan.hosts.without(["H 0"])),
        ("hosts", replace(plan.hosts, parameters={"H 0": Star(radius=2)})),
        ("reading options", replace(plan.hosts, options=ReadOptions(time_offset=1.0))),
    ]
    cases = [(name, replace(plan, hosts=hosts), None) for name, hosts in other_hosts]
    cases.append(("recipe", replace(plan, recipe=Recipe({"inverted": 1})), None))
    cases.append(("search settings", plan, Settings(period_max=5)))
    for name, other_plan, settings in cases:
        with pytest.raises(UsageError, match=f"differ in their {name};"):
            generate(other_plan, 20, tmp_path, settings, workers=1)
    monkeypatch.setattr("dtvet.training.generate.__version__", "0.0")
    with pytest.raises(UsageError, match="differ in their version"):
        generate(plan, 20, tmp_path, workers=1)


def test_stored_trials_raises_for_empty_directory(tmp_path):
    with pytest.raises(UsageError, match="holds no trials"):
        stored_trials(tmp_path)


def test_generate_raises_if_a_host_file_changed_size(plan, search, tmp_path):
    plan = replace(plan, hosts=find_hosts([write_hosts(tmp_path / "hosts", 1)]))
    generate(plan, 20, tmp_path, workers=1)
    write_hosts(tmp_path / "hosts", 1, days=20)
    with pytest.raises(UsageError, match="differ in their hosts;"):
        generate(plan, 20, tmp_path, workers=1)
