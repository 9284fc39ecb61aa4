"""Fill the gaps in what is known of a star."""

from dataclasses import replace
from math import isnan, log10, nan

import numpy as np

from dtvet.lightcurve import Star

SUN = {"teff": 5772.0, "logg": 4.438, "radius": 1.0, "mass": 1.0}
#: a/R* of a one-day orbit about a star of the Sun's density.
ONE_DAY_ORBIT = 4.208
EARTHS_PER_SUN = 109.08  # in radius

# Outside these ranges a value is a catalogue's mark for "missing", such as 0 or -999.
_PHYSICAL = {
    "teff": (1000.0, 200_000.0),
    "logg": (0.01, 10.0),
    "radius": (0.003, 3000.0),
    "mass": (0.005, 300.0),
    "luminosity": (1e-7, 1e7),
}
# The dwarf sequence, rounded from Pecaut & Mamajek (2013): BP-RP, temperature, radius.
_DWARFS = np.array(
    [
        (-0.04, 9700, 2.19),
        (0.38, 7220, 1.73),
        (0.59, 6550, 1.47),
        (0.82, 5770, 1.01),
        (0.98, 5270, 0.81),
        (1.43, 4440, 0.70),
        (1.84, 3850, 0.59),
        (2.50, 3430, 0.36),
        (3.35, 3060, 0.20),
        (4.65, 2680, 0.12),
    ]
)
# Quadratic limb darkening of dwarfs in a red band such as TESS's: temperature, u1, u2.
_LIMB = np.array(
    [
        (3000, 0.18, 0.44),
        (3700, 0.28, 0.34),
        (4500, 0.48, 0.16),
        (5800, 0.33, 0.25),
        (6500, 0.25, 0.29),
        (8000, 0.19, 0.26),
        (10000, 0.15, 0.23),
    ]
)


def resolve(star: Star) -> Star:
    """The star with a temperature, gravity, radius and mass, and the stand-ins marked as assumed.

    A value that follows from measured ones counts as known, and so does the radius that J-H gives
    a dwarf. A radius guessed from the temperature alone is assumed, as are the Sun's values.
    """
    teff, logg, radius, mass, luminosity = (
        value if low <= (value := star.known(name)) <= high else nan
        for name, (low, high) in _PHYSICAL.items()
    )
    infrared_teff = 7188.2 - 4369.5 * (star.j_mag - star.h_mag)
    infrared_valid = 4000 <= infrared_teff <= 7000
    gravity = 10 ** (logg - SUN["logg"])
    if isnan(teff):
        teff = float(np.interp(star.bp_rp, _DWARFS[:, 0], _DWARFS[:, 1], left=nan, right=nan))
    if isnan(teff) and infrared_valid:
        teff = infrared_teff
    if isnan(radius):
        radius = luminosity**0.5 * (SUN["teff"] / teff) ** 2
    if isnan(radius):
        radius = (mass / gravity) ** 0.5
    if isnan(radius) and infrared_valid and not logg < 3.8:
        radius = _infrared_radius(infrared_teff)
    if isnan(mass) and 0.05 < gravity * radius**2 < 30:
        mass = gravity * radius**2
    if isnan(mass) and 0.08 < radius < 1.6:
        mass = dwarf_mass(radius)
    if isnan(logg):
        logg = SUN["logg"] + log10(mass / radius**2)

    values = {"teff": teff, "logg": logg, "radius": radius, "mass": mass}
    assumed = tuple(name for name, value in values.items() if isnan(value))
    if isnan(radius):
        radius = 1.0 if isnan(teff) else float(np.interp(-teff, -_DWARFS[:, 1], _DWARFS[:, 2]))
    if isnan(mass):
        mass = min(dwarf_mass(radius), 2.0)
    return replace(
        star,
        teff=SUN["teff"] if isnan(teff) else teff,
        logg=SUN["logg"] + log10(mass / radius**2) if isnan(logg) else logg,
        radius=radius,
        mass=mass,
        assumed=assumed,
    )


def _infrared_radius(teff: float) -> float:
    """The relation of Collier Cameron et al. (2007), as NGTS uses it."""
    return float(np.polyval([-3.925e-14, 8.3909e-10, -6.555e-6, 0.02245, -27.9788], teff))


def dwarf_mass(radius: float) -> float:
    """NGTS's M = R^1.25, which is too light for M dwarfs: below 0.6 the mass follows the radius."""
    return float(radius * max(radius, 0.6) ** 0.25)


def dwarf_radius(density: float) -> float:
    """The radius of the main-sequence star that has this density, in solar units."""
    return float(np.clip(density**-0.5, 0.1, 2.0))


def density_of(a_over_rstar: float, period: float) -> float:
    """The density, in solar units, of the star that a circular orbit of this size implies."""
    return (a_over_rstar / ONE_DAY_ORBIT) ** 3 / period**2


def limb_darkening(star: Star) -> tuple[float, float]:
    teff = SUN["teff"] if isnan(star.teff) else star.teff
    u1, u2 = (float(np.interp(teff, _LIMB[:, 0], _LIMB[:, i])) for i in (1, 2))
    return u1, u2
