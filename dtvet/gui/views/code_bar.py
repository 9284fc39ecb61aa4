"""The label bar's second row: each reason and tag with its key, highlighted where it is set."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dtvet.gui import painting, theme
from dtvet.gui.actions import format_key
from dtvet.gui.annotating import Annotator
from dtvet.gui.session import Session
from dtvet.gui.tag_keys import load_tag_keys, shorten_tag
from dtvet.storage.entries import REASONS, split_list

_PADDING = 5


class _Item(NamedTuple):
    text: str
    kind: str = ""  # "reasons", "tags" or "new_tag"; empty for a title
    value: str = ""
    is_set: bool = False


class CodeBar(QWidget):
    """It is painted directly, so that its contents never change the window's layout."""

    def __init__(self, session: Session, annotator: Annotator) -> None:
        super().__init__()
        self._session, self._annotator = session, annotator
        self._keyed_tags = load_tag_keys()
        self._items: list[_Item] = []
        self.setFixedHeight(round(painting.metrics().height()) + 5)
        for signal in (session.candidates.moved, session.judged, session.page_changed):
            signal.connect(self._update_items)
        annotator.tag_keys_changed.connect(self._reload_tag_keys)

    def _update_items(self) -> None:
        if (items := self._list_items()) != self._items:
            self._items = items
            self.update()

    def _reload_tag_keys(self) -> None:
        self._keyed_tags = load_tag_keys()
        self._update_items()

    def _list_items(self) -> list[_Item]:
        session, id_ = self._session, self._session.candidates.current
        if id_ is None or session.page in ("stars", "failures"):
            return []
        own = session.candidates.table.get_annotation(id_, session.project.vetter)
        reasons, tags = split_list(own.reasons), split_list(own.tags)
        items = [_Item(f"Reasons, {format_key(REASONS[0])[:-1]}")]
        items += [
            _Item(f"{digit} {reason}", "reasons", reason, reason in reasons)
            for digit, reason in enumerate(REASONS, 1)
        ]
        items.append(_Item(f"   Tags, {format_key('tag_1')[:-1]}"))
        digits = {tag: f"{digit} " for digit, tag in enumerate(self._keyed_tags, 1) if tag}
        for tag in dict.fromkeys([*digits, *tags]):
            items.append(_Item(digits.get(tag, "") + shorten_tag(tag), "tags", tag, tag in tags))
        return [*items, _Item("0 new…", "new_tag")]

    def _lay_out_items(self) -> list[tuple[_Item, QRect]]:
        """If the items do not fit, unset reasons and tags are dropped from the right."""
        items, metrics = self._items, painting.metrics()
        widths = {
            item: round(metrics.horizontalAdvance(item.text)) + 2 * _PADDING for item in items
        }
        for item in reversed(items):
            if item.value and not item.is_set and sum(widths.values()) + len(widths) > self.width():
                del widths[item]
        layout, left = [], 2
        for item, width in widths.items():
            layout.append((item, QRect(left, 1, width, self.height() - 2)))
            left += width + 1
        return layout

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = theme.current()
        with painting.guarded(), QPainter(self) as painter:
            painter.setFont(theme.font(painting.SMALL))
            for item, rect in self._lay_out_items():
                if item.is_set:
                    painter.setPen(theme.role_colour("transit"))
                    painter.setBrush(theme.colour(palette.selection))
                    painter.drawRect(rect.adjusted(0, 0, -1, -1))
                painter.setPen(theme.colour(palette.text if item.kind else palette.muted))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, item.text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._session.project.read_only or event.button() != Qt.MouseButton.LeftButton:
            return
        for item, rect in self._lay_out_items():
            if rect.contains(event.position().toPoint()):
                if item.value:
                    self._annotator.toggle_item(item.kind, item.value)
                elif item.kind:
                    self._annotator.add_tag()
