"""`dtvet assign`: the split, its files, and the whole loop of three vetters."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from dtvet.errors import DtvetError
from dtvet.project.exchange import assignment
from dtvet.project.exchange.assignment import AssignmentOptions, parse_vetters, split_stars
from dtvet.project.project import Project
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import write_curve

VETTERS = ("vetter A", "vetter B", "vetter C")


def create_project(star_count):
    for number in range(1, star_count + 1):
        write_curve(Path(f"curves/TIC{number}.csv"), number)
    check_dtvet("run", "curves", "--project", "p")
    return Project.open("p", "organiser")


def create_candidate_counts(star_count):
    counts = np.random.default_rng(0).choice([1, 1, 1, 2, 3, 8], star_count).tolist()
    return {f"TIC {number}": count for number, count in enumerate(counts)}


@pytest.mark.parametrize(
    ("vetter_count", "overlap", "copies", "star_count"),
    [(2, 0, 2, 90), (3, 0.2, 2, 101), (5, 0.1, 2, 100), (6, 0.3, 3, 300), (4, 1, 4, 9)],
)
def test_split_balances_vetters_and_pairs(vetter_count, overlap, copies, star_count):
    counts, vetters = create_candidate_counts(star_count), parse_vetters(str(vetter_count))
    groups = split_stars(counts, AssignmentOptions(vetters, overlap, copies)).star_vetters
    shared_count = round(overlap * star_count)
    assert groups.keys() == counts.keys()
    assert Counter(len(set(group)) for group in groups.values()) == Counter(
        {copies: shared_count, 1: star_count - shared_count}
    )
    loads = [sum(counts[star] for star in counts if vetter in groups[star]) for vetter in vetters]
    assert max(loads) - min(loads) <= 1
    pairs = Counter(pair for group in groups.values() for pair in combinations(group, 2))
    pair_counts = [pairs[pair] for pair in combinations(vetters, 2)]
    assert max(pair_counts) - min(pair_counts) <= copies - 1
    assert (min(pair_counts) > 0) == (overlap > 0)


def test_split_depends_on_the_seed_and_not_on_the_queue_order():
    counts = create_candidate_counts(40)
    first, reordered, reseeded = (
        split_stars(dict(items), AssignmentOptions(VETTERS, seed=seed)).star_vetters
        for items, seed in ((counts.items(), 1), (reversed(counts.items()), 1), (counts.items(), 2))
    )
    assert first == reordered != reseeded


def test_summary_reports_pairs_without_a_shared_star():
    plan = split_stars(create_candidate_counts(10), AssignmentOptions(VETTERS, overlap=0.1))
    assert "no star in common, and so no kappa: 2 of 3." in plan.format_summary("out")


def test_three_vetters_label_their_packs_and_merge_gives_their_agreement(analyse_calls):
    create_project(24).annotations.set_comment(0, "by the organiser")
    stdout = check_dtvet("assign", "p", "out", "--vetters", ", ".join(VETTERS), "--overlap", 0.75)
    assert stdout.count("stars 14, candidates 14") == 3 and "shares: at least 6." in stdout
    table = pd.read_csv("out/assignment.csv", comment="#")
    rng, labels = np.random.default_rng(3), {}
    for vetter in VETTERS:
        assert f"as {vetter}:" in check_dtvet("pack", f"out/for-{vetter}.dtvet", vetter)
        project = Project.open(vetter)
        assert not project.candidates.annotations.rows
        labels[vetter] = {}
        for id_ in project.candidates.ids:
            label = labels[vetter][project.star_of(id_)] = str(rng.choice(["planet", "junk"]))
            project.annotations.set_label(id_, label)
        assert list(labels[vetter]) == table.star_id[table.assigned_to == vetter].tolist()
        check_dtvet("pack", vetter, f"{vetter} back.dtvet")
    stdout = check_dtvet("merge", "p", *(f"{vetter} back.dtvet" for vetter in VETTERS))
    catalogue, votes = export_catalogue("p").set_index("star_id"), pd.DataFrame(labels)
    for vetter in VETTERS:
        assert catalogue[f"label_vetter_{vetter[-1]}"].dropna().to_dict() == labels[vetter]
    for first, second in combinations(VETTERS, 2):
        shared = votes[[first, second]].dropna()
        (line,) = (line for line in stdout.splitlines() if line.startswith(f"{first} and {second}"))
        assert f"Cohen's kappa {cohen_kappa_score(shared[first], shared[second]):.2f}" in line
    planet_counts = (votes == "planet").sum(axis=1)[votes.count(axis=1) == 2]
    planet_fraction, observed = planet_counts.mean() / 2, (planet_counts != 1).mean()
    by_chance = planet_fraction**2 + (1 - planet_fraction) ** 2
    kappa = (observed - by_chance) / (1 - by_chance)
    assert f"On 18 candidates with 2 labels each, Fleiss's kappa is {kappa:.2f}." in stdout
    assert Project.open("vetter A", "vetter D").vetter == "vetter D"
    assert "--vetter NAME" in check_dtvet("pack", "vetter A back.dtvet", "returned")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--vetters", "A"), "number of vetters must be from 2 to 100, got 1"),
        (("--vetters", "1000000000"), "number of vetters must be from 2 to 100"),
        (("--vetters", "A,a"), "need distinct names"),
        (("--vetters", "2", "--overlap", "20"), "overlap must be a fraction from 0 to 1, got 20"),
        (("--vetters", "2", "--overlap", "nan"), "overlap must be a fraction"),
        (("--vetters", "2", "--copies", "3"), "copies must be from 2 to the number of vetters"),
        (("--vetters", "2", "--seed", "-1"), "seed must be >= 0"),
        (("--vetters", "9"), "3 stars are too few for 9 vetters"),
        (("--vetters", "2", "--filter", "period > 99"), "there are no candidates to assign"),
    ],
)
def test_invalid_options_write_nothing(analyse_calls, options, message):
    create_project(3)
    status, _, stderr = run_dtvet("assign", "p", "out", *options)
    assert status != 0 and message in stderr and not Path("out").exists()


def test_existing_pack_is_never_replaced(analyse_calls):
    create_project(3)
    path = write_text("out/for-B.dtvet", "an earlier pack")
    assert "for-B.dtvet already exists" in run_dtvet("assign", "p", "out", "--vetters=A,B").stderr
    assert "will not write p/models" in run_dtvet("assign", "p", "p/models", "--vetters=2").stderr
    assert list(Path("out").iterdir()) == [path] and path.read_text() == "an earlier pack"


def test_pack_created_during_assignment_is_kept_and_the_others_are_removed(analyse_calls):
    project = create_project(3)
    plan = assignment.plan_assignment(project, project.candidates.ids, AssignmentOptions(VETTERS))
    path = Path("out/for-vetter C.dtvet")
    with pytest.raises(DtvetError, match="no pack was written in out"):
        assignment.write_assignment(project, plan, "out", lambda *_: write_text(path, "other"))
    assert list(Path("out").iterdir()) == [path] and path.read_text() == "other"


def test_failure_in_the_last_pack_leaves_nothing(analyse_calls):
    project = create_project(6)
    options = AssignmentOptions(VETTERS, overlap=0)
    star_id = assignment.plan_assignment(project, range(6), options).list_stars(VETTERS[-1])[0]
    Path("curves", f"{star_id.replace(' ', '')}.csv").unlink()
    arguments = ("assign", "p", "new/out", "--vetters", ",".join(VETTERS), "--overlap", 0)
    assert "relocate it" in run_dtvet(*arguments).stderr and not Path("new").exists()
