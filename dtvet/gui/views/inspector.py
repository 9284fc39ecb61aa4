"""The lists beside the panels: the fit and the star, the tests, and the scores."""

from collections.abc import Callable
from math import isfinite
from pathlib import Path

from PySide6.QtCore import QTimer

from dtvet.gui.blind import HIDDEN_COLUMNS
from dtvet.gui.loader import Loader, Shown
from dtvet.gui.session import Session
from dtvet.gui.views.annotation_facts import list_annotation_facts
from dtvet.gui.views.facts import Fact, FactList, heading
from dtvet.gui.widgets import LazyView, column
from dtvet.panels import summary
from dtvet.storage.columns import CANDIDATE_COLUMNS, SEPARATOR
from dtvet.vetting.checks import TESTS, sentence

PUSHES = 6
#: The checks whose outcome is a score or a catalogue's disposition.
_HIDDEN_CHECKS = ("score", "known_object")
_MATCHES = (
    "known_object",
    "known_disposition",
    "ephemeris_match",
    "ephemeris_source",
    "neighbours",
)


class Inspector(LazyView):
    def __init__(
        self, session: Session, loader: Loader, describe: Callable[[Session, Shown], list[Fact]]
    ) -> None:
        super().__init__()
        self._session, self._loader, self._describe = session, loader, describe
        self.list = FactList()
        self.setLayout(column(self.list))
        for signal in (loader.changed, session.blind_changed, session.results_changed):
            signal.connect(self.invalidate)

    def rebuild(self) -> None:
        shown = self._loader.shown
        self.list.show_facts(self._describe(self._session, shown) if shown else [])


class AnnotatedInspector(Inspector):
    """An Inspector that starts with the row's annotations, which need no loaded candidate."""

    def __init__(
        self, session: Session, loader: Loader, describe: Callable[[Session, Shown], list[Fact]]
    ) -> None:
        super().__init__(session, loader, describe)
        self._annotation_facts: list[Fact] = []
        # A label key leaves the row at once, so the check waits for the event loop.
        self._deferred_update = QTimer(self, singleShot=True, interval=0)
        self._deferred_update.timeout.connect(self._update_annotations)
        session.judged.connect(self._deferred_update.start)
        session.candidates.moved.connect(self._update_annotations)

    def _list_annotation_facts(self) -> list[Fact]:
        facts = list_annotation_facts(self._session, self._session.candidates)
        return facts + [heading("Fit")] * any(fact.heading for fact in facts)

    def _update_annotations(self) -> None:
        if self._list_annotation_facts() != self._annotation_facts:
            self.invalidate()

    def rebuild(self) -> None:
        shown, facts = self._loader.shown, self._list_annotation_facts()
        if facts and facts != self._annotation_facts:
            self.list.verticalScrollBar().setValue(0)
        self._annotation_facts = facts
        self.list.show_facts(facts + (self._describe(self._session, shown) if shown else []))


def fit_and_star(session: Session, shown: Shown) -> list[Fact]:
    table = session.candidates.table
    facts = [
        Fact(CANDIDATE_COLUMNS[name].title, text.replace(SEPARATOR, "; "), "good")
        for name in _MATCHES
        if (text := table.value(shown.id, name)) and not (session.blind and name in HIDDEN_COLUMNS)
    ]
    if corrected := table.value(shown.id, "corrected"):
        facts.append(Fact("Corrected", corrected.replace(SEPARATOR, ", "), "model"))
    if shown.result and shown.candidate:
        facts += [Fact(*pair) for pair in summary.fit_rows(shown.result, shown.candidate)]
        facts += [heading("Star"), *(Fact(*pair) for pair in summary.star_rows(shown.result))]
        facts += [Fact(detail=note) for note in shown.result.notes]
        facts.append(
            Fact(
                "File",
                Path(shown.result.source).name.replace("_", "_\N{ZERO WIDTH SPACE}"),
                tip=shown.result.source,
            )
        )
    return facts


def tests(session: Session, shown: Shown) -> list[Fact]:
    if shown.candidate is None:
        return []
    checks = [
        check
        for check in shown.candidate.checks
        if not (session.blind and check.name in _HIDDEN_CHECKS)
    ]
    facts = []
    for status, title in (
        ("fail", "Failed"),
        ("pass", "Passed"),
        ("could not run", "Could not run"),
    ):
        group = [check for check in checks if check.status == status]
        if group or status == "fail":
            facts.append(heading(title, str(len(group) or "none")))
        for check in group:
            test, words = TESTS[check.name], sentence(check)
            if status == "fail":
                facts.append(
                    Fact(f"✕ {test.title}", "" if session.blind else test.kind, "bad", words)
                )
            elif status == "pass":
                form = ".2g" if abs(check.value) < 10 else ",.0f"
                value = summary.number(round(check.value, 3) + 0.0, form)
                sign = "≥" if test.fails == "below" else "≤"
                limit = summary.number(check.threshold, ".3g")
                facts.append(Fact(f"✓ {test.title}", f"{value} {sign} {limit}", tip=words))
            else:
                facts.append(Fact(f"– {test.title}", detail=check.note, tip=words))
    return facts


def scores(session: Session, shown: Shown) -> list[Fact]:
    if session.blind:
        return [Fact(detail="The scores are hidden for blind vetting. Press B to see them.")]
    if shown.result is None or shown.candidate is None:
        return []
    verdict, given = shown.candidate.verdict, shown.candidate.scores
    facts = [heading(summary.VERDICTS[verdict].capitalize(), verdict)]
    *rows, sidra = summary.score_rows(shown.result, shown.candidate)
    for name, (title, text) in zip(summary.SCORES, rows, strict=True):
        facts.append(
            Fact(title, text, bar=getattr(given, name), tip=CANDIDATE_COLUMNS[name].description)
        )
    facts += [Fact(*sidra), heading("Why this score")]
    if shown.explanation_error:
        facts.append(Fact(detail=shown.explanation_error))
    strongest = max((abs(push.push) for push in shown.pushes), default=1.0)
    for name, value, push in shown.pushes[:PUSHES]:
        tip = f"{name} is {f'{value:.4g}' if isfinite(value) else 'missing'}, "
        tip += f"which moves the score's log-odds by {push:+.2f}."
        text = f"{push:+.1f}".replace("-", "−")
        facts.append(
            Fact(
                name[:1].upper() + name[1:],
                text,
                "transit" if push > 0 else "bad",
                tip=tip,
                bar=abs(push) / strongest,
            )
        )
    return facts
