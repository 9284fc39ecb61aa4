"""The evaluation's plots. Each function fills one matplotlib figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtvet.arrays import Floats, group_means
from dtvet.classify.models import CANDIDATE_FORESTS
from dtvet.classify.titles import title
from dtvet.training.evaluate import THRESHOLDS, Evaluation
from dtvet.training.metrics import DTARPS_RATE, confusion, share_above

_COLOURS = dict(zip(THRESHOLDS, ("#000000", "#0072b2", "#d55e00", "#009e73"), strict=True))
_LEVELS = np.linspace(0, 0.995, 200)


def curves(figure: Figure, evaluation: Evaluation) -> None:
    roc, precision = figure.subplots(1, 2)
    for name, stars in evaluation.stars.items():
        counts = confusion(*stars.judged)
        roc.plot(counts.false_positive_rate, counts.recall, color=_COLOURS[name], label=name)
        precision.plot(counts.recall, counts.precision, color=_COLOURS[name])
    roc.axvline(DTARPS_RATE, color="grey", linestyle=":", label="0.43%")
    roc.set_xscale("symlog", linthresh=1e-3)
    roc.set(xlabel="False-positive rate", ylabel="Recall", xlim=(0, 1), ylim=(0, 1.02))
    precision.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    roc.legend(loc="lower right")


def by_threshold(figure: Figure, evaluation: Evaluation) -> None:
    panels = figure.subplots(1, len(THRESHOLDS), sharey=True)
    for axes, (name, stars) in zip(panels, evaluation.stars.items(), strict=True):
        counts = confusion(*stars.judged, _LEVELS)
        axes.plot(_LEVELS, counts.mcc, label="MCC")
        axes.plot(_LEVELS, counts.youden_j, "--", label="Youden's J")
        axes.plot(_LEVELS, counts.adjusted_f, "-.", label="Adjusted F-score")
        axes.axvline(THRESHOLDS[name], color="grey", linestyle=":")
        axes.set(title=name, xlabel="Threshold", ylim=(0, 1.02))
    panels[0].legend(loc="lower center")


def confusion_matrices(figure: Figure, evaluation: Evaluation) -> None:
    panels = figure.subplots(1, len(THRESHOLDS), sharey=True)
    for axes, (name, stars) in zip(panels, evaluation.stars.items(), strict=True):
        c = confusion(*stars.judged, np.array([THRESHOLDS[name]]))
        counts = np.reshape([c.tp, c.fn, c.fp, c.tn], (2, 2))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=2)
        for (row, column), count in np.ndenumerate(counts):
            axes.text(
                column, row, f"{count:.0f}\n{shares[row, column]:.1%}", ha="center", va="center"
            )
        axes.set_xticks((0, 1), ("passed", "rejected"))
        axes.set_yticks((0, 1), ("planets", "negatives"))
        axes.set_title(f"{name} > {THRESHOLDS[name]}")


def by_kind(figure: Figure, evaluation: Evaluation) -> None:
    axes = figure.subplots()
    kinds = np.unique(evaluation.data.trials["kind"])
    for place, (name, stars) in enumerate(evaluation.stars.items()):
        shares = [share_above(stars.score[stars.kind == kind], THRESHOLDS[name]) for kind in kinds]
        axes.bar(
            np.arange(kinds.size) + place / 5 - 0.3, shares, 0.2, color=_COLOURS[name], label=name
        )
    axes.set_xticks(range(kinds.size), kinds)
    axes.set(ylabel="Share of trials that pass", ylim=(0, 1))
    figure.legend(loc="outside upper center", ncols=4)


def importances(figure: Figure, evaluation: Evaluation) -> None:
    figure.set_figheight(7.5)
    panels = figure.subplots(2, 2).flat
    for axes, name, part in zip(panels, THRESHOLDS, CANDIDATE_FORESTS, strict=True):
        forest = getattr(evaluation.models, part)
        top = np.argsort(forest.importance)[-14:]
        axes.barh(range(top.size), forest.importance[top], color=_COLOURS[name])
        axes.set_yticks(range(top.size), [title(forest.names[i]) for i in top], fontsize=8)
        axes.set(title=name, xlabel="Share of the gain")


def calibration(figure: Figure, evaluation: Evaluation) -> None:
    line, spread = figure.subplots(1, 2)
    planet = evaluation.data.planet
    for name, scores in evaluation.candidates.items():
        step = np.minimum(scores * 10, 9).astype(int)
        means = (group_means(step, values) for values in (scores, planet.astype(float)))
        line.plot(*means, "o-", color=_COLOURS[name], label=name)
    line.plot((0, 1), (0, 1), ":", color="grey")
    line.set(xlabel="Score", ylabel="Share that are injected planets")
    line.legend()
    for side, label in ((planet, "planets"), (~planet, "others")):
        spread.hist(
            evaluation.candidates["score"][side], 20, range=(0, 1), histtype="step", label=label
        )
    spread.set(xlabel="score", ylabel="Candidates", yscale="symlog")
    spread.legend()


def completeness(figure: Figure, evaluation: Evaluation) -> None:
    grid, curve = figure.subplots(1, 2)
    trials, stars = evaluation.data.trials, evaluation.stars["score"]
    census = trials["kind"] == "census"
    if census.any():
        passed = stars.score[census] > THRESHOLDS["score"]
        _heat_map(grid, trials["period"][census], trials["radius_earth"][census], passed)
    else:
        _empty(grid, "This recipe has no planets drawn\nwithout regard to their S/N.")
    snr = np.clip(trials["effective_snr"][stars.injected], 1.01, 255)
    step = (2 * np.log2(snr)).astype(int)
    middles = 2 ** ((np.arange(16) + 0.5) / 2)
    found = group_means(step, stars.recovered[stars.injected].astype(float), size=16)
    curve.plot(middles, found, ":", color="grey", label="found by the search")
    for name, own in evaluation.stars.items():
        passing = (own.score[own.injected] > THRESHOLDS[name]).astype(float)
        curve.plot(
            middles, group_means(step, passing, size=16), ".-", color=_COLOURS[name], label=name
        )
    curve.set(xscale="log", xlabel="Effective S/N", ylabel="Completeness", ylim=(0, 1.02))
    curve.legend()


def reliability(figure: Figure, evaluation: Evaluation) -> None:
    passing, reliable = figure.subplots(1, 2)
    stars = evaluation.stars["score"]
    for kind in ("untouched", "inverted"):
        shares = [share_above(stars.score[stars.kind == kind], level) for level in _LEVELS]
        passing.plot(_LEVELS, shares, label=kind)
    passing.set_yscale("symlog", linthresh=1e-3)
    passing.set(xlabel="Threshold on score", ylabel="Share of stars that pass", ylim=(0, 1))
    passing.legend()
    if "inverted" not in stars.kind:
        _empty(reliable, "This recipe has no inverted curves.")
        return
    for name, colour in _COLOURS.items():
        values = [evaluation.reliability(name, level) for level in _LEVELS]
        reliable.plot(_LEVELS, values, color=colour, label=name)
    reliable.set(xlabel="Threshold", ylabel="Reliability", xlim=(0, 1), ylim=(-0.02, 1.02))
    reliable.legend()


def _heat_map(axes: Axes, period: Floats, radius: Floats, passed: np.ndarray) -> None:
    edges = (np.geomspace(0.5, max(float(period.max()), 1), 7), np.geomspace(1, 20, 7))
    total, kept = (
        np.histogram2d(period, radius, edges, weights=w)[0] for w in (None, 1.0 * passed)
    )
    mesh = axes.pcolormesh(*edges, (kept / np.where(total > 0, total, np.nan)).T, vmin=0, vmax=1)
    for (i, j), count in np.ndenumerate(total):
        x, y = np.sqrt(edges[0][i : i + 2].prod()), np.sqrt(edges[1][j : j + 2].prod())
        colour = "white" if kept[i, j] < count / 2 else "black"
        axes.text(
            x, y, f"{kept[i, j]:.0f}/{count:.0f}", ha="center", va="center", color=colour, size=8
        )
    axes.set(xscale="log", yscale="log", xlabel="Period (days)", ylabel="Radius (Earths)")
    axes.figure.colorbar(mesh, ax=axes, label="Completeness of score")


def _empty(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", va="center")
    axes.set_axis_off()
