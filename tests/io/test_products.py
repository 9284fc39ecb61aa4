import csv
import gzip
import json

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import example, given
from hypothesis import strategies as st

from dtvet.cli import main
from dtvet.errors import InputError
from dtvet.io.read import AmbiguousTable, ReadOptions, inspect_file, read_file
from tests.ioproducts import DEPTH, days, depth_of, dipped, pixel_file, qlp, spoc, write_fits

TIME = days()
FLUX = dipped(TIME)
ERROR = np.full(TIME.size, 1e-4)


def flag(value):
    """Set on the first five rows."""
    return np.where(np.arange(TIME.size) < 5, value, 0).astype(np.int32)


#: The product's name, and its columns and primary header, with five rows flagged as bad.
DESCRIBED = {
    "DIAmante": (
        {"BTJD": TIME, "LC0_AP1": TIME, "LC1_AP1": FLUX, "ELC1_AP1": ERROR, "FLAG_AP1": flag(1)},
        {},
    ),
    "eleanor": (
        {"TIME": TIME, "RAW_FLUX": 200 + 0 * FLUX, "CORR_FLUX": 50 * FLUX}
        | {"FLUX_ERR": 200 * ERROR, "QUALITY": flag(2**17)},
        {"TIC_ID": 1},
    ),
    "TGLC": (
        {"time": TIME, "cal_psf_flux": FLUX * np.nan, "cal_aper_flux": FLUX}
        | {"TESS_flags": flag(0), "TGLC_flags": flag(1)},
        {"ORIGIN": "UCSB/TGLC", "CAPE_ERR": 1e-4},
    ),
    "CDIPS": (
        {"TMID_BJD": TIME + 2457000, "IRM2": 12 - 2.5 * np.log10(FLUX), "IRE2": 1.086 * ERROR}
        | {"IRQ2": np.where(flag(1), "X", "G")},
        {"ORIGIN": "CDIPS"},
    ),
    "TASOC CBV": (
        {"TIME": TIME, "FLUX_CORR": 1e6 * (FLUX - 1), "FLUX_CORR_ERR": 1e6 * ERROR}
        | {"QUALITY": flag(0), "PIXEL_QUALITY": flag(32)},
        {"ORIGIN": "TASOC/Aarhus"},
    ),
    "PATHOS": ({"TIME": TIME, "PSF_FLUX_COR": 900 * FLUX, "DQUALITY": flag(4)}, {}),
    "K2": (
        {"TIME": TIME, "PDCSAP_FLUX": FLUX, "PDCSAP_FLUX_ERR": ERROR, "SAP_QUALITY": flag(2**20)},
        {"TELESCOP": "Kepler", "CAMPAIGN": 4},
    ),
    "EVEREST": (
        {"TIME": TIME, "FLUX": FLUX, "FRAW": TIME, "FRAW_ERR": ERROR}
        | {"QUALITY": flag(2**22) + 2**24 * (FLUX < 0.995)},
        {"TELESCOP": "Kepler"},
    ),
    "K2SC": (
        {"time": TIME, "flux": FLUX + np.sin(9 * TIME) / 50, "trposi": 1 + np.sin(9 * TIME) / 50}
        | {"error": ERROR, "quality": flag(1)},
        {},
    ),
    "NGTS": (
        {"HJD": TIME + 2457000, "SYSFLUX": 3e3 * FLUX, "FLUX_ERR": 3e3 * ERROR, "FLAG": flag(4)},
        {"TELESCOP": "NGTS"},
    ),
}


@pytest.mark.parametrize("name", DESCRIBED)
def test_each_product_keeps_its_depth_errors_and_dates(tmp_path, name):
    reading = inspect_file(write_fits(tmp_path / "a.fits", *DESCRIBED[name]))
    curve = reading.curve
    assert (reading.product, reading.dropped) == (name, {"quality flag": 5})
    assert depth_of(curve) == pytest.approx(DEPTH, rel=0.01)
    assert np.median(curve.error) == pytest.approx(1e-4, rel=0.3)
    origin = 2454833 if curve.survey == "K2" else 2457000
    assert curve.time[0] + curve.time_offset == pytest.approx(TIME[5] + origin, abs=1e-8)


def test_cdips_magnitudes_become_a_dip_at_the_right_date(tmp_path):
    columns = {"TMID_BJD": 2458500 + np.arange(9) / 48, "IRM1": 12 + 0.01 * (np.arange(9) == 4)}
    curve = read_file(write_fits(tmp_path / "a.fits", columns))
    assert curve.time[0] + curve.time_offset - 2457000 == 1500
    assert 1 - curve.flux[4] == pytest.approx(0.0092, abs=5e-5)


def test_the_mask_depends_on_the_product_and_is_recorded(tmp_path):
    quality = np.resize([0, 16, 512, 4096], 600)
    mission = inspect_file(spoc(tmp_path / "a.fits", quality=quality))
    assert (mission.quality_mask, mission.dropped) == (17087, {"quality flag": 300})
    assert inspect_file(qlp(tmp_path / "b.fits", quality=quality)).n_points == 150
    late = qlp(tmp_path / "c.fits", sector=60, quality=np.resize([0, 4096, 2**30], 600))
    assert inspect_file(late).n_points == 400


def test_momentum_dumps_are_read_before_their_rows_are_masked(tmp_path):
    time, quality = TIME.copy(), np.zeros(600, int)
    quality[[100, 101, 400]] = 32
    time[400] = np.nan
    curve = read_file(spoc(tmp_path / "a.fits", time=time, quality=quality))
    assert curve.dumps == pytest.approx([TIME[100:102].mean(), TIME[400]])


@pytest.mark.parametrize("seconds", [20, 120, 200, 1800])
def test_any_sector_and_cadence_is_taken_from_the_file(tmp_path, seconds):
    path = spoc(tmp_path / "a.fits", sector=120, time=days(minutes=seconds / 60), RADIUS=-1.0)
    curve = read_file(path)
    assert curve.exposure * 86400 == pytest.approx(seconds)
    assert curve.segments[0].field == "TESS sector 120 camera 2" and np.isnan(curve.star.radius)


def test_only_flux_that_is_still_diluted_has_a_share(tmp_path):
    path = spoc(tmp_path / "a.fits")
    assert read_file(path).star.flux_share == 1
    assert read_file(path, ReadOptions(value_column="sap_flux")).star.flux_share == 0.5


def test_options_meant_for_other_files_leave_a_product_alone(tmp_path):
    options = ReadOptions("0", "1", value_kind="magnitude", time_offset=5.0)
    plain = write_fits(tmp_path / "b.fits", {"TIME": TIME, "FLUX": FLUX}, {}, {"BJDREFI": 2457000})
    for path in (spoc(tmp_path / "a.fits"), plain):
        curve = read_file(path, options)
        assert depth_of(curve) == pytest.approx(DEPTH, rel=0.01) and curve.time_offset == 2457000


@pytest.mark.parametrize("cutout", [False, True])
def test_pixels_give_a_light_curve_and_images(tmp_path, cutout):
    reading = inspect_file(pixel_file(tmp_path / "a.fits", cutout=cutout))
    curve, (pixels,) = reading.curve, reading.curve.pixels
    assert reading.value_kind == "pixels" and curve.star.flux_share == (1 if cutout else 0.8)
    assert depth_of(curve) == pytest.approx(DEPTH, rel=0.02)
    assert (*pixels.target, pixels.arcsec_per_pixel) == pytest.approx((5, 3, 21))
    assert pixels.aperture[3, 5] and abs(np.median(pixels.flux[:, 0, 0])) < 1
    assert np.median(curve.extras["centroid_col"]) == pytest.approx(5, abs=0.01)


def test_an_unknown_layout_lists_its_columns(tmp_path):
    with pytest.raises(AmbiguousTable, match="WAVE, SPEC") as caught:
        read_file(write_fits(tmp_path / "a.fits", {"WAVE": TIME, "SPEC": FLUX}))
    assert "truncated" not in str(caught.value)


@pytest.mark.parametrize("kept", [20, 2880, 3000, 6000, 20000])
@pytest.mark.parametrize("packed", [False, True])
def test_a_truncated_file_is_called_so(tmp_path, kept, packed):
    whole = spoc(tmp_path / "a.fits").read_bytes()
    (tmp_path / "b").write_bytes(gzip.compress(whole)[: kept // 4] if packed else whole[:kept])
    with pytest.raises(InputError, match="truncated"):
        read_file(tmp_path / "b")


def test_text_in_place_of_a_size_is_called_damage(tmp_path):
    data = bytearray(spoc(tmp_path / "a.fits").read_bytes())
    for key, value in ((b"NAXIS1  = ", b"'x'"), (b"NAXIS2  = ", b"99999999999")):
        at = data.index(key) + len(key)
        data[at : at + 20] = value.rjust(20)
    (tmp_path / "a.fits").write_bytes(data)
    with pytest.raises(InputError, match="damaged: NAXIS1"):
        read_file(tmp_path / "a.fits")


@given(st.lists(st.tuples(st.integers(0, 5759), st.sampled_from(b"0189-.E' =TXA\0")), max_size=25))
@example([])
def test_a_damaged_header_is_read_or_refused(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "damaged.fits"
    data = bytearray(spoc(path).read_bytes())
    for at, byte in edits:
        data[at // 80 * 80 % 4800 + 8 + at % 24] = byte
    path.write_bytes(data)
    try:
        assert np.isfinite(read_file(path).flux).all()
    except InputError as error:
        assert edits and error.path == str(path)


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_the_target_lies_where_astropy_projects_it(data):
    for name in ("kplr005562784-2011271113734_lpd-targ.fits.gz", "TPF93275779_S8C8.fits"):
        with fits.open(data / "formats" / name) as parts:
            star = parts[0].header["RA_OBJ"], parts[0].header["DEC_OBJ"]
            expected = WCS(parts[2].header).all_world2pix(*star, 0)
        target = read_file(data / "formats" / name).pixels[0].target
        assert target == pytest.approx(tuple(map(float, expected)), abs=0.02)


def test_every_real_file_reads_as_its_description_says(data, capsys):
    with (data / "formats.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        plain = ["inspect", str(data / "formats" / row["file"]), "--json"]
        named = ["--time-column", row["time_column"], "--value-column", row["value_column"]]
        calls = [plain] + [[*plain, *named, "--value-kind", row["value_kind"]]] * (
            row["need"] == "options"
        )
        for call in calls:
            status, said = main(call), capsys.readouterr()
            if status:
                assert call is plain and row["need"] == "options" and "ambiguous" in said.err
                continue
            facts = json.loads(said.out)
            assert facts["value_kind"] == row["value_kind"], row["file"]
            assert row["value_column"] in (facts["flux_column"], "0", "1"), row["file"]
            assert 0.75 <= facts["n_points"] / int(row["finite_rows"]) <= 1, row["file"]
            assert facts["first_time"] < float(row["first_finite_time"]) + 0.3, row["file"]
            assert facts["last_time"] > float(row["first_finite_time"]), row["file"]
            if row["time_offset"]:
                assert facts["time_offset"] == float(row["time_offset"]), row["file"]
