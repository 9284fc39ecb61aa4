"""Where a value lies along an axis, and where the axis has its ticks."""

from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from dtvet.arrays import Floats

type Tick = tuple[float, str]  # a position and its label


@dataclass(frozen=True, eq=False)
class Axis:
    """Layers hold values in the axis's unit; a renderer draws them at `place(values)`.

    `low` and `high` are the values at the two ends before any zoom.
    """

    label: str = ""
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    #: Rising values and their positions, for an axis of time that skips what has no data.
    knots: tuple[Floats, Floats] | None = None
    #: Values and their names, in place of round numbers.
    named: tuple[tuple[float, str], ...] | None = None

    def place(self, values: Floats | float) -> Floats:
        if self.log:
            return np.asarray(np.log10(np.maximum(values, 1e-300)))
        return np.asarray(values) if self.knots is None else _follow(values, *self.knots)

    def value(self, positions: Floats | float) -> Floats:
        """The inverse of `place`."""
        if self.log:
            return np.asarray(10.0 ** np.minimum(positions, 300))
        if self.knots is None:
            return np.asarray(positions)
        return _follow(positions, self.knots[1], self.knots[0])

    @property
    def limits(self) -> tuple[float, float]:
        """The positions of the two ends."""
        return float(self.place(self.low)), float(self.place(self.high))

    def ticks(self, low: float, high: float, count: int) -> list[Tick]:
        """At most about `count` ticks between two positions."""
        count = max(count, 2)
        if self.named is not None:
            ticks = [(float(self.place(value)), name) for value, name in self.named]
            inside = [tick for tick in ticks if low <= tick[0] <= high]
            return inside[:: ceil(len(inside) / count) or 1]
        if self.log and high - low > 1:
            return _log_ticks(low, high, count)
        first, last = float(self.value(low)), float(self.value(high))
        stretches = [(first, last)]
        if self.knots is not None:
            kept = np.clip(self.knots[0], first, last).reshape(-1, 2)
            stretches = [(start, end) for start, end in kept.tolist() if end > start]
        step = _round_step((last - first if self.log else high - low) / count)
        values = [
            step * index
            for start, end in stretches
            for index in range(ceil(start / step), floor(end / step) + 1)
        ]
        places = self.place(np.array(values)).tolist()
        largest = max(abs(first), abs(last))
        return [
            (at, _label(value, step, largest)) for at, value in zip(places, values, strict=True)
        ]


def spanning(label: str, *values: Floats, margin: float = 0.06, log: bool = False) -> Axis:
    """An axis that holds all these values, with a margin at each end."""
    scale = Axis(log=log)
    joined = np.concatenate([np.ravel(part) for part in values])
    places = scale.place(joined[np.isfinite(joined) & ((joined > 0) | (not log))])
    low, high = (float(places.min()), float(places.max())) if places.size else (0.0, 1.0)
    room = margin * (high - low) if high > low else max(abs(high) * 0.1, 0.5)
    return Axis(label, float(scale.value(low - room)), float(scale.value(high + room)), log)


def skipping(starts: Floats, ends: Floats, gap: float) -> tuple[Floats, Floats]:
    """Knots that lay these stretches side by side, `gap` apart."""
    values = np.column_stack((starts, ends)).ravel()
    steps = np.diff(values, prepend=values[0])
    steps[2::2] = gap
    return values, np.cumsum(steps)


def _follow(values: Floats | float, old: Floats, new: Floats) -> Floats:
    """Interpolate between the knots, and carry on at a slope of one beyond them."""
    return np.asarray(np.interp(values, old, new) + values - np.clip(values, old[0], old[-1]))


def _label(value: float, step: float, largest: float) -> str:
    """Short enough for a panel's margin, unless its neighbours differ only in the last digits."""
    text = f"{value:.{max(0, -floor(log10(step) + 1e-9))}f}"
    if value and step > largest / 100 and (largest >= 1e12 or largest < 1e-3):
        text = f"{value:.3g}".replace("e-0", "e-").replace("e+", "e")
    elif value and step > largest / 100 and largest >= 1e4:
        thousands = int(log10(largest) // 3)
        text = f"{value / 1000**thousands:g}{' kMG'[thousands]}"
    return text.replace("-", "−")


def _round_step(rough: float) -> float:
    decade = 10.0 ** floor(log10(max(rough, 1e-12)))
    return next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough * 0.999)


def _log_ticks(low: float, high: float, count: int) -> list[Tick]:
    factors = (1, 2, 5) if 3 * (high - low) <= count else (1, 3) if high - low < 2 else (1,)
    stride = max(1, ceil((high - low) / count))
    return [
        (power + log10(factor), _label(*[factor * 10.0**power] * 3))
        for power in range(max(floor(low), -300), min(ceil(high), 300) + 1, stride)
        for factor in factors
        if low <= power + log10(factor) <= high
    ]
