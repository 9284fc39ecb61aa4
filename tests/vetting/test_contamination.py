"""A scene of two stars on a small detector, one of which dips."""

import re
from dataclasses import replace

import numpy as np
import pytest

from dtvet.lightcurve import Pixels, Segment
from dtvet.vetting.examine import examine
from dtvet.vetting.verdict import verdict
from tests.transits import HALF_HOUR, SUN, Orbit, observed, sector

TIME = sector()
TARGET, NEIGHBOUR = (5.2, 4.9), (6.9, 5.8)
PLANET = Orbit(ratio=0.06)
ROWS, COLUMNS = np.mgrid[:11, :11]
SEGMENTS = (Segment("one", "a", "", 0, 13), Segment("two", "b", "", 14.2 + HALF_HOUR, 27))


def spot(place):
    """A Moffat profile, which is not the Gaussian that the difference image fits."""
    profile = (1 + ((COLUMNS - place[0]) ** 2 + (ROWS - place[1]) ** 2) / 2) ** -3.0
    return profile / profile.sum()


def scene(target, neighbour):
    light = np.multiply.outer(target + 0 * TIME, 1e7 * spot(TARGET))
    light += np.multiply.outer(neighbour + 0 * TIME, 1e6 * spot(NEIGHBOUR))
    frames = np.random.default_rng(1).normal(light, np.sqrt(light + 1e4))
    distance = np.hypot(COLUMNS - 5, ROWS - 5)
    small, main, large = (frames[:, distance < radius].sum(axis=1) for radius in (1.2, 2.3, 3.5))
    inside = distance < 2.3
    extras = {
        "centroid_col": frames[:, inside] @ COLUMNS[inside] / main,
        "centroid_row": frames[:, inside] @ ROWS[inside] / main,
        "flux_small": small / np.median(small),
        "flux_large": large / np.median(large),
    }
    pixels = (Pixels(TIME, frames, inside, TARGET, 21.0),)
    curve = observed(TIME, 0.0, extras=extras, pixels=pixels)
    return replace(curve, flux=main / np.median(main))


def statuses(found):
    return {check.name: check.status for check in found.checks}


def test_an_off_target_binary_fails_centroid_aperture_and_difference_image():
    found = examine(scene(1.0, replace(PLANET, ratio=0.25).flux(TIME)), PLANET.guess)
    status = statuses(found)
    assert status["centroid"] == status["difference_image"] == status["aperture"] == "fail"
    assert found.difference_images[0].source == pytest.approx(NEIGHBOUR, abs=0.15)
    assert verdict(found.checks, found.features) == "FP"


def test_an_on_target_planet_passes_them():
    found = examine(scene(PLANET.flux(TIME), 1.0), PLANET.guess)
    status = statuses(found)
    assert status["centroid"] == status["difference_image"] == status["aperture"] == "pass"
    assert found.difference_images[0].source == pytest.approx(TARGET, abs=0.15)
    assert get_check(found, "centroid").value < 0.1
    assert verdict(found.checks, found.features) == "PC"


def test_missing_pixels_and_an_unknown_position_do_not_stop_the_difference_image():
    curve = scene(PLANET.flux(TIME), 1.0)
    frames = curve.pixels[0].flux.copy()
    frames[:, 0], frames[::50] = np.nan, np.nan
    pixels = replace(curve.pixels[0], flux=frames, target=(np.nan, np.nan))
    found = examine(replace(curve, pixels=(pixels,)), PLANET.guess)
    assert found.difference_images[0].target == pytest.approx(TARGET, abs=0.2)
    assert statuses(found)["difference_image"] == "pass"


def test_a_dip_too_faint_to_locate_is_not_passed():
    status = statuses(examine(scene(1.0, 1.0), PLANET.guess))
    assert status["centroid"] == status["difference_image"] == "could not run"


@pytest.mark.parametrize(("rise", "expected"), [(0, "pass"), (2000, "fail")])
def test_a_background_that_rises_under_the_events_fails(rise, expected):
    dip = 1 - PLANET.flux(TIME)
    background = 100 + 2 * TIME + rise * dip + np.random.default_rng(5).normal(size=TIME.size)
    curve = observed(TIME, 1 - dip, extras={"background": background})
    assert statuses(examine(curve, PLANET.guess))["background"] == expected


@pytest.mark.parametrize(("share", "expected"), [(0.85, "pass"), (0.3, "fail")])
def test_a_depth_that_changes_with_the_sector_fails(share, expected):
    dip = (1 - PLANET.flux(TIME)) * np.where(TIME > 13.5, share, 1)
    diagnostics = examine(observed(TIME, 1 - dip, segments=SEGMENTS), PLANET.guess)
    assert statuses(diagnostics)["depth_by_sector"] == expected
    one, two = diagnostics.segment_depths_ppm.values()
    assert two.value / one.value == pytest.approx(share, abs=0.08)


def get_check(evidence, name):
    return next(check for check in evidence.checks if check.name == name)


def parse_note(check):
    return [float(each) for each in re.findall(r"\d+\.?\d*", check.note.replace(",", ""))]


@pytest.fixture(scope="module")
def blend():
    """The neighbour loses 5% of its light in a box-shaped eclipse."""
    return scene(1.0, 1 - 0.05 * (PLANET.flux(TIME, 0) < 1))


def test_difference_image_recovers_injected_images_and_offset(blend):
    evidence = examine(blend, PLANET.guess)
    (image,), check = evidence.difference_images, get_check(evidence, "difference_image")
    direct, difference = 1e7 * spot(TARGET) + 1e6 * spot(NEIGHBOUR), 5e4 * spot(NEIGHBOUR)
    noise = np.sqrt(direct + 1e4)
    assert (np.abs(image.direct - direct) < 0.6 * noise).all()
    assert (np.abs(image.difference - difference) < 0.8 * noise).all()
    offset = np.hypot(*np.subtract(NEIGHBOUR, TARGET))
    assert parse_note(check) == pytest.approx(
        [offset, image.error, 21 * offset], rel=0.04, abs=0.01
    )
    distance = np.hypot(*np.subtract(image.source, TARGET))
    assert check.value == pytest.approx(distance - 3 * image.error)


@pytest.mark.parametrize(
    ("survey", "magnitude", "is_saturated"),
    [
        ("TESS", 6.7, True),
        ("TESS", 6.9, False),
        ("Kepler", 11.2, True),
        ("Kepler", 11.4, False),
        ("K2", 11.2, True),
        ("K2", 11.4, False),
        ("TESS", np.nan, False),
        ("other", 2.0, False),
    ],
)
def test_difference_image_check_does_not_run_for_saturated_star(
    blend, survey, magnitude, is_saturated
):
    curve = replace(blend, survey=survey, star=replace(SUN, mag=magnitude))
    check = get_check(examine(curve, PLANET.guess), "difference_image")
    assert check.status == ("could not run" if is_saturated else "fail")
    assert ("saturated" in check.note) == is_saturated


def test_difference_image_check_uses_segment_with_highest_snr(blend):
    pixels = (*scene(1.0, 1.0).pixels, *blend.pixels)
    assert (
        statuses(examine(replace(blend, pixels=pixels), PLANET.guess))["difference_image"] == "fail"
    )


def test_difference_image_needs_frames_on_both_sides_of_transit(blend):
    (pixels,), is_before = blend.pixels, PLANET.epoch + PLANET.duration / 2 > TIME
    pixels = replace(pixels, time=TIME[is_before], flux=pixels.flux[is_before])
    check = get_check(examine(replace(blend, pixels=(pixels,)), PLANET.guess), "difference_image")
    assert check.status == "could not run" and "before, in and after" in check.note


def make_extras(noise, **signals):
    rng = np.random.default_rng(3)
    return {name: values + rng.normal(0, noise, TIME.size) for name, values in signals.items()}


def run_centroid_check(orbit, direction=1):
    """Return the check for a source 2 pixels off centre, and its white-noise error."""
    flux, noise = orbit.flux(TIME), 0.2 * orbit.depth
    shift = (1 - 1 / flux) * direction
    extras = make_extras(noise, centroid_col=5 + 1.2 * shift, centroid_row=4 - 1.6 * shift)
    evidence = examine(observed(TIME, flux, extras=extras, segments=SEGMENTS), orbit.guess)
    return get_check(evidence, "centroid"), noise * (1 - orbit.depth) / np.linalg.norm(1 - flux)


@pytest.mark.parametrize("ratio", [0.06, 0.4])
def test_centroid_check_recovers_distance_to_source(ratio):
    check, white_error = run_centroid_check(replace(PLANET, ratio=ratio))
    distance, error = parse_note(check)
    assert distance == pytest.approx(2, abs=0.12)
    # The local trend's uncertainty nearly doubles the scatter over noise realisations.
    assert 1.3 < error / white_error < 2.2
    assert 2.5 * error < distance - check.value < 4.5 * error


@pytest.mark.xfail(strict=True, reason="shifts that differ between sectors are counted as noise")
def test_centroid_check_fails_if_camera_rotates_between_sectors():
    check, _ = run_centroid_check(PLANET, np.where(TIME > 13.5, -1, 1))
    assert check.status == "fail"


@pytest.mark.parametrize(("sign", "expected_note"), [(1, "it rises"), (-1, "it falls")])
def test_background_check_gives_direction_and_discounts_leaked_starlight(sign, expected_note):
    dip = 1 - PLANET.flux(TIME)
    extras = make_extras(1.0, background=100 + sign * 2000 * dip)
    evidence = examine(observed(TIME, 1 - dip, extras=extras), PLANET.guess)
    check = get_check(evidence, "background")
    white_sigma = 2000 * np.linalg.norm(dip) / np.hypot(1, 0.1 * evidence.fit.snr)
    # The local trend's uncertainty nearly doubles the white-noise error.
    assert check.note == expected_note and 1.3 < white_sigma / check.value < 2.2


def test_aperture_check_compares_largest_with_smallest():
    dip = 1 - PLANET.flux(TIME)
    extras = make_extras(1e-5, flux_small=1 - 0.8 * dip, flux_large=1 - 1.2 * dip)
    check = get_check(
        examine(observed(TIME, 1 - dip, 1e-5, extras=extras), PLANET.guess), "aperture"
    )
    assert parse_note(check) == pytest.approx(1e6 * PLANET.depth * np.array([1.2, 0.8]), rel=0.02)
    # With negligible noise the error is its floor, 8% of the smaller aperture's depth.
    assert check.value == pytest.approx(0.4 / (0.08 * 0.8), rel=0.02)


def test_sector_check_names_outlier_and_its_significance():
    segments = tuple(
        Segment(name, name, "", start, start + 9) for name, start in (("c", 18), ("a", 0), ("b", 9))
    )
    dip = (1 - PLANET.flux(TIME)) * np.where((TIME > 9) & (TIME < 18), 0.6, 1)
    evidence = examine(observed(TIME, 1 - dip, 1e-5, segments=segments), PLANET.guess)
    check, depth_ppm = get_check(evidence, "depth_by_sector"), 1e6 * PLANET.depth
    depths = {name: each.value / depth_ppm for name, each in evidence.segment_depths_ppm.items()}
    assert depths == pytest.approx({"a": 1, "b": 0.6, "c": 1}, abs=0.02)
    # With negligible noise each sector's error is its floor, 10% of the fitted depth.
    expected = 0.4 * depth_ppm / (0.1 * evidence.fit.depth_ppm.value * np.sqrt(1 + 1 / 2))
    assert check.note == "most in b" and check.value == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("kind", ["constant", "missing in transit"])
def test_unusable_background_is_not_checked(kind):
    flux = PLANET.flux(TIME)
    is_near_transit = PLANET.guess.in_transit(TIME, 2)
    with_holes = make_extras(1.0, background=np.where(is_near_transit, np.nan, 100))
    extras = {"background": np.ones(TIME.size)} if kind == "constant" else with_holes
    evidence = examine(observed(TIME, flux, extras=extras), PLANET.guess)
    assert evidence.background is None and statuses(evidence)["background"] == "could not run"


def test_transit_centred_before_sector_start_belongs_to_that_sector():
    time = TIME[(TIME < 9) | (TIME > 16.81)]  # a transit is centred on 16.8
    segments = (Segment("a", "a", "", 0, 9), Segment("b", "b", "", 16.81, 27))
    dip = (1 - PLANET.flux(time)) * np.where(time > 9, 0.5, 1)
    evidence = examine(observed(time, 1 - dip, 1e-5, segments=segments), PLANET.guess)
    assert evidence.event_times[3] < 16.81
    assert evidence.segment_depths_ppm["a"].value == pytest.approx(
        evidence.event_depth_ppm[:3].mean(), rel=0.005
    )


@pytest.mark.parametrize(("distance", "expected"), [(0, "could not run"), (30, "fail")])
def test_imprecise_centroid_is_checked_only_if_shift_is_significant(distance, expected):
    dip = 1 - PLANET.flux(TIME)
    extras = make_extras(8 * PLANET.depth, centroid_col=distance * dip, centroid_row=0)
    assert (
        statuses(examine(observed(TIME, 1 - dip, extras=extras), PLANET.guess))["centroid"]
        == expected
    )


def test_centroid_noise_does_not_accumulate_over_sectors():
    segments = tuple(Segment(str(n), "a", "", 3.1 * n, 3.1 * (n + 1)) for n in range(9))
    extras = make_extras(0.2 * PLANET.depth, centroid_col=5, centroid_row=4)
    curve = observed(TIME, PLANET.flux(TIME), extras=extras, segments=segments)
    check = get_check(examine(curve, PLANET.guess), "centroid")
    distance, error = parse_note(check)
    assert check.value == 0 and distance < 3 * error


def test_aperture_check_includes_errors_of_both_depths():
    dip = 1 - PLANET.flux(TIME)
    extras = make_extras(3e-3, flux_small=1 - dip, flux_large=1 - 2 * dip)
    evidence = examine(observed(TIME, 1 - dip, extras=extras), PLANET.guess)
    small, large = (evidence.aperture_depths_ppm[name] for name in ("small", "large"))
    error = np.linalg.norm([small.error, large.error, 0.08 * small.value])
    assert get_check(evidence, "aperture").value == pytest.approx(
        (large.value - small.value) / error
    )
