import subprocess
import sys

import pytest

from dtvet.cli import main
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from dtvet.settings import Settings
from tests.fakeproject import TASKS, no_processes, write_curve


def dtvet(*words):
    return main([str(word) for word in words])


def test_a_real_run_finds_the_planet_and_lists_the_bad_files(tmp_path, capsys):
    write_curve(tmp_path / "curves" / "TIC1.csv", period=2.2)
    (tmp_path / "curves" / "empty.fits").touch()
    assert dtvet("run", tmp_path / "curves", "--project", tmp_path / "p") == 1
    said = capsys.readouterr()
    assert "Stars searched: 1." in said.out and "empty.fits: " in said.err
    row = Project.open(tmp_path / "p").candidates.row(0)
    assert row["period_days"] == pytest.approx(2.2, rel=2e-3)
    assert row["source"] == str(tmp_path / "curves" / "TIC1.csv")


@pytest.fixture
def quick(monkeypatch, tmp_path):
    monkeypatch.setitem(Batch.__init__.__kwdefaults__, "tasks", TASKS)
    monkeypatch.chdir(tmp_path)
    write_curve(tmp_path / "TIC1.csv")
    with no_processes():
        yield


def test_settings_are_remembered_until_forgotten(quick, tmp_path, capsys):
    (tmp_path / "t.toml").write_text("odd_even = 9\n")
    options = ("--period-max", 9, "--searches", "bls,whitened", "--thresholds", "t.toml")
    assert dtvet("run", "TIC*.csv", "--project", "p", *options) == 0
    assert dtvet("run", "--project", "p") == 0
    assert "Stars searched: 0. Up to date: 1." in capsys.readouterr().out
    wanted = Settings(period_max=9, searches=("whitened", "bls"), thresholds={"odd_even": 9})
    assert Project.open("p").settings == wanted
    assert dtvet("run", "--project", "p", "--period-min", 10) == 2
    assert dtvet("run", "--project", "p", "--stars", "absent.csv") == 1
    assert Project.open("p").config.stars is None
    assert dtvet("run", "--project", "p", "--forget", "settings") == 0
    assert Project.open("p").settings == Settings()


@pytest.mark.parametrize(
    "words",
    [(), ("p",), ("x", "--workers", 0), ("x", "--period-min", "nan"), ("x", "--searches", "tls")],
)
def test_a_wrong_call_makes_no_project(quick, tmp_path, words):
    assert dtvet("run", *words, "--project", "p") == 2
    assert not (tmp_path / "p").exists()


def test_pack_unpack_and_merge(quick, capsys):
    dtvet("run", "TIC1.csv", "--project", "p")
    Project.open("p", "ann").annotations.set_label(0, "planet")
    assert dtvet("pack", "p", "out.dtvet") == dtvet("pack", "out.dtvet", "theirs") == 0
    Project.open("theirs", "bo").annotations.set_label(0, "planet")
    assert dtvet("pack", "theirs", "back.dtvet") == 0
    assert dtvet("merge", "p", "absent.csv", "back.dtvet") == 1
    assert "ann and bo agree on 1 of 1" in capsys.readouterr().out
    assert dtvet("pack", "p", "TIC1.csv") == 2


def test_opening_a_project_loads_no_slow_library():
    code = (
        "import sys, dtvet.project.batch.runner, dtvet.project.exchange.merge;"
        "import dtvet.project.retraining;"
        "print({'numba', 'pandas', 'astropy', 'scipy', 'sklearn', 'PySide6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
