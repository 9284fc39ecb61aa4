"""Exact values read from archive products, alone and joined."""

import numpy as np
import pytest

from dtvet.io.read import ReadOptions, StarFiles, inspect_file, read_file, read_star
from tests.ioproducts import days, dipped, pixel_file, qlp, spoc, write_fits

TIME = 1500 + np.arange(32) / 32
FLUX = np.where(np.arange(32) == 21, 0.75, 1.0)
ONES = np.ones(32)
BITS = 2 ** np.arange(32)
TESS_BITS = {0, 1, 2, 3, 4, 5, 7, 14}
KEPLER_BITS = {0, 1, 2, 3, 5, 8, 14, 16, 20}
QLP_CARDS = {"ORIGIN": "MIT/QLP"}


@pytest.mark.parametrize(
    ("columns", "cards", "expected_bits"),
    [
        ({"PDCSAP_FLUX": ONES, "QUALITY": BITS}, {"TELESCOP": "TESS"}, TESS_BITS),
        ({"PDCSAP_FLUX": ONES, "SAP_QUALITY": BITS}, {"TELESCOP": "Kepler"}, KEPLER_BITS),
        ({"PDCSAP_FLUX": ONES, "SAP_QUALITY": BITS}, {"MISSION": "K2"}, KEPLER_BITS),
        ({"SAP_FLUX": ONES, "QUALITY": BITS}, QLP_CARDS, TESS_BITS | {12}),
        ({"SAP_FLUX": ONES, "DET_FLUX": ONES, "QUALITY": BITS}, QLP_CARDS, TESS_BITS | {29, 30}),
        ({"CORR_FLUX": ONES, "RAW_FLUX": ONES, "QUALITY": BITS}, {}, TESS_BITS | {17, 18}),
        ({"FLUX": ONES, "FRAW": ONES, "QUALITY": BITS}, {}, KEPLER_BITS | {22, 23}),
        ({"CAL_PSF_FLUX": ONES, "TESS_FLAGS": BITS * (BITS > 8)}, {}, set(range(4, 32))),
        ({"T": TIME, "FCOR": ONES, "MOVING": 1 * (BITS == 4)}, {}, {2}),
        ({"FLUX": ONES, "QUALITY": BITS}, {"CREATOR": "lightkurve", "MISSION": "K2"}, KEPLER_BITS),
    ],
    ids=[
        *("SPOC", "Kepler", "K2", "old QLP", "new QLP", "eleanor", "EVEREST", "TGLC", "K2SFF"),
        "lightkurve",
    ],
)
def test_product_rejects_documented_quality_bits(tmp_path, columns, cards, expected_bits):
    """Row n has bit n set. Bit 9 is not asserted, as TESS sets it on some transit edges."""
    curve = read_file(write_fits(tmp_path / "a.fits", {"TIME": TIME} | columns, cards))
    rejected_bits = set(np.flatnonzero(~np.isin(TIME, curve.time)).tolist())
    assert rejected_bits - {9} == expected_bits - {9}


def test_tasoc_quality_bit_0_rejects_row(tmp_path):
    columns = {"TIME": TIME, "FLUX_CORR": 0 * ONES, "PIXEL_QUALITY": 0 * BITS}
    columns["QUALITY"] = BITS * np.isin(BITS, (1, 32))
    curve = read_file(write_fits(tmp_path / "a.fits", columns, {"ORIGIN": "TASOC"}))
    assert curve.time.tolist() == TIME[1:].tolist()


def test_mission_product_keeps_flux_errors_extras_and_stellar_parameters(tmp_path):
    columns = {"TIME": np.append(TIME[:-1], 0), "PDCSAP_FLUX": 800 * FLUX, "SAP_FLUX": 900 * ONES}
    columns |= {"PDCSAP_FLUX_ERR": 8 * ONES, "SAP_FLUX_ERR": 18 * ONES, "SAP_BKG": 5 * ONES}
    columns |= {"MOM_CENTR1": 100 * ONES, "MOM_CENTR2": 200 * ONES}
    cards = {"TELESCOP": "Kepler", "KEPLERID": 757450, "QUARTER": 0, "TEFF": 5100, "LOGG": 4.5}
    cards |= {"RADIUS": 0.8, "MASS": 0.9, "KEPMAG": 15.25, "JMAG": 13.5, "HMAG": 13.25}
    path = write_fits(tmp_path / "a.fits", columns, cards | {"RA_OBJ": 0.0, "DEC_OBJ": 36.5})
    curve = read_file(path)
    assert (curve.star_id, curve.time_offset) == ("KIC 757450", 2454833)
    assert (curve.segments[0].name, curve.segments[0].field) == ("quarter 0", "Kepler quarter 0")
    assert curve.flux.tolist() == FLUX[:-1].tolist() and curve.error == pytest.approx(0.01)
    extras = {name: values[0] for name, values in curve.extras.items()}
    assert extras == {"centroid_col": 100, "centroid_row": 200, "background": 5}
    star = curve.star
    assert (star.teff, star.logg, star.radius, star.mass) == (5100, 4.5, 0.8, 0.9)
    assert (star.mag, star.j_mag, star.h_mag, star.ra, star.dec) == (15.25, 13.5, 13.25, 0, 36.5)
    assert read_file(path, ReadOptions(value_column="SAP_FLUX")).error == pytest.approx(0.02)
    assert read_file(path, ReadOptions(error_column="sap_bkg")).error == pytest.approx(5 / 800)


def test_zero_stellar_parameter_is_unknown(tmp_path):
    star = read_file(spoc(tmp_path / "a.fits", TESSMAG=0.0, LOGG=0.0, TEFF=5000)).star
    assert np.isnan([star.mag, star.logg]).all() and star.teff == 5000


@pytest.mark.parametrize(
    ("columns", "cards", "expected_error"),
    [
        ({"CORR_FLUX": 50 * FLUX, "RAW_FLUX": 200 * ONES, "FLUX_ERR": 2 * ONES}, {}, 0.01),
        ({"cal_psf_flux": FLUX, "cal_aper_flux": ONES}, {"CPSF_ERR": 0.02, "CAPE_ERR": 0.5}, 0.02),
        ({"cal_psf_flux": ONES * np.nan, "cal_aper_flux": FLUX}, {"CAPE_ERR": 0.03}, 0.03),
        ({"BTJD": TIME, "LC1_AP1": FLUX, "ELC1_AP1": 0.04 * ONES, "FLAG_AP1": BITS}, {}, 0.04),
        ({"FLUX": 10 * FLUX + TIME - TIME.mean(), "TRPOSI": TIME, "ERROR": ONES / 2}, {}, 0.05),
        ({"FLUX": FLUX, "FRAW": ONES, "FRAW_ERR": 0.06 * ONES}, {}, 0.06),
        ({"SAP_FLUX": FLUX, "KSPSAP_FLUX_ERR": 0.07 * ONES}, QLP_CARDS, 0.07),
    ],
    ids=["eleanor", "TGLC PSF", "TGLC aperture", "DIAmante", "K2SC", "EVEREST", "QLP"],
)
def test_product_flux_and_error_are_exact(tmp_path, columns, cards, expected_error):
    curve = read_file(write_fits(tmp_path / "a.fits", {"TIME": TIME} | columns, cards))
    assert curve.flux == pytest.approx(FLUX) and curve.error == pytest.approx(expected_error)


def test_qlp_apertures_get_trend_of_main_aperture(tmp_path):
    trend = 1 + (TIME - TIME.mean()) / 100
    small, large = FLUX**2, FLUX**0.5
    columns = {"TIME": TIME, "SAP_FLUX": trend * FLUX, "KSPSAP_FLUX": FLUX}
    columns |= {"KSPSAP_FLUX_SML": 3 * small, "KSPSAP_FLUX_LAG": large}
    extras = read_file(write_fits(tmp_path / "a.fits", columns, QLP_CARDS)).extras
    for name, flux in (("flux_small", small * trend), ("flux_large", large * trend)):
        assert extras[name] == pytest.approx(flux / np.median(flux))


def test_cdips_apertures_are_converted_from_magnitudes(tmp_path):
    columns = {f"PCA{n}": 12 - 2.5 * np.log10(FLUX**n) for n in (1, 2, 3)}
    columns |= {"TMID_BJD": TIME + 2457000, "IRM2": 12 * ONES, "IRQ2": ["G", "0"] * 16}
    curve = read_file(write_fits(tmp_path / "a.fits", columns))
    assert curve.flux == pytest.approx(FLUX**2)
    assert curve.extras["flux_small"] == pytest.approx(FLUX)
    assert curve.extras["flux_large"] == pytest.approx(FLUX**3)


def test_early_kepler_release_has_reduced_julian_dates(tmp_path):
    columns = {"barytime": TIME + 53500, "ap_corr_flux": FLUX}
    reading = inspect_file(write_fits(tmp_path / "a.fits", columns, {"STARTBJD": 55000.0}))
    assert reading.curve.time[0] + reading.curve.time_offset == 2455000


def test_everest_flux_share_comes_from_crowdsap(tmp_path):
    columns = {"TIME": TIME, "FLUX": FLUX, "FRAW": ONES}
    curve = read_file(write_fits(tmp_path / "a.fits", columns, {"CROWDSAP": 0.75}))
    assert curve.star.flux_share == 0.75


def test_integer_null_value_is_missing(tmp_path):
    columns = {"TIME": TIME, "FLUX": np.where(FLUX < 1, 7, 1000).astype(np.int32)}
    reading = inspect_file(write_fits(tmp_path / "a.fits", columns, table={"TNULL2": 7}))
    assert reading.dropped == {"no value": 1}


def write_sector(path, sector, time, flux=FLUX, **cards):
    """A SPOC file with a momentum dump at row 5, and a centroid that depends on the sector."""
    columns = {"TIME": time, "PDCSAP_FLUX": flux, "SAP_FLUX": flux, "SAP_FLUX_ERR": ONES / 100}
    columns |= {"QUALITY": 32 * (np.arange(32) == 5), "MOM_CENTR1": 100 * sector + flux}
    return write_fits(path, columns, {"TELESCOP": "TESS", "SECTOR": sector} | cards)


def test_join_shifts_times_segments_and_dumps_to_one_offset(tmp_path):
    first = write_sector(tmp_path / "a.fits", 1, TIME, BJDREFI=2457000, TEFF=5000)
    second = write_sector(tmp_path / "b.fits", 2, TIME, BJDREFI=2457030, TEFF=6000, RADIUS=2.0)
    curve = read_star(StarFiles("TIC 1", (first, second)))
    assert curve.time_offset == 2457000
    assert [(part.start, part.end) for part in curve.segments] == [
        (TIME[0], TIME[-1]),
        (TIME[0] + 30, TIME[-1] + 30),
    ]
    assert curve.dumps.tolist() == [TIME[5], TIME[5] + 30]
    assert curve.extras["centroid_col"] == pytest.approx(curve.flux - 1)
    assert (curve.star.teff, curve.star.radius, curve.source) == (5000, 2, str(first))


def test_join_removes_dilution_only_when_flux_shares_differ(tmp_path):
    paths = [
        write_sector(tmp_path / f"{sector}.fits", sector, TIME + 30 * sector, CROWDSAP=fraction)
        for sector, fraction in enumerate((0.5, 0.5, 0.8), 1)
    ]
    options = ReadOptions(value_column="SAP_FLUX")
    equal = read_star(StarFiles("TIC 1", tuple(paths[:2])), options)
    assert (equal.flux.min(), equal.star.flux_share) == (0.75, 0.5)
    mixed = read_star(StarFiles("TIC 1", tuple(paths[1:])), options)
    assert mixed.flux[mixed.flux < 1] == pytest.approx([1 - 0.25 / 0.5, 1 - 0.25 / 0.8])
    assert mixed.error[[0, -1]] == pytest.approx([0.01 / 0.5, 0.01 / 0.8])
    assert mixed.star.flux_share == 1


@pytest.mark.parametrize(
    ("preferred_time", "other_time"),
    [(days(1500, 100, 2), days(1500, 600, 1 / 3)), (days(1500, 100, 2), days(1500, 90, 2))],
    ids=["2 minutes over 20 seconds", "more points"],
)
def test_join_chooses_between_files_of_same_product(tmp_path, preferred_time, other_time):
    other = spoc(
        tmp_path / "a.fits", time=other_time, quality=32 * (np.arange(len(other_time)) < 1)
    )
    preferred = spoc(tmp_path / "b.fits", time=preferred_time)
    curve = read_star(StarFiles("TIC 123", (other, preferred)))
    assert curve.time.tolist() == preferred_time.tolist()
    assert curve.dumps.tolist() == [1500]


@pytest.mark.parametrize(("gap_days", "expected_products"), [(8, set()), (11, {"QLP"})])
def test_join_fills_only_long_gap_from_lesser_product(tmp_path, gap_days, expected_products):
    time = np.append(days(1495, 288), days(1501 + gap_days, 288))
    paths = (spoc(tmp_path / "a.fits", time=time), qlp(tmp_path / "b.fits"))
    curve = read_star(StarFiles("TIC 123", paths))
    assert {part.product for part in curve.segments} == {"TESS-SPOC"} | expected_products
    for part in curve.segments[1:]:
        assert (part.start, part.end) == pytest.approx((1501, 1512 - 1 / 48), abs=1e-6)


def test_momentum_dumps_hours_apart_stay_separate(tmp_path):
    quality = 32 * np.isin(np.arange(32), (4, 5, 8))
    curve = read_file(spoc(tmp_path / "a.fits", time=TIME, quality=quality))
    assert curve.dumps.tolist() == [TIME[4:6].mean(), TIME[8]]


def test_join_shifts_pixel_times_and_drops_duplicate_images(tmp_path):
    paths = [write_sector(tmp_path / "a.fits", 1, TIME, BJDREFI=2457100)]
    paths += [pixel_file(tmp_path / name) for name in ("b.fits", "copy.fits")]
    (images,) = read_star(StarFiles("TIC 123", tuple(paths))).pixels
    assert images.time == pytest.approx(days(1400.0), abs=1e-9)


def test_primary_header_overrides_table_header(tmp_path):
    time = days()
    columns = {"TIME": time, "FLUX": dipped(time)}
    table_cards = {"BJDREFI": 2457000, "TEFF": 3000, "RADIUS": 0.7}
    star = read_file(write_fits(tmp_path / "a.fits", columns, {"TEFF": 6000}, table_cards)).star
    assert (star.teff, star.radius) == (6000, 0.7)
