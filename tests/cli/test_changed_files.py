"""Per-file reading options, and results whose files changed after the search."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from dtvet.errors import InputError, SearchError
from dtvet.project import retraining
from dtvet.project.batch.plan import Planner
from dtvet.project.project import Project
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_columns, write_text
from tests.fakeproject import quick_search, write_curve

RUN = ("run", "--project", "p", "--workers", 1, "--quiet")
CHANGED_MESSAGE = "TIC1.csv: the file has changed.*search again"


@pytest.fixture
def path(analyse_calls):
    """Return the path of a searched light curve whose candidate is labelled."""
    path = write_curve(Path("curves/TIC1.csv"), 1)
    check_dtvet(*RUN, "curves")
    Project.open("p", "vetter A").annotations.set_label(0, "planet")
    return path


def get_rows():
    return export_catalogue("p")[["status", "label"]].to_numpy().tolist()


def fail_searches(monkeypatch):
    def analyse(*_):
        raise SearchError("too few points")

    monkeypatch.setattr("dtvet.pipeline.analyse", analyse)


def test_each_file_of_a_star_is_read_with_its_own_options(analyse_calls):
    days = np.arange(200) / 48
    flux = 1 + np.random.default_rng(0).normal(0, 1e-4, 200) - 0.01 * (np.arange(200) == 50)
    write_columns("a/TIC1_s01.csv", "time,value", 1500 + days, 10 - 2.5 * np.log10(flux))
    write_columns("b/TIC1_s02.csv", "time,value", 8530 + days, 5000 * flux)
    for directory, kind, offset in (("a", "magnitude", 2457000), ("b", "flux", 2450000)):
        options = ("--value-column", "value", "--value-kind", kind, "--time-offset", offset)
        check_dtvet(*RUN, directory, *options)
    project = Project.open("p")
    host_curve = retraining.load_hosts(project).read(0)
    for curve in (analyse_calls[-1].curve, project.curve("TIC 1"), host_curve):
        expected_days = np.concatenate((days, 30 + days))
        assert curve.time + curve.time_offset - 2458500 == pytest.approx(expected_days, abs=1e-6)
        assert curve.flux == pytest.approx(np.tile(flux, 2), abs=3e-5)


def test_hosts_have_the_star_ids_of_the_project(analyse_calls):
    for seed, directory in enumerate("ab"):
        check_dtvet(*RUN, write_curve(Path(directory, "lc.csv"), seed))
    hosts = retraining.load_hosts(Project.open("p"))
    assert {star.star_id for star in hosts.stars} == set(export_catalogue("p").star_id)


def test_edited_file_is_refused_until_it_is_searched_again(path):
    status = path.stat()
    os.utime(write_curve(path, 2), ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match=CHANGED_MESSAGE):
        Project.open("p").curve("TIC 1")
    list(Planner(Path("p").absolute()).find([], None))  # a run that stops after registration
    with pytest.raises(InputError, match=CHANGED_MESSAGE):
        Project.open("p").curve("TIC 1")
    check_dtvet(*RUN)
    assert len(Project.open("p").curve("TIC 1")) == 480 and get_rows() == [["found", "planet"]]


def test_report_names_edited_file(path):
    write_curve(path, 2)
    assert "TIC1.csv: the file has changed" in run_dtvet("report", "p", "report.html").stderr


def test_edited_file_of_unpacked_project_is_searched_again(path, analyse_calls):
    check_dtvet("pack", "p", "a.dtvet")
    check_dtvet("pack", "a.dtvet", "unpacked")
    assert "Stars searched: 0." in check_dtvet("run", "--project", "unpacked")
    write_curve(next(Path("unpacked").rglob("TIC1.csv")), 2)
    assert "Stars searched: 1." in check_dtvet("run", "--project", "unpacked")
    assert Project.open("unpacked").curve("TIC 1").flux[0] == analyse_calls[-1].curve.flux[0]


def test_touched_or_copied_file_is_not_changed(path):
    shutil.copyfile(path, "copy.csv")
    Path("copy.csv").replace(path)
    assert len(Project.open("p").curve("TIC 1")) == 480
    assert "Stars searched: 0." in check_dtvet(*RUN)


@pytest.mark.parametrize("content", ["", "bjd,flux\n2458500.5,oops\n2458500.6,1\n", None])
def test_failed_search_of_changed_file_removes_old_candidates(path, monkeypatch, content):
    with monkeypatch.context() as patch:
        if content is None:
            write_curve(path, 2)
            fail_searches(patch)
        else:
            write_text(path, content)
        status, stdout, _ = run_dtvet(*RUN)
    assert status == 1 and "Failed files: 1." in stdout
    assert get_rows() == [["lost", "planet"]]
    write_curve(path, 1)
    check_dtvet(*RUN)
    assert get_rows() == [["found", "planet"]]


@pytest.mark.parametrize("is_absent", [False, True])
def test_failed_search_of_unchanged_or_absent_file_keeps_result(path, monkeypatch, is_absent):
    path.parent.rename("unmounted") if is_absent else path.touch()
    fail_searches(monkeypatch)
    assert run_dtvet(*RUN, "--period-max", 9).status == 1
    assert get_rows() == [["found", "planet"]]


def test_result_of_job_whose_file_moved_meanwhile_is_not_stored(path):
    planner = Planner(Path("p").absolute())
    (job,) = planner.jobs(["TIC 1"])
    outcome = quick_search(job, None)
    path.parent.rename("moved")
    list(planner.find(["moved"], None))
    assert planner.save([(job, outcome)]) == ["TIC 1"]
    assert export_catalogue("p").source.tolist() == [str(Path("moved/TIC1.csv").absolute())]


def test_tables_of_ephemerides_accumulate_until_forgotten(path):
    header = "star_id,period,epoch_bjd,duration_hours\n"
    write_text("first.csv", header + "TIC 1,3,2458501,2\n")
    write_text("second.csv", header + "TIC 1,3.00001,2458531.001,2.2\nTIC 1,3,2458502,2\n")
    write_text("third.csv", header + "TIC 1,6,2458501,2\n")

    def get_periods(*options):
        check_dtvet(*RUN, *options)
        catalogue = export_catalogue("p")
        return catalogue.period_days[catalogue.status == "found"].tolist()

    assert get_periods("--ephemerides", "first.csv") == [3]
    assert get_periods("--ephemerides", "second.csv", "--ephemerides", "third.csv") == [3, 3, 6]
    assert get_periods("--forget", "ephemerides", "--ephemerides", "third.csv") == [6]
    check_dtvet(*RUN, "--forget", "ephemerides")
    assert Project.open("p").config.ephemerides == ()
