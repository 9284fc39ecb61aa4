"""Whether to adopt a retrained model, and how to train or evaluate on a survey."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QGridLayout, QSpinBox, QWidget

from dtvet.gui import theme
from dtvet.gui.dialogs.form import Form
from dtvet.gui.dialogs.outputs import Destination
from dtvet.gui.widgets import text_label
from dtvet.panels.summary import number
lazy from dtvet.training.teach import Retrained

_FIGURES = {
    "auc": "Ranking (ROC AUC)",
    "precision": "Precision",
    "recall": "Recall",
    "accuracy": "Accuracy",
}


def ask_adopt(parent: QWidget, retrained: Retrained) -> bool:
    about = (
        f"The figures are for your {retrained.after.labels:,} labels, cross-validated: each star "
        "was scored by a model that had not seen it. Adopting scores every candidate again, and "
        "Teach > Revert takes that back."
    )
    form = Form(parent, "Retrained from your labels", about, "Adopt")
    form.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Keep the current model")
    rows = [("", "Before", "After")] + [
        (
            title,
            *(
                number(getattr(figures, name), ".3f")
                for figures in (retrained.before, retrained.after)
            ),
        )
        for name, title in _FIGURES.items()
    ]
    grid = QGridLayout()
    for down, cells in enumerate(rows):
        for across, text in enumerate(cells):
            label = text_label(text)
            label.setFont(theme.font(bold=down == 0))
            side = Qt.AlignmentFlag.AlignRight if across else Qt.AlignmentFlag.AlignLeft
            grid.addWidget(label, down, across, side)
    form.fields.addRow(grid)
    return bool(form.ask(lambda: True))


def ask_trials(
    parent: QWidget, verb: str, about: str, trials: int, out: Path
) -> tuple[int, Path] | None:
    """How many signals to inject, and where the outcome goes."""
    form = Form(parent, verb, about, verb)
    count = form.add("Trials", QSpinBox(minimum=50, maximum=1_000_000, singleStep=500))
    count.setValue(trials)
    target = Destination(form, out)
    return form.ask(lambda: (count.value(), target.path()))
