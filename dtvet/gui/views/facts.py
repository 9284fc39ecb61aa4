"""A list of names and values, painted directly: rich text is too slow to set at every key."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from math import isfinite, nan
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from dtvet.gui import painting, theme
from dtvet.gui.widgets import plain_tip
from dtvet.panels.layers import Role

_PAD = 8
_TOP = 4
_BAR = 40
_WRAP = Qt.TextFlag.TextWordWrap
_LONG_WORD = re.compile(r"\S{24}(?=\S)")
_MAX_ELIDED_LENGTH = 2000


class Fact(NamedTuple):
    name: str = ""
    text: str = ""
    role: Role | None = None  # the colour of the name, or of the bar if there is one
    detail: str = ""  # a sentence beneath
    tip: str = ""
    bar: float = nan  # from 0 to 1
    heading: bool = False
    #: If set, `detail` is a user's text. It is elided so that all such facts fit the viewport,
    #: and is then repeated in full under this name at the end of the list.
    overflow_name: str = ""


def heading(name: str, text: str = "") -> Fact:
    return Fact(name, text, heading=True)


def _split_long_words(text: str) -> str:
    """Insert break opportunities, since Qt's word wrap clips a word that is wider than a line."""
    return _LONG_WORD.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


class _Entry(NamedTuple):
    fact: Fact
    name: QRect
    detail: QRect


class FactList(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.facts: Sequence[Fact] = ()
        self._entries: list[_Entry] = []
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(16)

    def show_facts(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self._measure()
        self.viewport().update()

    def _lay_out(self, fact: Fact, top: int) -> _Entry:
        """Nothing is cut short: a long name wraps, and a long value goes beneath its name."""
        sizes, width = self.fontMetrics(), self.viewport().width() - _PAD - 2
        if len(fact.text) > 12 and sizes.horizontalAdvance(f"{fact.name}   {fact.text}") > width:
            fact = fact._replace(text="", detail=f"{fact.text}\n{fact.detail}".strip())
        room = width - sizes.horizontalAdvance(fact.text) - 6 - (_BAR + 2) * isfinite(fact.bar)
        name = QRect(_PAD, top + 5 * (fact.heading and top > _TOP), room, 0)
        if fact.name:
            name.setHeight(sizes.boundingRect(name, _WRAP, fact.name).height() + 2)
        indent = 13 * bool(fact.name)
        detail = QRect(_PAD + indent, name.bottom() + 1, width - indent, 0)
        if fact.detail:
            detail.setHeight(
                int(painting.metrics().boundingRect(detail, _WRAP, fact.detail).height()) + 4
            )
        return _Entry(fact, name, detail)

    def _lay_out_all(self, facts: Sequence[Fact]) -> list[_Entry]:
        entries, top = [], _TOP
        for fact in facts:
            entries.append(self._lay_out(fact, top))
            top = entries[-1].detail.bottom() + 1
        return entries

    def _elide_overflow(self) -> list[Fact]:
        """Return the facts with the viewport's height shared among the details that may elide."""
        facts, overflow = list(self.facts), []
        indices = [index for index, fact in enumerate(facts) if fact.overflow_name]
        if not indices:
            return facts
        for index in indices:
            name, detail = (_split_long_words(t) for t in (facts[index].name, facts[index].detail))
            facts[index] = facts[index]._replace(name=name, detail=detail)
        entries = self._lay_out_all(facts[: indices[-1] + 1])
        heights = {index: entries[index].detail.height() for index in indices}
        available = self.viewport().height() - entries[-1].detail.bottom() + sum(heights.values())
        for rank, index in enumerate(sorted(heights, key=heights.__getitem__)):
            fact, max_height = facts[index], available // (len(indices) - rank)
            if fact.detail and heights[index] > max_height:
                facts[index] = self._elide_detail(fact, max_height)
                if facts[index].detail != fact.detail:
                    overflow.append((index, fact._replace(name=fact.overflow_name)))
            available -= self._lay_out(facts[index], 0).detail.height()
        titles = [heading("Comments in full")] * bool(overflow)
        return [*facts, *titles, *(fact for _, fact in sorted(overflow))]

    def _elide_detail(self, fact: Fact, max_height: int) -> Fact:
        """Return `fact` with the longest start of its detail that fits, and at least one line."""
        text = " ".join(fact.detail[:_MAX_ELIDED_LENGTH].split())

        def cut_detail(length: int) -> Fact:
            is_whole = length == len(text) and len(fact.detail) <= _MAX_ELIDED_LENGTH
            return fact._replace(detail=text if is_whole else f"{text[:length].rstrip()}…")

        def measure_height(length: int) -> int:
            return self._lay_out(cut_detail(length), 0).detail.height()

        max_height = max(max_height, measure_height(0))
        return cut_detail(bisect_right(range(len(text) + 1), max_height, key=measure_height) - 1)

    def _measure(self) -> None:
        self._entries = self._lay_out_all(self._elide_overflow())
        top = self._entries[-1].detail.bottom() + 1 if self._entries else _TOP
        bar = self.verticalScrollBar()
        bar.setRange(0, max(top - self.viewport().height(), 0))
        bar.setPageStep(self.viewport().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()

    def paintEvent(self, event: QPaintEvent) -> None:
        shift = self.verticalScrollBar().value()
        with painting.guarded(), QPainter(self.viewport()) as painter:
            painter.translate(0, -shift)
            for entry in self._entries:
                if entry.detail.bottom() > shift and entry.name.top() < shift + self.height():
                    self._paint(painter, *entry)

    def _paint(self, painter: QPainter, fact: Fact, name: QRect, detail: QRect) -> None:
        palette, line = theme.current(), QRect(name)
        line.setRight(self.viewport().width() - 3)
        painter.setFont(theme.font(bold=fact.heading))
        painter.setPen(theme.colour(palette.text))
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, fact.text)
        if isfinite(fact.bar):
            track = QRect(
                name.right() + 2, name.top() + self.fontMetrics().height() // 2 - 2, _BAR, 5
            )
            painter.fillRect(track, theme.colour(palette.rule))
            track.setWidth(round(_BAR * fact.bar))
            painter.fillRect(track, theme.role_colour(fact.role or "transit"))
        if fact.role and not isfinite(fact.bar):
            painter.setPen(theme.role_colour(fact.role))
        elif not fact.heading:
            painter.setPen(theme.colour(palette.muted))
        painter.drawText(name, _WRAP, fact.name)
        if fact.detail:
            painter.setFont(theme.font(painting.SMALL))
            painter.setPen(theme.colour(palette.text if fact.role else palette.muted))
            painter.drawText(detail, _WRAP, fact.detail)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            y = event.y() + self.verticalScrollBar().value()
            tips = [fact.tip for fact, _, detail in self._entries if y <= detail.bottom()]
            QToolTip.showText(event.globalPos(), plain_tip(tips[0] if tips else ""), self)
            return True
        return super().viewportEvent(event)
