"""Teaching the classifiers: from the vetter's labels, or from injections into the survey."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.form import Form, choose_file, choose_output
from dtvet.gui.dialogs.teaching import ask_adopt, ask_trials
from dtvet.gui.searching import Searcher
from dtvet.gui.session import Session
from dtvet.gui.workers import Task
from dtvet.project import retraining
from dtvet.project.project import Project
lazy from dtvet.classify.models import load_models
lazy from dtvet.training.evaluate import evaluate
lazy from dtvet.training.simulate import simulate
lazy from dtvet.training.teach import Retrained, retrain
lazy from dtvet.training.train import train


def _retrain(project: Project, task: Task) -> Retrained:
    return retrain(retraining.examples(project), project.models(), task.report, task.cancelled)


def _train(project: Project, trials: int, out: Path, task: Task) -> Path:
    train(
        retraining.load_hosts(project),
        out,
        trials=trials,
        settings=project.settings,
        progress=task.report,
        cancelled=task.cancelled,
    )
    return out


def _evaluate(project: Project, trials: int, out: Path, task: Task) -> Path:
    hosts, models, settings = retraining.load_hosts(project), project.models(), project.settings
    return evaluate(
        hosts,
        out,
        models,
        trials=trials,
        settings=settings,
        progress=task.report,
        cancelled=task.cancelled,
    ).report


def _inject(project: Project, trials: int, out: Path, task: Task) -> Path:
    return simulate(
        retraining.load_hosts(project), out, trials, progress=task.report, cancelled=task.cancelled
    ).folder


class SurveyJob(NamedTuple):
    """Something done by injecting signals into the project's own light curves."""

    verb: str
    doing: str
    about: str
    trials: int
    out: str
    run: Callable[[Project, int, Path, Task], Path]


TRAIN = SurveyJob(
    "Train",
    "Training",
    "Planets and binaries are injected into this project's light curves, and every model is "
    "fitted to them. Each trial takes as long as searching a star.",
    5000,
    "survey-models.npz",
    _train,
)
EVALUATE = SurveyJob(
    "Evaluate",
    "Evaluating",
    "Signals are injected into this project's light curves, to measure completeness, "
    "reliability and the scores.",
    2000,
    "evaluation",
    _evaluate,
)
INJECT = SurveyJob(
    "Inject",
    "Injecting",
    "Writes copies of this project's light curves with signals in them, and a table of the truth.",
    200,
    "injections",
    _inject,
)


class Teacher(QObject):
    def __init__(self, session: Session, searcher: Searcher, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._searcher, self._window = session, searcher, window
        self._project = session.project

    def handlers(self) -> Handlers:
        return {
            "retrain": self._retrain,
            "revert": self._revert,
            "doubt": self._order_by_doubt,
            "training_set": self._export_training_set,
            "train": partial(self._survey, TRAIN, self._trained),
            "evaluate": partial(self._survey, EVALUATE, self._evaluated),
            "inject": partial(
                self._survey, INJECT, lambda out: self._session.said.emit(f"Wrote {out}")
            ),
            "use_model": lambda: self._use(choose_file(self._window, "A model file from training")),
        }

    def _retrain(self) -> None:
        self._session.tasks.start("Retraining", partial(_retrain, self._project), self._offer)

    def _offer(self, retrained: Retrained) -> None:
        if ask_adopt(self._window, retrained):
            self._rescore(
                "The retrained model is adopted.",
                partial(retraining.adopt, self._project, retrained.models),
            )

    def _revert(self) -> None:
        self._rescore("The previous model is back.", partial(retraining.revert, self._project))

    def _rescore(self, words: str, change: Callable[[retraining.Report], None]) -> None:
        session = self._session

        def done(_: None) -> None:
            session.refresh()
            session.models_changed.emit()
            session.said.emit(words)

        self._searcher.alone("Scoring again", lambda task: change(task.count), done)

    def _order_by_doubt(self) -> None:
        cursor = self._session.candidates
        cursor.change(sort="doubt", descending=True)
        if (first := cursor.queue.next_unlabelled()) is not None:
            cursor.go(first)
        self._session.said.emit("The candidates that would teach the model most come first.")

    def _export_training_set(self) -> None:
        session = self._session
        if path := choose_output(
            self._window, "Export the training set", session.output_folder / "training-set.csv"
        ):
            session.tasks.start(
                "The export",
                lambda _: retraining.export_training_set(self._project, path),
                lambda rows: session.said.emit(f"Exported {rows:,} labelled examples to {path}"),
            )

    def _survey(self, job: SurveyJob, done: Callable[[Path], object]) -> None:
        session = self._session
        if answer := ask_trials(
            self._window, job.verb, job.about, job.trials, session.output_folder / job.out
        ):
            session.tasks.start(job.doing, partial(job.run, self._project, *answer), done)

    def _trained(self, path: Path) -> None:
        form = Form(
            self._window, "Trained", f"The models are in {path}.", "Score this project with them"
        )
        self._use(form.ask(lambda: path))

    def _use(self, path: Path | None) -> None:
        def adopt(progress: retraining.Report) -> None:
            retraining.adopt(self._project, load_models(path), progress)

        if path is not None:
            self._rescore(f"Scored with {path.name}. Teach > Revert takes that back.", adopt)

    def _evaluated(self, report: Path) -> None:
        self._session.said.emit(f"The evaluation is in {report}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(report))
