"""The dialogs that ask what to pack, and for whom."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.gui.dialogs.form import Form, PathBox, choose_folder
from dtvet.gui.dialogs.modal_task import run_modal_task
from dtvet.gui.dialogs.outputs import Destination, format_scope_titles, read_scope, scopes
from dtvet.gui.session import Session
from dtvet.gui.widgets import chooser
from dtvet.project.exchange import assignment
from dtvet.project.exchange.assignment import Assignment, AssignmentOptions
from dtvet.project.exchange.blinding import select_blind_queue_ids
from dtvet.project.query.queue import View


class PackRequest(NamedTuple):
    ids: Ints
    path: Path
    is_blind: bool
    include_annotated: bool
    view: View | None  # of the queue, if `ids` are its rows


def ask_pack(parent: QWidget, session: Session, default_path: Path) -> PackRequest | None:
    """A pack of an unpacked project returns its labels, so it is never blind."""
    rows, is_returning = scopes(session.candidates), session.project.config.packed
    description = "One file that holds the candidates with their light curves. " + (
        "It carries all your labels and comments, whichever rows you choose."
        if is_returning
        else "Merge their labels back later."
    )
    form = Form(parent, "Pack for a colleague", description, "Pack")
    default_scope = "selected" if session.candidates.selection.size else "filtered"
    titles = format_scope_titles(rows, "candidates")
    scope_box = form.add("Rows", chooser(titles, f"candidates {default_scope}"))
    destination = Destination(form, default_path)
    blind_text = "Leave the labels out, for a blind second opinion"
    blind_box = None if is_returning else form.tick(blind_text, True)
    view = session.candidates.queue.view
    is_filtered = bool(view.filter.strip()) or view.cells is not None or view.only is not None

    def read_request() -> PackRequest:
        scope = scope_box.currentData().split()[1]
        is_blind = blind_box is not None and blind_box.isChecked()
        is_subset = scope == "selected" or (scope == "filtered" and is_filtered)
        ids = read_scope(session.candidates, scope, rows["selected"])
        if ids.size == 0 and not is_returning and (is_blind or is_subset):
            raise UsageError("there are no such candidates")
        return PackRequest(
            ids,
            destination.path(),
            is_blind,
            not is_subset,
            view if scope == "filtered" else None,
        )

    return form.ask(read_request)


def ask_assignment(
    parent: QWidget, session: Session, default_directory: Path
) -> tuple[Assignment, Path] | None:
    """Return the split of the filtered queue, and the directory for its packs."""
    ids, view = session.candidates.queue.ids, session.candidates.queue.view
    description = (
        f"Split the stars of the candidates in the queue ({ids.size:,}) among vetters, with one "
        "blind pack for each. Shared stars go to several vetters, to measure their agreement."
    )
    form = Form(parent, "Assign", description, "Assign")
    form.setMinimumWidth(620)
    vetters_box = form.add("Vetters", QLineEdit(placeholderText="names with commas, or a number"))
    overlap_box = form.number("Fraction of stars shared", AssignmentOptions.overlap)
    copies_box = form.add(
        "Vetters for each shared star",
        QSpinBox(minimum=2, maximum=assignment.MAX_VETTERS, value=AssignmentOptions.copies),
    )
    seed_box = form.add("Random seed", QSpinBox(maximum=2**31 - 1, value=AssignmentOptions.seed))
    directory_box = form.add(
        "Folder", PathBox(default_directory, lambda: choose_folder(form, "Write the packs in"))
    )

    def read_request() -> tuple[Assignment, Path]:
        vetters = assignment.parse_vetters(vetters_box.text())
        options = AssignmentOptions(
            vetters, overlap_box.value(), copies_box.value(), seed_box.value()
        )
        directory = directory_box.needed("a directory for the packs")
        assignment.check_output_directory(session.project, directory, options)
        present_ids = session.candidates.queue.ids
        blind_ids = run_modal_task(
            form, lambda _: select_blind_queue_ids(session.project, view, present_ids)
        )
        return assignment.plan_assignment(session.project, blind_ids, options), directory

    return form.ask(read_request)
