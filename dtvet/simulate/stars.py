"""Random stars, and what a catalogue would say of them."""

from dataclasses import replace
from math import log10, nan

from numpy.random import Generator

from dtvet.lightcurve import Star
from dtvet.vetting.stellar import SUN, dwarf_mass

# Radii of M, K, G and F, and A dwarfs, and their shares among a transit survey's targets.
_RADII = ((0.13, 0.6), (0.6, 0.85), (0.85, 1.5), (1.5, 2.2))
_SHARES = (0.17, 0.22, 0.53, 0.08)
_SUBGIANTS = 0.15  # among stars massive enough to have evolved


def dwarf(radius: float) -> Star:
    """A main-sequence star of this radius."""
    return _star(max(SUN["teff"] * radius**0.5, 2900.0), radius, dwarf_mass(radius))


def random_star(rng: Generator) -> Star:
    """An M to A dwarf, or a subgiant."""
    young = dwarf(rng.uniform(*_RADII[rng.choice(len(_RADII), p=_SHARES)]))
    evolved = young.radius > 0.9 and rng.random() < _SUBGIANTS
    growth = rng.uniform(1.1, 2.2) if evolved else 1.0
    teff = young.teff * growth**-0.15 * rng.lognormal(0, 0.04)
    star = _star(teff, young.radius * growth, young.mass * rng.lognormal(0, 0.12))
    return replace(star, mag=rng.uniform(7.5, 13.5))


def catalogued(star: Star, rng: Generator) -> Star:
    """The star with a catalogue's errors, which are now and then large, and its gaps."""
    scale = 3.0 if rng.random() < 0.06 else 1.0
    radius = star.radius * rng.lognormal(0, 0.06 * scale)
    teff = star.teff * rng.lognormal(0, 0.02 * scale)
    logg = star.logg + rng.normal(0, 0.08 * scale)
    listed = replace(star, teff=teff, radius=radius, logg=logg, mass=nan, assumed=())
    if rng.random() < 0.7:  # file headers give no more than this
        return listed
    return replace(
        listed,
        mass=star.mass * rng.lognormal(0, 0.1 * scale),
        luminosity=radius**2 * (teff / SUN["teff"]) ** 4,
        bp_rp=17_100 / teff - 2.1,
    )


def _star(teff: float, radius: float, mass: float) -> Star:
    return Star(teff=teff, logg=SUN["logg"] + log10(mass / radius**2), radius=radius, mass=mass)
