"""The dialogs of the Search menu: settings, thresholds, tables and column names."""

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtWidgets import QLineEdit, QListWidget, QTableWidget

from dtvet.settings import Settings
from dtvet.vetting.checks import TESTS
from dtvet.vetting.thresholds import defaults
from tests import fakeproject
from tests.gui.screen import read_banner, read_labels, read_status, read_text
from tests.vetter import (
    answering,
    choose_menu_item,
    click_button,
    field,
    find_button,
    open_window,
    press,
    select_path,
    settle,
    submit,
    wait_until,
)

TOI_HEADER = "TIC ID,TOI,Period (days),Epoch (BJD),Duration (hours),TFOPWG Disposition\n"
TABLES_ITEM = "Tables of ephemerides, stars and known objects"


@pytest.fixture
def one_star_window(desktop, tmp_path):
    """A window on one star with a 2.5-day planet. Searches run in this process."""
    path = fakeproject.write_curve(tmp_path / "in" / "TIC7.csv", period=2.5)
    fakeproject.run_here(tmp_path / "project", path)
    with fakeproject.no_processes():
        yield open_window(tmp_path / "project", size=(1920, 1080))


def find_threshold_box(form, name):
    finding = TESTS[name].finding.format("x")
    (box,) = [box for box in form.findChildren(QLineEdit) if finding in box.toolTip()]
    return box


def test_settings_are_stored_shown_again_and_restored_to_defaults(one_star_window):
    window, project = one_star_window, one_star_window.session.project

    def change_settings(form):
        assert {"Significance fails <", "Sinusoid fails >"} <= set(read_labels(form))
        box = find_threshold_box(form, "sinusoid")
        assert float(box.placeholderText()) == defaults()["sinusoid"]
        box.setText("0.5")
        field(form, "Most candidates").setValue(2)
        click_button(form, "BLS")
        assert "shortest period" in submit(form, Shortest=3, Longest_period=2)
        assert not submit(form, Longest_period=6, Longest_transit=8, **{"S/N": 9.5})

    answering(lambda: press(window, "Ctrl+,"), change_settings)
    settle(window)
    assert project.settings == Settings(
        3, 6, 8, ("whitened", "tcf"), 2, 9.5, False, {"sinusoid": 0.5}
    )
    assert {each.search for each in window.loader.shown.periodograms} == {"whitened", "tcf"}
    assert window.loader.shown.periodograms[0].period.min() == pytest.approx(3, rel=0.02)

    def restore_defaults(form):
        assert (field(form, "Shortest").text(), field(form, "Most").value()) == ("3", 2)
        assert find_threshold_box(form, "sinusoid").text() == "0.5"
        assert not find_button(form, "BLS").isChecked()
        click_button(form, "paper's grid")
        click_button(form, "Restore Defaults")
        assert not submit(form)

    answering(lambda: press(window, "Ctrl+,"), restore_defaults)
    settle(window)
    assert project.settings == Settings()


def test_settings_start_a_search_only_when_changed(desktop, tmp_path):
    window = open_window(tmp_path / "project")
    answering(lambda: press(window, "Ctrl+,"), submit)
    answering(lambda: choose_menu_item(window, TABLES_ITEM), submit)
    settle(window)
    assert read_status(window) == "Press ? for the keys."
    answering(
        lambda: press(window, "Ctrl+,"),
        lambda form: click_button(form, "paper's grid") or submit(form),
    )
    settle(window)
    assert window.session.project.settings == Settings(paper_tcf_grid=True)
    assert read_status(window).startswith("The search is finished")


def test_tables_of_stars_and_known_objects_are_applied_and_removed(one_star_window, tmp_path):
    window, project = one_star_window, one_star_window.session.project
    stars_path, known_path = tmp_path / "stars.csv", tmp_path / "known.csv"
    stars_path.write_text("star_id,radius,teff\nTIC 7,0.5,3800\n")
    known_path.write_text(TOI_HEADER + "7,101.01,2.5,2458501.0,2.5,CP\n")

    def add_tables(form):
        answering(lambda: click_button(field(form, "Stellar"), "Browse"), select_path(stars_path))
        answering(lambda: click_button(field(form, "Known"), "Add"), select_path(known_path))
        assert not submit(form)

    answering(lambda: choose_menu_item(window, TABLES_ITEM), add_tables)
    settle(window)
    config = project.config
    assert (config.stars, config.catalogues, config.ephemerides) == (
        str(stars_path),
        (str(known_path),),
        (),
    )
    assert window.loader.shown.result.star.radius == 0.5
    assert "101.01" in read_text(window.headline)[-1]
    assert any("101.01" in text for text in read_text(window.docks.docks["Fit and star"]))

    def remove_known_objects(form):
        assert field(form, "Stellar").findChild(QLineEdit).text() == str(stars_path)
        field(form, "Known").findChild(QListWidget).setCurrentRow(0)
        click_button(field(form, "Known"), "Remove")
        assert not submit(form)

    answering(lambda: choose_menu_item(window, TABLES_ITEM), remove_known_objects)
    settle(window)
    assert (project.config.stars, project.config.catalogues) == (str(stars_path), ())
    answering(
        lambda: choose_menu_item(window, TABLES_ITEM),
        lambda form: submit(form, Neighbours=tmp_path / "absent.csv"),
    )
    settle(window)
    assert (
        read_banner(window).startswith("Changing the search failed")
        and not project.config.neighbours
    )


@pytest.mark.parametrize("reads_all", [True, False])
def test_naming_columns_reads_one_or_all_tables_of_a_layout(one_star_window, tmp_path, reads_all):
    window, time = one_star_window, np.arange(0, 8, 0.02)
    magnitude = 12 + np.random.default_rng(1).normal(0, 0.001, time.size) + 0.02 * (time % 2 < 0.12)
    paths = [tmp_path / "in" / name for name in ("first.txt", "second.txt", "other.dat")]
    for path in paths:
        np.savetxt(path, np.column_stack((time, magnitude)), "%.4f")

    def name_columns():
        choose_menu_item(window, "Name the columns of tables")

    name_columns()
    settle(window)
    assert read_status(window) == "No table is ambiguous."
    window.searcher.search(paths[:2])
    settle(window)
    assert read_banner(window).startswith("Tables that are ambiguous: 2.")
    window.searcher.search(paths[2:])
    settle(window)
    answering(name_columns, lambda form: form.reject())
    assert read_banner(window) == ""

    def answer(form):
        preview = form.findChild(QTableWidget)
        assert [preview.item(1, column).text() for column in (0, 1)] == [
            "0.02",
            str(magnitude[1].round(4)),
        ]
        assert find_button(form, "Read all 2 such tables").isChecked()
        find_button(form, "Read all").setChecked(reads_all)
        assert not submit(form, The_brightness="magnitude", Added=2459000)

    answering(name_columns, answer, lambda form: form.reject())
    settle(window)
    project = window.session.project
    assert sorted(failure.path for failure in project.results.list_failures()) == sorted(
        map(str, paths[1 + reads_all :])
    )
    for path in paths[: 1 + reads_all]:
        result = project.get_result(path.stem)
        assert result.time_offset + result.start == pytest.approx(2459000, abs=0.01)
        assert result.candidates[0].ephemeris.period == pytest.approx(2, rel=0.01)


def test_corrected_ephemeris_is_matched_with_known_objects_again(one_star_window, tmp_path):
    window, known_path = one_star_window, tmp_path / "known.csv"
    known_path.write_text(TOI_HEADER + "7,101.01,2.5,2458501.0,2.5,CP\n")
    window.searcher.configure({"catalogues": (str(known_path),)})
    settle(window)
    cursor = window.session.candidates
    assert cursor.table.value(cursor.current, "known_period_ratio") == 1
    press(window, "H")
    wait_until(lambda: cursor.table.value(cursor.current, "known_period_ratio") in (0.5, 2), 30)


def test_tables_dialog_adds_to_the_tables_of_ephemerides(one_star_window, tmp_path):
    window, paths = one_star_window, [tmp_path / "first.csv", tmp_path / "second.csv"]
    for period, path in zip((2.5, 3.7), paths, strict=True):
        path.write_text(f"star_id,period,epoch_bjd\nTIC 7,{period},2458501\n")

        def add_table(form, path=path):
            answering(lambda: click_button(field(form, "Ephemerides"), "Add"), select_path(path))
            assert not submit(form)

        answering(lambda: choose_menu_item(window, TABLES_ITEM), add_table)
        settle(window)
    project = window.session.project
    assert project.config.ephemerides == tuple(map(str, paths))
    assert [c.found_by for c in project.get_result("TIC 7").candidates] == [("imported",)] * 2
