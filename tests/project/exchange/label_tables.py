"""Merging label tables in tests, and editing exports as a spreadsheet's user does."""

import pandas as pd

from dtvet.project.exchange import export, merge
from dtvet.project.project import Project
from tests.cli.invoke import write_text
from tests.fakeproject import put


def create_project(directory, *results):
    project = Project.create(directory, "A")
    put(project, *results)
    return project


def merge_file(project, path, vetter=None):
    """Merge one table, and return its report."""
    plan = merge.apply_merge(project, merge.plan_merge(project, [path], vetter))
    assert not plan.errors
    return plan.reports[0]


def merge_text(project, text, vetter=None):
    return merge_file(project, write_text(project.path.parent / "table.csv", text), vetter)


def collect_values(project, per_star=False):
    """Return the saved values by (star_id, candidate or period if lost, kind, vetter)."""
    view = project.snapshot()
    table, values = view.stars if per_star else view.candidates, {}
    for id_, entries in table.annotations.rows.items():
        if per_star:
            row = None
        elif table.is_orphaned(id_):
            row = f"lost {table.value(id_, 'period_days'):g}"
        else:
            row = int(table.value(id_, "candidate"))
        values |= {(e.star_id, row, e.kind, e.vetter): e.value for e in entries}
    return values


def export_frame(project, **options):
    """Return `dtvet export --all` as text cells."""
    path = project.path.parent / "unedited.csv"
    export.export(project, path, "all", **options)
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def merge_frame(project, frame, vetter=None):
    return merge_text(project, frame.to_csv(index=False), vetter)
