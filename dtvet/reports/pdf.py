"""An A4 page for each candidate."""

import re
import textwrap
import warnings
from collections.abc import Iterable
from io import BytesIO
from math import inf
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dtvet import __version__
from dtvet.io.atomic import atomic_path
from dtvet.io.cells import one_line
from dtvet.panels import summary
from dtvet.panels.palette import LIGHT
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.reports.dossier import (
    STATUS_MARKS,
    VERDICT_ROLES,
    Dossier,
    Ids,
    Progress,
    ReportSource,
    credit,
)
from dtvet.reports.draw import POINTS_AN_INCH, draw_panels, width_of, write
from dtvet.vetting.checks import TESTS, sentence

# In points.
WIDTH, HEIGHT, MARGIN = 595.3, 841.9, 26.0
PANELS_TOP, TABLES_TOP, BOTTOM = 62.0, 616.0, 812.0
SIZE, LEADING = 6.4, 8.9
RASTER_DPI = 250


def write_pdf(
    project: Project, ids: Ids, path: str | Path, progress: Progress | None = None
) -> list[str]:
    """One file, with a page for each candidate. Returns what could not be drawn, and why."""
    source = ReportSource(project, ids)
    _save(source.snapshot, source.iterate_dossiers(progress), Path(path), credit(source.snapshot))
    return source.problems


def write_pdf_files(
    project: Project, ids: Ids, folder: str | Path, progress: Progress | None = None
) -> list[str]:
    """As `write_pdf`, with a file for each candidate."""
    source = ReportSource(project, ids)
    footer, taken = credit(source.snapshot), set()
    for dossier in source.iterate_dossiers(progress):
        star = re.sub(r"[^\w.+-]+", "_", dossier.result.star_id).lstrip(".")[-100:]
        name = f"{star}_{dossier.candidate.number}"
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        _save(source.snapshot, [dossier], Path(folder, f"{name}.pdf"), footer)
    return source.problems


def _save(project: Project, pages: Iterable[Dossier], path: Path, footer: str) -> None:
    with (
        atomic_path(path, export.protected(project, path)) as temporary,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        # PdfPages cannot be closed after a failed or interrupted write, so it gets no real file.
        buffer = BytesIO()
        document = PdfPages(buffer, metadata={"Creator": f"dtvet {__version__}"})
        for dossier in pages:
            document.savefig(page(dossier, footer), dpi=RASTER_DPI)
        document.close()
        temporary.write_bytes(buffer.getbuffer())


def page(dossier: Dossier, footer: str) -> Figure:
    figure = Figure((WIDTH / POINTS_AN_INCH, HEIGHT / POINTS_AN_INCH), facecolor=LIGHT.paper)
    right = WIDTH - MARGIN
    colour = LIGHT.roles[VERDICT_ROLES[dossier.candidate.verdict]]
    figures = "   ·   ".join(summary.key_figures(dossier.result, dossier.candidate))
    score = f"score {summary.number(dossier.candidate.scores.score, '.3f')}"
    standing = f"labelled {dossier.label}   ·   {score}" if dossier.label else score
    write(figure, MARGIN, 36, _shortened(dossier.title, 42), 14, weight="bold")
    write(figure, MARGIN, 50, figures, 8.5)
    write(figure, right, 36, dossier.verdict, 10.5, weight="bold", color=colour, ha="right")
    write(figure, right, 50, standing, 8.5, ha="right")
    _rule(figure, MARGIN, right, 56.5, colour, 1.2)
    if dossier.panels:
        box = (MARGIN - 6, PANELS_TOP, right - MARGIN + 10, TABLES_TOP - PANELS_TOP - 12)
        draw_panels(figure, dossier.panels, box)
    else:
        reason = textwrap.fill(f"No panels. {one_line(dossier.problem)}", 100, max_lines=8)
        write(figure, WIDTH / 2, 320, reason, 8, color=LIGHT.muted, ha="center")
    tables = dossier.tables
    fit_bottom = _table(figure, "Fit", tables["Fit"], MARGIN, TABLES_TOP, 150, 48)
    below = _table(figure, "Star", tables["Star"], MARGIN + 160, TABLES_TOP, 122, 42)
    below = _table(figure, "Scores", tables["Scores"], MARGIN + 160, below + 8, 122, 62)
    _table(figure, "Vetting", dossier.remarks, MARGIN, fit_bottom + 8, 150, 48, (below, 282))
    _tests(figure, dossier, MARGIN + 292, right)
    write(figure, MARGIN, HEIGHT - 19, footer, 5.3, color=LIGHT.muted)
    return figure


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else "…" + text[1 - length :]


def _rule(figure: Figure, left: float, right: float, y: float, colour: str, width: float) -> None:
    ends = ([left / WIDTH, right / WIDTH], [1 - y / HEIGHT] * 2)
    figure.add_artist(Line2D(*ends, color=colour, linewidth=width, solid_capstyle="butt"))


def _heading(figure: Figure, title: str, left: float, right: float, y: float) -> float:
    write(figure, left, y, title, 7.2, weight="bold")
    _rule(figure, left, right, y + 3, LIGHT.rule, 0.6)
    return y + 3 + LEADING


def _wrapped(text: str, width: float, top: float, most: int = 4) -> list[str]:
    """Lines for a column so many points wide, cut short where the page ends."""
    room = min(most, int((BOTTOM - top) / LEADING + 1))
    letters = int(width / (0.45 * SIZE))
    while room > 0 and letters > 2:
        lines = textwrap.wrap(one_line(text), letters, max_lines=room, placeholder="…")
        if all(width_of(line, SIZE) <= width for line in lines):
            return lines
        letters -= 2
    return []


def _table(
    figure: Figure,
    title: str,
    rows: summary.Rows,
    x: float,
    y: float,
    width: float,
    indent: float,
    widening: tuple[float, float] = (inf, 0.0),
) -> float:
    """Return the y below the table. Rows from y = `widening[0]` on have the width `widening[1]`."""
    if rows:
        y = _heading(figure, title, x, x + width, y)
    for index, (name, text) in enumerate(rows):
        remaining_count = len(rows) - index
        if remaining_count > 1 and y + LEADING > BOTTOM:
            message = f"… {remaining_count} more rows, which the HTML report shows"
            write(figure, x, y, message, SIZE, color=LIGHT.muted)
            break
        row_width = widening[1] if y >= widening[0] else width
        reserved_height = LEADING * (remaining_count > 1)  # for the next row or the message
        lines = _wrapped(text, row_width - indent + 4, y + reserved_height)
        if lines:
            name = _shortened(one_line(name), int(indent / (0.5 * SIZE)))
            write(figure, x, y, name, SIZE, color=LIGHT.muted)
        for line in lines:
            write(figure, x + indent, y, line, SIZE)
            y += LEADING
    return y


def _tests(figure: Figure, dossier: Dossier, left: float, right: float) -> None:
    """Every test in two columns, and below them the failures in words, as far as there is room."""
    checks = summary.ordered_checks(dossier.candidate)
    top = _heading(figure, "Tests", left, right, TABLES_TOP)
    key = "✓ passed    ✗ failed    – could not run"
    write(figure, right, TABLES_TOP, key, 5.3, color=LIGHT.muted, ha="right")
    rows, step = -(-len(checks) // 2), 0.86 * LEADING
    for index, check in enumerate(checks):
        x, y = left + index // rows * (right - left + 6) / 2, top + index % rows * step
        mark, role = STATUS_MARKS[check.status]
        colour = LIGHT.text if check.status == "pass" else LIGHT.roles[role]
        write(figure, x, y, mark, 6, color=LIGHT.roles[role])
        write(figure, x + 7, y, TESTS[check.name].title, 6, color=colour)
        if check.status != "could not run":
            value = summary.number(check.value, ".3g")
            end = x + (right - left - 6) / 2
            write(figure, end, y, value, 6, color=LIGHT.muted, ha="right")
    y = top + rows * step + 4
    for check in checks:
        if check.status == "fail":
            for line in _wrapped(f"✗ {sentence(check)}", right - left, y, 3):
                write(figure, left, y, line, 6, color=LIGHT.roles["bad"])
                y += step
