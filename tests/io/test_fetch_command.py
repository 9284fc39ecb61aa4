"""The options and output of `dtvet fetch`, against the mock of MAST."""

import os
import time
from math import isnan
from pathlib import Path

import pytest

from dtvet.io.read import read_file
from tests.cli.invoke import check_dtvet, run_dtvet, write_text
from tests.ioproducts import pixel_file, spoc
from tests.mockmast import mock_mast

TIC_ROW = {"Teff": 5800.0, "logg": 4.25, "rad": 1.25, "mass": 1.125, "Tmag": 10.5, "ra": 63.5}
TIC_ROW |= {"dec": -69.25, "lum": 1.75, "Jmag": 9.75, "Hmag": 9.5, "gaiabp": 11.25, "gaiarp": 10.5}


@pytest.fixture(autouse=True)
def mast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock_mast() as server:
        monkeypatch.setenv("DTVET_MAST_SERVER", server.url)
        for number in (11, 22):
            server.offer(spoc(Path(f"archive/{number}_lc.fits"), number), str(number))
        server.offer(pixel_file(Path("archive/11_tp.fits"), 11), "11")
        server.tic = [{"ID": "11"} | TIC_ROW, {"ID": "22"} | TIC_ROW | {"rad": -1.0}]
        yield server


def list_fits_files(directory):
    return sorted(str(path.relative_to(directory)) for path in Path(directory).rglob("*.fits"))


def test_fetch_defaults_to_curves_directory_and_saves_tic_parameters(tmp_path):
    assert check_dtvet("fetch", "TIC", "11", "tic11") == (
        f"TIC 11: 1 file in {tmp_path / 'curves/TIC11'}\n"
    )
    assert list_fits_files("curves") == ["TIC11/11_lc.fits"]
    star = read_file("curves/TIC11/11_lc.fits").star
    assert (star.teff, star.logg, star.radius, star.mass) == (5800, 4.25, 1.25, 1.125)
    assert (star.mag, star.j_mag, star.h_mag, star.bp_rp) == (10.5, 9.75, 9.5, 0.75)
    assert (star.ra, star.dec, star.luminosity) == (63.5, -69.25, 1.75)


def test_fetch_combines_ids_with_list_and_downloads_pixels():
    write_text("targets.csv", "TIC ID,Tmag\n22,9.5\n")
    options = ("--list", "targets.csv", "--pixels", "--folder", "out")
    status, stdout, stderr = run_dtvet("fetch", "TIC11", *options)
    assert status == 0 and "TIC 11: 2 files in" in stdout and "TIC 22: 1 file in" in stdout
    assert stderr == "dtvet: MAST has no pixel file of TIC 22\n"
    assert list_fits_files("out") == ["TIC11/11_lc.fits", "TIC11/11_tp.fits", "TIC22/22_lc.fits"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "give one or more ids"), (("TIC11", "22"), "22 is ambiguous"), (("WASP-3",), "not a")],
)
def test_fetch_rejects_invalid_ids_before_any_request(mast, arguments, message):
    status, _, stderr = run_dtvet("fetch", *arguments)
    assert status == 2 and message in stderr and mast.asked == []


def test_fetch_omits_impossible_tic_value():
    check_dtvet("fetch", "TIC22")
    star = read_file("curves/TIC22/22_lc.fits").star
    assert isnan(star.radius) and star.teff == 5800


@pytest.mark.parametrize(("age_hours", "expected"), [(23, "1 file "), (25, "2 files ")])
def test_fetch_finds_new_sector_once_listing_is_a_day_old(mast, age_hours, expected):
    check_dtvet("fetch", "TIC22")
    mast.offer(spoc(Path("archive/22_s2_lc.fits"), 22, 2), "22", sector=2)
    for path in Path("curves/TIC22").iterdir():
        os.utime(path, (time.time() - 3600 * age_hours,) * 2)
    assert expected in check_dtvet("fetch", "TIC22")
