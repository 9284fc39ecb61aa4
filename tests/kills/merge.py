"""A killed `dtvet merge`: the project has all of it or none, and merging again completes it."""

import csv
import io
import shutil
from contextlib import redirect_stdout
from functools import partial

from dtvet import cli
from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.entries import LABELS, MERGE
from tests import fakeproject
from tests.kills.processes import copy_directory, has_journal, kill_at_random, measure_duration

PRELOADED_MODULES = (
    "dtvet.cli.merge",
    "dtvet.project.exchange.merge",
    "pandas",
    "statsmodels.stats.inter_rater",
)
#: Enough for the transaction to exceed SQLite's 2 MB cache, and so to write before its commit.
_STAR_COUNT = 1200


def read_values(directory):
    """Return each annotation's value by star, vetter and kind."""
    table = Project.open(directory).candidates
    return {
        (table.value(id_, "star_id"), vetter, kind): value
        for id_ in table.ids.tolist()
        for vetter, annotation in table.get_annotations(id_).items()
        for kind in ("label", "comment")
        if (value := getattr(annotation, kind))
    }


def create_sources(directory, work_directory, rng):
    """Write a colleague's project and a table. Return their paths and the values in them."""
    colleague = Project.open(shutil.copytree(directory, work_directory / "colleague"), "vetter B")
    colleague.annotations.set_label(range(_STAR_COUNT), "binary")
    values, table_path = {}, work_directory / "table.csv"
    with table_path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["star_id", "period_days", "vetter", "label", "comment"])
        for number in range(1, _STAR_COUNT + 1):
            star_id, label, comment = f"TIC {number}", rng.choice(LABELS), f"comment {number}"
            writer.writerow([star_id, number + 0.5, "vetter C", label, comment])
            values[star_id, "vetter B", "label"] = "binary"
            values[star_id, "vetter C", "label"] = label
            values[star_id, "vetter C", "comment"] = comment
    return (colleague.path, table_path), values


def run_merge(directory, source_paths):
    with redirect_stdout(io.StringIO()):
        exit_status = cli.main(["merge", str(directory), *map(str, source_paths)])
    assert exit_status == 0, f"dtvet merge exited with {exit_status}"


def get_phase(labels_path, original_content):
    is_modified = labels_path.read_bytes() != original_content
    if has_journal(labels_path):
        return f"writing: journal left, file {'partly rewritten' if is_modified else 'intact'}"
    return "committed" if is_modified else "opening and planning"


def check_project(directory, source_paths, original_values, merged_values):
    values = read_values(directory)
    assert values in (original_values, merged_values), (
        f"{len(values)} values, expected {len(original_values)} or {len(merged_values)}"
    )
    run_merge(directory, source_paths)
    assert read_values(directory) == merged_values, "merging again did not complete the merge"
    entry_count = sum(entry.kind != MERGE for entry in history.read(directory / history.FILE))
    assert entry_count == len(merged_values), f"{entry_count} entries, {len(merged_values)} values"


def generate_kills(work_directory, rng):
    """Yield the phase of each kill, and a function that checks the project."""
    original = fakeproject.survey(work_directory / "original", _STAR_COUNT, "vetter A")
    original.annotations.set_label(range(100), "planet")
    original_values = {(f"TIC {n}", "vetter A", "label"): "planet" for n in range(1, 101)}
    original_content = original.annotations.path.read_bytes()
    source_paths, source_values = create_sources(original.path, work_directory, rng)
    values = original_values, original_values | source_values
    directory = copy_directory(original.path, work_directory / "project")
    child = run_merge, (directory, source_paths), partial(has_journal, directory / history.FILE)
    durations = measure_duration(*child)
    while True:
        copy_directory(original.path, directory)
        if kill_at_random(*child, durations, rng):
            phase = get_phase(directory / history.FILE, original_content)
            yield phase, partial(check_project, directory, source_paths, *values)
