"""The corrections that need numbers. Times are typed as the panels show them, or as full BJD."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isnan, nan

from PySide6.QtWidgets import QWidget

from dtvet.errors import UsageError
from dtvet.gui.dialogs.form import Form, Number
from dtvet.panels.units import HOURS, time_name
from dtvet.results import Candidate, Correction, StarResult

#: Maps the candidate, with all earlier corrections applied, to its new whole correction.
type Edit = Callable[[Candidate], Correction]


def add_mask(start: float, end: float, candidate: Candidate) -> Correction:
    correction = candidate.correction
    if any(low <= start and end <= high for low, high in correction.masked):
        return correction
    return replace(correction, masked=(*correction.masked, (start, end)))


def ask_ephemeris(parent: QWidget, result: StarResult, candidate: Candidate) -> Edit | None:
    old = candidate.ephemeris
    form = Form(parent, "Type an ephemeris", "The fit starts from these values.", "Refit")
    period = form.number("Period (days)", round(old.period, 7), "none: a single transit")
    epoch = form.number(f"Epoch ({_times(result)})", round(old.epoch, 5))
    hours = form.number("Duration (hours)", round(old.duration * HOURS, 3))

    def read() -> Edit:
        fields = {
            "period": (period, period.value()),
            "epoch": (epoch, _own_time(epoch, result)),
            "duration": (hours, hours.value() / HOURS),
        }
        changes = {name: value for name, (box, value) in fields.items() if box.is_changed()}
        edit = partial(_change_ephemeris, changes, result)
        edit(candidate)  # raises for invalid values while the dialog is still open
        return edit

    return form.ask(read)


def _change_ephemeris(
    changes: dict[str, float], result: StarResult, candidate: Candidate
) -> Correction:
    if not changes:
        return candidate.correction
    new = replace(candidate.ephemeris, **changes)
    if not new.duration > 0 or new.period <= new.duration:
        raise UsageError("the duration must be above zero, and shorter than the period")
    times = new.times(result.start, result.end)
    if times.size == 0:
        raise UsageError(f"no transit falls between {result.start:.2f} and {result.end:.2f}")
    return replace(candidate.correction, ephemeris=replace(new, epoch=times[times.size // 2]))


def ask_mask(parent: QWidget, result: StarResult, candidate: Candidate) -> Edit | None:
    about = (
        f"The data run from {result.start:.2f} to {result.end:.2f}. "
        "You can also hold Shift and drag across the light curve."
    )
    form = Form(parent, "Mask a stretch", about, "Mask")
    ends = [form.number(f"{word} ({_times(result)})", nan) for word in ("From", "To")]

    def read() -> Edit:
        start, end = sorted(_own_time(box, result) for box in ends)
        if end < result.start or start > result.end:
            raise UsageError("that stretch lies outside the data")
        return partial(add_mask, start, end)

    return form.ask(read)


def ask_detrend(parent: QWidget, result: StarResult, candidate: Candidate) -> Edit | None:
    about = (
        "A shorter window follows the star more closely. The transits are masked from the trend."
    )
    form = Form(parent, "Change the detrending", about, "Refit")
    window = form.number("Window (days)", candidate.correction.detrend_days or nan, "automatic")

    def read() -> Edit:
        days, least = window.value(), candidate.ephemeris.duration
        if days < least:
            raise UsageError(f"the window must be longer than the transit, {least:.2g} days")
        if not window.is_changed():
            return lambda latest: latest.correction
        return lambda latest: replace(latest.correction, detrend_days=None if isnan(days) else days)

    return form.ask(read)


def _times(result: StarResult) -> str:
    return time_name(result.time_offset) + " or BJD" * bool(result.time_offset)


def _own_time(box: Number, result: StarResult) -> float:
    """Of the two readings of a typed time, the one that lies nearer to the data."""
    time = box.value()
    return min(time, time - (result.time_offset or 0.0), key=lambda t: abs(t - result.start))
