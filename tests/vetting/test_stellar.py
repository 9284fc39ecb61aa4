import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.lightcurve import Star
from dtvet.vetting.stellar import density_of, dwarf_radius, limb_darkening, resolve


def test_an_unknown_star_is_the_sun_and_says_so():
    star = resolve(Star(teff=-999, radius=0))
    assert (star.teff, star.radius, star.mass) == (5772, 1, 1)
    assert set(star.assumed) == {"teff", "logg", "radius", "mass"}
    assert math.isnan(star.density)


@pytest.mark.parametrize(("teff", "radius"), [(4001, 0.595), (5772, 1.007), (6999, 1.545)])
def test_j_minus_h_gives_ngtss_radius(teff, radius):
    star = resolve(Star(j_mag=10 + (7188.2 - teff) / 4369.5, h_mag=10))
    assert (star.teff, star.radius) == pytest.approx((teff, radius), rel=3e-3)
    assert star.assumed == ()


def test_j_minus_h_is_not_used_outside_its_range_or_for_a_giant():
    assert "radius" in resolve(Star(j_mag=11, h_mag=10)).assumed
    assert "radius" in resolve(Star(j_mag=10.5, h_mag=10, logg=2.5)).assumed


def test_gaias_colour_and_luminosity_give_the_radius():
    star = resolve(Star(bp_rp=0.82, luminosity=4.0))
    assert star.known("radius") == pytest.approx(2.0, rel=0.01)


def test_gravity_and_radius_give_the_mass():
    assert resolve(Star(radius=1.23, logg=4.35)).known("mass") == pytest.approx(1.235, rel=0.01)


def test_a_radius_from_the_temperature_alone_is_only_assumed():
    star = resolve(Star(teff=3400))
    assert star.radius < 0.4
    assert "radius" in star.assumed


NAMES = ("teff", "logg", "radius", "mass", "bp_rp", "luminosity", "j_mag", "h_mag")


@given(st.dictionaries(st.sampled_from(NAMES), st.floats() | st.floats(0.1, 6)))
def test_any_star_resolves_once_and_for_all(values):
    star = resolve(Star(**values))
    assert min(star.teff, star.radius, star.mass) > 0
    assert math.isfinite(star.logg)
    again = resolve(star)
    assert (again.radius, again.assumed) == (pytest.approx(star.radius), star.assumed)


@pytest.mark.parametrize(
    ("given_values", "expected", "assumed"),
    [
        ({"teff": 2886, "luminosity": 0.01}, {"radius": 0.4}, ""),
        ({"mass": 2, "logg": 4.438 - math.log10(8)}, {"radius": 4, "mass": 2}, "teff"),
        ({"teff": 5770, "luminosity": -999}, {"radius": 1.01}, "logg radius mass"),
        ({"teff": 5770, "luminosity": 1e8}, {"radius": 1.01}, "logg radius mass"),
        ({"mass": 1.6, "radius": 4}, {"logg": 3.438}, "teff"),
        ({"radius": 1.59}, {"mass": 1.59**1.25}, "teff"),
        ({"radius": 1.61}, {"mass": 1.61**1.25}, "teff logg mass"),
        ({"radius": 0.081}, {"mass": 0.081 * 0.6**0.25}, "teff"),
        ({"radius": 0.079}, {"mass": 0.079 * 0.6**0.25}, "teff logg mass"),
        ({"radius": 10}, {"mass": 2, "logg": 4.438 + math.log10(0.02)}, "teff logg mass"),
        ({"radius": 5.4, "logg": 4.438}, {"mass": 5.4**2}, "teff"),
        ({"radius": 5.5, "logg": 4.438}, {"mass": 2, "logg": 4.438}, "teff mass"),
        ({"radius": 0.23, "logg": 4.438}, {"mass": 0.23**2}, "teff"),
        ({"radius": 0.22, "logg": 4.438}, {"mass": 0.22 * 0.6**0.25}, "teff"),
        ({"teff": 5000, "bp_rp": 0.38, "j_mag": 9.2, "h_mag": 9}, {"teff": 5000}, ""),
        ({"bp_rp": 0.38, "j_mag": 9.2, "h_mag": 9}, {"teff": 7220}, ""),
        ({"radius": 0.7, "j_mag": 9.2, "h_mag": 9}, {"radius": 0.7}, ""),
        ({"teff": 5772, "luminosity": 4, "mass": 1, "logg": 4.438}, {"radius": 2}, ""),
        ({"logg": 3.8, "j_mag": 9.2, "h_mag": 9}, {"teff": 6314.3}, ""),
        ({"logg": 3.79, "j_mag": 9.2, "h_mag": 9}, {"teff": 6314.3}, "radius mass"),
        ({"j_mag": 9.04, "h_mag": 9}, {"teff": 5772}, "teff logg radius mass"),
        ({"j_mag": 9.73, "h_mag": 9}, {"teff": 5772}, "teff logg radius mass"),
        ({"bp_rp": -0.1}, {"teff": 5772}, "teff logg radius mass"),
        ({"bp_rp": 4.7}, {"teff": 5772}, "teff logg radius mass"),
        ({"radius": 3, "assumed": ("radius",)}, {"radius": 1}, "teff logg radius mass"),
    ],
)
def test_resolve_fills_gaps_in_documented_order(given_values, expected, assumed):
    star = resolve(Star(**given_values))
    assert {name: getattr(star, name) for name in expected} == pytest.approx(expected)
    assert star.assumed == tuple(assumed.split())


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("teff", 1000, 200_000), ("logg", 0.01, 10), ("radius", 0.003, 3000), ("mass", 0.005, 300)],
)
def test_resolve_treats_unphysical_value_as_missing(name, low, high):
    values = (0.99 * low, low, high, 1.01 * high)
    assumed = [name in resolve(Star(**{name: value})).assumed for value in values]
    assert assumed == [True, False, False, True]


@pytest.mark.parametrize(
    ("bp_rp", "teff", "radius"),
    [
        *((-0.04, 9700, 2.19), (0.38, 7220, 1.73), (0.59, 6550, 1.47), (0.82, 5770, 1.01)),
        *((0.98, 5270, 0.81), (1.43, 4440, 0.7), (1.84, 3850, 0.59), (2.5, 3430, 0.36)),
        *((3.35, 3060, 0.2), (4.65, 2680, 0.12)),
    ],
)
def test_colour_gives_dwarf_sequence_of_pecaut_and_mamajek(bp_rp, teff, radius):
    star = resolve(Star(bp_rp=bp_rp))
    assert (star.known("teff"), star.radius) == pytest.approx((teff, radius))


def test_density_of_earths_orbit_is_solar():
    assert density_of(215.03, 365.256) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(("density", "radius"), [(1, 1), (4, 0.5), (1000, 0.1), (0.01, 2)])
def test_dwarf_radius_is_clipped_to_main_sequence(density, radius):
    assert dwarf_radius(density) == pytest.approx(radius)


@pytest.mark.parametrize(
    ("teff", "expected"),
    [
        *((2000, (0.18, 0.44)), (4100, (0.38, 0.25)), (6150, (0.29, 0.27)), (9000, (0.17, 0.245))),
        (math.nan, limb_darkening(Star(teff=5772))),
    ],
)
def test_limb_darkening_interpolates_in_temperature(teff, expected):
    assert limb_darkening(Star(teff=teff)) == pytest.approx(expected)
