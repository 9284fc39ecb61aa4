"""What each option of `dtvet run` passes to the pipeline, and what the project stores."""

import shutil
import time
from dataclasses import replace
from math import isnan
from pathlib import Path

import numpy as np
import pytest

from dtvet import pipeline
from dtvet.classify.models import load_models, save_models
from dtvet.project.batch.engines import LocalEngine
from dtvet.project.project import Project
from dtvet.settings import Settings
from dtvet.storage import database
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_columns, write_text
from tests.fakeproject import candidate, put, result, write_curve

RUN = ("run", "--project", "p", "--workers", 1)


@pytest.fixture(autouse=True)
def light_curves(analyse_calls, tmp_path):
    for number in (1, 2):
        write_curve(tmp_path / "curves" / f"TIC{number}.csv", number)


def pop_calls(analyse_calls):
    """Return the calls by star id, and clear the list."""
    calls = {call.curve.star_id: call for call in analyse_calls}
    analyse_calls.clear()
    return calls


def test_setting_options_reach_pipeline_and_accumulate(analyse_calls):
    write_text("limits.toml", "odd_even = 9\nneighbours = 0.5\nshared_events = 0.25\n")
    options = ("--period-min", 0.75, "--period-max", 7.5, "--duration-max-hours", 5.5)
    options += ("--max-candidates", 3, "--further-snr", 8.5, "--searches", "BLS, tcf")
    check_dtvet(*RUN, "curves", *options, "--paper-tcf-grid", "--thresholds", "limits.toml")
    thresholds = {"odd_even": 9, "shared_events": 0.25}  # 0.5 is the default for `neighbours`
    expected = Settings(0.75, 7.5, 5.5, ("tcf", "bls"), 3, 8.5, True, thresholds)
    assert [call.settings for call in pop_calls(analyse_calls).values()] == [expected] * 2
    check_dtvet(*RUN, "--searches", "tcf,bls")
    assert analyse_calls == []
    check_dtvet(*RUN, "--no-paper-tcf-grid")
    assert pop_calls(analyse_calls)["TIC 1"].settings == replace(expected, paper_tcf_grid=False)
    check_dtvet(*RUN, "--forget", "settings", "--period-max", 20)
    assert pop_calls(analyse_calls)["TIC 1"].settings == Settings(period_max=20)


def test_stars_table_reaches_only_listed_stars_until_forgotten(analyse_calls):
    write_text("stars.csv", "star_id,teff,radius\n2,4500,0.7\n")
    assert "note" not in run_dtvet(*RUN, "curves", "--stars", "stars.csv").stderr
    calls = pop_calls(analyse_calls)
    assert (calls["TIC 2"].curve.star.teff, calls["TIC 2"].curve.star.radius) == (4500, 0.7)
    assert isnan(calls["TIC 1"].curve.star.teff)
    assert Project.open("p").curve("TIC 2").star.radius == 0.7
    check_dtvet(*RUN, "--forget", "stars")
    (call,) = analyse_calls
    assert call.curve.star_id == "TIC 2" and isnan(call.curve.star.teff)


def test_stars_table_without_matching_star_prints_note():
    write_text("stars.csv", "star_id,teff\nTIC 99,4500\n")
    status, _, stderr = run_dtvet(*RUN, "curves", "--stars", "stars.csv")
    assert status == 0 and "note: none of the stars is in" in stderr


def test_ephemerides_are_converted_to_light_curve_time(analyse_calls):
    rows = "TIC 1,4,2458401.5,3\n" * 2 + "1,,2458505,6\n"
    write_text("given.csv", "star_id,period_days,epoch_bjd,duration_hours\n" + rows)
    status, _, stderr = run_dtvet(*RUN, "curves", "--ephemerides", "given.csv")
    assert status == 0 and "note: 1 stars, such as TIC 2, are not in" in stderr
    calls = pop_calls(analyse_calls)
    periodic, single = calls["TIC 1"].ephemerides
    assert (periodic.period, periodic.epoch, periodic.duration) == (4, 2458501.5, 0.125)
    assert single.single and (single.epoch, single.duration) == (2458505, 0.25)
    assert calls["TIC 2"].ephemerides == []
    assert "not searched" in Project.open("p").get_result("TIC 2").notes[-1]
    check_dtvet(*RUN, "--forget", "ephemerides")
    assert [call.ephemerides for call in analyse_calls] == [None, None]


def test_ephemeris_without_epoch_fails_alone(analyse_calls):
    write_text("given.csv", "star_id,name,period,epoch_bjd\nTIC 1,b,4,\nTIC 1,c,5,2458501\n")
    status, _, stderr = run_dtvet(*RUN, "curves/TIC1.csv", "--ephemerides", "given.csv")
    assert status == 1 and "no epoch for b" in stderr
    assert [ephemeris.period for ephemeris in analyse_calls[0].ephemerides] == [5]


def test_catalogues_accumulate_until_forgotten_without_new_search(analyse_calls):
    for name, number in (("a", 1), ("b", 2)):
        write_text(f"{name}.csv", f"star_id,name,period,t0\nTIC {number},{name},3,2458501\n")

    def get_known_objects(*options):
        check_dtvet(*RUN, "curves", *options)
        return export_catalogue("p").known_object.astype(object).fillna("").tolist()

    assert get_known_objects("--catalogue", "a.csv") == ["a", ""]
    assert get_known_objects("--catalogue", "b.csv") == ["a", "b"]
    assert get_known_objects("--forget", "catalogues", "--catalogue", "b.csv") == ["", "b"]
    assert get_known_objects("--forget", "catalogues") == ["", ""]
    assert get_known_objects("--catalogue", "a.csv", "--catalogue", "b.csv") == ["a", "b"]
    assert len(analyse_calls) == 2


def test_neighbours_are_compared_by_run_until_forgotten():
    write_text("stars.csv", "star_id,ra,dec,mag\nTIC 1,50,0,11\n")
    write_text("near.csv", "ra,dec,mag\n50.004,0,12\n")
    check_dtvet(*RUN, "curves/TIC1.csv", "--stars", "stars.csv", "--neighbours", "near.csv")
    assert Project.open("p").candidates.value(0, "failed_tests") == "neighbours"
    check_dtvet(*RUN, "--forget", "neighbours")
    assert Project.open("p").candidates.value(0, "failed_tests") == ""


def test_model_is_copied_into_project_until_forgotten(analyse_calls):
    shipped = load_models(None)
    custom = replace(shipped, score=replace(shipped.score, value=-shipped.score.value))
    save_models(custom, Path("custom.npz"))
    check_dtvet(*RUN, "curves/TIC1.csv")
    check_dtvet(*RUN, "--model", "custom.npz")
    Path("custom.npz").unlink()
    check_dtvet(*RUN, "curves")
    assert export_catalogue("p").dtvet_model.tolist() == [f"{custom.digest}.npz"] * 2
    check_dtvet("pack", "p", "out.dtvet")
    check_dtvet("pack", "out.dtvet", "unpacked")
    assert Project.open("unpacked").models().digest == custom.digest
    check_dtvet(*RUN, "--forget", "model")
    expected = [shipped.digest, custom.digest, custom.digest, shipped.digest, shipped.digest]
    assert [call.models.digest for call in analyse_calls] == expected


def test_reading_options_apply_to_new_files_of_same_input(analyse_calls):
    columns = (1500 + np.arange(5) / 8, [0, 0, -1, 0, 0], [0.1] * 5)
    write_columns("raw/first.csv", "a,b,c", *columns)
    options = ("--time-column", "a", "--value-column", "b", "--error-column", "c")
    check_dtvet(*RUN, "raw", *options, "--value-kind", "percent", "--time-offset", "bkjd")
    write_columns("raw/second.csv", "a,b,c", *columns)
    check_dtvet(*RUN)
    assert [call.curve.star_id for call in analyse_calls] == ["first", "second"]
    for call in pop_calls(analyse_calls).values():
        assert (call.curve.flux[2], call.curve.error[2]) == pytest.approx((0.99, 0.001))
        assert call.curve.time_offset == 2454833
    check_dtvet(*RUN, "raw", *options, "--value-kind", "ppt")
    assert [call.curve.flux[2] for call in analyse_calls] == pytest.approx([0.999] * 2)


def test_relocate_updates_paths_without_new_search(analyse_calls, tmp_path):
    check_dtvet(*RUN, "curves")
    shutil.move("curves", "moved")
    write_text("moved/TIC2.csv", "a file of another size")
    assert "Files relocated: 1. Still missing: 1." in check_dtvet(*RUN, "--relocate", "moved")
    expected = [str(tmp_path / "moved/TIC1.csv"), str(tmp_path / "curves/TIC2.csv")]
    assert export_catalogue("p").source.tolist() == expected
    assert Project.open("p").get_result("TIC 1").segments[0].source == expected[0]
    assert len(analyse_calls) == 2
    assert run_dtvet(*RUN, "--relocate", "absent").status == 1


def test_workers_and_time_limit_reach_engine(monkeypatch):
    submissions, submit = [], LocalEngine.submit

    def record_submission(engine, task, argument, timeout_seconds, *rest):
        submissions.append((engine.slots(), timeout_seconds))
        return submit(engine, task, argument, timeout_seconds, *rest)

    monkeypatch.setattr(LocalEngine, "submit", record_submission)
    monkeypatch.setattr("os.process_cpu_count", lambda: 5)
    check_dtvet("run", "curves/TIC1.csv", "--project", "p", "--workers", 3, "--time-limit", 45.5)
    assert submissions[-1] == (3, 45.5)
    check_dtvet("run", "curves/TIC2.csv", "--project", "p")
    assert submissions[-1] == (5, pytest.approx(120, abs=1))


@pytest.mark.parametrize("timeout", [0, -1, "nan"])
def test_non_positive_time_limit_exits_with_status_2(timeout):
    status, _, stderr = run_dtvet(*RUN, "curves", "--time-limit", timeout)
    assert status == 2 and "time limit" in stderr and not Path("p").exists()


def test_scheduler_with_unknown_scheme_exits_with_status_2(analyse_calls):
    pytest.importorskip("distributed")
    status, _, stderr = run_dtvet(*RUN, "curves", "--scheduler", "invalid://127.0.0.1:0")
    assert status == 2 and "not a scheduler's address" in stderr and analyse_calls == []


@pytest.mark.parametrize("is_quiet", [False, True])
def test_quiet_hides_progress_bar(monkeypatch, is_quiet):
    analyse = pipeline.analyse
    monkeypatch.setattr(pipeline, "analyse", lambda *args: time.sleep(0.7) or analyse(*args))
    status, _, stderr = run_dtvet(*RUN, "curves/TIC1.csv", *["--quiet"] * is_quiet)
    assert status == 0 and ("/1 stars" in stderr) != is_quiet


def test_summary_counts_stars_failures_and_verdicts():
    check_dtvet(*RUN, "curves")
    project = Project.open("p")
    verdicts = ["FP"] * 2 + ["FA"] * 5 + ["PC"]
    candidates = [candidate(1.3**n, verdict=verdict) for n, verdict in enumerate(verdicts)]
    put(project, result("TIC 50", *candidates))
    project.annotations.set_label(project.results.list_candidate_ids("TIC 50")[-1], "planet")
    put(project, result("TIC 50", *candidates[:-1]))  # an orphaned label is not counted
    for name in ("TIC3", "TIC4", "unsearchable"):
        write_curve(Path(f"curves/{name}.csv"))
    status, stdout, stderr = run_dtvet(*RUN)
    assert status == 1 and "unsearchable.csv: too few points" in stderr
    assert stdout == (
        "Stars searched: 3. Up to date: 2. Failed files: 1.\n"
        "Candidates in the project: 4 PC, 2 FP, 5 FA. To vet them: dtvet open p\n"
    )


def test_second_run_is_refused_before_it_changes_settings():
    check_dtvet(*RUN, "curves")
    with database.acquire_run_lock(Path("p")):
        status, _, stderr = run_dtvet(*RUN, "--period-max", 5)
    assert status == 1 and "already running" in stderr
    assert Project.open("p").settings == Settings()
