"""The actions that list orphaned rows and move their annotations to another row."""

from functools import partial

from PySide6.QtWidgets import QWidget

from dtvet.gui.actions import Handlers, format_key
from dtvet.gui.dialogs.reassign import ReassignDialog, StarReassignDialog
from dtvet.gui.session import Session
from dtvet.storage.entries import FINAL, Entry


def get_reassign_handlers(session: Session, window: QWidget) -> Handlers:
    return {
        "show_lost": partial(show_orphans, session),
        "reassign": partial(reassign_current_row, session, window),
    }


def show_orphans(session: Session) -> None:
    """Filter the current page's table to its orphaned rows, or else the other table."""
    cursors = (session.cursor, session.candidates, session.stars)
    cursor = next((each for each in cursors if each.queue.list_orphan_ids()), None)
    if cursor is None:
        session.said.emit("No label is lost.")
        return
    if cursor is not session.cursor or session.page == "failures":
        session.show_page("stars" if cursor is session.stars else "candidate")
    cursor.change(filter="lost", cells=None, only=None)
    session.said.emit("Only lost labels are listed. Ctrl+/ lists every row again.")


def reassign_current_row(session: Session, window: QWidget) -> None:
    cursor, orphan_id = session.cursor, session.cursor.current
    if session.blind:
        session.said.emit("Reassigning shows other vetters' labels. B turns blind vetting off.")
        return
    if session.page == "failures" or orphan_id not in cursor.queue.list_orphan_ids():
        session.said.emit(f"This row is not lost. {format_key('show_lost')} lists those that are.")
        return

    def reassign(target_id: int) -> tuple[int, list[Entry]]:
        return target_id, session.project.annotations.reassign(orphan_id, target_id, cursor.table)

    dialog_class = StarReassignDialog if cursor is session.stars else ReassignDialog
    if (outcome := dialog_class(window, cursor.table, orphan_id).ask_target(reassign)) is None:
        return
    target_id, blocked_entries = outcome
    cursor.go(target_id)
    session.show_results()
    target_name = session.name(target_id)
    session.said.emit(f"Lost label reassigned to {target_name}. Ctrl+Z undoes it.")
    if blocked_entries:
        values = "; ".join(map(_describe_entry, blocked_entries))
        session.warn_until_saved(
            f"Left on the lost row, because {target_name} already has other values: {values}"
        )


def _describe_entry(entry: Entry) -> str:
    slot = "the final label" if entry.kind == FINAL else f"{entry.vetter}'s {entry.kind}"
    return slot if entry.kind == "comment" else f"{slot} ({entry.value})"
