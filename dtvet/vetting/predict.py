"""When the next transits will come."""

from math import floor, hypot, isnan

from dtvet.results import Fit, Value


def next_transits(fit: Fit, after: float, count: int = 3) -> list[Value]:
    """The middles of the first transits after a time, with errors, in the light curve's own time.

    The fitted epoch is the one least correlated with the period, so their errors add in quadrature.
    A single transit predicts nothing.
    """
    period, epoch = fit.period_days, fit.epoch
    if isnan(period.value):
        return []
    first = floor((after - epoch.value) / period.value) + 1
    return [
        Value(epoch.value + cycle * period.value, hypot(epoch.error, cycle * period.error))
        for cycle in range(first, first + count)
    ]
