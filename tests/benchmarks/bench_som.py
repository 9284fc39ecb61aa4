"""Training the map, against MiniSom on the same map, data and epochs."""

import numpy as np
from minisom import MiniSom

from dtvet.classify.som import BINS, SIDE, train_templates
from dtvet.paths import resource
from dtvet.training.dataset import load_set
from tests.benchmarks.timing import Figure, cpu_seconds

SHAPES, EPOCHS = 1000, 20


def measure():
    shapes = load_set(resource("models.training.npz")).shape
    shapes = shapes[np.isfinite(shapes).all(axis=1)][:SHAPES].astype(float)

    def peer():
        som = MiniSom(SIDE, SIDE, BINS, sigma=SIDE / 2, learning_rate=0.1, random_seed=0)
        som.train(shapes, EPOCHS, use_epochs=True)

    ours = cpu_seconds(lambda: train_templates(shapes, EPOCHS))
    yield Figure("one step of training", 1e6 * ours / SHAPES / EPOCHS, "us")
    yield Figure("training, against MiniSom", cpu_seconds(peer, 1) / ours, "x", ">= 20")
