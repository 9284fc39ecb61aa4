import socket
from math import isnan

import pytest

from dtvet.cli import main
from dtvet.errors import DtvetError, UsageError
from dtvet.io.discover import find_files, group_by_star
from dtvet.io.mast import fetch_star, read_names
from dtvet.io.read import read_file, read_star
from tests.ioproducts import pixel_file, qlp, spoc
from tests.mockmast import mock_mast

TIC = 25155310


@pytest.fixture
def mast(tmp_path, monkeypatch):
    monkeypatch.setattr("dtvet.io.archive.PAUSES", (0, 0, 0))
    held = tmp_path / "archive"
    with mock_mast() as server:
        monkeypatch.setenv("DTVET_MAST_SERVER", server.url)
        server.offer(spoc(held / "neighbour_lc.fits", TIC + 1, 3), str(TIC + 1), sector=3)
        server.offer(qlp(held / "qlp1_llc.fits", TIC), str(TIC), "QLP")
        server.offer(spoc(held / "s1_lc.fits", TIC, TEFF=5000), str(TIC))
        server.offer(spoc(held / "s1_fast-lc.fits", TIC), str(TIC))
        server.offer(pixel_file(held / "s1_tp.fits", TIC), str(TIC))
        server.offer(qlp(held / "qlp120_llc.fits", TIC, 120), str(TIC), "QLP", 120)
        server.tic = [
            {"ID": str(TIC + 1), "Teff": 3000.0, "rad": 0.2, "mass": 0.2},
            {"ID": str(TIC), "Teff": 5800.0, "rad": 1.27, "mass": None},
        ]
        yield server


def go_offline(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DTVET_MAST_SERVER", f"http://127.0.0.1:{closed.getsockname()[1]}")


def test_fetches_the_best_file_of_each_sector_and_of_that_star_only(mast, tmp_path):
    stages = []
    paths = fetch_star(f"tic{TIC}", tmp_path / "out", True, lambda *stage: stages.append(stage))
    assert [path.name for path in paths] == ["qlp120_llc.fits", "s1_lc.fits", "s1_tp.fits"]
    assert stages[-1][1:] == (3, 3)
    (star,), errors = group_by_star(find_files([tmp_path / "out"]))
    curve = read_star(star)
    assert not errors and len(curve.pixels) == 1 and len(curve.segments) == 2
    assert (curve.star.teff, curve.star.radius) == (5800, 1.27) and isnan(curve.star.mass)


def test_a_second_fetch_asks_nothing_and_mends_a_damaged_file(mast, tmp_path):
    paths = fetch_star(f"TIC {TIC}", tmp_path)
    mast.asked.clear()
    assert fetch_star(f"TIC {TIC}", tmp_path) == paths and not mast.asked
    paths[0].write_bytes(paths[0].read_bytes()[:9000])
    fetch_star(f"TIC {TIC}", tmp_path)
    assert mast.asked == ["download"] and len(read_file(paths[0])) == 600


def test_retries_what_comes_and_goes(mast, tmp_path):
    mast.mishaps = {"tic": [503, 503], "observations": ["busy", "error"], "download": ["half", 502]}
    paths = fetch_star(f"TIC {TIC}", tmp_path)
    assert read_file(paths[0]).star.radius == 1.27
    assert not any(mast.mishaps.values())


def test_an_interrupted_download_is_not_kept(mast, tmp_path):
    mast.mishaps = {"download": ["half"] * 9}
    with pytest.raises(DtvetError, match="reply failed"):
        fetch_star(f"TIC {TIC}", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out" / f"TIC{TIC}").iterdir()] == [".listing.json"]


def test_carries_on_without_the_tic(mast, tmp_path):
    mast.mishaps, warnings = {"tic": [503] * 9}, []
    paths = fetch_star(f"TIC {TIC}", tmp_path, warn=warnings.append)
    assert read_file(paths[1]).star.teff == 5000 and "HTTP 503" in warnings[0]


def test_refuses_a_file_of_another_star(mast, tmp_path):
    mast.offer(spoc(tmp_path / "wrong_lc.fits", 99), "7")
    with pytest.raises(DtvetError, match="of TIC 99, not TIC 7"):
        fetch_star("TIC 7", tmp_path / "out")
    assert not list((tmp_path / "out").rglob("*.fits"))


def test_kepler_targets_have_padded_names(mast, tmp_path):
    path = spoc(tmp_path / "kplr_llc.fits", None, TELESCOP="Kepler", KEPLERID=757450)
    mast.offer(path, "kplr000757450", "Kepler")
    assert read_file(fetch_star("KIC 757450", tmp_path)[0]).star_id == "KIC 757450"


@pytest.mark.parametrize(("name", "cause"), [("231663901", "ambiguous"), ("WASP-3", "not a TIC")])
def test_only_an_id_with_its_catalogue_is_fetched(mast, tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        fetch_star(name, tmp_path)
    assert not mast.asked


def test_offline_it_says_so_or_uses_what_it_has(mast, tmp_path, monkeypatch, capsys):
    paths = fetch_star(f"TIC {TIC}", tmp_path)
    (paths[0].parent / ".listing.json").unlink()
    go_offline(monkeypatch)
    assert fetch_star(f"TIC {TIC}", tmp_path) == paths
    assert main(["fetch", "TIC", "5", "--folder", str(tmp_path)]) == 1
    assert "you seem to be offline" in capsys.readouterr().err


def test_cancelling_stops_it(mast, tmp_path):
    with pytest.raises(DtvetError, match="cancelled"):
        fetch_star(f"TIC {TIC}", tmp_path / "out", cancelled=lambda: "download" in mast.asked)
    assert not list((tmp_path / "out").rglob("*.fits"))


def test_a_list_goes_on_past_a_star_that_mast_lacks(mast, tmp_path, capsys):
    (tmp_path / "list.txt").write_text(f"# targets\nTIC 5\nTIC {TIC}\n")
    assert main(["fetch", "--list", str(tmp_path / "list.txt"), "--folder", str(tmp_path)]) == 1
    said = capsys.readouterr()
    assert "no light curve of TIC 5" in said.err and f"TIC {TIC}: 2 files" in said.out


@pytest.mark.parametrize(
    "text", ["TIC ID,Tmag\n12,9.1\n34,8.0\n", "tic\n12\n34\n", "TIC12, TIC 34"]
)
def test_lists_of_names(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    assert read_names(tmp_path / "list.csv") == ["TIC 12", "TIC 34"]
