"""The matched filter for one ephemeris: a limb-darkened dip, integrated over each exposure."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, exp, floor, log

import numpy as np

from dtvet.arrays import Floats, Ints, Mask, group_sums
from dtvet.ephemeris import Ephemeris
from dtvet.jit import kernel
from dtvet.search.grid import duration_prior
from dtvet.search.noise import Noise

_LOOKUP_DAYS = 0.01
_DURATIONS = np.geomspace(0.008, 10, 97)
_LOG_FIRST, _LOG_STEP = log(_DURATIONS[0]), log(_DURATIONS[1] / _DURATIONS[0])


def _integrated_shape() -> Floats:
    """The running integral of a small planet's dip at impact 0.45, from first to last contact."""
    x = np.linspace(-1, 1, 257)[1::2]
    radius, impact = 0.06, 0.45
    distance = np.sqrt(impact**2 + x**2 * ((1 + radius) ** 2 - impact**2))
    rim = 1 - np.sqrt(1 - np.minimum(distance, 1 - radius / 2) ** 2)
    dip = np.clip((1 + radius - distance) / (2 * radius), 0, 1) * (1 - 0.35 * rim - 0.22 * rim**2)
    return np.concatenate(([0], np.cumsum(dip / dip.max()) / x.size))


_INTEGRAL = _integrated_shape()


@dataclass(frozen=True, eq=False)
class Match:
    """What the filter gives for each transit that has data."""

    ephemeris: Ephemeris
    cycle: Ints
    signal: Floats  # depth × information
    information: Floats  # 1 / (the depth's variance)

    @cached_property
    def event_snr(self) -> Floats:
        return self.signal / np.sqrt(self.information)

    def subset(self, keep: Mask) -> Match:
        return Match(self.ephemeris, self.cycle[keep], self.signal[keep], self.information[keep])

    @property
    def depth(self) -> float:
        return float(self.signal.sum() / (self.information.sum() + 1e-300))

    @property
    def snr(self) -> float:
        return self.depth * float(np.sqrt(self.information.sum()))


@dataclass(frozen=True, eq=False)
class Filter:
    noise: Noise
    density: float  # the star's, in solar units; NaN if unknown

    @cached_property
    def _points(self) -> tuple[Floats, Floats, Ints]:
        """Times from zero, half exposures, and the first point at or after each step of time."""
        curve = self.noise.curve
        time = curve.time - curve.time[0]
        lookup = np.searchsorted(time, np.arange(0, time[-1] + 2 * _LOOKUP_DAYS, _LOOKUP_DAYS))
        return time, np.clip(curve.exposure, 1e-4, 0.05) / 2, lookup

    @cached_property
    def _gains(self) -> Floats:
        return self.noise.gain(0.85 * _DURATIONS)

    def _state(self, ephemeris: Ephemeris) -> Floats:
        """Period, epoch and duration, with the epoch at the middle of the data."""
        time = self.noise.curve.time
        if ephemeris.single:
            return np.array([1e6, ephemeris.epoch - time[0], ephemeris.duration])
        turns = round((self._middle - ephemeris.epoch) / ephemeris.period)
        epoch = ephemeris.epoch + turns * ephemeris.period
        return np.array([ephemeris.period, epoch - time[0], ephemeris.duration])

    @cached_property
    def _middle(self) -> float:
        return float(self.noise.curve.time.mean())

    def refine(self, ephemeris: Ephemeris, longest: float, halvings: int = 3) -> Ephemeris:
        """Climb to the nearest maximum of the likelihood times the duration's prior."""
        prior = np.where(longest * 1.15 < _DURATIONS, -1e30, 0.0)
        if not ephemeris.single:
            prior += duration_prior(_DURATIONS, ephemeris.period, self.density)
        state = self._state(ephemeris)
        state[2] = min(max(state[2], 1.2 * _DURATIONS[0]), longest, 0.3 * state[0])
        table = np.array([self._gains, prior])
        _climb(*self._points, self.noise.dips, self.noise.weight, _INTEGRAL, table, halvings, state)
        period = np.nan if ephemeris.single else float(state[0])
        return Ephemeris(period, float(state[1] + self.noise.curve.time[0]), float(state[2]))

    def recount(self, ephemeris: Ephemeris) -> Ephemeris:
        """The best count of cycles across long gaps, each count being a narrow peak of its own."""
        time = self.noise.curve.time
        if np.diff(time).max() < 20:
            return ephemeris
        period, duration = ephemeris.period, ephemeris.duration
        pivot = time[time.size // 2]
        epoch = pivot - ephemeris.offset(np.array([pivot]))[0] - time[0]
        step = duration / 3 * period / max(pivot - time[0], time[-1] - pivot)
        periods = period + step * np.arange(-100, 101)
        periods = periods[np.abs(periods / period - 1) < 0.02]
        arrays = (*self._points, self.noise.dips, self.noise.weight, _INTEGRAL)
        sums = [_correlate(*arrays, np.array([p, epoch, duration]), np.empty(0)) for p in periods]
        signal, norm = np.transpose(sums)
        best = periods[np.argmax(signal / np.sqrt(norm + 1e-300))]
        return Ephemeris(float(best), float(epoch + time[0]), duration)

    def template(self, ephemeris: Ephemeris) -> Floats:
        """The dip at each point, 1 at its deepest."""
        dip = np.zeros(self.noise.dips.size)
        _correlate(
            *self._points,
            self.noise.dips,
            self.noise.weight,
            _INTEGRAL,
            self._state(ephemeris),
            dip,
        )
        return dip * (self.noise.weight > 0)

    def match(self, ephemeris: Ephemeris) -> Match:
        """Each transit's signal and information under the exact covariance."""
        dip = self.template(ephemeris)
        inside = np.flatnonzero(dip)
        cycle = ephemeris.cycle(self.noise.curve.time[inside])
        event = np.cumsum(np.diff(cycle, prepend=cycle[:1]) > 0, dtype=np.int64)
        exact = group_sums(event, (dip * self.noise.inverse(dip))[inside])
        # Neighbouring transits' overlap can cancel a faint event's own share.
        usual = group_sums(event, (dip * dip * self.noise.weight)[inside])
        information = np.maximum(exact, 0.02 * usual * self.noise.gain(ephemeris.duration))
        signal = group_sums(event, (dip * self.noise.dips)[inside])
        return Match(ephemeris, np.unique(cycle), signal, information + 1e-300)


@kernel
def _correlate(
    time: Floats,
    half: Floats,
    lookup: Ints,
    dips: Floats,
    weight: Floats,
    integral: Floats,
    state: Floats,
    out: Floats,
) -> tuple[float, float]:
    """Σ m × dips and Σ m² × weight for the template m, which goes into `out` if that has room."""
    period, epoch, duration = state[0], state[1], state[2]
    reach, cells = 0.5 * duration + 0.025, integral.size - 1
    scale, signal, norm = cells / duration, 0.0, 0.0
    for cycle in range(
        ceil((-reach - epoch) / period), floor((time[-1] + reach - epoch) / period) + 1
    ):
        start = epoch + cycle * period - 0.5 * duration
        i = lookup[min(max(int((start - 0.025) / _LOOKUP_DAYS), 0), lookup.size - 1)]
        while i < time.size and time[i] < start + duration + 0.025:
            a = max((time[i] - half[i] - start) * scale, 0.0)
            b = min((time[i] + half[i] - start) * scale, cells - 1e-6)
            if b > a:
                j, k = int(a), int(b)
                below = integral[j] + (a - j) * (integral[j + 1] - integral[j])
                above = integral[k] + (b - k) * (integral[k + 1] - integral[k])
                m = (above - below) * duration / (2 * half[i])
                signal += m * dips[i]
                norm += m * m * weight[i]
                if out.size:
                    out[i] = m
            i += 1
    return signal, norm


@kernel
def _climb(
    time: Floats,
    half: Floats,
    lookup: Ints,
    dips: Floats,
    weight: Floats,
    integral: Floats,
    table: Floats,
    halvings: int,
    state: Floats,
) -> None:
    """A pattern search in the epoch, the drift of the outermost transits and the duration."""
    trial, nowhere = np.empty(3), np.empty(0)
    cycles = max(0.5 * time[-1] / state[0], 1.0)
    best, step, move, failures = -np.inf, 0.2, -1, 0
    for _ in range(400):
        trial[0], trial[1], trial[2] = state[0], state[1], state[2]
        change = step if move % 2 else -step
        if move // 2 == 0:
            trial[1] += change * state[2]
        elif move // 2 == 1:
            trial[0] += change * state[2] / cycles
        elif move // 2 == 2:
            trial[2] = min(trial[2] * exp(1.3 * change), 0.3 * state[0])
        place = min((log(trial[2]) - _LOG_FIRST) / _LOG_STEP, table.shape[1] - 1.001)
        value = -np.inf
        if place >= 0:
            j = int(place)
            gain = table[0, j] + (place - j) * (table[0, j + 1] - table[0, j])
            signal, norm = _correlate(time, half, lookup, dips, weight, integral, trial, nowhere)
            value = 0.5 * signal * abs(signal) / (gain * norm + 1e-300)
            value += table[1, j] + (place - j) * (table[1, j + 1] - table[1, j])
        if value > best + 1e-9:
            state[0], state[1], state[2] = trial[0], trial[1], trial[2]
            best, failures, move = value, 0, max(move, 0)
            continue
        failures, move = failures + 1, (move + 1) % 6
        if failures == 6:
            failures, step, halvings = 0, step / 2, halvings - 1
            if halvings == 0:
                break
