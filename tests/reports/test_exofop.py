import pandas as pd
import pytest

from dtvet.cli import main
from dtvet.errors import DtvetError
from dtvet.io.exofop import broken_rules
from dtvet.reports.exofop import write_exofop
from tests.fakeproject import candidate, put, result, survey

GOOD = {"target": "TIC5.01", "flag": "newctoi", "disp": "PC", "period": 2.0, "epoch": 2458500.0}
GOOD |= {"depth": 900.0, "duration": 2.0, "tag": "123", "prop_period": "0", "notes": "new"}
GOOD |= {"discovery": "TESS", "paper": "https://example.org/a"}


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"target": "KIC5.01"}, "target"),
        ({"disp": "EB"}, "disposition"),
        ({"epoch": 1500.0}, "full BJD"),
        ({"depth": 0.0}, "depth"),
        ({"tag": "my tag"}, "tag"),
        ({"prop_period": "12"}, "proprietary"),
        ({"notes": ""}, "note"),
        ({"paper": ""}, "refereed paper"),
        ({"notes": "x" * 121}, "note"),
        ({"radius_unc": 1.0}, "error needs its value"),
        ({"group": "a|b"}, "one line"),
    ],
)
def test_each_rule_is_checked(change, rule):
    assert not broken_rules(GOOD)
    (broken,) = broken_rules(GOOD | change)
    assert rule in broken


def test_planets_are_written_in_exofops_fields_and_units(tmp_path):
    project = survey(tmp_path / "p", 3)
    project.annotations.set_label([0], "planet")
    project.annotations.set_label([1], "junk")
    project.annotations.set_comment(0, '=deep | "flat"\n' + "x" * 200)
    path = tmp_path / "params_planet_20270101_001.txt"
    options = ["--tag", "77", "--paper", GOOD["paper"]]
    assert main(["export", str(project.path), str(path), *options]) == 0
    assert [line.count("|") for line in path.read_text().splitlines()] == [45, 45]
    row = pd.read_csv(path, sep="|").iloc[0]
    assert (row.target, row.flag, row.disp, row.tag) == ("TIC1.01", "newctoi", "PC", 77)
    assert (row.period, row.epoch, row.depth) == (1.5, 2458501, 5000)
    assert row.duration == pytest.approx(2.4) and row.notes.startswith("'=deep / 'flat' x")


def test_known_objects_keep_their_names_and_new_ones_take_the_next_number(tmp_path):
    project = survey(tmp_path / "p", 2)
    (tmp_path / "toi.csv").write_text(
        "TIC ID,TOI,Period (days),Epoch (BJD),Duration (hours)\n"
        "1,101.01,1.5,2458501,2.4\n2,102.02,17.3,2458504.2,2.4\n"
    )
    project.configure(catalogues=(str(tmp_path / "toi.csv"),))
    project.annotations.set_label([0], "binary")
    project.annotations.set_label([1], "planet")
    write_exofop(project, "labelled", tmp_path / "out.txt", "77", GOOD["paper"])
    rows = pd.read_csv(tmp_path / "out.txt", sep="|")[["target", "flag", "disp"]].to_numpy()
    assert rows.tolist() == [["TOI101.01", "newparams", "FP"], ["TIC2.03", "newctoi", "PC"]]


def test_nothing_is_written_if_a_row_breaks_a_rule(tmp_path):
    project = survey(tmp_path / "p", 1)
    put(project, result("TIC 9", candidate(), offset=None))
    with pytest.raises(DtvetError, match="TIC 9 candidate 1: the epoch must be a full BJD"):
        write_exofop(project, "all", tmp_path / "out.txt", "77", GOOD["paper"])
    assert not (tmp_path / "out.txt").exists()
