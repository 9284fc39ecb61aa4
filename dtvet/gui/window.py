"""A project's window. It only puts the parts together."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QToolBar, QWidget

from dtvet.gui import actions, preferences, theme
from dtvet.gui.annotating import Annotator
from dtvet.gui.correcting import Corrector
from dtvet.gui.dialogs.form import tell
from dtvet.gui.dialogs.opening import ask_vetter
from dtvet.gui.docks import Docks
from dtvet.gui.held_keys import HeldKeys
from dtvet.gui.loader import Loader
from dtvet.gui.merging import Merger
from dtvet.gui.navigation import navigation_handlers, open_exofop
from dtvet.gui.opening import BaseWindow, Desk
from dtvet.gui.packing import Packer
from dtvet.gui.reassigning import get_reassign_handlers
from dtvet.gui.searching import Searcher
from dtvet.gui.session import Session
from dtvet.gui.sharing import Sharer
from dtvet.gui.tag_keys import load_tag_keys
from dtvet.gui.teaching import Teacher
from dtvet.gui.views import inspector
from dtvet.gui.views.failures import FailuresView
from dtvet.gui.views.gallery import GalleryView
from dtvet.gui.views.headline import Headline
from dtvet.gui.views.label_bar import LabelBar
from dtvet.gui.views.overview import OverviewView
from dtvet.gui.views.queue import QueueView
from dtvet.gui.views.sheet import SheetView
from dtvet.gui.views.som import SomView
from dtvet.gui.views.stars import StarsView
from dtvet.gui.views.status import Banner, Status
from dtvet.gui.views.team_notices import TeamNotices
from dtvet.gui.widgets import button, column, row
from dtvet.gui.workers import Lane
from dtvet.project.project import Project
from dtvet.storage.entries import normalise_name

#: Actions that read the saved annotations or change their author, so pending edits are saved first.
_NEED_SAVED_EDITS = (
    "reassign",
    "export",
    "pack",
    "assign",
    "merge",
    "import_labels",
    "undo_merge",
    "agreement",
    "retrain",
    "training_set",
    "vetter",
)


class Window(BaseWindow):
    def __init__(self, desk: Desk, project: Project) -> None:
        super().__init__(desk, None if project.read_only else project.path)
        self._place()
        HeldKeys(self)
        session = self.session = Session(project, self)
        self.tasks = session.tasks
        self.loader, self.searcher = Loader(session), Searcher(session, self)
        self.corrector = Corrector(session, self.loader, self)
        self.sheet = SheetView(session, self.loader, self.corrector)
        self.headline, self.banner = Headline(session, self.loader), Banner(session)
        self.queue, self.som = QueueView(session), SomView(session, self.loader)
        self.gallery, self.overview = GalleryView(session), OverviewView(session)
        self.stars, self.failures = StarsView(session), FailuresView(session)
        self._assemble_pages()
        self.annotator = Annotator(session, self)
        self.label_bar = LabelBar(session, self.annotator, self._stack)
        self.status = Status(session, self.searcher)
        self.notices = TeamNotices(session, self._trigger_action)
        self._assemble_edges()
        switches = [dock.toggleViewAction() for dock in self.docks.docks.values()]
        self.commands = actions.install(self, self._handlers(), project.read_only, switches)
        self.commands["dark"].setChecked(theme.is_dark())
        self._name_tag_actions()
        self.annotator.tag_keys_changed.connect(self._name_tag_actions)
        session.blind_changed.connect(self._restrict_blind_actions)
        session.page_changed.connect(self._show_page)
        session.candidates.reordered.connect(self._follow_view)
        self.failures.counted.connect(self._count_failures)
        self._name()
        self._show_page()
        session.start()
        self.failures.reread()
        if project.read_only:
            session.warned.emit(
                "This project is read-only: you can look and export, but not label."
            )

    def _place(self) -> None:
        saved = preferences.recall("geometry", "")
        if not self.restoreGeometry(QByteArray.fromBase64(saved.encode())):
            self.setGeometry(self.screen().availableGeometry())
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _assemble_pages(self) -> None:
        candidate = QWidget()
        candidate.setLayout(column(self.headline, self.sheet, spacing=0))
        self._pages = {
            "candidate": candidate,
            "gallery": self.gallery,
            "overview": self.overview,
            "stars": self.stars,
            "failures": self.failures,
        }
        self._stack = QStackedWidget()
        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name, page in self._pages.items():
            self._stack.addWidget(page)
            action = actions.ACTIONS[f"page_{name}"]
            self._tabs.addTab(f"{action.keys[0]}  {action.text}")
        self._tabs.currentChanged.connect(self._choose_page)
        link = button(
            "ExoFOP ↗", partial(open_exofop, self.session), actions.ACTIONS["exofop"].text
        )
        link.setAutoRaise(True)
        centre, top = QWidget(), row(self._tabs, None, link)
        centre.setLayout(column(self.banner, top, self._stack, spacing=0))
        self.setCentralWidget(centre)

    def _assemble_edges(self) -> None:
        describe = partial(inspector.Inspector, self.session, self.loader)
        views = {
            "Queue": self.queue,
            "Fit and star": inspector.AnnotatedInspector(
                self.session, self.loader, inspector.fit_and_star
            ),
            "Scores": describe(inspector.scores),
            "Tests": describe(inspector.tests),
            "Shapes": self.som,
        }
        bar = QToolBar("Labels", movable=False)
        bar.setObjectName("Labels")
        bar.toggleViewAction().setVisible(False)
        both = QWidget()
        both.setLayout(column(self.label_bar, row(self.status, self.notices), spacing=0))
        bar.addWidget(both)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, bar)
        self.docks = Docks(self, views)

    def _handlers(self) -> actions.Handlers:
        handlers = {
            **self.common_handlers(),
            **navigation_handlers(self.session, self.loader, self),
            **self.annotator.get_handlers(),
            **get_reassign_handlers(self.session, self),
            "comment": self.label_bar.begin_comment,
            **self.corrector.handlers(),
            **self.searcher.handlers(),
            **self.sheet.handlers(),
            **Sharer(self.session, self).handlers(),
            **Merger(self.session, self.searcher, self).get_handlers(),
            **Packer(self.session, self).get_handlers(),
            **Teacher(self.session, self.searcher, self).handlers(),
            "close_project": self.desk.show_welcome,
            "vetter": self.change_vetter,
            "filter": self._focus_filter,
            "escape": self._escape,
            "reset_layout": self._reset_layout,
        }
        for name in _NEED_SAVED_EDITS:
            handlers[name] = partial(self._call_after_saving, handlers[name])
        return handlers

    def _call_after_saving(self, handler: Callable[[], object]) -> None:
        self._save_edits()
        handler()

    def _save_edits(self) -> None:
        self.label_bar.save_comment()
        self.session.edits.flush()

    def _retry_refused_comments(self) -> None:
        """Show the text of any comment that still cannot be saved, before it is discarded."""
        session = self.session
        session.retry_comments()
        if comments := [
            f"{session.format_row_name(reference)}: {text}"
            for reference, text in session.refused_comments
        ]:
            advice = "These comments are not saved. Copy them, or fix the cause: OK tries again."
            tell(self, "Unsaved comments", "\n\n".join([advice, *comments]))
            session.retry_comments()

    def change_vetter(self) -> None:
        project = self.session.project
        if name := ask_vetter(self, project.vetter):
            if normalise_name(name) != project.vetter:
                self._retry_refused_comments()
                self.session.refused_comments.clear()
                project.undo_stack.clear()
            project.vetter = name
            preferences.remember("vetter", name)
            if project.config.assigned_vetter:
                self.session.attempt(partial(project.configure, assigned_vetter=project.vetter))
            self._name()
            if self.session.blind:
                self.session.set_blind(True)
            self.session.show_results()

    def _name(self) -> None:
        project = self.session.project
        self.setWindowTitle(f"{project.path.name} – {project.vetter} – dtvet")

    def _trigger_action(self, name: str) -> None:
        self.commands[name].trigger()

    def _name_tag_actions(self) -> None:
        for digit, tag in enumerate(load_tag_keys(), 1):
            name = f"tag_{digit}"
            suffix = f": {tag.replace('&', '&&')}" if tag else ""
            self.commands[name].setText(actions.ACTIONS[name].text + suffix)

    def _restrict_blind_actions(self) -> None:
        self.commands["agreement"].setEnabled(not self.session.blind)

    def _choose_page(self, index: int) -> None:
        self.session.show_page(list(self._pages)[index])

    def _show_page(self) -> None:
        name = self.session.page
        page = self._pages[name]
        self.docks.set_hidden(name in ("stars", "failures"))
        self._stack.setCurrentWidget(page)
        self._tabs.setCurrentIndex(self._stack.currentIndex())
        self._stack.setFocusProxy(page.focusProxy() or self.queue.table)
        self._stack.setFocus()

    def _follow_view(self) -> None:
        self.commands["show_fa"].setChecked(self.session.candidates.queue.view.show_fa)

    def _count_failures(self, count: int) -> None:
        action = actions.ACTIONS["page_failures"]
        text = f"{action.keys[0]}  {action.text}" + f" ({count:,})" * bool(count)
        self._tabs.setTabText(list(self._pages).index("failures"), text)

    def _focus_filter(self) -> None:
        if self.session.page == "stars":
            self.stars.filter.focus()
        else:
            self.docks.docks["Queue"].show()
            self.queue.filter.focus()

    def _escape(self) -> None:
        self._stack.setFocus()
        self.sheet.enlarge(None)
        self.session.cursor.select()

    def _reset_layout(self) -> None:
        self.session.show_page("candidate")
        self.docks.reset()
        self._stack.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Save the pending edits, hide the window, and wait for its workers to stop."""
        if self.isVisible():
            self._save_edits()
            self._retry_refused_comments()
            self.docks.save()
            preferences.remember("geometry", self.saveGeometry().toBase64().toStdString())
        self.hide()
        self.searcher.stop()
        self.session.close()
        for lane in self.findChildren(Lane):
            lane.close()
