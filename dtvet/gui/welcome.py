"""The window without a project: recent projects, open files, or try the demo."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QPushButton, QWidget

from dtvet.gui import actions, preferences, theme
from dtvet.gui.dialogs.form import tell
from dtvet.gui.opening import PURPOSE, BaseWindow, Desk
from dtvet.gui.widgets import column, row, text_label
from dtvet.gui.workers import Tasks

_OFFERS = ("open_folder", "open_files", "open_star", "open_project", "demo")


class Welcome(BaseWindow):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, None)
        self.setWindowTitle("dtvet")
        self.tasks = Tasks(self)
        self.tasks.failed.connect(partial(tell, self))
        self.tasks.changed.connect(self._show_work)
        self.commands = actions.install(self, self.common_handlers())
        self.commands["dark"].setChecked(theme.is_dark())
        icon = QLabel()
        icon.setPixmap(self.windowIcon().pixmap(72))
        name = text_label("dtvet")
        name.setFont(theme.font(2.4, bold=True))
        about = text_label(PURPOSE, "muted")
        offers = [QPushButton(actions.ACTIONS[offer].text) for offer in _OFFERS]
        for offer, push in zip(_OFFERS, offers, strict=True):
            push.setMinimumSize(200, 34)
            push.setAutoDefault(True)
            push.clicked.connect(self.commands[offer].trigger)
        self.recent = QListWidget()
        self.recent.setSpacing(2)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._paths = preferences.recent_projects()
        self.recent.addItems([f"{path.name}\n{path.parent}" for path in self._paths])
        self.recent.itemActivated.connect(self._open_recent)
        self.recent.itemClicked.connect(self._open_recent)
        recent = text_label(
            "Recent projects" if self._paths else "Your projects will be listed here.", "muted"
        )
        self._hint = text_label(tone="muted")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._show_work()
        page = QWidget()
        top = row(icon, column(None, name, about, None, spacing=0), None, spacing=16)
        middle = row(column(*offers, None), column(recent, self.recent), spacing=24)
        page.setLayout(column(top, middle, self._hint, margin=32, spacing=22))
        self.setCentralWidget(page)
        self.resize(760, 500)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.tasks.close()

    def _show_work(self) -> None:
        working = [f"{task.title}…" for task in self.tasks.running]
        self._hint.setText((*working, "Or drop a folder of light curves anywhere here.")[0])

    def _open_recent(self, item: QListWidgetItem) -> None:
        self.desk.open(self._paths[self.recent.row(item)])
