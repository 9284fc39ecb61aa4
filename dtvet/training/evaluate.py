"""Measure models with injections into stars that did not train them."""

import json
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtvet.arrays import Floats
from dtvet.classify.models import Models, load_models
from dtvet.classify.scoring import ANALYSIS_LIST_THRESHOLD, score_rows
from dtvet.errors import DtvetError
from dtvet.io.atomic import atomic_path
from dtvet.settings import Settings
from dtvet.training.dataset import TrainingSet
from dtvet.training.generate import generate
from dtvet.training.hosts import Failure, Hosts, Plan
from dtvet.training.metrics import StarScores, share_above, star_scores
from dtvet.training.progress import IsCancelled, OnProgress, Progress
from dtvet.training.recipes import RECIPES
lazy from dtvet.training.report import write_report

TRIALS = 2000
#: Each score, and the threshold that its authors use.
THRESHOLDS = {
    "score": 0.5,
    "score_dtarps": ANALYSIS_LIST_THRESHOLD,
    "score_ngts_wd": 0.5,
    "score_ngts_nd": 0.5,
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    models: Models
    data: TrainingSet
    candidates: dict[str, Floats]  # by the name of the score
    stars: dict[str, StarScores]

    @classmethod
    def of(cls, data: TrainingSet, models: Models) -> Evaluation:
        if seen := set(data.trials["host"].tolist()) & set(models.hosts):
            raise DtvetError(f"{min(seen)} trained {models.name}, and so cannot measure it")
        scores = score_rows(data.names, data.features, data.shape, data.shape_error, models)
        stars = {name: star_scores(data, scores[name]) for name in THRESHOLDS}
        return cls(models, data, {name: scores[name] for name in THRESHOLDS}, stars)

    def reliability(self, name: str, threshold: float) -> float:
        """The share of the passing untouched stars that noise does not account for.

        An inverted curve holds no transit, so what passes there measures false alarms.
        """
        stars = self.stars[name]
        real, false = (
            share_above(stars.score[stars.kind == kind], threshold)
            for kind in ("untouched", "inverted")
        )
        return float(np.maximum(1 - false / real, 0)) if real > 0 else np.nan

    def figures(self) -> dict[str, dict[str, float]]:
        return {
            name: stars.figures()
            | {
                "threshold": THRESHOLDS[name],
                "inverted_passing": share_above(
                    stars.score[stars.kind == "inverted"], THRESHOLDS[name]
                ),
                "reliability": self.reliability(name, THRESHOLDS[name]),
            }
            for name, stars in self.stars.items()
        }


class Evaluated(NamedTuple):
    report: Path
    figures: dict[str, dict[str, float]]  # by score
    left_out: int  # hosts that trained the models
    failures: tuple[Failure, ...]


def evaluate(
    hosts: Hosts,
    out: str | Path,
    models: Models | None = None,
    *,
    trials: int = TRIALS,
    work: str | Path | None = None,
    recipe: str = "evaluation",
    seed: int = 1,
    settings: Settings | None = None,
    workers: int | None = None,
    progress: OnProgress | None = None,
    cancelled: IsCancelled | None = None,
) -> Evaluated:
    """Write `report.html` and `figures.json` in a folder. Trials are kept in `work`, or there."""
    models, out = models or load_models(), Path(out)
    unseen = hosts.without(models.hosts)
    if not unseen.stars:
        raise DtvetError(
            f"all {len(hosts.stars)} stars trained {models.name}, so none can measure it; "
            "give other stars of the survey"
        )
    job = Progress(progress, cancelled)
    plan, folder = Plan(unseen, RECIPES[recipe], seed), Path(work) if work else out / "trials"
    data = generate(plan, trials, folder, settings, workers, job.part("Searching trials", 0, 0.95))
    if not data.trial.size:
        cause = "; ".join(": ".join(failure) for failure in data.failures[:1])
        raise DtvetError(f"no trial gave a candidate. {cause}".strip())
    job.part("Drawing the report", 0.95, 1)
    evaluation = Evaluation.of(data, models)
    figures, left_out = evaluation.figures(), len(hosts.stars) - len(unseen.stars)
    summary: dict[str, Any] = {
        "models": models.name,
        "recipe": recipe,
        "trials": len(data),
        "hosts": len(set(data.trials["host"].tolist())),
        "hosts_left_out": left_out,
    }
    write_report(evaluation, summary, out / "report.html")
    for name, values in figures.items():
        summary[name] = {key: value if isfinite(value) else None for key, value in values.items()}
    with atomic_path(out / "figures.json") as temporary:
        temporary.write_text(json.dumps(summary, indent=1) + "\n", "ascii")
    job(1.0)
    return Evaluated(out / "report.html", figures, left_out, data.failures)
