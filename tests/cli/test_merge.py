"""`dtvet merge`: sources, agreement, and how a table's rows find their candidates."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from dtvet.project.annotations.rows import Annotation
from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.signals import Signal
from dtvet.storage.subjects import Subject
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import candidate, put, result, survey


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_agreement_matches_statsmodels_and_ignores_unsure():
    project, rng = survey("p", 60), np.random.default_rng(3)
    choices = ["planet", "binary", "junk", "unsure", ""]
    labels = pd.DataFrame({"cy": rng.choice(choices, 60, p=[0.5, 0.2, 0.1, 0.1, 0.1])})
    for vetter in ("ann", "bo"):
        labels[vetter] = np.where(rng.random(60) < 0.5, labels.cy, rng.choice(choices, 60))
    for project.vetter in labels:
        for label in choices[:4]:
            project.annotations.set_label(np.flatnonzero(labels[project.vetter] == label), label)
    definite, expected = labels.where(labels.isin(choices[:3])), []
    for first, second in combinations(("ann", "bo", "cy"), 2):
        counts = pd.crosstab(definite[first], definite[second]).to_numpy()
        agreed, total = counts.trace(), counts.sum()
        expected.append(
            f"{first} and {second} agree on {agreed} of {total} "
            f"({agreed / total:.0%}, Cohen's kappa {cohens_kappa(counts).kappa:.2f})."
        )
    for label_count in (2, 3):
        votes = definite[definite.count(axis=1) == label_count]
        counts = np.column_stack([(votes == label).sum(axis=1) for label in choices[:3]])
        observed = (counts * (counts - 1)).sum(axis=1).mean() / (label_count * (label_count - 1))
        chance = ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
        expected.append(
            f"On {len(votes)} candidates with {label_count} labels each, "
            f"Fleiss's kappa is {(observed - chance) / (1 - chance):.2f}."
        )
    assert check_dtvet("merge", "p").splitlines() == expected

    catalogue = export_catalogue("p").fillna({"label": ""})
    for index, votes in definite.iterrows():
        modes = votes.mode().tolist()
        fallback = "unsure" if modes or "unsure" in labels.loc[index].tolist() else ""
        assert catalogue.label[index] == (modes[0] if len(modes) == 1 else fallback)
    assert catalogue.disputed.tolist() == (definite.nunique(axis=1) > 1).tolist()


def test_agreement_omits_undefined_kappa():
    project = survey("p", 2)
    project.annotations.set_label([0, 1], "planet")
    assert check_dtvet("merge", "p") == "No two vetters have labelled the same candidate.\n"
    project.vetter = "bo"
    project.annotations.set_label([0, 1], "planet")
    assert check_dtvet("merge", "p") == "ann and bo agree on 2 of 2 (100%).\n"


@pytest.mark.parametrize("source", ["laptop", "laptop/labels.sqlite"])
def test_merge_summary_counts_labels_orphans_renames_and_disputes(source):
    survey("p", 3).annotations.set_label([0, 1], "planet")
    colleague = survey("laptop", 5)
    put(colleague, result("TIC 3", candidate(3.5), candidate(7.7, 1503.3)))
    colleague.annotations.set_label([0, 2, 3, 4, 5], "junk")
    colleague.annotations.set_star_label(1, "variable")
    assert check_dtvet("merge", "p", source).splitlines() == [
        source,
        "Labels merged: 4.",
        "1 of them fit nothing found here, and are listed as lost.",
        "Skipped, as their stars are not in this project: 2.",
        "Those of “ann” differ from ann's here, so they are under “ann (laptop)”.",
        "ann and ann (laptop) agree on 0 of 1 (0%, Cohen's kappa 0.00).",
        "Candidates in dispute: 1. They come first in the queue.",
    ]
    stdout = check_dtvet("merge", "p", source)
    assert "Labels merged: 0." in stdout and "Those of" not in stdout


def test_merge_keeps_vetter_name_when_labels_do_not_conflict():
    survey("p", 2).annotations.set_label(0, "planet")
    survey("laptop", 2).annotations.set_label([0, 1], "planet")
    assert "Labels merged: 1." in check_dtvet("merge", "p", "laptop")
    assert export_catalogue("p").vetter.tolist() == ["ann", "ann"]


def test_vetter_option_replaces_source_name_and_keeps_annotations():
    survey("p", 1)
    colleague = survey("laptop", 1, "bo")
    colleague.annotations.set_label(0, "binary")
    colleague.annotations.set_flag(0, "off-target")
    colleague.annotations.set_comment(0, "V-shaped")
    check_dtvet("merge", "p", "laptop", "--vetter", " Cy;  Young ")
    assert Project.open("p").candidates.get_annotations(0) == {
        "Cy, Young": Annotation("binary", "off-target", "V-shaped")
    }
    original, merged = (history.read(Path(name, "labels.sqlite")) for name in ("laptop", "p"))
    assert [entry.time for entry in merged[1:]] == [entry.time for entry in original]


def test_failed_sources_are_listed_and_others_merged():
    survey("p", 1)
    Path("empty").mkdir()
    write_text("unlabelled.csv", "star_id,period\nTIC 1,1.5\n")
    write_text("good.csv", "star_id,label\nTIC 1,planet\n")
    status, _, stderr = run_dtvet("merge", "p", "empty", "absent", "unlabelled.csv", "good.csv")
    assert status == 1
    assert re.search("not a dtvet project.*\n.*no such file.*\n.*no label column", stderr)
    assert export_catalogue("p")[["label", "vetter"]].to_numpy().tolist() == [["planet", "good"]]


@pytest.mark.parametrize(
    "invalid",
    [
        {"value": "asteroid"},
        {"kind": "flags", "value": "pretty"},
        {"kind": "rating"},
        {"vetter": "a;b"},
        {"vetter": " "},
        {"kind": "correction", "value": "{}"},
        {"subject": Subject(*[Signal(3.0, 1e14, 0.1, 0, 27)] * 2)},
    ],
    ids=str,
)
def test_merge_refuses_history_with_invalid_entry(invalid):
    survey("p", 1)
    survey("laptop", 1, "bo").annotations.set_label(0, "planet")
    (entry,) = history.read(path := Path("laptop/labels.sqlite"))
    history.append(path, [entry._replace(uid="second", **invalid)])
    status, _, stderr = run_dtvet("merge", "p", "laptop")
    assert status == 1 and "entry 2 is not one" in stderr
    assert Project.open("p").candidates.get_annotations(0) == {}


@pytest.mark.parametrize(
    ("columns", "cells", "expected_number"),
    [
        ("candidate", "TIC 1,3", 3),
        ("period_days,epoch_bjd", "TIC 1,3.0,2458501", 2),
        ("period_days,epoch_bjd", "TIC 1,3.0,2458502.5", 3),
        ("period_days,epoch_bjd", "TIC 1,6.0,2458501", 1),
        ("period_days,epoch_bjd,candidate", "1,15.4,2458503.3,1", 4),
        ("comment", "TIC 1,", 4),
    ],
    ids=["number", "ephemeris", "phase", "exact period", "harmonic", "only non-FA"],
)
def test_table_row_finds_candidate(columns, cells, expected_number):
    ephemerides = [(6.0, 1501.0), (3.0, 1501.0), (3.0, 1502.5)]
    false_alarms = [candidate(*ephemeris, verdict="FA") for ephemeris in ephemerides]
    put(survey("p", 0), result("TIC 1", *false_alarms, candidate(7.7, 1503.3)))
    check_dtvet("merge", "p", write_text("a.csv", f"star_id,{columns},label\n{cells},planet\n"))
    assert export_catalogue("p", "--filter", "planet").candidate.tolist() == [expected_number]


def test_table_row_labels_only_candidate_even_if_false_alarm():
    put(survey("p", 0), result("TIC 1", candidate(verdict="FA")))
    text = 'tic,label,vetter,comment,flags\n1,FA,bo,noisy,"follow up, off-target"\n'
    check_dtvet("merge", "p", write_text("a.csv", text))
    assert Project.open("p").candidates.get_annotations(0) == {
        "bo": Annotation("junk", "off-target;follow up", "noisy")
    }


def test_bare_number_in_two_catalogues_labels_neither_star():
    put(survey("p", 1), result("KIC 1", candidate()))
    run_dtvet("merge", "p", write_text("a.csv", "star_id,label\n1,planet\n"))
    assert export_catalogue("p").label.isna().tolist() == [True, True]


def test_unmatched_table_row_keeps_its_values_in_orphaned_row():
    survey("p", 1)
    text = "tic,period,epoch_bjd,duration_hours,depth_ppm,label\n1,7.7,2458503.3,6,850,PC\n"
    check_dtvet("merge", "p", write_text("a.csv", text))
    (row,) = export_catalogue("p", "--filter", "lost").itertuples()
    assert (row.period_days, row.epoch_bjd, row.duration_hours) == (7.7, 2458503.3, 6)
    assert (row.depth_ppm, row.time_system, row.source) == (850, "BJD", "/survey/TIC 1.fits")
    assert (row.candidate, row.label) == (2, "planet")


def test_merge_backs_up_labels_first():
    project = survey("p", 2)
    project.annotations.set_label(0, "planet")
    project.annotations.set_label(1, "junk")
    check_dtvet("merge", "p", write_text("a.csv", "star_id,label\nTIC 1,binary\n"))
    newest = sorted(Path("p/backups").iterdir())[-1]
    assert [entry.value for entry in history.read(newest)] == ["planet", "junk"]


def test_edited_table_updates_labels_that_it_supplied():
    survey("p", 1)
    for label in ("planet", "binary"):
        check_dtvet("merge", "p", write_text("bo.csv", f"star_id,label\nTIC 1,{label}\n"))
    assert Project.open("p").candidates.get_annotations(0) == {"bo": Annotation("binary")}
