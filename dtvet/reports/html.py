"""One HTML file, with its pictures inside, that needs no network and runs no script."""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from dtvet.io.atomic import atomic_path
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
from dtvet.reports.draw import POINTS_AN_INCH, draw_panels
from dtvet.vetting.checks import TESTS, sentence

#: The picture of the panels, in points, and its dots to the inch.
WIDTH, HEIGHT, DPI = 720, 540, 170
OVERVIEW = (
    *("star_id", "candidate", "period_days", "epoch_bjd", "duration_hours", "depth_ppm"),
    *("radius_earth", "snr", "score", "verdict", "label"),
)
STYLE = f"""
body{{font:14px/1.45 system-ui,sans-serif;color:{LIGHT.text};background:{LIGHT.frame};margin:0}}
header,section,footer{{max-width:1240px;margin:20px auto;padding:18px 26px;box-sizing:border-box}}
section{{background:{LIGHT.paper};border:1px solid {LIGHT.rule};border-radius:8px;overflow-x:auto}}
header{{margin-bottom:0;padding-bottom:0}}h1,h2,p{{margin:0}}h3{{margin:14px 0 4px;font-size:14px}}
h2 span{{float:right;font-size:16px}}img{{width:100%;margin-top:10px}}
a{{color:{LIGHT.roles["transit"]};text-decoration:none}}footer,header p,th{{color:{LIGHT.muted}}}
table{{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}}
td,th{{padding:3px 12px 3px 0;border-top:1px solid {LIGHT.rule};text-align:left;vertical-align:top}}
th{{font-weight:400;white-space:nowrap}}td{{overflow-wrap:anywhere;white-space:pre-wrap}}
tbody th{{width:9em}}thead th{{border:0}}.number{{text-align:right}}.name{{white-space:nowrap}}
.tables{{display:flex;flex-wrap:wrap;gap:0 32px}}.tables div{{flex:1 1 250px}}
summary{{cursor:pointer;margin-top:8px;color:{LIGHT.muted}}}
@media print{{body{{background:none}}section{{border:0;break-after:page}}}}
""" + "".join(f".{role}{{color:{colour}}}" for role, colour in LIGHT.roles.items())


def write_html(
    project: Project, ids: Ids, path: str | Path, progress: Progress | None = None
) -> list[str]:
    """A table of the candidates, then each in full. Returns what could not be drawn, and why."""
    source = ReportSource(project, ids)
    snapshot, ids = source.snapshot, source.ids
    title = escape(project.path.resolve().name)
    with (
        atomic_path(path, export.protected(snapshot, path)) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write(
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width,initial-scale=1">'
            f"<title>{title}: transit candidates</title><style>{STYLE}</style></head><body>\n"
            f"<header><h1>{title}</h1><p>{len(ids):,} transit candidate{'s' * (len(ids) != 1)}"
            f'</p></header>\n<section id="all">{_overview(snapshot, ids)}</section>\n'
        )
        for dossier in source.iterate_dossiers(progress):
            file.write(_section(dossier))
        file.write(f"<footer>{escape(credit(snapshot))}</footer></body></html>\n")
    return source.problems


def _overview(project: Project, ids: Ids) -> str:
    table = project.candidates
    columns = [table.columns[name] for name in OVERVIEW]
    kinds = ["name" if column.text else "number" for column in columns]
    titles = [column.title for column in columns]
    head = "".join(f'<th class="{k}">{escape(t)}</th>' for k, t in zip(kinds, titles, strict=True))
    rows = []
    for id_ in map(int, ids):
        values = [table.value(id_, column.name) for column in columns]
        cells = [
            escape(value if column.text else summary.number(value, column.format))
            for column, value in zip(columns, values, strict=True)
        ]
        if table.value(id_, "radius_assumed") == 1:
            cells[OVERVIEW.index("radius_earth")] += " (star assumed)"
        cells[0] = f'<a href="#c{id_}">{cells[0]}</a>'
        row = "".join(f'<td class="{k}">{cell}</td>' for k, cell in zip(kinds, cells, strict=True))
        rows.append(f"<tr>{row}</tr>")
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _section(dossier: Dossier) -> str:
    figures = " · ".join(summary.key_figures(dossier.result, dossier.candidate))
    role = VERDICT_ROLES[dossier.candidate.verdict]
    tables = "".join(f"<div>{_table(title, rows)}</div>" for title, rows in dossier.tables.items())
    picture = (
        _picture(dossier) if dossier.panels else f"<p>No panels. {escape(dossier.problem)}</p>"
    )
    return (
        f'<section id="c{dossier.id}"><h2>{escape(dossier.title)}'
        f'<span class="{role}">{dossier.verdict}</span></h2>'
        f'<p>{escape(figures)} · <a href="#all">all candidates</a></p>{picture}'
        f'{_table("Vetting", dossier.remarks)}<div class="tables">{tables}</div>'
        f"{_tests(dossier)}</section>\n"
    )


def _picture(dossier: Dossier) -> str:
    figure = Figure((WIDTH / POINTS_AN_INCH, HEIGHT / POINTS_AN_INCH), facecolor=LIGHT.paper)
    png = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        draw_panels(figure, dossier.panels, (0, 0, WIDTH, HEIGHT))
        figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<img alt="The light curve, folds and periodograms" src="{source}">'


def _table(title: str, rows: summary.Rows) -> str:
    cells = "".join(
        f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in rows
    )
    return f"<h3>{title}</h3><table>{cells}</table>" if rows else ""


def _tests(dossier: Dossier) -> str:
    rows: dict[str, list[str]] = {status: [] for status in STATUS_MARKS}
    for check in dossier.candidate.checks:
        mark, role = STATUS_MARKS[check.status]
        rows[check.status].append(
            f'<tr><th class="{role}">{mark} {escape(TESTS[check.name].title)}</th>'
            f"<td>{escape(sentence(check))}</td></tr>"
        )
    failed, unrun, passed = rows.values()
    return (
        f"<h3>Tests: {len(failed)} failed</h3><table>{''.join(failed)}</table>"
        f"<details><summary>{len(passed)} passed, and {len(unrun)} could not run</summary>"
        f"<table>{''.join(unrun + passed)}</table></details>"
    )
