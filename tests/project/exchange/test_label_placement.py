"""A table's rows find their stars and candidates one to one."""

from dataclasses import replace
from math import nan

import pandas as pd
import pytest

from tests.fakeproject import candidate, put, result
from tests.project.exchange.label_tables import (
    collect_values,
    create_project,
    export_frame,
    merge_file,
    merge_frame,
    merge_text,
)

EPHEMERIS = "period,epoch_bjd,label"


@pytest.fixture
def project(tmp_path):
    """One candidate, with a period of 3 d and a transit at BJD 2458501."""
    return create_project(tmp_path / "p", result("TIC 1", candidate()))


def merge_rows(project, header, *rows, vetter=None):
    """Return the labels by row, and the numbers of the rejected lines."""
    report = merge_text(project, f"tic,{header}\n" + "".join(f"1,{r}\n" for r in rows), vetter)
    labels = {key[1]: value for key, value in collect_values(project).items() if key[2] == "label"}
    return labels, [int(text.split(":")[0].removeprefix("line ")) for text in report.rejections]


@pytest.mark.parametrize(
    ("header", "rows", "expected_labels", "expected_lines"),
    [
        ("period,label", ["3.0,planet", "11.7,junk"], {1: "planet"}, [3]),
        ("period,label", ["6.0,junk"], {}, [2]),
        ("epoch_bjd,label", ["2458507.01,planet", "2458508.51,junk"], {1: "planet"}, [3]),
        ("candidate,label", ["1,planet", "2,junk", "1.5,junk", "b,junk"], {1: "planet"}, [3, 4, 5]),
        ("candidate,label", ["0,planet", "1,junk"], {}, [2, 3]),
        ("candidate,period,label", ["0,3.0,planet", "1,11.7,junk"], {1: "planet"}, [3]),
        ("candidate,period,label", ["1,11.7,junk", "2,3.0,junk"], {}, [2, 3]),
        ("candidate,label", ["1,planet", "1,junk"], {}, [2, 3]),
        ("candidate,label", ["1,planet", "1,PC"], {1: "planet"}, []),
        (EPHEMERIS, ["6.0,2458504.0,junk"], {1: "junk"}, []),
        (EPHEMERIS, ["1.5,2458502.5,junk"], {1: "junk"}, []),
        (EPHEMERIS, ["6.0,2458502.5,junk"], {"lost 6": "junk"}, []),
        (EPHEMERIS, ["3.0,2458502.5,junk"], {"lost 3": "junk"}, []),
        (EPHEMERIS, ["3.0,2458802.5,junk"], {"lost 3": "junk"}, []),
        (EPHEMERIS, ["3.0,1504.0,junk"], {1: "junk"}, []),
        (EPHEMERIS, [",2458504.0,junk"], {1: "junk"}, []),
        (EPHEMERIS, [",2458505.0,junk"], {"lost nan": "junk"}, []),
        (EPHEMERIS, ["6,2458501,junk", "3,2458501,planet"], {1: "planet", "lost 6": "junk"}, []),
        (EPHEMERIS, ["6,2458501,junk", "3,2458501,"], {"lost 6": "junk"}, []),
        (EPHEMERIS, ["6,2458501,junk", "3,2458501,nice"], {"lost 6": "junk"}, [3]),
        (EPHEMERIS, ["6,2458501,j", "1.5,2458501,e"], {"lost 6": "junk", "lost 1.5": "binary"}, []),
        (EPHEMERIS, ["abc,2458501,junk", "-3,2458501,junk", "3,2458501,p"], {1: "planet"}, [2, 3]),
    ],
    ids=str,
)
def test_rows_land_only_on_their_own_signal(project, header, rows, expected_labels, expected_lines):
    assert merge_rows(project, header, *rows) == (expected_labels, expected_lines)


def test_harmonic_yields_to_another_vetters_row(project):
    rows = ("6.0,2458501,junk,B", "3.0,2458501,planet,C")
    assert merge_rows(project, f"{EPHEMERIS},vetter", *rows)[0] == {1: "planet", "lost 6": "junk"}


def test_phase_is_ignored_where_errors_cannot_tell_it(project):
    header = "period,epoch_bjd,epoch_bjd_err,label"
    assert merge_rows(project, header, "3.0,2458502.5,0.6,planet") == ({1: "planet"}, [])


def test_period_of_two_candidates_is_rejected(project):
    put(project, result("TIC 1", candidate(), candidate(3.0, 1502.5)))
    assert merge_rows(project, "period,candidate,label", "3.0,,p", "3.0,2,e") == (
        {2: "binary"},
        [2],
    )


def test_lost_row_takes_only_its_own_signal_after_a_new_search(project):
    merge_rows(project, EPHEMERIS, "7.0,2458502.0,planet", "14.0,2458502.0,junk")
    put(project, result("TIC 1", candidate(), candidate(7.0001, 1502.001)))
    assert merge_rows(project, "label", "")[0] == {2: "planet", "lost 14": "junk"}


def test_two_vetters_share_one_lost_row(project):
    merge_rows(project, f"{EPHEMERIS},vetter", "7.0,2458502.0,p,B", "7.0002,2458502.01,p,C")
    put(project, result("TIC 1", candidate(7.0001, 1502.001)))
    assert {key[1:] for key in collect_values(project)} == {(1, "label", "B"), (1, "label", "C")}


def test_row_without_signal_labels_star_of_two_candidates(project):
    put(project, result("TIC 1", candidate(), candidate(7.0)))
    assert merge_rows(project, "label", "variable") == ({}, [])
    assert collect_values(project, True) == {("TIC 1", None, "label", "table"): "variable"}


def test_vetter_option_keeps_both_peoples_labels(project):
    merge_rows(project, "label,vetter", "planet,B", "junk,C", vetter="Team")
    labels = {key[3]: value for key, value in collect_values(project).items()}
    assert labels == {"Team": "planet", "Team (C)": "junk"}


def test_row_without_label_keeps_other_values_and_reports_unknown_items(project):
    header = "tic,label,comment,flags,reasons,tags"
    report = merge_text(project, f"{header}\n1,,deep,FOLLOW UP;pretty,v-shaped;LOW s/n,z; a\n")
    assert {key[2]: value for key, value in collect_values(project).items()} == {
        "comment": "deep",
        "flags": "follow up",
        "reasons": "V-shaped;low S/N",
        "tags": "a;z",
    }
    assert "Line 2: 'pretty' was ignored" in "\n".join(report.format_lines())


def test_rejections_give_true_line_numbers(project):
    text = '# title\nstar_id,label,comment\nTIC 1,planet,"a\n\nb"\n\n# note\nTIC 1,nice,\n,junk,\n'
    report = merge_text(project, text + "TIC 9,junk,\n")
    assert report.rejections == [
        "line 8: label 'nice' is not one of planet, binary, variable, junk, unsure",
        "line 9: star_id '' names no star",
    ]
    assert (report.label_count, report.absent_count) == (1, 1)


def test_unusual_star_names_match(tmp_path):
    names = ["#7", "NA", "null", "0012", "12", "%a", "# b"]
    project = create_project(tmp_path / "p", *(result(name, candidate()) for name in names))
    merge_text(project, "star_id,label\n" + "".join(f"{name},p\n" for name in names) + "#c,d,e,f\n")
    assert {key[0] for key in collect_values(project)} == set(names)


def test_plain_table_takes_vetters_from_column_names(project):
    project.vetter = "Vetter B"
    project.annotations.set_label(0, "planet")
    header = "tic,label,vetter,comment,label_Vetter_B,label_C,label_2,label_old,label_method"
    report = merge_text(project, f"{header}\n1,junk,C,noisy,planet,junk,eb,unsure,by eye\n")
    assert {key[2:]: value for key, value in collect_values(project).items()} == {
        ("label", "Vetter B"): "planet",
        ("label", "C"): "junk",
        ("comment", "C"): "noisy",
        ("label", "2"): "binary",
    }
    assert [note.split()[2] for note in report.notes] == ["label_old", "label_method"]


@pytest.mark.parametrize("root", ["/survey", "D:\\copy"])
def test_export_identifies_anonymous_stars_by_source(tmp_path, root):
    def create_stars(directory, names):
        return [
            replace(result(name, candidate()), source=f"{directory}/{field}/star1.csv")
            for field, name in names.items()
        ]

    first = create_project(tmp_path / "p", *create_stars("/survey", {"a": "star1", "b": "b/star1"}))
    first.annotations.set_label(0, "planet")
    first.annotations.set_label(1, "junk")
    second = create_project(tmp_path / "q", *create_stars(root, {"b": "star1", "a": "a/star1"}))
    merge_frame(second, export_frame(first))
    labels = {key[0]: value for key, value in collect_values(second).items()}
    assert labels == {"a/star1": "planet", "star1": "junk"}
    third = create_project(tmp_path / "r", *create_stars(root, {"b": "star1"}))
    assert merge_frame(third, export_frame(first)).absent_count == 1
    assert list(collect_values(third).values()) == ["junk"]


@pytest.mark.parametrize("decimals", [0, 2, 12])
@pytest.mark.parametrize(
    "offsets", [(None, 2457000.0), (2457000.0, None), (2457000.0, 2454833.0), (2400000, 2400000.5)]
)
def test_export_is_placed_after_rounding_and_offset_change(tmp_path, offsets, decimals):
    candidates = [candidate(3.28879, 1501.1234), candidate(3.28879, 1502.7678)]
    candidates += [candidate(0.41234, 1500.3), candidate(nan, 1510.456)]
    project = create_project(tmp_path / "p", result("TIC 1", *candidates, offset=offsets[0]))
    frame = export_frame(project)
    frame["label"] = labels = ["planet", "binary", "variable", "junk"]
    for name in ("period_days", "epoch_bjd", "duration_hours", "radius_ratio"):
        frame[name] = [cell and f"{float(cell):.{decimals}f}" for cell in frame[name]]
    put(project, result("TIC 1", *candidates, offset=offsets[1]))
    assert not merge_frame(project, frame).rejections
    assert {key[1]: x for key, x in collect_values(project).items()} == dict(enumerate(labels, 1))


def test_toi_table_adds_only_labels_of_present_stars(tmp_path, data):
    (path,) = (data / "catalogues").glob("exofop_toi*")
    tois = pd.read_csv(path)
    is_usable = ~tois["TIC ID"].duplicated(keep=False) & (tois["Period (days)"] > 1)
    chosen = tois[is_usable & (tois["TFOPWG Disposition"] == "KP")][:4]
    results = []
    for tic, period, epoch in chosen[["TIC ID", "Period (days)", "Epoch (BJD)"]].to_numpy():
        first_transit = 1500 + (epoch - 2458500) % period
        results.append(result(f"TIC {tic:.0f}", candidate(period, first_transit)))
    project = create_project(tmp_path / "p", *results)
    report = merge_file(project, path)
    labels = {key[:2]: x for key, x in collect_values(project).items() if key[2] == "label"}
    assert labels == {(star.star_id, 1): "planet" for star in results}
    assert (report.absent_count, report.rejections) == (len(tois) - 4, [])
