"""The quick half of training: fit every model to trials that have been searched."""

import numpy as np

from dtvet.arrays import Mask
from dtvet.classify import dtarps_features
from dtvet.classify.balanced import grow_balanced_forest
from dtvet.classify.models import Models
from dtvet.classify.scoring import pick
from dtvet.classify.som import place, train_templates
from dtvet.errors import DtvetError
from dtvet.simulate.sampling import SURVEY
from dtvet.training import ngts, recipes
from dtvet.training.boosting import fit_score
from dtvet.training.dataset import TrainingSet
from dtvet.training.folds import Labelled, balanced_sample, folds_by_star
from dtvet.training.metrics import star_scores
from dtvet.training.progress import SILENT, Progress
from dtvet.training.triage import Stars, fit_sidra

MAP_SHAPES = 5000  # of each class; more do not change a map of 400 cells
FEWEST = 5  # of each class, for each model


def fit_models(
    data: TrainingSet,
    stars: Stars,
    name: str,
    grid_search: bool = False,
    progress: Progress = SILENT,
) -> Models:
    dtarps_rows, ngts_rows = _rows_of(data, recipes.DTARPS), _rows_of(data, recipes.NGTS)
    fold = folds_by_star(data.column("host"))
    if min(np.unique(fold[side]).size for side in (data.planet, ~data.planet)) < 2:
        raise DtvetError("training needs several hosts, so that some can test what others teach")
    templates = train_templates(
        data.shape[balanced_sample(data.planet, MAP_SHAPES)],
        on_epoch=progress.part("Training the map", 0, 0.08),
    )
    placed = place(templates, data.shape, data.shape_error)
    weight = np.ones(data.planet.size, int)
    labelled = Labelled(data.names, data.features, data.planet, weight, fold, templates, placed)
    score = fit_score(labelled, progress.part("Fitting the score", 0.1, 0.55))
    names, rows = labelled.table()
    dtarps = grow_balanced_forest(
        pick(names, rows[dtarps_rows], dtarps_features.NAMES),
        data.planet[dtarps_rows],
        dtarps_features.NAMES,
        dtarps_features.WEIGHTS,
        on_tree=progress.part("Growing DTARPS's forest", 0.55, 0.75),
    )
    forests = ngts.fit_ngts(
        names,
        rows[ngts_rows],
        data.planet[ngts_rows],
        ngts.GRID if grid_search else None,
        progress.part("Growing NGTS's forests", 0.75, 0.95),
    )
    real = data.column("kind")[ngts_rows] == "untouched"
    bias = ngts.field_bias(forests.out_of_bag[real], data.column("field")[ngts_rows][real])
    progress.part("Growing SIDRA's forest", 0.95, 1)
    hosts = {*data.trials["host"].tolist(), *stars.hosts}
    return Models(
        name=name,
        hosts=tuple(sorted(host for host in hosts if host and not host.startswith(f"{SURVEY} "))),
        som=labelled.som,
        score=score.trees,
        dtarps=dtarps,
        ngts_wd=forests.with_depth,
        ngts_nd=forests.no_depth,
        sidra=fit_sidra(stars.features, stars.classes),
        calibration=score.calibration,
        notes={
            "trials": len(data),
            "candidates": data.planet.size,
            "planets": int(data.planet.sum()),
            "cross_validated": star_scores(data, score.held_out).figures(),
            "ngts": forests.notes | {"fields": bias},
        },
    )


def _rows_of(data: TrainingSet, diet: recipes.Diet) -> Mask:
    kind = data.column("kind")
    planets, others = data.planet & np.isin(kind, diet.planets), np.isin(kind, diet.others)
    if min(planets.sum(), others.sum()) < FEWEST:
        raise DtvetError(
            f"{len(data)} trials gave only {planets.sum()} recovered planets "
            f"and {others.sum()} negatives for a paper's forest, which needs {FEWEST} of each; "
            "use more trials or quieter hosts"
        )
    return planets | others
