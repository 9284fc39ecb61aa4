import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import Qt

from dtvet.project.exchange.export import catalogue
from tests.vetter import answering, click, drag, press, settle, spot, submit


@pytest.fixture
def shown(window):
    """Gives the candidate as it is drawn now, starting from one with several transits."""
    window.session.candidates.change(filter="PC and transits >= 5 and snr > 15")

    def candidate():
        settle(window)
        return window.loader.shown.candidate

    candidate()
    return candidate


def test_corrections_build_on_each_other_reach_the_export_and_are_undone(window, shown):
    period = shown().ephemeris.period
    press(window, "D", "H", "D")
    assert shown().ephemeris.period == pytest.approx(2 * period, rel=0.01)
    (row,) = next(catalogue(window.session.project, [window.loader.shown.id])).itertuples()
    assert row.period_days == pytest.approx(shown().ephemeris.period) and row.corrected
    press(window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert shown().ephemeris.period == period


def test_dropping_masking_and_resetting(window, shown):
    before = shown()
    press(window, "X")
    strongest = before.event_times[before.event_snr.argmax()]
    assert shown().fit.n_transits == before.fit.n_transits - 1
    assert np.abs(shown().event_times - strongest).min() > before.ephemeris.period / 2
    plot, time = window.sheet.plots["light_curve"], shown().event_times[1]
    drag(plot, spot(plot, time - 0.3), spot(plot, time + 0.3), Qt.KeyboardModifier.ShiftModifier)
    assert shown().correction.masked[1] == pytest.approx((time - 0.3, time + 0.3), abs=0.05)
    press(window, "R")
    assert shown().fit.n_transits == before.fit.n_transits


def test_clicking_a_peak_takes_its_period(window, shown):
    peak, plot = window.loader.shown.periodograms[0].peaks[1], window.sheet.plots["whitened"]
    click(plot, spot(plot, peak.ephemeris.period))
    assert shown().ephemeris.period == pytest.approx(peak.ephemeris.period, rel=0.02)


def test_a_typed_ephemeris_is_checked_and_may_be_a_full_julian_date(window, shown):
    old, offset = shown().ephemeris, window.loader.shown.result.time_offset

    def fill(form):
        assert "not a number" in submit(form, Period="3,5")
        assert "shorter than the period" in submit(form, Period=0.001)
        submit(form, Period=3 * old.period, Epoch=old.epoch + offset)

    answering(lambda: press(window, "T"), fill)
    new = shown().ephemeris
    assert new.period == pytest.approx(3 * old.period, rel=0.01)
    assert abs(new.offset(np.array([old.epoch]))[0]) < old.duration / 2
    answering(lambda: press(window, "W"), lambda form: submit(form, Window=2.5))
    assert shown().correction.detrend_days == 2.5


def test_searching_again_adds_a_candidate_that_undo_removes(window, shown):
    table, first = window.session.candidates.table, shown()
    count = len(table)
    press(window, "G")
    assert shown().number > first.number and len(table) == count + 1
    press(window, "Ctrl+Z")
    assert shown().number == first.number and len(table) == count
