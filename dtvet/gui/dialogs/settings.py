"""The search's settings, the tests' thresholds, and the tables that a project uses."""

from dataclasses import replace
from math import isnan, nan
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QDialogButtonBox,
    QGridLayout,
    QListWidget,
    QSpinBox,
    QWidget,
)

from dtvet.gui.dialogs.form import Form, Number, choose_files
from dtvet.gui.widgets import button, column, plain_tip, row, text_label, tick_box
from dtvet.panels.periodograms import TITLES
from dtvet.project.config import Config
from dtvet.settings import SEARCHES, Settings
from dtvet.vetting import thresholds
from dtvet.vetting.checks import TESTS

NUMBERS = {
    "period_min": "Shortest period (days)",
    "period_max": "Longest period (days)",
    "duration_max_hours": "Longest transit (hours)",
    "further_snr": "S/N for a star's further signals",
}
TABLES = {
    "stars": ("Stellar parameters", "none: as the files say"),
    "neighbours": ("Neighbours", "none; or a table of ra, dec and mag"),
}
_TABLE_LISTS = {
    "catalogues": ("Known objects", "TOI, CTOI, KOI and eclipsing-binary tables"),
    "ephemerides": (
        "Ephemerides",
        "With a table, only its signals are vetted: nothing is searched",
    ),
}


def ask_settings(parent: QWidget, old: Settings) -> Settings | None:
    about = "The stars are searched again with what you change. Your labels and corrections stay."
    form = Form(parent, "Settings and thresholds", about, "Search again")
    usual = Settings()
    numbers = {name: form.number(text, getattr(old, name)) for name, text in NUMBERS.items()}
    most = form.add(
        "Most candidates for one star", QSpinBox(minimum=1, maximum=max(50, old.max_candidates))
    )
    most.setValue(old.max_candidates)
    searches = {name: tick_box(TITLES[name], name in old.searches) for name in SEARCHES}
    paper = tick_box("TCF on the paper's grid (slow)", old.paper_tcf_grid)
    form.add_layout("Searches", row(*searches.values(), paper, None, spacing=14))
    form.add("", text_label("Thresholds. An empty box keeps the default, shown in grey.", "muted"))
    limits = _threshold_boxes(form, old.thresholds)

    def restore() -> None:
        for name, box in numbers.items():
            box.setText(f"{getattr(usual, name):g}")
        for limit in limits.values():
            limit.clear()
        for tick in searches.values():
            tick.setChecked(True)
        most.setValue(usual.max_candidates)
        paper.setChecked(usual.paper_tcf_grid)

    def read() -> Settings:
        given: dict[str, Any] = {name: box.value() for name, box in numbers.items()}
        return replace(
            old,
            **given,
            max_candidates=most.value(),
            searches=tuple(name for name, tick in searches.items() if tick.isChecked()),
            paper_tcf_grid=paper.isChecked(),
            thresholds={
                name: box.value() for name, box in limits.items() if not isnan(box.value())
            },
        )

    form.buttons.addButton(QDialogButtonBox.StandardButton.RestoreDefaults).clicked.connect(restore)
    return form.ask(read)


def _threshold_boxes(form: Form, changed: dict[str, float]) -> dict[str, Number]:
    grid, boxes = QGridLayout(), {}
    grid.setVerticalSpacing(4)
    grid.setHorizontalSpacing(18)
    rows = -(-len(TESTS) // 3)
    for index, (name, test) in enumerate(TESTS.items()):
        box = boxes[name] = Number(
            test.title, changed.get(name, nan), f"{thresholds.defaults()[name]:g}"
        )
        box.setFixedWidth(box.fontMetrics().horizontalAdvance("0.000001"))
        box.setToolTip(
            plain_tip(f"{test.finding.format('x')}; the test fails when x is {test.fails} this.")
        )
        across, down = divmod(index, rows)
        sign = "<" if test.fails == "below" else ">"
        grid.addLayout(row(None, text_label(f"{test.title} fails {sign}"), box), down, across)
    form.fields.addRow(grid)
    return boxes


def ask_tables(parent: QWidget, old: Config) -> dict[str, Any] | None:
    """The fields of the project's Config that the user changed."""
    about = "Tables can be used as downloaded, such as ExoFOP's TOI table. Your labels stay."
    form = Form(parent, "Tables", about, "Apply")
    form.setMinimumWidth(660)
    boxes = {
        name: form.table(text, getattr(old, name), blank) for name, (text, blank) in TABLES.items()
    }
    lists = {
        name: _add_table_list(form, title, tooltip, getattr(old, name))
        for name, (title, tooltip) in _TABLE_LISTS.items()
    }

    def read() -> dict[str, Any]:
        given: dict[str, Any] = {name: text_of(box.path()) for name, box in boxes.items()}
        for name, paths in lists.items():
            given[name] = tuple(paths.item(index).text() for index in range(paths.count()))
        return {name: value for name, value in given.items() if value != getattr(old, name)}

    return form.ask(read)


def _add_table_list(form: Form, title: str, tooltip: str, paths: tuple[str, ...]) -> QListWidget:
    """Add a row with an editable list of table paths to `form`."""
    widget = QListWidget()
    widget.setMaximumHeight(110)
    widget.setToolTip(tooltip)
    widget.setAccessibleName(title)
    widget.addItems(list(paths))
    add = button("Add…", lambda: widget.addItems(list(map(str, choose_files(form, title)))))
    remove = button("Remove", lambda: widget.takeItem(widget.currentRow()))
    layout = row(widget, column(add, remove, None))
    layout.setContentsMargins(0, 0, 0, 0)
    form.add(title, QWidget()).setLayout(layout)
    return widget


def text_of(path: Path | None) -> str | None:
    return None if path is None else str(path)
