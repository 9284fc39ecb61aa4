"""A label stays with its file's data across moves, renames, edits and rebuilds of the results.

Every file has the same size and, through the stub of the search, the same ephemeris.
"""

import os
import random
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from dtvet.project.batch import relocate
from dtvet.project.project import Project
from dtvet.storage import database, files
from tests.cli.invoke import check_dtvet, export_catalogue, write_text
from tests.fakeproject import write_curve

RUN = ("run", "--project", "p", "--workers", 1, "--quiet")
pytestmark = pytest.mark.usefixtures("analyse_calls")


def write_file(name, seed):
    """Write a light curve whose size and mtime do not depend on `seed`."""
    path = write_curve(Path(name), seed)
    os.utime(path, (1e9, 1e9))
    return path


def set_label(name, label):
    """Label the candidate of the file `name`, and return its star id."""
    project = Project.open("p", "vetter A")
    table = project.candidates
    source = str(Path(name).absolute())
    (id_,) = (i for i in table.ids.tolist() if i >= 0 and table.value(i, "source") == source)
    project.annotations.set_label(id_, label)
    return project.star_of(id_)


def get_labels():
    """Return the label of each labelled row, by its relative source path, or by "lost"."""
    rows = export_catalogue("p").dropna(subset="label").itertuples()
    return {
        "lost" if row.status == "lost" else os.path.relpath(row.source): row.label for row in rows
    }


def rebuild_results(*inputs):
    Path("p/results.sqlite").unlink()
    for input_path in inputs:
        check_dtvet(*RUN, input_path)


def convert_rows_to_format_1():
    """Store the files as format 1 did: with their mtime and no digest."""
    directory = Path("p").absolute()
    with database.writing(directory / "results.sqlite") as db:
        rows = files.list_all(db, directory)
        rows = [row._replace(digest="", modified=row.path.stat().st_mtime_ns) for row in rows]
        files.add(db, directory, rows)


@pytest.mark.parametrize("inputs", [("fieldB", "fieldA"), ("fieldA", "fieldB"), ("field*",)])
def test_rebuild_in_any_order_keeps_labels_on_their_files(inputs):
    for seed, directory in enumerate(("fieldA", "fieldB")):
        check_dtvet(*RUN, write_file(f"{directory}/star1.csv", seed).parent)
    set_label("fieldA/star1.csv", "planet")
    set_label("fieldB/star1.csv", "junk")
    rebuild_results(*inputs)
    assert get_labels() == {"fieldA/star1.csv": "planet", "fieldB/star1.csv": "junk"}


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_file_of_same_name_and_size_does_not_take_absent_star(is_rebuilt):
    check_dtvet(*RUN, write_file("diskA/star1.csv", 1).parent)
    set_label("diskA/star1.csv", "planet")
    Path("diskA").rename("unmounted")
    write_file("diskB/star1.csv", 2)
    assert "Files relocated: 0." in check_dtvet(*RUN, "--relocate", "diskB")
    rebuild_results("diskB") if is_rebuilt else check_dtvet(*RUN, "diskB")
    assert get_labels() == {"lost" if is_rebuilt else "diskA/star1.csv": "planet"}
    Path("unmounted").rename("diskA")
    check_dtvet(*RUN, "diskA")
    assert get_labels() == {"diskA/star1.csv": "planet"} and len(export_catalogue("p")) == 2


@pytest.mark.parametrize("method", ["run", "relocate", "rebuild"])
def test_renamed_file_keeps_its_star_id(analyse_calls, method):
    check_dtvet(*RUN, write_file("old/star1.csv", 1).parent)
    set_label("old/star1.csv", "planet")
    shutil.rmtree("old")
    write_curve(Path("new/renamed.csv"), 1)
    if method == "rebuild":
        rebuild_results("new")
    else:
        check_dtvet(*RUN, *(["--relocate"] if method == "relocate" else []), "new")
        assert len(analyse_calls) == 1
    assert get_labels() == {"new/renamed.csv": "planet"}
    assert export_catalogue("p").star_id.tolist() == ["star1"]


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_file_edited_in_place_keeps_its_star_id(is_rebuilt):
    for seed, directory in enumerate("ab"):
        check_dtvet(*RUN, write_file(f"{directory}/star1.csv", seed).parent)
    star_id = set_label("b/star1.csv", "planet")
    write_file("b/star1.csv", 9)
    rebuild_results("b", "a") if is_rebuilt else check_dtvet(*RUN)
    assert get_labels() == {"b/star1.csv": "planet"}
    assert star_id in export_catalogue("p").star_id.tolist()


@pytest.mark.parametrize("is_rebuilt", [False, True])
@pytest.mark.parametrize("inputs", [*permutations("ab"), ("[ab]",)])
def test_labels_follow_files_that_exchange_paths(inputs, is_rebuilt):
    check_dtvet(*RUN, write_file("a/lc.csv", 1).parent, write_file("b/lc.csv", 2).parent)
    set_label("a/lc.csv", "planet")
    set_label("b/lc.csv", "junk")
    for source, target in (("a", "c"), ("b", "a"), ("c", "b")):
        Path(source).rename(target)
    if is_rebuilt:
        rebuild_results()
    for input_path in inputs:
        check_dtvet(*RUN, input_path)
    assert get_labels() == {"b/lc.csv": "planet", "a/lc.csv": "junk"}


@pytest.mark.parametrize("is_rebuilt", [False, True])
@pytest.mark.parametrize("inputs", [*permutations(("data", "archive"))])
def test_content_has_priority_over_path(inputs, is_rebuilt):
    check_dtvet(*RUN, write_file("data/lc.csv", 1).parent)
    set_label("data/lc.csv", "planet")
    Path("data").rename("archive")
    write_file("data/lc.csv", 2)
    if is_rebuilt:
        rebuild_results()
    for input_path in inputs:
        check_dtvet(*RUN, input_path)
    assert get_labels() == {"archive/lc.csv": "planet"} and len(export_catalogue("p")) == 2


def test_relocate_finds_labelled_content_whose_path_was_reused():
    check_dtvet(*RUN, write_file("data/lc.csv", 1).parent)
    set_label("data/lc.csv", "planet")
    Path("data").rename("archive")
    write_file("data/lc.csv", 2)
    assert "Files relocated: 1." in check_dtvet(*RUN, "--relocate", "archive")
    assert get_labels() == {"archive/lc.csv": "planet"} and len(export_catalogue("p")) == 2


def test_relocate_skips_tie_between_files_for_format_1_row():
    check_dtvet(*RUN, write_file("old/TIC1.csv", 1))
    convert_rows_to_format_1()
    shutil.rmtree("old")
    write_file("new/a/TIC1.csv", 1)
    write_file("new/b/TIC1.csv", 2)
    assert "Files relocated: 0." in check_dtvet(*RUN, "--relocate", "new")
    assert "Files relocated: 1." in check_dtvet(*RUN, "--relocate", "new/a")


def test_identical_files_are_two_stars_also_after_move_and_rebuild():
    check_dtvet(*RUN, write_file("old/a/lc.csv", 1), write_file("old/b/lc.csv", 1))
    set_label("old/a/lc.csv", "planet")
    Path("old").rename("new")
    rebuild_results("new/b", "new/a")
    assert get_labels() == {"new/a/lc.csv": "planet"} and len(export_catalogue("p")) == 2


@pytest.mark.parametrize("is_labelled", [False, True])
def test_file_that_states_an_id_does_not_join_anonymous_file_of_that_name(is_labelled):
    check_dtvet(*RUN, write_file("a/star1.csv", 1).parent)
    if is_labelled:
        set_label("a/star1.csv", "planet")
    header, *rows = write_file("b/table.csv", 2).read_text().splitlines()
    lines = [f"star_id,{header}", *(f"star{n},{row}" for n in (1, 2) for row in rows)]
    check_dtvet(*RUN, write_text("b/table.csv", "\n".join(lines)).parent)
    expected_ids = {"star1", "star2", "star1 (named in file)" if is_labelled else "star1.csv"}
    for _ in range(2):
        project = Project.open("p")
        assert set(export_catalogue("p").star_id) == expected_ids
        assert [len(project.curve(star_id)) for star_id in expected_ids] == [480] * 3
        assert get_labels() == ({"a/star1.csv": "planet"} if is_labelled else {})
        rebuild_results("b", "a")


def test_relocate_ignores_renamed_file_that_states_another_star():
    check_dtvet(*RUN, write_file("a/TIC1.csv", 1))
    Path("a/TIC1.csv").rename("a/TIC2.csv")
    assert "Files relocated: 0." in check_dtvet(*RUN, "--relocate", "a")


def test_digests_of_format_1_rows_are_filled_without_search(analyse_calls):
    paths = [write_file("a/TIC1.csv", 1), write_file("a/star1.csv", 2)]
    check_dtvet(*RUN, "a")
    convert_rows_to_format_1()
    check_dtvet(*RUN, write_file("b/TIC2.csv", 3))
    assert len(analyse_calls) == 3
    with database.reading(Path("p/results.sqlite")) as db:
        rows = [files.at_path(db, Path("p").absolute(), path.absolute())[0] for path in paths]
    assert [row.digest for row in rows] == [files.compute_digest(path) for path in paths]
    assert [row.is_anonymous for row in rows] == [False, True]


def test_format_1_row_is_relocated_to_a_copy_by_name_and_size():
    check_dtvet(*RUN, write_file("diskA/star1.csv", 1).parent)
    set_label("diskA/star1.csv", "planet")
    convert_rows_to_format_1()
    Path("copy").mkdir()
    Path("copy/star1.csv").write_bytes(Path("diskA/star1.csv").read_bytes())
    shutil.rmtree("diskA")
    check_dtvet(*RUN, "--relocate", "copy")
    assert get_labels() == {"copy/star1.csv": "planet"}


@pytest.mark.parametrize("options", [(), ("--relocate",)])
def test_run_moves_format_1_row_only_to_file_with_its_mtime(analyse_calls, options):
    check_dtvet(*RUN, write_file("diskA/star1.csv", 1).parent)
    set_label("diskA/star1.csv", "planet")
    convert_rows_to_format_1()
    Path("diskA").rename("moved")
    check_dtvet(*RUN, write_curve(Path("diskB/star1.csv"), 2).parent)
    assert get_labels() == {"diskA/star1.csv": "planet"}
    analyse_calls.clear()
    check_dtvet(*RUN, *options, "moved")
    assert get_labels() == {"moved/star1.csv": "planet"} and analyse_calls == []


def test_table_of_many_stars_is_hashed_once(monkeypatch):
    hashed_paths, compute_digest = [], files.compute_digest
    monkeypatch.setattr(
        files, "compute_digest", lambda p: hashed_paths.append(p) or compute_digest(p)
    )
    rows = (f"TIC {n},245850{day},1.00{day}\n" for n in range(1, 21) for day in range(3))
    path = write_text("table.csv", "star_id,bjd,flux\n" + "".join(rows))
    assert "Stars searched: 20." in check_dtvet(*RUN, path)
    check_dtvet(*RUN)
    assert hashed_paths == [path.absolute()]


@pytest.mark.parametrize("has_equal_content", [False, True])
def test_relocate_makes_a_constant_number_of_lookups_per_file(monkeypatch, has_equal_content):
    file_count = 60
    for number in range(file_count):
        flux = 1000 if has_equal_content else 1000 + number
        write_text(f"old/TIC{number}/lc.csv", f"bjd,flux\n2458500.5,1000\n2458500.6,{flux}\n")
    check_dtvet(*RUN, "old")
    Path("old").rename("new")
    lookups, at_path = [], files.at_path
    monkeypatch.setattr(files, "at_path", lambda *args: lookups.append(args) or at_path(*args))
    assert relocate.relocate(Project.open("p"), "new") == file_count
    assert len(lookups) <= 2 * file_count
    catalogue = export_catalogue("p")
    assert catalogue.source.tolist() == [str(Path.cwd() / "new" / s) for s in catalogue.star_id]


@pytest.mark.parametrize("seed", range(int(os.environ.get("DTVET_IDENTITY_SEEDS", "2"))))
def test_labels_follow_content_through_random_moves_and_rebuilds(monkeypatch, seed):
    monkeypatch.setattr("dtvet.project.batch.input_registration._FIRST_CHUNK_FILES", 1)
    rng = random.Random(seed)
    names = [f"{directory}/{name}.csv" for directory in "abc" for name in ("lc", "star1")]
    labels = ("planet", "binary", "variable", None, None)  # by the seed of the file's content
    for step in range(5):
        for path in map(Path, names):
            path.unlink(missing_ok=True)
        locations = rng.sample(names, len(labels))
        for content_seed, name in enumerate(locations):
            write_file(name, content_seed)
        if step and rng.random() < 0.5:
            rebuild_results()
        for directory in rng.sample("abc", 3):
            check_dtvet(*RUN, directory)
        expected = {name: label for name, label in zip(locations, labels, strict=True) if label}
        for name, label in expected.items() if step == 0 else ():
            set_label(name, label)
        assert get_labels() == expected
        assert sorted(map(os.path.relpath, export_catalogue("p").source)) == sorted(locations)
