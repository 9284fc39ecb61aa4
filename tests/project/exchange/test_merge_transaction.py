"""A merge replaces nobody's label, is planned without writing, and is saved or undone whole."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dtvet.project.exchange.merge import apply_merge, plan_merge
from dtvet.project.project import Project
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import (
    candidate,
    get_labels,
    merge_source,
    put,
    result,
    run_here,
    survey,
    write_curve,
)

FORMAT_1 = Path(__file__).parents[1] / "format1.zip"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_labels(path, label):
    return write_text(path, f"star_id,label\nTIC 1,{label}\n")


def create_colleague(directory, label, vetter="bo"):
    colleague = survey(directory, 3, vetter)
    colleague.annotations.set_label(0, label)
    return colleague


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("is_one_command", [True, False])
def test_tables_with_one_file_name_replace_nothing_but_their_own_labels(is_one_command):
    project, labels = survey("p", 1), ("planet", "binary", "junk")
    paths = [write_labels(f"{label}/labels.csv", label) for label in labels]
    for group in [paths] if is_one_command else zip(paths):
        check_dtvet("merge", "p", *group)
    names = ("labels", "labels (labels)", "labels (labels 2)")
    assert get_labels(project, 0) == dict(zip(names, labels, strict=True))
    check_dtvet("merge", "p", write_labels(paths[1], "variable"))
    assert get_labels(project, 0) == dict(zip(names, ("planet", "variable", "junk"), strict=True))


def test_renamed_table_does_not_vote_twice():
    project = survey("p", 1)
    merge_source(project, write_labels("bo.csv", "planet"))
    assert merge_source(project, Path("bo.csv").rename("copy.csv")).label_count == 0
    merge_source(project, write_labels("copy.csv", "junk"))
    assert get_labels(project, 0) == {"bo": "junk"}


def test_projects_with_one_name_and_login_stay_apart_after_a_move():
    project = survey("p", 3)
    first, second = create_colleague("a/mine", "planet"), create_colleague("b/mine", "junk")
    check_dtvet("merge", "p", first.path, second.path)
    second.annotations.set_label(0, "binary")
    check_dtvet("merge", "p", second.path.rename("moved"))
    assert get_labels(project, 0) == {"bo": "planet", "bo (mine)": "binary"}


def test_copies_of_project_under_one_login_replace_nothing():
    project = create_colleague("p", "planet", "ann")
    for name, label in (("first", "junk"), ("second", "")):
        Project.open(shutil.copytree("p", name), "ann").annotations.set_label(0, label)
    check_dtvet("merge", "p", "first", "second")
    assert get_labels(project, 0) == {"ann": "planet", "ann (first)": "junk"}


def test_namesakes_copy_of_label_made_here_does_not_take_it_over():
    project = create_colleague("p", "planet", "ann")
    namesake = Project.open(shutil.copytree("p", "copy"), "ann")
    for label in ("planet", ""):
        namesake.annotations.set_label(0, label)
        merge_source(project, namesake.path)
    assert get_labels(project, 0) == {"ann": "planet"}


@pytest.mark.parametrize("label", ["planet", ""])
def test_colleagues_reassignment_of_label_made_here_is_not_merged(label):
    project, colleague = create_colleague("p", "planet", "ann"), survey("laptop", 3, "bo")
    merge_source(colleague, project.path)
    put(colleague, result("TIC 1", candidate(7.7, 1503.3)))
    colleague.annotations.reassign(-1, 3)
    if not label:
        project.annotations.set_label(0, "")
    assert merge_source(project, colleague.path).changes == []


def test_namesake_who_received_a_colleagues_label_does_not_replace_it():
    project, namesake = survey("p", 3), survey("second", 3, "bo")
    merge_source(project, create_colleague("first", "planet").path)
    merge_source(namesake, project.path)
    namesake.annotations.set_label(0, "junk")
    merge_source(project, namesake.path)
    assert get_labels(project, 0) == {"bo": "planet", "bo (second)": "junk"}


def test_reassigned_label_is_not_replaced_by_its_vetters_label_of_another_signal():
    project, colleague = survey("p", 3), survey("laptop", 3, "bo")
    put(colleague, result("TIC 1", candidate(1.5), candidate(7.7, 1503.3)))
    colleague.annotations.set_label(3, "planet")
    merge_source(project, colleague.path)
    project.annotations.reassign(-1, 0)
    colleague.annotations.set_label(0, "junk")
    merge_source(project, colleague.path)
    assert export_catalogue("p", "--filter", "labelled").label.tolist() == ["junk", "planet"]


def test_source_does_not_replace_label_changed_here_under_its_name():
    project, colleague = survey("p", 3, "bo"), create_colleague("laptop", "junk")
    merge_source(project, colleague.path)
    project.annotations.set_label(0, "planet")
    colleague.annotations.set_label(0, "binary")
    merge_source(project, colleague.path)
    assert get_labels(project, 0) == {"bo": "planet", "bo (laptop)": "binary"}


def test_withdrawal_reaches_label_that_was_reassigned_here():
    project, colleague = survey("p", 3), create_colleague("laptop", "planet")
    put(project, result("TIC 1", candidate(7.7, 1503.3)))
    merge_source(project, colleague.path)
    project.annotations.reassign(-1, 3)
    assert merge_source(project, colleague.path).changes == []
    colleague.annotations.set_label(0, "")
    merge_source(project, colleague.path)
    assert get_labels(project, 3) == {}


def test_one_name_for_two_vetters_drops_neither():
    project, colleague = survey("p", 3), create_colleague("laptop", "planet")
    colleague.vetter = "cy"
    colleague.annotations.set_label(0, "junk")
    merge_source(project, colleague.path, "Team")
    colleague.annotations.set_label(0, "binary")
    merge_source(project, colleague.path, "Team")
    assert get_labels(project, 0) == {"Team": "planet", "Team (cy)": "binary"}


def test_one_name_for_two_vetters_of_a_table_drops_neither():
    project = survey("p", 2)
    text = "star_id,vetter,label\nTIC 1,bo,planet\nTIC 2,cy,junk\n"
    merge_source(project, write_text("team.csv", text), "Team")
    merge_source(project, write_text("team.csv", f"{text}TIC 1,cy,binary\n"), "Team")
    assert get_labels(project, 0) == {"Team": "planet", "Team (cy)": "binary"}


def test_outdated_plan_is_made_again():
    project, other_window = survey("p", 3), Project.open("p")
    plan = plan_merge(project, [create_colleague("a", "planet").path])
    merge_source(other_window, create_colleague("b", "junk").path)
    assert apply_merge(project, plan).reports[0].renamed == {"bo (a)": "bo"}
    assert get_labels(project, 0) == {"bo": "junk", "bo (a)": "planet"}


def test_simultaneous_merges_keep_every_label():
    project, labels = survey("p", 3), ("binary", "junk", "planet", "variable")
    paths = [create_colleague(label, label).path for label in labels]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda path: merge_source(Project.open("p"), path), paths))
    assert sorted(get_labels(project, 0).values()) == list(labels)


def test_dry_run_reports_the_merge_and_writes_nothing():
    create_colleague("p", "planet", "ann").annotations.set_label(1, "junk")
    sources = [create_colleague(name, name).path for name in ("binary", "junk")]
    before = read_files(".")
    preview = check_dtvet("merge", "p", *sources, "--dry-run")
    assert read_files(".") == before
    assert preview == check_dtvet("merge", "p", *sources) + "Dry run: nothing was written.\n"


def test_dry_run_does_not_migrate_project_or_source():
    for name in ("p", "colleague"):
        shutil.unpack_archive(FORMAT_1, name)
    before = read_files(".")
    assert "Labels merged: 0." in check_dtvet("merge", "p", "colleague", "--dry-run")
    assert read_files(".") == before


def test_merges_are_undone_newest_first_and_can_be_repeated():
    project, colleague = survey("p", 3), create_colleague("laptop", "planet")
    check_dtvet("merge", "p", "laptop")
    colleague.annotations.set_label(0, "junk")
    check_dtvet("merge", "p", "laptop")
    project.annotations.set_label(0, "binary")
    for expected in ({"bo": "planet"}, {}):
        assert "laptop" in check_dtvet("merge", "p", "--undo")
        assert get_labels(project, 0) == {"ann": "binary"} | expected
    assert run_dtvet("merge", "p", "--undo").status == 1
    check_dtvet("merge", "p", "laptop")
    assert get_labels(project, 0) == {"ann": "binary", "bo": "junk"}


def test_merge_is_one_step_of_the_undo_stack():
    project, colleague = survey("p", 3), create_colleague("laptop", "planet")
    colleague.annotations.set_star_label(1, "variable")
    before = export_catalogue("p")
    merge_source(project, colleague.path)
    for _ in range(2):
        assert project.undo_stack.undo().text == "merge"
        assert export_catalogue("p").equals(before) and not project.stars.annotations.rows
        project.undo_stack.redo()
        assert (get_labels(project, 0), project.stars.value(1, "labels")) == (
            {"bo": "planet"},
            "bo: variable",
        )


def test_undone_merge_is_not_passed_on():
    project, third = survey("p", 3), survey("third", 3)
    merge_source(project, create_colleague("laptop", "planet").path)
    project.undo_stack.undo()
    assert merge_source(third, project.path).label_count == 0


def search_files(directory, vetter, *seeds):
    """Search one star1.csv for each seed, in that order. All have the same transits and size."""
    for seed in seeds:
        run_here(directory, write_curve(Path(f"{directory}-{seed}/star1.csv"), seed, period=2.2))
    return Project.open(directory, vetter)


def test_stars_named_after_files_are_matched_by_content():
    project, colleague = search_files("p", "ann", 1, 2), search_files("laptop", "bo", 2, 1, 3)
    for id_ in colleague.candidates.ids:
        seed = colleague.candidates.value(id_, "source").split("-")[-1][0]
        colleague.annotations.set_label(id_, {"1": "planet", "2": "binary", "3": "junk"}[seed])
    merge_source(project, colleague.path)
    rows = export_catalogue("p")
    labels = {(Path(r.source).parent.name, r.status): r.label for r in rows.itertuples()}
    assert labels == {
        ("p-1", "found"): "planet",
        ("p-2", "found"): "binary",
        ("laptop-3", "lost"): "junk",
    }


def test_revision_reaches_label_whose_star_has_left_the_results():
    project, colleague = survey("p", 3), create_colleague("laptop", "planet")
    merge_source(project, colleague.path)
    project.results.path.unlink()
    colleague.annotations.set_label(0, "binary")
    merge_source(project := Project.open("p"), colleague.path)
    assert get_labels(project, -1) == {"bo": "binary"}
