"""All that a report says about one candidate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dtvet.arrays import Ints
from dtvet.errors import DtvetError
from dtvet.io.cells import one_line
from dtvet.lightcurve import LightCurve
from dtvet.panels import summary
from dtvet.panels.layers import Panel, Role
from dtvet.panels.sheet import candidate_panels
from dtvet.project.annotations.rows import Annotation
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.results import Candidate, StarResult
from dtvet.storage.columns import SEPARATOR

type Ids = Sequence[int] | Ints
type Progress = Callable[[int, int], object]

VERDICT_ROLES: dict[str, Role] = {"PC": "good", "FP": "bad", "FA": "guide"}
#: Each outcome of a test has a sign as well as a colour.
STATUS_MARKS: dict[str, tuple[str, Role]] = {
    "fail": ("✗", "bad"),
    "could not run": ("–", "guide"),
    "pass": ("✓", "good"),
}


@dataclass(frozen=True, eq=False)
class Dossier:
    id: int
    result: StarResult
    candidate: Candidate
    panels: dict[str, Panel]  # empty if the light curve cannot be read
    problem: str  # why it cannot
    label: str
    remarks: summary.Rows  # the vetters' labels and comments, and matches with other objects

    @property
    def title(self) -> str:
        return one_line(summary.title(self.result, self.candidate))

    @property
    def verdict(self) -> str:
        return f"{self.candidate.verdict}: {summary.VERDICTS[self.candidate.verdict]}"

    @property
    def tables(self) -> dict[str, summary.Rows]:
        return {
            "Fit": summary.fit_rows(self.result, self.candidate),
            "Star": summary.star_rows(self.result),
            "Scores": summary.score_rows(self.result, self.candidate),
        }


class ReportSource:
    """A private snapshot of the selected candidates, which later edits and searches do not change.

    `problems` lists the candidates that are left out or have no panels, with the causes.
    """

    def __init__(self, project: Project, ids: Ids) -> None:
        if not len(ids):
            raise DtvetError("no candidate is selected")
        self.snapshot, snapshot_ids = export.create_snapshot(project, ids)
        self.problems: list[str] = []
        if missing_count := len(ids) - len(snapshot_ids):
            self.problems.append(
                f"{missing_count:,} of the selected candidates are no longer in the project"
            )
        self._results: dict[int, tuple[StarResult, Candidate]] = {}
        for id_ in snapshot_ids.tolist():
            try:
                self._results[id_] = self.snapshot.load(id_)
            except DtvetError as error:  # an orphaned row cannot be refitted without its files
                self.problems.append(f"{self.snapshot.star_of(id_)} is left out: {error}")
        self.ids = list(self._results)
        if not self.ids:
            raise DtvetError("\n  ".join(["no selected candidate can be reported", *self.problems]))

    def iterate_dossiers(self, progress: Progress | None = None) -> Iterator[Dossier]:
        """Yield a dossier for each of `ids`. One whose light curve is unreadable has no panels."""
        snapshot, settings = self.snapshot, self.snapshot.settings
        curve: LightCurve | None = None
        for index, (id_, (result, candidate)) in enumerate(self._results.items()):
            if progress is not None:
                progress(index, len(self.ids))
            star_id, panels, problem = snapshot.star_of(id_), {}, ""
            try:
                if curve is None or curve.star_id != star_id:
                    curve = replace(snapshot.curve(star_id), star=result.star)
                panels = candidate_panels(curve, result, candidate.number, settings)
            except DtvetError as error:
                problem = str(error)
                self.problems.append(f"{star_id} has no panels: {error}")
            label = snapshot.candidates.value(id_, "label")
            remarks = _build_remarks(snapshot, id_, result)
            yield Dossier(id_, result, candidate, panels, problem, label, remarks)
        if progress is not None:
            progress(len(self.ids), len(self.ids))


def _build_remarks(snapshot: Project, id_: int, result: StarResult) -> summary.Rows:
    """Return the rows in order of importance, since a PDF page truncates them."""
    table = snapshot.candidates

    def get_rows(*names: str) -> summary.Rows:
        return [(table.columns[name].title, table.value(id_, name)) for name in names]

    final_label, adjudicator = table.value(id_, "final_label"), table.value(id_, "adjudicator")
    rows = [
        ("Final", f"{final_label}, set by {adjudicator}" if final_label else ""),
        *get_rows("known_object", "known_disposition"),
        *((name, _format_annotation(each)) for name, each in table.get_annotations(id_).items()),
        *get_rows("ephemeris_match", "neighbours", "corrected"),
        ("Notes", "; ".join(result.notes)),
    ]
    return [(name, text) for name, text in rows if text]


def _format_annotation(annotation: Annotation) -> str:
    lists = [
        f"{kind}: {cell.replace(SEPARATOR, ', ')}"
        for kind in ("flags", "reasons", "tags")
        if (cell := getattr(annotation, kind))
    ]
    return "; ".join(filter(None, (annotation.label, *lists, annotation.comment)))


def credit(project: Project) -> str:
    """One line on what made the results."""
    made, settings = export.provenance(project), project.settings
    search = f"periods of {settings.period_min:g} to {settings.period_max:g} d"
    parts = [made["version"], f"model {made['model']}", search, made.get("caution")]
    return "  ·  ".join([*filter(None, parts), "scores rank candidates and are not probabilities"])
