"""The ranked candidates, with their filter."""

from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from dtvet.gui.session import Session
from dtvet.gui.views.filter_box import FilterBox
from dtvet.gui.views.table import Table
from dtvet.gui.widgets import Caption, button, column, row
from dtvet.project.query import filters
from dtvet.vetting.checks import TESTS

COLUMNS = ["star_id", "period_days", "snr", "score", "verdict", "label"]


class QueueView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        cursor = self._cursor = session.candidates
        self.table = Table(session, cursor, "queue_columns", COLUMNS)
        self.filter = FilterBox(cursor, "PC and period < 3", self.table)
        self._count = Caption()
        self._folded = button("", self._toggle_false_alarms, "Show or fold the false alarms (A)")
        self._folded.setCheckable(True)
        self._narrowed = button("", self._widen, "Show the rest again (Ctrl+/)")
        self.setLayout(
            column(
                row(self.filter, self._ready_filters(), margin=3, spacing=3),
                self._narrowed,
                self.table,
                row(self._count, self._folded, margin=3),
                spacing=0,
            )
        )
        self.table.doubleClicked.connect(lambda _index: session.show_page("candidate"))
        cursor.reordered.connect(self._follow)

    def _ready_filters(self) -> QToolButton:
        made = button("Ready", lambda: None, "Ready-made filters")
        menu = QMenu(made)
        for title, text in {"Everything": "", **filters.READY}.items():
            menu.addAction(title, partial(self._cursor.change, filter=text)).setData(text)
        self._session.blind_changed.connect(partial(self._disable_hidden_filters, menu))
        failed = menu.addMenu("Failed a test")
        for name, test in TESTS.items():
            failed.addAction(test.title, partial(self._cursor.change, filter=f"failed = {name}"))
        made.setMenu(menu)
        made.setText("▾")
        made.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return made

    def _disable_hidden_filters(self, menu: QMenu) -> None:
        for item in menu.actions():
            item.setEnabled(not self._cursor.queue.is_filter_hidden(item.data() or ""))

    def _toggle_false_alarms(self) -> None:
        self._cursor.change(show_fa=not self._cursor.queue.view.show_fa)

    def _widen(self) -> None:
        self._cursor.change(cells=None, only=None)

    def _follow(self) -> None:
        queue, view = self._cursor.queue, self._cursor.queue.view
        self._count.show_text(f"{len(queue):,} of {len(queue.table):,}")
        self._folded.setChecked(view.show_fa)
        plural = "s" * (queue.folded != 1)
        self._folded.setText(
            "False alarms shown" if view.show_fa else f"{queue.folded:,} false alarm{plural} folded"
        )
        limits = [f"{len(view.cells)} of the map's cells"] if view.cells is not None else []
        limits += ["the selection"] * (view.only is not None)
        self._narrowed.setText(f"Only {' and '.join(limits)}   ✕")
        self._narrowed.setVisible(bool(limits))
