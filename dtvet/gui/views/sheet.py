"""One candidate's panels, each always in its own place."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QTabBar

from dtvet.gui.actions import Handlers
from dtvet.gui.correcting import Corrector
from dtvet.gui.loader import Loader, Shown
from dtvet.gui.plot import Plot
from dtvet.gui.session import Session
from dtvet.gui.widgets import LazyView, text_label
from dtvet.panels.layers import Panel
from dtvet.panels.layout import LAYOUT, LINKED, ROWS, Place, places

#: Below this size, in lines of text, the lower rows take turns.
FULL_WIDTH, FULL_HEIGHT = 62, 46
PEAK_REACH = 12  # pixels
SLOW_MS = 1500
_ALWAYS, _IN_TURN = ROWS[:2], ROWS[2:]
_AGAINST_TIME = ("light_curve", "events", "background", "event_depths")
_FIRST_TIME = "The very first time, dtvet compiles its code for about half a minute."


class SheetView(LazyView):
    def __init__(self, session: Session, loader: Loader, corrector: Corrector) -> None:
        super().__init__()
        self._session, self._loader, self._corrector = session, loader, corrector
        self.plots = {name: Plot(digits=3 if name == "difference" else 5) for name in LAYOUT}
        self._enlarged: str | None = None
        self._drawn_any = False
        self._turns = QTabBar(self, drawBase=False, expanding=False)
        self._turns.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for turn in _IN_TURN:
            self._turns.addTab(turn.title)
        self._turns.currentChanged.connect(self._arrange)
        self.notice = text_label(tone="muted", wrap=True)
        self.notice.setParent(self)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(40)
        self.notice.setAutoFillBackground(True)
        for name, plot in self.plots.items():
            plot.setParent(self)
            plot.menu_wanted.connect(partial(self._menu, name))
        for name in _AGAINST_TIME:
            self.plots[name].selected.connect(self._mask)
        for name in LINKED[0]:
            self.plots[name].clicked.connect(partial(self._take_peak, name))
        for names in LINKED:
            for name in names:
                self.plots[name].zoomed.connect(partial(self._share_zoom, name, names))
        self._slow = QTimer(self, singleShot=True, interval=SLOW_MS)
        self._slow.timeout.connect(self._explain_wait)
        self._to_draw: list[tuple[str, Panel]] = []
        self._idle = QTimer(self, singleShot=True, interval=1)
        self._idle.timeout.connect(self._draw_one_ahead)
        loader.prefetched.connect(self._draw_ahead)
        loader.changed.connect(self.invalidate)
        session.candidates.reordered.connect(self.invalidate)
        session.search_changed.connect(self.invalidate)
        session.tasks.changed.connect(self.invalidate)

    def handlers(self) -> Handlers:
        return {"enlarge": self._enlarge_hovered, "more_panels": self._next_turn}

    def rebuild(self) -> None:
        shown, self._to_draw = self._loader.shown, []
        waiting = shown is None and self._session.candidates.current is not None
        if not waiting:
            self._slow.stop()
        elif not self._slow.isActive():
            self._slow.start()
        panels = shown.panels if shown else {}
        for name, plot in self.plots.items():
            reason = (shown.problem or "Computing…") if shown else ""
            plot.show_panel(panels.get(name) or Panel(plot.panel.title, empty=reason))
        self._drawn_any |= bool(panels)
        if shown is None:
            self._show_notice(
                ("" if self._drawn_any else "Loading…") if waiting else self._why_empty()
            )
        elif "fold" not in panels:
            advice = "If the files have moved, File > Relocate moved files finds them again."
            self._show_notice(f"This candidate cannot be drawn.\n\n{shown.problem}\n\n{advice}")
        else:
            self._show_notice("")

    def enlarge(self, name: str | None) -> None:
        self._enlarged = name
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _draw_ahead(self, following: Shown) -> None:
        self._to_draw = [
            pair for pair in following.panels.items() if self.plots[pair[0]].isVisible()
        ]
        self._idle.start()

    def _draw_one_ahead(self) -> None:
        """One at a time, so that a key never waits for them all."""
        if self._to_draw:
            name, panel = self._to_draw.pop()
            self.plots[name].draw_ahead(panel)
            self._idle.start()

    def _show_notice(self, text: str) -> None:
        if text != self.notice.text() or self.notice.isHidden() == bool(text):
            self.notice.setText(text)
            self.notice.setVisible(bool(text))
            self.notice.raise_()

    def _explain_wait(self) -> None:
        self._show_notice(
            "Reading the light curve…" if self._drawn_any else f"Loading…\n\n{_FIRST_TIME}"
        )

    def _why_empty(self) -> str:
        session, queue = self._session, self._session.candidates.queue
        if queue.folded:
            so_far = " so far" * session.searching
            return f"Only false alarms{so_far}: {queue.folded:,} of them. Press A to see them."
        if len(queue.table):
            return "No candidate passes the filter. Ctrl+/ clears it."
        if session.searching:
            return f"Searching. Candidates appear here as soon as they are found.\n\n{_FIRST_TIME}"
        if session.tasks.running:
            return f"{session.tasks.running[-1].title}…"
        if session.project.results.list_failures():
            return "There are no candidates. Press 5 to see why the files failed."
        return "There are no candidates yet. Drop light curves here, or choose File > Open folder."

    def _arrange(self) -> None:
        line, area = self.fontMetrics().height(), self.rect()
        small = area.width() < FULL_WIDTH * line or area.height() < FULL_HEIGHT * line
        self._turns.setVisible(small and self._enlarged is None)
        wanted: dict[str, Place] = LAYOUT
        if self._enlarged is not None:
            group = next((names for names in LINKED if self._enlarged in names), (self._enlarged,))
            share = 1 / len(group)
            wanted = {name: (0, i * share, 1, share) for i, name in enumerate(group)}
        elif small:
            turn = _IN_TURN[self._turns.currentIndex()]
            wanted = places((*_ALWAYS, turn._replace(height=22)))
            area.setBottom(area.bottom() - self._turns.sizeHint().height())
            self._turns.setGeometry(0, area.height(), area.width(), self.height() - area.height())
        self.notice.setGeometry(self.rect())
        for name, plot in self.plots.items():
            plot.setVisible(name in wanted)
            if name in wanted:
                plot.setGeometry(_in_pixels(wanted[name], area))

    def _next_turn(self) -> None:
        self._turns.setCurrentIndex((self._turns.currentIndex() + 1) % len(_IN_TURN))

    def _enlarge_hovered(self) -> None:
        hovered = [name for name, plot in self.plots.items() if plot.underMouse()]
        self.enlarge(None if self._enlarged else (*hovered, "fold")[0])

    def _share_zoom(self, source: str, names: tuple[str, ...]) -> None:
        for name in names:
            if name != source:
                self.plots[name].follow(self.plots[source])

    def _mask(self, stretch: QRectF) -> None:
        self._corrector.mask(stretch.left(), stretch.right())

    def _take_peak(self, search: str, period: float, power: float) -> None:
        found = self._loader.shown.periodograms if self._loader.shown else ()
        peaks = [peak.ephemeris for each in found if each.search == search for peak in each.peaks]
        x = self.plots[search].view().pixel_x(np.array([period, *(peak.period for peak in peaks)]))
        apart = np.abs(x[1:] - x[0])
        if peaks and apart.min() < PEAK_REACH:
            self._corrector.take_peak(peaks[int(apart.argmin())])

    def _menu(self, name: str, x: float, where: QPoint) -> None:
        plot, menu = self.plots[name], QMenu(self)
        if name in _AGAINST_TIME and plot.panel.layers:
            start, end = plot.panel.x.value(np.array(plot.view().x)).tolist()
            menu.addAction("Drop the nearest event", partial(self._corrector.drop_event, x))
            menu.addAction("Mask the stretch in view", partial(self._corrector.mask, start, end))
            menu.addSeparator()
        menu.addAction("Show all of it", plot.reset_zoom)
        if self._enlarged:
            menu.addAction("Show every panel", partial(self.enlarge, None))
        else:
            menu.addAction("Enlarge", partial(self.enlarge, name))
        menu.exec(where)
        menu.deleteLater()


def _in_pixels(place: Place, area: QRect) -> QRect:
    """A line of one pixel is left between neighbours."""
    left, top, width, height = place
    x, y = round(left * area.width()), round(top * area.height())
    right, bottom = round((left + width) * area.width()), round((top + height) * area.height())
    return QRect(x, y, right - x - 1, bottom - y - 1)
