"""Light curves with known signals for the vetting tests. The signals come from batman."""

from dataclasses import dataclass, replace

import batman
import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve, Star
from dtvet.vetting.stellar import resolve

HALF_HOUR = 1 / 48
SUN = resolve(Star(teff=5772, radius=1.0, mass=1.0))


@dataclass(frozen=True)
class Orbit:
    """A companion of the Sun, unless `a` says otherwise."""

    period: float = 3.1
    epoch: float = 1.3
    ratio: float = 0.1
    impact: float = 0.3
    a: float | None = None
    limb: tuple[float, float] = (0.33, 0.25)

    @property
    def a_over_rstar(self):
        return self.a or 4.208 * self.period ** (2 / 3)

    @property
    def duration(self):
        chord = ((1 + self.ratio) ** 2 - self.impact**2) / (self.a_over_rstar**2 - self.impact**2)
        return self.period / np.pi * np.arcsin(np.sqrt(chord))

    @property
    def depth(self):
        return 1 - self.flux(np.array([self.epoch], float), 0)[0]

    @property
    def guess(self):
        """The ephemeris as a search might give it: a little late, and a little short."""
        return Ephemeris(self.period, self.epoch + 0.05 * self.duration, 0.85 * self.duration)

    def flux(self, time, exposure=HALF_HOUR, samples=15):
        params = batman.TransitParams()
        params.t0, params.per, params.rp = self.epoch, self.period, self.ratio
        params.a, params.ecc, params.w = self.a_over_rstar, 0.0, 90.0
        params.inc = np.degrees(np.arccos(self.impact / params.a))
        params.limb_dark, params.u = "quadratic", list(self.limb)
        # batman samples both ends of an exposure, which would make it too long.
        span = exposure * (samples - 1) / samples
        smear = {"supersample_factor": samples, "exp_time": span} if exposure else {}
        return batman.TransitModel(params, time, **smear).light_curve(params)


def sector(step=HALF_HOUR):
    """The times of 27 days, with a gap in the middle."""
    time = np.arange(0, 27, step)
    return time[(time < 13) | (time > 14.2)]


def observed(time, flux, noise=3e-4, seed=0, exposure=HALF_HOUR, star=SUN, **fields):
    flux = flux + noise * np.random.default_rng(seed).normal(size=time.size)
    error, exposures = np.full(time.size, noise), np.full(time.size, exposure)
    return LightCurve(time, flux, error, exposures, star=star, **fields)


def injected(host, rng):
    """A curve with a random planet of white-noise S/N 10 to 100, and its orbit."""
    orbit = Orbit(
        period=(period := np.exp(rng.uniform(np.log(0.8), np.log(9)))),
        epoch=host.time[0] + rng.uniform(0, period),
        impact=rng.uniform(0, 0.95),
        ratio=0.03,
        limb=(rng.uniform(0.23, 0.43), rng.uniform(0.15, 0.3)),
    )
    exposure = float(np.median(host.exposure))
    snr = np.linalg.norm((1 - orbit.flux(host.time, exposure)) / host.error) + 1e-9
    orbit = replace(orbit, ratio=min(0.03 * np.sqrt(10 ** rng.uniform(1, 2) / snr), 0.2))
    return replace(host, flux=host.flux * orbit.flux(host.time, exposure), star=SUN), orbit


def misses(fit, orbit):
    """Each fitted value's distance from the truth, in its own errors."""
    cycle = round((fit.epoch.value - orbit.epoch) / orbit.period)
    truths = {
        "period_days": orbit.period,
        "epoch": orbit.epoch + cycle * orbit.period,
        "duration_hours": 24 * orbit.duration,
        "depth_ppm": 1e6 * orbit.depth,
        "radius_ratio": orbit.ratio,
        "impact": orbit.impact,
        "a_over_rstar": orbit.a_over_rstar,
    }
    return {
        name: (getattr(fit, name).value - truth) / getattr(fit, name).error
        for name, truth in truths.items()
    }
