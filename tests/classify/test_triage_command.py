"""`dtvet triage`: its list, its table and its options."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

from dtvet.classify import sidra
from dtvet.classify.models import load_models, save_models
from dtvet.cli import main
from dtvet.io.read import read_file
from dtvet.simulate.binaries import eclipses
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.stars import dwarf
from dtvet.simulate.survey import write_trial
from dtvet.simulate.trials import make_trial


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Stars without outliers: a constant one, a binary and two variables."""
    directory, rng = tmp_path_factory.mktemp("stars"), np.random.default_rng(0)
    host = white_star(rng, 5e-4, 27)
    binary = eclipses(host, dwarf(1.2), dwarf(0.9), 2.7, 1, 0.3).flux
    signals = (1, binary, 1 + 0.02 * np.sin(2 * host.time), 1 + 0.01 * np.sin(3 * host.time))
    for index, signal in enumerate(signals, 1):
        curve = replace(host, flux=host.flux * signal, star_id=f"SIM {index:04d}")
        write_trial(make_trial(curve, "untouched", rng), directory / f"{index}.fits")
    return sorted(directory.iterdir())


def run_triage(*arguments):
    return main(["triage", *map(str, arguments)])


def test_triage_lists_each_star_and_the_class_counts(paths, capsys):
    assert run_triage(*paths) == 0
    *lines, totals = capsys.readouterr().out.splitlines()
    results = [sidra.classify_star(read_file(path), load_models()) for path in paths]
    expected = [f"SIM {i:04d} {name} {p:.2f}".split() for i, (name, p) in enumerate(results, 1)]
    assert [line.split() for line in lines] == expected
    counts = Counter(name for name, _ in results).most_common()
    assert totals == ", ".join(f"{count} {name}" for name, count in counts)


def test_triage_table_uses_the_given_model_and_threshold(paths, tmp_path, capsys):
    shipped = load_models()
    models = replace(shipped, name="halved", sidra=shipped.sidra.rescaled(0.5, 0))
    save_models(models, tmp_path / "own.npz")
    options = ("--model", tmp_path / "own.npz", "--threshold", 0.25)
    assert run_triage(paths[1], "--out", tmp_path / "classes.ecsv", *options) == 0
    assert capsys.readouterr().out == "1 binary\n"
    table, curve = Table.read(tmp_path / "classes.ecsv"), read_file(paths[1])
    expected = {"source": str(paths[1]), "star_id": "SIM 0002", "sidra_class": "binary"}
    expected["sidra_probability"] = sidra.classify_star(curve, shipped)[1] / 2
    names = ("skewness", "kurtosis", "autocorrelation", "entropy")
    expected |= zip(names, sidra.statistics(curve.flux, curve.error), strict=True)
    assert dict(table[0]) == pytest.approx(expected)
    assert (table.meta["models"], float(table.meta["threshold"])) == ("halved", 0.25)


@pytest.mark.parametrize(
    ("threshold", "status"), [(-0.01, 2), (0, 0), (1, 0), (1.01, 2), ("nan", 2)]
)
def test_triage_threshold_must_be_a_probability(paths, threshold, status):
    assert run_triage(paths[0], "--threshold", threshold) == status


def test_triage_applies_reading_options(paths, tmp_path, capsys):
    curve, path = read_file(paths[1]), tmp_path / "star.csv"
    Table({"a": curve.flux, "b": curve.time}).write(path)
    assert (
        run_triage(path, "--time-column", "b", "--value-column", "a", "--value-kind", "flux") == 0
    )
    assert capsys.readouterr().out.endswith("\n1 binary\n")


def test_triage_writes_no_table_if_no_star_is_classified(tmp_path, capsys):
    path = tmp_path / "short.csv"
    path.write_text("bjd,flux\n" + "".join(f"2459000.{i},1.00{i * 7 % 10}\n" for i in range(10)))
    assert run_triage(path, "--out", tmp_path / "classes.csv") == 1
    output = capsys.readouterr()
    assert output.out == "No star was classified\n" and output.err.startswith(f"dtvet: {path}: ")
    assert not (tmp_path / "classes.csv").exists()


def test_triage_checks_the_output_format_before_classifying(paths, tmp_path, monkeypatch):
    monkeypatch.setattr(sidra, "classify_star", lambda *_: pytest.fail("a star was classified"))
    assert run_triage(paths[0], "--out", tmp_path / "classes.xyz") == 2
