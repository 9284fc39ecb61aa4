"""The line above the panels: which candidate this is, its main figures, and its verdict."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dtvet.gui import painting, theme
from dtvet.gui.loader import Loader
from dtvet.gui.session import Session
from dtvet.panels import summary
from dtvet.panels.layers import Role

_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Headline(QWidget):
    def __init__(self, session: Session, loader: Loader) -> None:
        super().__init__()
        self._session, self._loader = session, loader
        self.setFixedHeight(2 * self.fontMetrics().height() + 4)
        for signal in (
            loader.changed,
            session.candidates.moved,
            session.judged,
            session.blind_changed,
        ):
            signal.connect(self._redraw)

    def _redraw(self) -> None:
        self.update()

    def words(self) -> tuple[str, list[str]]:
        """The star is named at once; the figures follow when the candidate has been loaded."""
        shown, id_ = self._loader.shown, self._session.candidates.current
        if shown and shown.result and shown.candidate:
            pair = shown.result, shown.candidate
            return summary.title(*pair), summary.key_figures(*pair)
        return "" if id_ is None else self._session.project.star_of(id_), []

    def badges(self) -> list[tuple[str, Role]]:
        """The most important first."""
        session, id_ = self._session, self._session.candidates.current
        if id_ is None:
            return []
        names = ("label", "verdict", "status", "corrected", "known_object", "disputed", "survey")
        label, verdict, status, corrected, known, disputed, survey = (
            session.candidates.table.value(id_, name) for name in names
        )
        final_label = session.candidates.table.value(id_, "final_label")
        if session.blind:
            disputed, final_label, known = 0, "", ""
        found: list[tuple[str, Role]] = [
            (label, theme.WORD_ROLES.get(label, "guide")),
            ("" if session.blind else verdict, theme.WORD_ROLES.get(verdict, "guide")),
            ("no longer found" * (status == "lost"), "bad"),
            ("disputed" * (disputed > 0), "bad"),
            (f"final: {final_label}" * bool(final_label), "good"),
            ("corrected" * bool(corrected), "model"),
            ("simulated" * (survey == "simulated"), "other"),
            (known[:24], "good"),
        ]
        return [badge for badge in found if badge[0]]

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, (title, figures) = theme.current(), self.words()
        area = QRectF(self.rect()).adjusted(10, 0, -8, -1)
        with painting.guarded(), QPainter(self) as painter:
            painter.fillRect(self.rect().adjusted(0, 0, -1, -1), theme.colour(palette.paper))
            painter.setPen(theme.colour(palette.text))
            wide = self.width() > 66 * self.fontMetrics().height()
            painter.setFont(theme.font(1.3 if wide else 1.1, bold=True))
            title = painter.fontMetrics().elidedText(
                title, Qt.TextElideMode.ElideMiddle, self.width() // 3
            )
            for text in (title, *figures):
                if (width := painter.fontMetrics().horizontalAdvance(text)) < area.width():
                    painter.drawText(area, _MIDDLE, text)
                    area.setLeft(area.left() + width + (22 if wide else 13))
                painter.setFont(theme.font(1.15 if wide else 1.0))
            painter.setFont(theme.font(0.95, bold=True))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for text, role in self.badges():
                if (width := painter.fontMetrics().horizontalAdvance(text) + 14) < area.width():
                    pill = QRectF(area.right() - width, 6, width, area.height() - 11)
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(theme.role_colour(role, 40))
                    painter.drawRoundedRect(pill, 5, 5)
                    painter.setPen(theme.role_colour(role))
                    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
                    area.setRight(pill.left() - 5)
