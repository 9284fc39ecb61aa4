"""`dtvet export` and `dtvet report`, as a user calls them."""

import base64
import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from dtvet.cli import main
from dtvet.io.ephemerides import read_ephemerides
from dtvet.io.export import FORMATS
from dtvet.panels.layout import LAYOUT
from dtvet.project.project import Project
from dtvet.reports.dossier import ReportSource
from dtvet.reports.pdf import page
from tests.fakeproject import survey
from tests.ioproducts import spoc
from tests.reports.rendering import find_pixel_rows_and_columns

COMMENT = "<script>alert(1)</script> $\\frac{$ 行"


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    path = spoc(folder / "in" / "a.fits")
    assert main(["run", str(path), "--project", str(folder / "p"), "--workers", "1"]) == 0
    project = Project.open(folder / "p", "<b>ann</b>")
    best = project.results.list_candidate_ids("TIC 123")[0]
    project.annotations.set_label(best, "planet")
    project.annotations.set_comment(best, COMMENT)
    return project


@pytest.mark.parametrize(
    ("options", "stars"),
    [
        ([], [2]),
        (["--all"], [1, 2, 3, 4]),
        (["--filter", "period > 3"], [3, 4]),
        (["--select", "tic4:1", "--select", "TIC 1"], [4, 1]),
        (["--all", "--per-star"], [1, 2, 3, 4]),
    ],
)
def test_export_selects(tmp_path, options, stars):
    survey(tmp_path / "p", 4).annotations.set_label([1], "planet")
    assert main(["export", str(tmp_path / "p"), str(tmp_path / "a.csv"), *options]) == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["star_id"].tolist() == [f"TIC {number}" for number in stars]
    assert ("candidate" in table) != ("--per-star" in options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_exported_epochs_plus_whole_periods_land_on_the_dips(searched, tmp_path, format):
    assert main(["export", str(searched.path), str(tmp_path / "a"), "--format", format]) == 0
    (signal,) = read_ephemerides(tmp_path / "a")
    transits = signal.epoch_bjd - 2457000 + signal.period * np.arange(-5, 6)
    assert transits % 2 == pytest.approx(1, abs=0.02)


def test_inputs_and_the_projects_files_are_not_written_on(searched):
    for target in (searched.path.parent / "in" / "a.fits", searched.path / "labels.sqlite"):
        before = target.read_bytes()
        assert main(["export", str(searched.path), str(target), "--format", "csv"]) == 2
        assert target.read_bytes() == before


def test_a_pdf_needs_no_display_and_no_qt(searched, tmp_path):
    script = (
        "import sys; from dtvet.cli import main; status = main(sys.argv[1:]); "
        "sys.exit(status or any(name.startswith(('PySide', 'pyqtgraph')) for name in sys.modules))"
    )
    call = [sys.executable, "-c", script, "report", str(searched.path), str(tmp_path / "pages")]
    subprocess.run(call, check=True)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "pages/TIC_123_1.pdf").read_bytes())) == 1


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_page_has_every_panel_and_the_comment_as_written(searched):
    (dossier,) = ReportSource(searched, [0]).iterate_dossiers()
    figure = page(dossier, "footer")
    words = " ".join(text.get_text() for text in figure.texts)
    assert len(figure.axes) == len(dossier.panels)
    assert all(panel.title in words for panel in dossier.panels.values()) and "$\\frac{$" in words


def assert_transit_dips_downwards(picture):
    """Check the points and bins in the picture's Transit panel against the injected box."""
    left, top, width, height = np.array(LAYOUT["fold"]) * np.tile(picture.shape[1::-1], 2)
    panel = picture[int(top + 0.08 * height) : int(top + height), int(left) : int(left + width)]
    rows, columns = find_pixel_rows_and_columns(panel, "binned")
    # The bins span 5 durations, centred on the transit.
    durations = 5 * ((columns - columns.min()) / np.ptp(columns) - 0.5)
    assert np.ptp(columns) > 0.8 * width
    assert rows[np.abs(durations) < 0.3].min() > 0.6 * height
    assert rows[np.abs(durations) > 0.7].max() < 0.15 * height
    centre = int(columns.min() + np.ptp(columns) / 2)
    half_width = int(0.3 * np.ptp(columns) / 5)
    floor = panel[int(0.6 * height) : int(0.8 * height), centre - half_width : centre + half_width]
    assert find_pixel_rows_and_columns(floor, "data")[0].size > 20


def test_the_html_report_holds_its_pictures_and_no_script(searched, tmp_path):
    assert main(["report", str(searched.path), str(tmp_path / "a.html")]) == 0
    html = (tmp_path / "a.html").read_text("utf-8")
    assert "<script" not in html and "<b>" not in html and "&lt;script&gt;alert(1)" in html
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', html)
    )
    picture = imread(io.BytesIO(base64.b64decode(re.search(r'base64,(.*?)"', html)[1])))
    assert picture.shape[1] / picture.shape[0] == pytest.approx(4 / 3)
    assert_transit_dips_downwards(picture)


def test_a_report_without_the_light_curves_keeps_the_numbers_and_says_why(tmp_path, capsys):
    survey(tmp_path / "p", 3)
    assert main(["report", str(tmp_path / "p"), str(tmp_path / "a.pdf"), "--top", "2"]) == 1
    assert "TIC 1 has no panels" in capsys.readouterr().err
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "a.pdf").read_bytes())) == 2
