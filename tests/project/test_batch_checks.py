"""The checks across a batch: their columns, outcomes and effect on the verdict."""

from dataclasses import replace
from math import nan

import numpy as np
import pytest
from scipy.stats import norm

from dtvet.lightcurve import Segment
from dtvet.project.exchange import export
from dtvet.settings import Settings
from tests.cli.invoke import write_text
from tests.fakeproject import candidate, put, result, survey

KNOWN_HEADER = "star_id,name,disposition,period,epoch_bjd,ra,dec\n"


@pytest.fixture
def project(tmp_path):
    return survey(tmp_path / "p", 0)


def get_rows(project):
    rows = next(export.catalogue(project)).set_index("star_id")
    project.refresh()
    return rows


def get_check(project, star_id, name):
    (check,) = (c for c in project.get_result(star_id).candidates[0].checks if c.name == name)
    return check


def set_field(star_result, field):
    return replace(star_result, segments=(replace(star_result.segments[0], field=field),))


def test_checks_state_why_they_could_not_run(project):
    put(project, result("TIC 1", candidate()))
    assert "yet to be compared" in get_check(project, "TIC 1", "known_object").note
    get_rows(project)
    checks = project.get_result("TIC 1").candidates[0].checks
    expected = {"shared_period": "a period, and at least seven stars"}
    expected |= {"shared_events": "needs at least seven stars", "ephemeris_match": "position"}
    expected |= {"known_object": "no catalogue", "neighbours": "list of neighbours"}
    assert [check.name for check in checks] == list(expected)
    for check in checks:
        assert check.status == "could not run" and expected[check.name] in check.note


def test_shared_period_counts_other_stars_of_same_field(project):
    stars = [result(f"s{n}", candidate(6.85, 1500.2 + 0.4 * n)) for n in range(16)]
    stars[14:] = [set_field(star, "TESS sector 7 camera 2") for star in stars[14:]]
    put(project, *stars, result("other", candidate(2.3, 1500.05)))
    rows = get_rows(project)
    assert rows.shared_period_stars[["s0", "other"]].tolist() == [13, 0]
    assert rows.failed_tests[["s0", "s14", "other"]].tolist() == ["shared_period", "", ""]
    check = get_check(project, "s0", "shared_period")
    assert (check.status, check.value) == ("fail", rows.shared_period_chance["s0"])
    assert check.note == "other stars at this period: 13"


def test_shared_events_is_fraction_of_squared_snr_in_four_strongest_events(project):
    """Every star dips at BJD 2458530.25 in sector 8, whatever its time offset and first field."""

    def make_star(index, shared_snr):
        shift = 100.0 * (index % 2)
        times = np.array([1530.25, *(1500 + 0.25 * index + 5 * np.arange(5))]) + shift
        event_snr = np.array([shared_snr, 2, 2, 2, 1, -9.0])
        signal = replace(candidate(nan), event_times=times, event_snr=event_snr)
        segments = (
            Segment("sector 7", "", "", 1500 + shift, 1527 + shift, f"camera {index}"),
            Segment("sector 8", "", "", 1529 + shift, 1556 + shift, "sector 8"),
            Segment("sector 9", "", "", 1557 + shift, 1580 + shift, f"camera {index}"),
        )
        return replace(result(f"s{index}", signal, offset=2457000 - shift), segments=segments)

    put(project, make_star(0, 3.0), *(make_star(index, 6.0) for index in range(1, 18)))
    rows = get_rows(project)
    assert rows.shared_events.tolist() == pytest.approx([9 / 22] + [36 / 49] * 17)
    assert rows.failed_tests.tolist() == [""] + ["shared_events"] * 17
    assert set(rows.verdict) == {"PC"}


def put_pair(project, source=None, contaminated=None, contaminated_mag=11.0):
    """Store a deep eclipse and a shallow one 36 arcseconds east of it."""
    source, contaminated = source or candidate(2.2, depth=1e5), contaminated or candidate(2.2)
    put(
        project,
        result("source", source, ra=10.0, dec=60.0),
        result("target", contaminated, ra=10.02, dec=60.0, mag=contaminated_mag),
    )


def test_ephemeris_match_names_both_stars_and_fails_only_contaminated_one(project):
    put_pair(project, contaminated=candidate(2.2, failed=["gaps"]))
    rows = get_rows(project)
    assert rows.ephemeris_match.tolist() == ["target", "source"]
    assert rows.ephemeris_match_arcsec.tolist() == pytest.approx([36, 36])
    assert rows.ephemeris_match_chance.between(0, 1e-3, "neither").all()
    assert rows.failed_tests.tolist() == ["", "gaps;ephemeris_match"]
    cells = project.candidates.row(1)
    assert (cells["verdict"], cells["failed_tests"]) == ("FP", "gaps;ephemeris_match")
    note = get_check(project, "target", "ephemeris_match").note
    assert note == "matches source, 36″ away; the likely source is source"


@pytest.mark.parametrize(
    ("changes", "expected_verdicts"),
    [
        ({"contaminated_mag": 6.0}, ["FP", "PC"]),
        ({"contaminated": candidate(2.2, verdict="FA")}, ["PC", "FA"]),
        ({"source": candidate(2.2, depth=1e5, verdict="FA")}, ["FA", "PC"]),
        ({"contaminated": candidate(2.2, 1501.2)}, ["PC", "PC"]),
        ({"contaminated": candidate(2.2 * 1.006)}, ["PC", "PC"]),
        ({"contaminated": candidate(4.4, 1503.2)}, ["PC", "FP"]),
    ],
    ids=["brighter", "FA stays FA", "FA is no source", "other phase", "drifts", "harmonic"],
)
def test_ephemeris_match_verdicts(project, changes, expected_verdicts):
    put_pair(project, **changes)
    assert get_rows(project).verdict.tolist() == expected_verdicts


def test_ephemeris_match_tolerates_drift_below_one_duration(project):
    put_pair(project, contaminated=candidate(2.2 * 1.002))
    assert get_rows(project).verdict.tolist() == ["PC", "FP"]


def test_changed_threshold_repeats_comparison(project):
    put_pair(project)
    assert get_rows(project).verdict.tolist() == ["PC", "FP"]
    project.configure(settings=Settings(thresholds={"ephemeris_match": 1e-30}))
    rows = get_rows(project)
    assert (rows.verdict.tolist(), rows.ephemeris_match.tolist()) == (["PC", "PC"], ["", ""])
    check = get_check(project, "target", "ephemeris_match")
    assert (check.status, check.threshold) == ("pass", 1e-30)


def test_stored_match_is_cleared_only_when_transits_move(project):
    put_pair(project)
    get_rows(project)
    put_pair(project, contaminated=candidate(2.2001))
    assert project.candidates.value(1, "verdict") == "FP"
    put_pair(project, contaminated=candidate(4.4))
    assert project.candidates.value(1, "verdict") == "PC"


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (["1,a,EB,3,2458502.5,,"], ("a", "EB", "known_object")),
        (["TIC 1,a,FP,3,2458501,,", "TIC 1,b,KP,3,2458501,,"], ("a;b", "FP;KP", "")),
        (["TIC 1,a,FP,3,2458501,,", "TIC 1,b,PC,3,2458501,,"], ("a;b", "FP;PC", "known_object")),
        (["TIC 1,a,FP,6,2458501,,", "TIC 1,b,PC,3,2458501,,"], ("b", "PC", "")),
        (["TIC 1,a,FP,6,2458501.7,,"], ("", "", "")),
        (["TIC 1,a,FP,3.03,2458501,,"], ("", "", "")),
        (["TIC 1,a,,3.009,2458501,,"], ("a", "", "")),
        (["KIC 7,a,CP,3,2458501,10,20.0007"], ("a", "CP", "")),
        (["KIC 7,a,CP,3,2458501,10,20.001"], ("", "", "")),
    ],
    ids=[
        *("any phase", "confirmed", "unconfirmed", "exact period wins", "harmonic out of phase"),
        *("1% off", "0.3% off", "2.5 arcsec", "3.6 arcsec"),
    ],
)
def test_known_object_columns(project, tmp_path, listed, expected):
    put(project, result("TIC 1", candidate(3.0), ra=10.0, dec=20.0))
    project.configure(catalogues=[write_text(tmp_path / "a.csv", KNOWN_HEADER + "\n".join(listed))])
    (row,) = get_rows(project).itertuples()
    assert (row.known_object, row.known_disposition, row.failed_tests) == expected
    assert row.verdict == "PC"


def test_edited_catalogue_repeats_comparison_and_copy_outlives_it(project, tmp_path):
    put(project, result("TIC 1", candidate(3.0)))
    path = write_text(tmp_path / "a.csv", KNOWN_HEADER + "TIC 1,a,PC,3,2458501,,")
    project.configure(catalogues=[path])
    assert get_rows(project).known_period_ratio.tolist() == [1]
    assert get_check(project, "TIC 1", "known_object").note == "a (PC)"
    write_text(path, KNOWN_HEADER + "TIC 1,b,FP,1.5,2458501,,")
    assert get_rows(project).known_period_ratio.tolist() == [2]
    assert get_check(project, "TIC 1", "known_object").note == "b (FP), at 2 times its period"
    path.unlink()
    put(project, result("TIC 2", candidate(5.0)))
    assert get_rows(project).known_object.tolist() == ["b", ""]


def test_harmonic_of_undated_light_curve_matches_without_epoch(project, tmp_path):
    put(project, result("TIC 1", candidate(3.0), offset=None))
    text = "star_id,name,period,period_err,epoch_bjd\nTIC 1,a,6,1e-9,2458501.7\n"
    project.configure(catalogues=[write_text(tmp_path / "a.csv", text)])
    assert get_rows(project).known_period_ratio.tolist() == [0.5]


@pytest.mark.parametrize(("survey_name", "pixel_arcsec"), [("TESS", 21.0), ("Kepler", 3.98)])
def test_neighbours_column_states_required_eclipse_depth(
    project, tmp_path, survey_name, pixel_arcsec
):
    star = result("TIC 1", candidate(depth=4000.0, failed=["size"]), ra=50.0, dec=0.0, mag=11.0)
    put(project, replace(star, survey=survey_name))
    text = "star_id,ra,dec,mag\nfaint,50,0.002,19\nbright,50.002,0,13.5\nfar,50.04,0,11\n"
    known_path = write_text(tmp_path / "known.csv", KNOWN_HEADER + "TIC 1,a,FP,3,2458501,,")
    project.configure(neighbours=write_text(tmp_path / "a.csv", text), catalogues=[known_path])
    (row,) = get_rows(project).itertuples()
    centred, offset = (np.diff(norm.cdf([-1.5, 1.5], x, 0.75))[0] for x in (0, 7.2 / pixel_arcsec))
    required_percent = 0.4 / (0.1 * offset / centred)
    assert row.neighbour_hosts == 1
    assert row.neighbours == f"bright (7 arcsec, a {required_percent:.2g}% eclipse)"
    assert row.failed_tests == "size;known_object;neighbours"
    assert get_check(project, "TIC 1", "neighbours").note == row.neighbours


def test_neighbours_column_lists_five_likeliest_of_all_counted(project, tmp_path):
    put(project, result("TIC 1", candidate(), ra=50.0, dec=0.0))
    rows = "".join(f"n{index},50.002,0,{14 - index / 4}\n" for index in range(7))
    project.configure(neighbours=write_text(tmp_path / "a.csv", "star_id,ra,dec,mag\n" + rows))
    (row,) = get_rows(project).itertuples()
    assert row.neighbour_hosts == 7
    assert [entry[:2] for entry in row.neighbours.split("; ")] == ["n6", "n5", "n4", "n3", "n2"]


def test_ephemeris_match_requires_epochs_within_half_a_duration(project):
    put_pair(project, contaminated=candidate(2.2, 1501.06))
    assert get_rows(project).ephemeris_match.tolist() == ["", ""]
