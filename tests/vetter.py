"""Drives the window as a vetter would, for the tests, the benchmark and the screenshots."""

import time

from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QMenu,
)

from dtvet.gui.app import Desk
from dtvet.project.project import Project


def keep_preferences_in(folder):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))


def open_window(path, vetter="ann", size=None):
    window = Desk(vetter).show_project(Project.create(path))
    if size:
        window.showNormal()
        window.resize(*size)
        pause(0.05)
        window.commands["reset_layout"].trigger()
    wait_until(window.isActiveWindow)
    return window


def pause(seconds):
    """Unlike QTest.qWait, this lets the workers have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        pause(0.005)


def settle(window):
    """Wait for the search, the long jobs, the corrections and the current candidate."""
    session = window.session
    wait_until(
        lambda: (
            not (session.searching or session.tasks.running)
            and window.corrector.idle
            and window.loader.idle
        )
    )


def press(window, *keys):
    """Keys as the table of actions spells them. They go wherever the focus is."""
    for key in keys:
        chord = QKeySequence(key)[0]
        QTest.keyClick(window.focusWidget() or window, chord.key(), chord.keyboardModifiers())


def type_text(window, text):
    QTest.keyClicks(window.focusWidget(), text)


def spot(plot, x, y=None):
    """Where these values are on a plot; halfway up if no y is given."""
    view = plot.view()
    down = view.box.center().y() if y is None else view.pixel_y(y)
    return QPoint(round(float(view.pixel_x(x))), round(float(down)))


def click(widget, point, held=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(widget.viewport(), Qt.MouseButton.LeftButton, held, point)


def drag(widget, start, end, held=Qt.KeyboardModifier.NoModifier):
    window, left = widget.window(), Qt.MouseButton.LeftButton
    start, end = (widget.viewport().mapTo(window, point) for point in (start, end))
    handle = window.windowHandle()
    QTest.mousePress(handle, left, held, start)
    for point in ((start + end) / 2, end):
        pause(0.015)  # pyqtgraph drops moves that come faster
        QTest.mouseEvent(QTest.MouseAction.MouseMove, handle, left, held, point)
    QTest.mouseRelease(handle, left, held, end)


def field(form, name):
    """The field whose label starts with this name."""
    for index in range(form.fields.rowCount()):
        label = form.fields.itemAt(index, QFormLayout.ItemRole.LabelRole)
        if label is not None and label.widget().text().startswith(name):
            return form.fields.itemAt(index, QFormLayout.ItemRole.FieldRole).widget()
    raise LookupError(name)


def submit(form, **answers):
    """Fill in fields and press the main button. Returns the dialog's objection, if any."""
    for name, value in answers.items():
        widget = field(form, name.replace("_", " "))
        if hasattr(widget, "findData"):
            assert widget.findData(value) >= 0
            widget.setCurrentIndex(widget.findData(value))
        elif hasattr(widget, "setPlainText"):
            widget.setPlainText(value)
        else:
            (widget if isinstance(widget, QLineEdit) else widget.findChild(QLineEdit)).setText(
                str(value)
            )
    form.buttons.button(QDialogButtonBox.StandardButton.Ok).click()
    return form.problem.text() if form.isVisible() else ""


def answering(start, *answers):
    """Call `start`, and then each answer on the next dialog. Returns what the last one returns."""
    outcomes, outer_dialog = [], QApplication.activeModalWidget()

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QDialog) and dialog is not outer_dialog:
            try:
                outcomes.append(answers[len(outcomes)](dialog))
            except Exception as error:
                outcomes.append(error)
            if dialog.isVisible():
                dialog.reject()

    def errors():
        return [outcome for outcome in outcomes if isinstance(outcome, Exception)]

    timer = QTimer(interval=10)
    timer.timeout.connect(look)
    timer.start()
    try:
        start()
        wait_until(lambda: errors() or len(outcomes) == len(answers))
        pause(0.02)
    finally:
        timer.stop()
    if errors():
        raise errors()[0]
    return outcomes[-1]


def find_menu_item(window, text):
    """Return the only action in the menu bar whose text, without an ellipsis, equals `text`."""
    (action,) = [
        action
        for menu in window.menuBar().findChildren(QMenu)
        for action in menu.actions()
        if action.text().removesuffix("…") == text
    ]
    return action


def choose_menu_item(window, text):
    find_menu_item(window, text).trigger()


def choose_popup_item(open_popup, text):
    """Call `open_popup`, and activate the menu item whose text starts with `text`.

    Return whether each item was checked, by item text.
    """
    checked_by_text = {}

    def activate_item():
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            checked_by_text.update({item.text(): item.isChecked() for item in menu.actions()})
            if items := [item for item in menu.actions() if item.text().startswith(text)]:
                menu.setActiveAction(items[0])
                QTest.keyClick(menu, Qt.Key.Key_Return)
            menu.close()

    timer = QTimer(interval=5)
    timer.timeout.connect(activate_item)
    timer.start()
    try:
        open_popup()
    finally:
        timer.stop()
    assert any(item.startswith(text) for item in checked_by_text), list(checked_by_text)
    return checked_by_text


def open_context_menu(widget, point):
    viewport = widget.viewport()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
    QApplication.sendEvent(viewport, event)


def find_button(parent, text):
    """Return the only visible button under `parent` whose text contains `text`."""
    buttons = parent.findChildren(QAbstractButton)
    (button,) = [button for button in buttons if text in button.text() and button.isVisible()]
    return button


def click_button(parent, text):
    find_button(parent, text).click()


def select_path(path):
    """Return a handler for `answering` that enters `path` in a file dialog."""

    def enter_path(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return enter_path


def send_mouse_event(widget, kind, point, button=Qt.MouseButton.NoButton):
    viewport, position = widget.viewport(), QPointF(point)
    modifiers = Qt.KeyboardModifier.NoModifier
    event = QMouseEvent(kind, position, viewport.mapToGlobal(position), button, button, modifiers)
    QApplication.sendEvent(viewport, event)


def hover_at_point(widget, point):
    send_mouse_event(widget, QEvent.Type.MouseMove, point)


def send_leave_event(widget):
    QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))


def double_click(widget, point):
    click(widget, point)
    send_mouse_event(widget, QEvent.Type.MouseButtonDblClick, point, Qt.MouseButton.LeftButton)
    QTest.mouseRelease(widget.viewport(), Qt.MouseButton.LeftButton, pos=point)


def turn_wheel(widget, point, steps, modifiers=Qt.KeyboardModifier.NoModifier):
    """Positive `steps` zoom in."""
    positions = QPointF(point), QPointF(widget.mapToGlobal(point))
    state = Qt.MouseButton.NoButton, modifiers, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(*positions, QPoint(), QPoint(0, 120 * steps), *state, False)
    QApplication.sendEvent(widget.viewport(), event)
