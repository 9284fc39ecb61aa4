"""Which stars a second `dtvet run` searches again, and what it does with changed files."""

import os
import shutil
from pathlib import Path

import pytest

from dtvet.project.project import Project
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import write_curve

RUN = ("run", "--project", "p", "--workers", 1)


@pytest.fixture
def rerun(analyse_calls):
    """Return a function that runs, asserts the exit status and returns the searched star ids."""

    def run_and_list_stars(*arguments, expected_status=0):
        analyse_calls.clear()
        status, _, stderr = run_dtvet(*RUN, *arguments)
        assert status == expected_status, stderr
        return sorted(call.curve.star_id for call in analyse_calls)

    for number in (1, 2):
        write_curve(Path(f"curves/TIC{number}_s01.csv"), number)
    assert run_and_list_stars("curves") == ["TIC 1", "TIC 2"]
    return run_and_list_stars


def test_only_a_change_of_content_makes_star_stale(rerun):
    path = Path("curves/TIC2_s01.csv")
    os.utime(path, (1e9, 1e9))
    assert rerun() == []
    size = path.stat().st_size
    os.utime(write_curve(path, 99), (1e9, 1e9))
    assert path.stat().st_size == size and rerun() == ["TIC 2"]
    assert rerun() == []


def test_edited_ephemeris_row_makes_only_its_star_stale(rerun):
    template = "star_id,period,epoch_bjd\nTIC 1,4,2458501\nTIC 2,{},2458501\n"
    assert rerun("--ephemerides", write_text("given.csv", template.format(5))) == ["TIC 1", "TIC 2"]
    write_text("given.csv", template.format(6.5))
    assert rerun() == ["TIC 2"]
    Path("given.csv").unlink()
    assert rerun() == []
    assert export_catalogue("p").period_days.tolist() == [4, 6.5]


def test_failed_star_is_retried_only_when_named_or_changed(rerun):
    path = write_curve(Path("other/unsearchable.csv"))
    assert rerun(path, expected_status=1) == ["unsearchable"]
    assert rerun("curves") == []
    assert rerun(path, expected_status=1) == ["unsearchable"]
    assert "unsearchable" in rerun("curves", "--period-max", 9, expected_status=1)
    (failure,) = Project.open("p").results.list_failures()
    assert failure == (str(path.absolute()), "unsearchable", "too few points")


@pytest.mark.parametrize("content", ["", "bjd,flux\n2458500.5,oops\n2458500.6,1\n"])
def test_failure_is_cleared_when_file_is_repaired(rerun, content):
    path = write_text("curves/TIC3.csv", content)
    assert rerun("curves", expected_status=1) == []
    assert len(Project.open("p").results.list_failures()) == 1
    write_curve(path)
    assert rerun("curves") == ["TIC 3"]
    assert Project.open("p").results.list_failures() == []


def test_resume_clears_failure_of_deleted_unreadable_file(rerun):
    path = write_text("curves/empty.csv", "")
    rerun(expected_status=1)
    path.unlink()
    assert rerun() == [] and Project.open("p").results.list_failures() == []


@pytest.mark.parametrize("is_directory_removed", [False, True])
def test_missing_file_is_dropped_only_if_its_directory_exists(rerun, is_directory_removed):
    path = write_curve(Path("more/TIC1_s02.csv"), start=1530)
    assert rerun(path) == ["TIC 1"]
    shutil.rmtree("more") if is_directory_removed else path.unlink()
    rerun("--period-max", 9, expected_status=1)
    star_result = Project.open("p").get_result("TIC 1")
    assert star_result.n_points == 480 and "no longer there" in star_result.notes[-1]
    assert rerun("curves", "--period-max", 8, expected_status=int(is_directory_removed))


def test_star_keeps_its_only_file_when_that_file_is_missing(rerun):
    Path("curves/TIC1_s01.csv").rename("TIC1_s01.csv")
    assert rerun("--period-max", 9, expected_status=1) == ["TIC 2"]
    assert rerun("--relocate", ".") == ["TIC 1"]


def test_copy_of_existing_file_is_not_taken_for_a_move(rerun):
    shutil.copytree("curves", "copies")
    assert rerun("copies/TIC1_s01.csv") == ["TIC 1"]
    assert "left out" in Project.open("p").curve("TIC 1").notes[-1]


def test_relocate_prefers_longest_common_path_suffix_among_equal_files(rerun, tmp_path):
    for target in ("disk/backup/TIC1_s01.csv", "disk/curves/TIC1_s01.csv"):
        write_curve(Path(target), 1)
    write_curve(Path("disk/a/TIC2_s01.csv"), 2)
    write_curve(Path("disk/b/curves/TIC2_s01.csv"), 99)
    shutil.rmtree("curves")
    assert "Files relocated: 2. Still missing: 0." in check_dtvet(*RUN, "--relocate", "disk")
    expected_paths = ("disk/curves/TIC1_s01.csv", "disk/a/TIC2_s01.csv")
    assert export_catalogue("p").source.tolist() == [str(tmp_path / p) for p in expected_paths]
    assert rerun("disk/curves") == []


def test_empty_directory_and_unmatched_glob_are_failures(analyse_calls):
    Path("empty").mkdir()
    status, stdout, stderr = run_dtvet(*RUN, "empty", "*.fits")
    assert status == 1 and "Failed files: 2." in stdout
    assert "empty: there are no light curves" in stderr and "*.fits: no such file" in stderr


def test_glob_is_remembered_relative_to_first_working_directory(analyse_calls, monkeypatch):
    directory = write_curve(Path("s[1]/TIC1.csv")).parent.absolute()
    monkeypatch.chdir(directory)
    check_dtvet("run", "TIC*.csv", "--project", "../p")
    monkeypatch.chdir(directory.parent)
    write_curve(directory / "TIC2.csv")
    check_dtvet(*RUN)
    assert [call.curve.star_id for call in analyse_calls] == ["TIC 1", "TIC 2"]


def test_more_stars_than_one_chunk_are_each_searched_once(analyse_calls):
    for number in range(1, 41):
        write_text(f"curves/TIC{number}.csv", "bjd,flux\n2458500.5,1\n2458500.6,1.001\n")
    assert "Stars searched: 40. Up to date: 0." in check_dtvet(*RUN, "curves")
    assert len({call.curve.star_id for call in analyse_calls}) == len(analyse_calls) == 40


def test_project_that_is_a_file_is_refused(analyse_calls):
    write_text("p", "text")
    status, _, stderr = run_dtvet(*RUN, write_curve(Path("TIC1.csv")))
    assert status == 1 and "this is a file" in stderr and Path("p").read_text() == "text"


def test_corrupt_results_file_is_refused_with_advice(rerun):
    Path("p/results.sqlite").write_bytes(b"not a database" * 100)
    status, _, stderr = run_dtvet(*RUN)
    assert status == 1 and "delete this one, and search again" in stderr
