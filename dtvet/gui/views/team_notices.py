"""The status bar's counts of disputed rows and lost labels, as buttons that lead to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from dtvet.gui.actions import ACTIONS, format_key
from dtvet.gui.session import Session
from dtvet.gui.widgets import button, row


class TeamNotices(QWidget):
    def __init__(self, session: Session, trigger_action: Callable[[str], object]) -> None:
        super().__init__()
        self._session = session
        self._buttons = {
            name: button("", partial(trigger_action, name), ACTIONS[name].text)
            for name in ("reassign", "show_lost", "next_disputed")
        }
        for notice in self._buttons.values():
            notice.setProperty("tone", "bad")
        self.setLayout(row(*self._buttons.values(), spacing=4))
        self.setContentsMargins(0, 0, 3, 0)
        for signal in (session.judged, session.blind_changed, session.page_changed):
            signal.connect(self._update_counts)
        session.candidates.moved.connect(self._update_reassign_button)
        self._update_counts()

    def _update_counts(self) -> None:
        session = self._session
        nouns = {"label": session.candidates, "star label": session.stars}
        counts = {noun: len(cursor.queue.list_orphan_ids()) for noun, cursor in nouns.items()}
        lost_text = ", ".join(
            f"{count:,} lost {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count
        )
        self._show_notice("show_lost", lost_text, "shows")
        disputed_count = int(session.candidates.table.column("disputed").sum())
        is_shown = (
            disputed_count and not session.blind and session.page not in ("stars", "failures")
        )
        self._show_notice(
            "next_disputed", f"≠ {disputed_count:,} disputed" * bool(is_shown), "next"
        )
        self._update_reassign_button()

    def _update_reassign_button(self) -> None:
        session, id_ = self._session, self._session.candidates.current
        table = session.candidates.table
        is_shown = (
            id_ is not None
            and table.is_orphaned(id_)
            and id_ in table.annotations.rows
            and not (session.blind or session.page in ("stars", "failures"))
            and not session.project.read_only
        )
        self._show_notice("reassign", "This label is lost" * is_shown, "reassigns")

    def _show_notice(self, name: str, text: str, verb: str) -> None:
        """An empty `text` hides the button of the action `name`."""
        notice = self._buttons[name]
        if text:
            notice.setText(f"{text}: {format_key(name)} {verb}")
        notice.setVisible(bool(text))
