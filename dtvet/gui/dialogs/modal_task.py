"""Slow work behind an open dialog, which stays modal so that no key reaches the window."""

from collections.abc import Callable

from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from dtvet.errors import DtvetError
from dtvet.gui.dialogs.form import Form
from dtvet.gui.workers import Lane, Task


def run_modal_task[Result](form: Form, function: Callable[[Task], Result]) -> Result:
    """Return the result of `function`, run in a worker while only Cancel is enabled in `form`.

    Raises DtvetError if `function` raises, or at once if the dialog is closed.
    """
    task, event_loop, executor = Task(form.windowTitle()), QEventLoop(), Lane(form.parent() or form)
    results: list[Result] = []
    causes = ["cancelled"]

    def finish[Outcome](outcomes: list[Outcome], outcome: Outcome) -> None:
        outcomes.append(outcome)
        executor.close()
        executor.deleteLater()
        event_loop.quit()

    children = form.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    widgets = [child for child in children if child is not form.buttons and child.isEnabled()]
    widgets.append(form.buttons.button(QDialogButtonBox.StandardButton.Ok))
    focus_widget = form.focusWidget() or form
    form.setFocus()  # otherwise Cancel would get the focus, and a second Enter would press it
    form.setCursor(Qt.CursorShape.BusyCursor)
    for widget in widgets:
        widget.setEnabled(False)
    executor.run(
        lambda: function(task),
        lambda result: finish(results, result),
        lambda cause: finish(causes, cause),
    )
    form.rejected.connect(event_loop.quit)
    event_loop.exec()
    task.stopping = True
    for widget in widgets:
        widget.setEnabled(True)
    form.unsetCursor()
    focus_widget.setFocus()
    if not (results and form.isVisible()):
        raise DtvetError(causes[-1])
    return results[0]
