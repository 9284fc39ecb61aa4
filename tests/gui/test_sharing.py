"""The export dialog's defaults and formats, and packs."""

import csv
from datetime import date

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtWidgets import QLineEdit

from tests.gui.screen import read_status
from tests.vetter import (
    answering,
    choose_menu_item,
    field,
    find_button,
    press,
    select_path,
    settle,
    submit,
    wait_until,
)


def read_path(form):
    return field(form, "File").findChild(QLineEdit).text()


def read_default_scope(window):
    return answering(
        lambda: press(window, "Ctrl+E"), lambda form: field(form, "Rows").currentText()
    )


def test_default_export_scope_follows_labels_selection_and_page(catalogue_window):
    window = catalogue_window
    assert read_default_scope(window) == "All candidates  (6)"
    press(window, "P")
    assert read_default_scope(window) == "Labelled candidates  (1)"
    press(window, "Shift+Down")
    assert read_default_scope(window) == "Selected candidates  (2)"
    press(window, "4")
    assert read_default_scope(window) == "All stars  (6)"


def test_export_validates_its_scope_and_overwrites_only_on_a_second_press(
    catalogue_window, tmp_path
):
    window, path = catalogue_window, tmp_path / "stars.csv"
    path.write_text("old")

    def export_stars(form):
        assert read_path(form) == str(window.session.project.path / "catalogue-candidates.csv")
        assert submit(form, Rows="candidates labelled") == "there are no labelled candidates"
        assert "not stars" in submit(form, Rows="stars all", Format="pdf")
        assert read_path(form).endswith("catalogue-candidates.pdf")
        assert "choose a file" in submit(form, File="")
        assert "exists already" in submit(form, File=path) and path.read_text() == "old"
        assert not submit(form)

    answering(lambda: press(window, "Ctrl+E"), export_stars)
    settle(window)
    assert read_status(window) == f"Wrote {path}"
    with path.open(encoding="utf-8-sig") as file:
        counts = {row["star_id"]: row["n_candidates"] for row in csv.DictReader(file)}
    assert (counts["TIC 11"], counts["TIC 55"]) == ("2", "0")
    assert answering(lambda: press(window, "Ctrl+E"), read_path) == str(
        tmp_path / "catalogue-candidates.csv"
    )


def test_exofop_export_writes_and_remembers_its_fields(catalogue_window, tmp_path):
    window, path, tag = catalogue_window, tmp_path / "upload.txt", "20270108_ann_dtvet_1"
    press(window, "P", "J")

    def export_exofop(form):
        assert not field(form, "ExoFOP data tag").isVisible()
        field(form, "Format").setCurrentText("ExoFOP bulk upload")
        assert field(form, "ExoFOP data tag").isVisible()
        assert read_path(form).endswith(f"params_planet_{date.today():%Y%m%d}_001.txt")
        assert "Nothing was written" in submit(form, File=path, ExoFOP=tag)
        details = field(form, "Details")
        assert details.isVisible() and "refereed paper" in details.toPlainText()
        assert "Rows to write: 1. Left out: 1." in submit(form, URL="https://example.org/paper")
        assert "is left out: the label junk" in details.toPlainText() and not path.exists()
        assert not submit(form)

    answering(lambda: press(window, "Ctrl+E"), export_exofop)
    settle(window)
    (row,) = [line for line in path.read_text().splitlines() if line.startswith("TIC11")]
    assert {tag, "https://example.org/paper", "PC"} <= set(row.split("|"))
    assert (
        answering(lambda: press(window, "Ctrl+E"), lambda form: field(form, "ExoFOP").text()) == tag
    )


@pytest.mark.parametrize("is_blind", [True, False])
def test_pack_opens_as_a_project_with_or_without_labels(window, tmp_path, is_blind):
    desk, path = window.desk, tmp_path / "ask.dtvet"
    press(window, "P", "Up", "Shift+Down")

    def create_pack(form):
        find_button(form, "Leave the labels out").setChecked(is_blind)
        assert not submit(form, File=path)

    answering(lambda: choose_menu_item(window, "Pack for a colleague"), create_pack)
    settle(window)
    assert read_status(window) == f"Stars packed: 2, in {path}"
    answering(
        lambda: choose_menu_item(window, "Open a colleague's pack"),
        select_path(path),
        lambda form: submit(form, Project=tmp_path / "unpacked"),
    )
    wait_until(lambda: desk.window is not window, 60)
    assert desk.window.windowTitle() == "unpacked – ann – dtvet"
    assert desk.window.label_bar.count.text == f"{0 if is_blind else 1} of 2 labelled"
