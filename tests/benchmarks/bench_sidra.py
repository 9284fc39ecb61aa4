"""SIDRA's speed, the three experiments of Mislis et al. (2016), and real stars."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dtvet.classify import sidra
from dtvet.classify.models import load_models
from dtvet.io.read import read_file
from dtvet.search.clean import clean
from dtvet.search.sampling import running_median
from dtvet.simulate import planets
from dtvet.simulate.five_classes import paper_dwarf, paper_star, white_star
from dtvet.training.triage import fit_sidra
from dtvet.vetting.stellar import EARTHS_PER_SUN
from tests.benchmarks.timing import Figure, cpu_seconds
from tests.realdata import DATA

TRAIN, TEST, AGAINST_BLS = 1000, 10_000, 400
TRANSIT, DEEP = sidra.CLASSES.index("transit"), 3.0


def measure():
    yield from speed()
    forest = yield from five_classes()
    yield from against_bls(forest)
    yield from kepler_stars()
    yield from real_stars()


def speed():
    curve, models = white_star(np.random.default_rng(0), 1e-3, 4300 / 48), load_models()
    waves = replace(curve, flux=curve.flux + 0.01 * np.sin(curve.time))
    for what, star, goal in (("", curve, "< 0.5"), (", with the second pass", waves, "")):
        seconds = cpu_seconds(lambda s=star: [sidra.classify_star(s, models) for _ in range(100)])
        yield Figure(f"features and forest, 4,300 points{what}", 10 * seconds, "ms", goal)


def simulated(name, count, rng, deeper_than=-1.0):
    """Features, and each star's depth over its noise."""
    rows, depths = [], []
    while len(rows) < count:
        curve, signal = paper_star(name, rng)
        if (depth := signal.depth / curve.error[0]) > deeper_than:
            rows.append(sidra.features(curve.flux, curve.error))
            depths.append(depth)
    return np.array(rows), np.array(depths)


def decisions(forest, rows, threshold=sidra.THRESHOLD):
    """Each row's class, or -1 for unknown."""
    shares = forest.predict(rows[:, : len(forest.names)])
    return np.where(shares.max(axis=1) >= threshold, shares.argmax(axis=1), -1)


def five_classes():
    """The paper's confusion matrix leaves out the unknown stars, so both shares are given."""
    rng = np.random.default_rng(0)
    train = [simulated(name, TRAIN, rng)[0] for name in sidra.CLASSES]
    test = [simulated(name, TEST, rng) for name in sidra.CLASSES]
    classes = np.repeat(range(len(train)), TRAIN)
    as_published = fit_sidra(np.vstack(train)[:, :4], classes, sidra.STATISTICS, leaf=1)
    train[TRANSIT] = simulated("transit", TRAIN, rng, DEEP)[0]
    ours = fit_sidra(np.vstack(train), classes, leaf=1)
    cases = [(name, i, test[i][0]) for i, name in enumerate(sidra.CLASSES)]
    cases.append(("deep transit", TRANSIT, test[TRANSIT][0][test[TRANSIT][1] > DEEP]))
    for title, forest in (("dtvet", ours), ("as published", as_published)):
        for name, index, rows in cases:
            found = decisions(forest, rows)
            goal = {"transit": "", "deep transit": ">= 92"}.get(name, ">= 95") * (forest is ours)
            right = 100 * (found == index)
            yield Figure(f"{title}: {name}, of those decided", right[found >= 0].mean(), "%", goal)
            yield Figure(f"{title}: {name}, of all", right.mean(), "%")
    return ours


def against_bls(forest):
    """BLS finds a transit if its best period is right, and SIDRA at a probability of 0.5."""
    from astropy.timeseries import BoxLeastSquares

    rng, periods, rows = np.random.default_rng(1), np.geomspace(1, 15, 5000), []
    for _ in range(AGAINST_BLS):
        curve, signal = paper_star("transit", rng)
        search = BoxLeastSquares(curve.time, curve.flux).power(periods, (0.06, 0.12), oversample=3)
        ratio = periods[search.power.argmax()] / signal.period
        found = decisions(forest, sidra.features(curve.flux, curve.error)[None], 0.5)[0]
        right = any(abs(ratio / alias - 1) < 0.01 for alias in (0.5, 1, 2))
        rows.append((signal.snr(curve.error[0]), found == TRANSIT, right))
    snr, by_sidra, by_bls = np.transpose(rows)
    for low, high in ((0, 4), (4, 8), (8, 16), (16, np.inf)):
        inside = (snr >= low) & (snr < high)
        for method, found in (("SIDRA", by_sidra), ("BLS", by_bls)):
            what = f"{inside.sum()} transits of S/N {low} to {high}: {method} finds"
            yield Figure(what, 100 * found[inside].mean(), "%")


def kepler_stars():
    """Two classes. Real stars are detrended, and the noise is Kepler's, not the paper's."""
    from sklearn.ensemble import RandomForestClassifier

    rng, rows = np.random.default_rng(2), []
    while len(rows) < 2 * TRAIN:
        curve = white_star(rng, 10 ** rng.uniform(-4.5, -3), rng.choice((33, 400)))
        star, period, flux = paper_dwarf(rng), rng.uniform(1, 200), curve.flux
        if len(rows) % 2:
            ratio, epoch = rng.uniform(1, 5) / EARTHS_PER_SUN / star.radius, rng.uniform(0, period)
            signal = planets.transit(curve, star, period, epoch, ratio, rng.uniform(0, 1))
            if signal is None or signal.depth < DEEP * curve.error[0]:
                continue
            flux = flux * signal.flux
        rows.append(sidra.features(flux, curve.error))
    forest = RandomForestClassifier(random_state=0).fit(rows, np.arange(len(rows)) % 2)
    known = pd.read_csv(DATA / "known.csv").query("star_id.str.startswith('KIC')")
    hosts = known[known["kind"].isin(("planet", "candidate"))]
    strong = hosts[hosts["true_snr"] > 20]
    others = known[known["kind"].isin(("false_positive", "variable"))]["source"].unique()
    samples = {
        "Kepler hosts": [DATA / "known" / name for name in hosts["source"].unique()],
        "Kepler hosts of S/N over 20": [DATA / "known" / n for n in strong["source"].unique()],
        "other Kepler stars": [*(DATA / "known" / n for n in others), *DATA.glob("other/KIC*")],
    }
    for what, paths in samples.items():
        curves = [clean(read_file(path)) for path in paths]
        flat = [sidra.features(c.flux / running_median(c.time, c.flux, 1), c.error) for c in curves]
        yield Figure(f"{len(paths)} {what} called transit", 100 * forest.predict(flat).mean(), "%")


def real_stars():
    known = pd.read_csv(DATA / "known.csv")
    samples = {
        kind: [DATA / "known" / name for name in known.query(query)["source"].unique()]
        for kind, query in {
            "binaries": "kind == 'binary'",
            "variables": "kind == 'variable'",
            "microlensing events": "kind == 'microlensing'",
            "planet hosts of S/N over 50": "kind == 'planet' and true_snr > 50",
        }.items()
    }
    samples["field stars"] = sorted(DATA.glob("field/test/*.fits"))
    for kind, paths in samples.items():
        found = pd.Series(sidra.classify_star(clean(read_file(p)), load_models())[0] for p in paths)
        for name, share in found.value_counts(normalize=True).items():
            yield Figure(f"{len(paths)} real {kind} called {name}", 100 * share, "%")
