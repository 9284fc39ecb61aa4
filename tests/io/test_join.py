import pickle

import numpy as np
import pytest

from dtvet.io.discover import find_files, group_by_star
from dtvet.io.ids import canonical_id
from dtvet.io.read import AmbiguousTable, ReadOptions, read_star
from tests.ioproducts import DEPTH, days, depth_of, dipped, pixel_file, qlp, spoc, write_fits


def only_star(folder, **options):
    (star,), errors = group_by_star(find_files([folder]))
    assert not errors
    return read_star(pickle.loads(pickle.dumps(star)), ReadOptions(**options))


def write_csv(path, time, header="time,flux", seed=0):
    path.parent.mkdir(exist_ok=True)
    table = np.column_stack((time, dipped(time, seed)))
    np.savetxt(path, table, "%.8f", ",", header=header, comments="")
    return path


def test_old_and_new_qlp_sectors_are_stitched(tmp_path):
    qlp(tmp_path / "new.fits", sector=56)
    qlp(tmp_path / "old.fits", sector=55)
    curve = only_star(tmp_path)
    assert [part.name for part in curve.segments] == ["sector 55", "sector 56"]
    assert len(curve) == 1200 and np.isfinite(curve.extras["flux_small"]).all()


def test_each_sector_has_its_own_level_and_exposure(tmp_path):
    spoc(tmp_path / "a.fits", level=1e3)
    spoc(tmp_path / "b.fits", sector=2, time=days(1530, minutes=10), level=9e5)
    curve = only_star(tmp_path)
    assert np.ptp(curve.flux) < 1.2 * DEPTH
    assert curve.exposure[[0, -1]] * 1440 == pytest.approx([30, 10])


def test_of_two_products_of_one_sector_the_better_is_used_and_named(tmp_path):
    qlp(tmp_path / "a.fits")
    spoc(tmp_path / "b.fits", time=days(1500.5, 2000, 2 * 4))
    curve = only_star(tmp_path)
    assert [part.product for part in curve.segments] == ["TESS-SPOC"] and len(curve) == 2000
    assert curve.notes == ("used TESS-SPOC sector 1 (b.fits), and left out QLP sector 1 (a.fits)",)


def test_one_of_the_tasoc_twins_is_used(tmp_path):
    columns = {"TIME": days(), "FLUX_CORR": 1e6 * (dipped(days()) - 1)}
    for name in ("a_ens_lc.fits", "b_cbv_lc.fits"):
        write_fits(tmp_path / name, columns, {"ORIGIN": "TASOC/Aarhus", "TICID": 5})
    curve = only_star(tmp_path)
    assert len(curve) == 600 and "used TASOC CBV" in curve.notes[0]
    assert depth_of(curve) == pytest.approx(DEPTH, rel=0.01)


def test_a_file_of_many_sectors_loses_only_the_overlap(tmp_path):
    time = days(points=2400)
    name = "hlsp_diamante_tess_lightcurve_tic-0000000000000123_tess_v1_llc.fits"
    write_fits(tmp_path / name, {"BTJD": time, "LC1_AP1": dipped(time)})
    spoc(tmp_path / "b.fits")
    curve = only_star(tmp_path)
    assert curve.time == pytest.approx(time)
    assert [part.product for part in curve.segments] == ["TESS-SPOC", "DIAmante"]


def test_a_pixel_file_beside_a_light_curve_gives_only_its_pixels(tmp_path):
    pixel_file(tmp_path / "a_tp.fits")
    alone = spoc(tmp_path / "b_lc.fits")
    curve = only_star(tmp_path)
    assert len(curve.pixels) == 1 and curve.star.flux_share == 1
    assert np.array_equal(curve.flux, only_star(alone).flux)


def test_a_sector_without_points_does_not_cost_the_others(tmp_path):
    spoc(tmp_path / "a.fits", level=np.nan)
    spoc(tmp_path / "b.fits", sector=2)
    curve = only_star(tmp_path)
    assert len(curve) == 600 and "left out a.fits" in curve.notes[0]


def test_time_offsets_are_reconciled_and_never_guessed(tmp_path):
    spoc(tmp_path / "a.fits")
    write_csv(tmp_path / "TIC123_s2.csv", days(2458530.0), "bjd,flux")
    curve = only_star(tmp_path)
    assert curve.time[-1] + curve.time_offset == pytest.approx(days(2458530.0)[-1], abs=1e-7)
    write_csv(tmp_path / "TIC123_s3.csv", days(1560.0))
    with pytest.raises(AmbiguousTable, match="--time-offset"):
        only_star(tmp_path)
    assert len(only_star(tmp_path, time_offset=2457000)) == 1800


def test_a_table_of_the_same_days_takes_its_twins_offset_and_says_so(tmp_path):
    spoc(tmp_path / "a.fits")
    write_csv(tmp_path / "TIC123.csv", days()[5:])
    curve = only_star(tmp_path)
    assert len(curve) == 600 and "time offset of a.fits" in curve.notes[0]


def test_two_telescopes_are_both_kept_but_a_copy_is_not(tmp_path):
    write_csv(tmp_path / "a.csv", days(), "# object: WASP-1\ntime,flux")
    write_csv(tmp_path / "copy.csv", days(), "# object: WASP-1\ntime,flux")
    write_csv(tmp_path / "b.csv", days(1500.004), "# object: WASP-1\ntime,flux", seed=1)
    assert len(only_star(tmp_path)) == 1200


def test_files_that_name_no_star_get_distinct_ids(tmp_path):
    first, second = (write_csv(tmp_path / name / "lc.csv", days()) for name in "ab")
    assert [star.star_id for star in group_by_star([first, second])[0]] == ["a/lc.csv", "b/lc.csv"]


def test_a_folder_gives_its_light_curves_only(tmp_path):
    names = ("README.txt", ".DS_Store", "._a.fits", "plot.png", "~$a.csv", ".git/config")
    for name in (*names, "project/labels.sqlite", "project/tables/stars.csv", "s[1]/a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text")
    (tmp_path / "loop").symlink_to(tmp_path)
    wanted = [tmp_path / "s[1]" / "a.csv"]
    assert find_files([tmp_path, tmp_path / "s[1]", wanted[0]]) == wanted
    assert find_files([f"{tmp_path}/*/*.csv"]) == wanted


def test_bad_files_are_listed_with_their_causes_and_the_rest_go_on(tmp_path):
    whole = spoc(tmp_path / "good.fits").read_bytes()
    (tmp_path / "cut.fits").write_bytes(whole[:9000])
    (tmp_path / "empty.fits").touch()
    (tmp_path / "noise.fits").write_bytes(np.random.default_rng(0).bytes(5000))
    (tmp_path / "page.fits").write_text("<!DOCTYPE html><html>Not found</html>")
    stars, errors = group_by_star(find_files([tmp_path, tmp_path / "gone.fits"]))
    assert [star.paths for star in stars] == [(tmp_path / "good.fits",)]
    causes = ("truncated", "empty", "unknown kind", "web page", "no such file")
    assert all(cause in error.cause for cause, error in zip(causes, errors, strict=True))


@pytest.mark.parametrize(
    ("name", "catalogue", "expected"),
    [
        ("tic0025155310", "", "TIC 25155310"),
        ("TIC-10005000540", "KIC", "TIC 10005000540"),
        ("25155310.0", "TIC", "TIC 25155310"),
        ("25,155,310", "TIC", "TIC 25155310"),
        ("201367065", "KIC", "EPIC 201367065"),
        ("kplr000757450", "", "KIC 757450"),
        ("231663901", "", "231663901"),
        (" WASP-18  A", "TIC", "WASP-18 A"),
        ("Unknown", "TIC", ""),
    ],
)
def test_ids_have_one_spelling(name, catalogue, expected):
    assert canonical_id(name, catalogue) == expected
