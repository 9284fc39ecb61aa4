"""Merging others' labels in the window: preview, apply, undo, and the vetters' agreement."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from dtvet.errors import DtvetError
from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.form import Form, tell
from dtvet.gui.dialogs.merging import ask_merge_plan, format_summary_lines, preview_merge
from dtvet.gui.searching import Searcher
from dtvet.gui.session import Session
from dtvet.project.exchange import merge
from dtvet.storage import history
from dtvet.storage.entries import CORRECTION
from dtvet.storage.schemas.labels import decode_sources


class Merger(QObject):
    def __init__(self, session: Session, searcher: Searcher, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._searcher, self._window = session, searcher, window
        self._project = session.project
        #: The stars that this session's merges corrected, and their merged corrections in force.
        self._corrected_star_ids: set[str] = set()
        self._correction_uids: set[str] = set()
        session.merge_changed.connect(self._search_changed_corrections)

    def get_handlers(self) -> Handlers:
        return {
            "merge": partial(
                self._merge_sources,
                "Merge a colleague's labels",
                "Packs, exported catalogues, projects, or their labels.sqlite files.",
            ),
            "import_labels": partial(
                self._merge_sources, "Import labels", "Tables with a star and a label in each row."
            ),
            "undo_merge": lambda: self._session.attempt(self._undo_last_merge),
            "agreement": self._show_agreement,
        }

    def _merge_sources(self, title: str, description: str) -> None:
        session = self._session
        if (plan := ask_merge_plan(self._window, self._project, title, description)) is None:
            return

        def apply_plan() -> merge.MergePlan:
            session.edits.flush()
            return merge.apply_merge(self._project, plan)

        if (saved := preview_merge(self._window, plan, session.blind, apply_plan)) is None:
            return
        self._corrected_star_ids |= {e.star_id for e in saved.entries if e.kind == CORRECTION}
        session.show_results()
        self._search_changed_corrections()
        if saved.disputed_count and not session.blind:
            session.candidates.change(sort="score", descending=True)
            session.candidates.step(-len(session.candidates.queue))
        label_count = sum(report.label_count for report in saved.reports)
        undo_hint = " Ctrl+Z undoes the merge." * bool(saved.entries)
        session.said.emit(f"Labels merged: {label_count:,}.{undo_hint}")
        if saved is not plan:
            heading = "The project changed after the preview, so the merge was planned again."
            session.warned.emit("\n".join([heading, *format_summary_lines(saved, session.blind)]))

    def _search_changed_corrections(self) -> None:
        """Start a search if merged corrections were added or removed."""
        path = self._project.annotations.path
        corrections = history.read_corrections(path, self._corrected_star_ids).values()
        uids = {entry.uid for entries in corrections for entry in entries if entry.merge_uid}
        if uids != self._correction_uids:
            self._correction_uids = uids
            self._searcher.search()

    def _undo_last_merge(self) -> None:
        record, *entries = merge.read_last_merge(self._project)
        paths = "\n".join(source.path for source in decode_sources(record.value))
        description = (
            f"This removes all that {record.vetter} merged from:\n\n{paths}\n\n"
            "Labels made in this project stay. To restore the merge, merge those sources again."
        )

        def undo_merge() -> bool:
            if merge.read_last_merge(self._project)[0] != record:
                raise DtvetError("Another program has changed the merges. Cancel, and try again.")
            merge.undo_last_merge(self._project)
            return True

        if Form(self._window, "Undo the last merge", description, "Undo the merge").ask(undo_merge):
            corrections = [entry for entry in entries if entry.kind == CORRECTION]
            self._correction_uids |= {entry.uid for entry in corrections}
            self._session.show_results()
            self._search_changed_corrections()
            self._session.said.emit("Undone: merge")

    def _show_agreement(self) -> None:
        def show_lines(lines: list[str]) -> None:
            default_text = "No two vetters have labelled the same candidate."
            tell(self._window, "Agreement between vetters", "\n".join(lines) or default_text)

        self._session.tasks.start(
            "Comparing",
            lambda _: merge.plan_merge(self._project, []).agreement.format_lines(),
            show_lines,
        )
