"""The status bar, and the banner for what must not be missed."""

from math import isfinite

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from dtvet.gui.searching import Searcher
from dtvet.gui.session import Session
from dtvet.gui.widgets import Caption, button, row, text_label
from dtvet.gui.workers import Task
from dtvet.project.batch.runner import Progress

POLL_MS = 250


class Banner(QWidget):
    """It stays until it is dismissed, or until a later save succeeds.

    The cursor's notice is shown above any warning, until it is acknowledged.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._warning = session, ""
        self.setObjectName("banner")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.label = text_label(tone="bad", wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self.label, button("Dismiss", self._dismiss), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        session.warned.connect(self._show)
        session.tasks.failed.connect(self._show_failure)
        session.page_changed.connect(self._update_text)
        for cursor in (session.candidates, session.stars):
            cursor.moved.connect(self._update_text)
            cursor.reordered.connect(self._update_text)

    def _show(self, text: str) -> None:
        self._warning = text if len(text) < 900 else text[:900] + "…"
        self._update_text()

    def _update_text(self) -> None:
        if notice := self._session.cursor.notice:
            notice += " Keys that edit are ignored until you press Esc or go to a row."
        if (text := "\n".join(filter(None, (notice, self._warning)))) != self.label.text():
            self.label.setText(text)
            self.setVisible(bool(text))

    def _dismiss(self) -> None:
        self._session.cursor.acknowledge_notice()
        self._show("")

    def _show_failure(self, title: str, why: str) -> None:
        self._show(f"{title} failed: {why}")


class Status(QWidget):
    """The last message, and the progress of the newest long job or else of the search."""

    def __init__(self, session: Session, searcher: Searcher) -> None:
        super().__init__()
        self._session, self._searcher = session, searcher
        self.message, self.work = Caption(), Caption(Qt.AlignmentFlag.AlignRight)
        self.message.show_text("Press ? for the keys.")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(160)
        self._pause, self._stop = button("Pause", searcher.pause), button("Stop", self._cancel)
        self.setLayout(row(self.message, self.work, self._bar, self._pause, self._stop))
        self.setContentsMargins(6, 0, 2, 0)
        self.setFixedHeight(self._stop.sizeHint().height())
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._follow)
        session.said.connect(self.message.show_text)
        session.search_changed.connect(self._follow)
        session.tasks.changed.connect(self._follow)
        session.tasks.cancelled.connect(self._say_cancelled)
        self._follow()

    def _task(self) -> Task | None:
        return next(reversed(self._session.tasks.running), None)

    def _cancel(self) -> None:
        if task := self._task():
            task.stopping = True
        else:
            self._searcher.stop()

    def _say_cancelled(self, title: str) -> None:
        self.message.show_text(f"{title} was stopped.")

    def _follow(self) -> None:
        task, batch = self._task(), self._searcher.batch
        for widget in (self.work, self._bar, self._stop):
            widget.setVisible(bool(task or batch))
        self._pause.setVisible(bool(batch and not task))
        if task:
            stage = "stopping" if task.stopping else task.stage
            self._show(f"{task.title}: {stage}" if stage else f"{task.title}…", task.share)
        elif batch:
            self._pause.setText("Resume" if batch.progress.paused else "Pause")
            self._show(search_words(batch.progress), batch.progress.share)
        else:
            self._poll.stop()

    def _show(self, text: str, share: float) -> None:
        self.work.show_text(text)
        self._bar.setValue(round(100 * share) if isfinite(share) else 0)
        self._poll.start()


def search_words(progress: Progress) -> str:
    if progress.stage != "searching":
        once = " (only the first run compiles)" * progress.stage.startswith("Compiling")
        return f"{progress.stage[0].upper()}{progress.stage[1:]}…{once}"
    parts = [
        f"{'Paused at' if progress.paused else 'Searched'} {progress.done:,} of {progress.total:,}"
    ]
    if isfinite(left := progress.seconds_left) and not progress.paused:
        time = (
            f"{left:.0f} s"
            if left < 90
            else f"{left / 60:.0f} min"
            if left < 5400
            else f"{left / 3600:.1f} h"
        )
        parts += [f"{progress.rate:.3g} stars/s", f"{time} left"]
    return "  ·  ".join(parts + [f"{progress.failed:,} failed"] * bool(progress.failed))
