"""What each action of the Correct menu stores, and what it refuses."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint

from dtvet import pipeline
from dtvet.results import Correction
from tests.gui.screen import read_rows, read_status, read_text
from tests.vetter import (
    answering,
    choose_popup_item,
    click,
    field,
    open_context_menu,
    press,
    settle,
    spot,
    submit,
    turn_wheel,
)


def get_candidate(window):
    settle(window)
    return window.loader.shown.candidate


def open_candidate(window, star_id):
    window.session.find(star_id)
    return get_candidate(window)


def test_next_peak_takes_the_following_peak_of_the_first_periodogram(window):
    peaks = open_candidate(window, "SIM 0004").periodograms[0].peaks
    press(window, "K")
    assert get_candidate(window).correction.ephemeris == peaks[1].ephemeris
    assert read_status(window) == "Next peak taken. Ctrl+Z undoes it."
    assert "corrected" in read_text(window.headline)
    assert read_rows(window.docks.docks["Fit and star"].widget().list)[0][0] == "Corrected"
    press(window, "K")
    assert get_candidate(window).correction.ephemeris == peaks[2].ephemeris
    press(window, "R")
    assert get_candidate(window).correction == Correction()
    assert "corrected" not in read_text(window.headline)


def test_click_takes_only_a_nearby_peak_of_the_clicked_periodogram(window):
    (bls,) = [
        each for each in open_candidate(window, "SIM 0004").periodograms if each.search == "bls"
    ]
    plot = window.sheet.plots["bls"]
    peak = min(bls.peaks, key=lambda peak: peak.ephemeris.period).ephemeris
    click(plot, spot(plot, peak.period) - QPoint(20, 0))
    assert get_candidate(window).correction == Correction()
    click(plot, spot(plot, peak.period) - QPoint(6, 0))
    assert get_candidate(window).correction.ephemeris == peak
    assert read_status(window).startswith(f"Peak at {peak.period:.4f} d taken")


@pytest.mark.parametrize("star_id", ["SIM 0010", "SIM 0012", "SIM 0004"])
def test_doubled_period_keeps_the_stronger_alternate_events(window, star_id):
    before = open_candidate(window, star_id)
    parities = before.ephemeris.cycle(before.event_times) % 2
    stronger = max((0, 1), key=lambda parity: before.event_snr[parities == parity].mean())
    press(window, "D")
    doubled = get_candidate(window).correction.ephemeris
    assert (doubled.period, doubled.duration) == (
        2 * before.ephemeris.period,
        before.ephemeris.duration,
    )
    assert np.abs(doubled.offset(before.event_times[parities == stronger])).max() < doubled.duration


def test_impossible_corrections_are_refused_with_a_reason(window):
    open_candidate(window, "SIM 0008")  # a single transit
    for key, reason in (
        ("D", "a single transit has no period; type one with T"),
        ("X", "no other event would be left"),
    ):
        press(window, key)
        assert get_candidate(window).correction == Correction()
        assert read_status(window) == f"Not changed: {reason}."
    ephemeris = open_candidate(window, "SIM 0020").ephemeris  # a sinusoid
    assert 1.5 * ephemeris.duration < ephemeris.period < 3 * ephemeris.duration
    press(window, "H")
    assert get_candidate(window).correction == Correction()
    assert read_status(window) == "Not changed: the transits would fill the orbit."


def test_mask_dialog_validates_orders_and_accumulates_intervals(window):
    before = open_candidate(window, "SIM 0004")
    result, (first, second) = window.loader.shown.result, before.event_times[1:3].round(2).tolist()

    def enter_reversed_interval(form):
        assert "is not a number" in submit(form, From=first)
        assert "outside the data" in submit(form, From=result.end + 1, To=result.end + 2)
        assert "outside the data" in submit(form, From=result.start - 2, To=result.start - 1)
        assert not submit(form, From=first + 0.25, To=result.time_offset + first - 0.25)

    answering(lambda: press(window, "M"), enter_reversed_interval)
    settle(window)
    answering(
        lambda: press(window, "M"), lambda form: submit(form, From=second - 0.25, To=second + 0.25)
    )
    after = get_candidate(window)
    expected = [(first - 0.25, first + 0.25), (second - 0.25, second + 0.25)]
    np.testing.assert_allclose(after.correction.masked, expected, rtol=0, atol=1e-6)
    assert after.fit.n_transits == before.fit.n_transits - 2
    answering(lambda: press(window, "M"), lambda form: form.reject())
    assert get_candidate(window).correction == after.correction


def test_context_menu_drops_the_nearest_event_and_masks_the_visible_interval(window):
    before, plot = open_candidate(window, "SIM 0004"), window.sheet.plots["light_curve"]
    time, duration = before.event_times[before.event_snr.argmin()], before.ephemeris.duration
    choose_popup_item(lambda: open_context_menu(plot, spot(plot, time + 0.1)), "Drop the nearest")
    dropped = pytest.approx((time - duration, time + duration), abs=1e-4)
    assert list(get_candidate(window).correction.masked) == [dropped]
    turn_wheel(plot, spot(plot, before.event_times[2]), 8)
    visible = pytest.approx(tuple(plot.panel.x.value(np.array(plot.view().x))), abs=1e-4)
    choose_popup_item(lambda: open_context_menu(plot, QPoint(200, 40)), "Mask the stretch")
    assert list(get_candidate(window).correction.masked) == [dropped, visible]


def test_ephemeris_dialog_is_prefilled_and_takes_hours(window):
    old = open_candidate(window, "SIM 0004").ephemeris

    def enter_ephemeris(form):
        values = [float(field(form, name).text()) for name in ("Period", "Epoch", "Duration")]
        assert values == pytest.approx([old.period, old.epoch, 24 * old.duration], abs=1e-3)
        assert "above zero" in submit(form, Duration=0)
        assert "no transit falls" in submit(form, Period="", Epoch="−500", Duration=3)
        assert not submit(form, Period=1.8, Epoch=old.epoch - 180)

    answering(lambda: press(window, "T"), enter_ephemeris)
    new, result = get_candidate(window).correction.ephemeris, window.loader.shown.result
    assert (new.period, new.duration) == (1.8, 0.125)
    assert new.epoch == pytest.approx((result.start + result.end) / 2, abs=1.8)
    assert new.offset(np.array([old.epoch]))[0] == pytest.approx(0, abs=1e-6)


def test_detrend_dialog_refuses_a_short_window_and_keeps_other_corrections(window):
    open_candidate(window, "SIM 0004")
    press(window, "X")
    masked = get_candidate(window).correction.masked

    def enter_window(form):
        assert "longer than the transit" in submit(form, Window=0.05)
        assert not submit(form, Window=0.5)

    def clear_window(form):
        assert field(form, "Window").text() == "0.5"
        assert not submit(form, Window="")

    answering(lambda: press(window, "W"), enter_window)
    assert get_candidate(window).correction == Correction(masked=masked, detrend_days=0.5)
    answering(lambda: press(window, "W"), clear_window)
    press(window, "H")
    correction = get_candidate(window).correction
    assert (correction.masked, correction.detrend_days) == (masked, None)


def test_finished_correction_does_not_move_a_vetter_who_has_moved_on(window):
    period, cursor = get_candidate(window).ephemeris.period, window.session.candidates
    corrected_id, next_id = cursor.queue.ids[:2].tolist()
    press(window, "H")
    assert read_status(window) == "Recomputing…"
    press(window, "Down")
    settle(window)
    assert cursor.current == next_id
    assert cursor.table.value(corrected_id, "period_days") == pytest.approx(period / 2, rel=0.01)


def test_search_again_reports_when_no_signal_remains(window, monkeypatch):
    monkeypatch.setattr(pipeline, "search_again", lambda *_: None)
    press(window, "G")
    settle(window)
    assert read_status(window).startswith("Nothing else is there")


def test_next_peak_returns_to_the_best_peak_from_the_last_or_from_none(window):
    peaks = open_candidate(window, "SIM 0004").periodograms[0].peaks
    for ephemeris in (peaks[-1].ephemeris, replace(peaks[0].ephemeris, period=7.77)):
        window.corrector.take_peak(ephemeris)
        settle(window)
        press(window, "K")
        assert get_candidate(window).correction.ephemeris == peaks[0].ephemeris
