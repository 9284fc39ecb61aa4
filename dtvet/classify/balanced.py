"""DTARPS's balanced random forest, in which each feature has its own chance of being tried.

scikit-learn's trees draw features with equal chances, so these are grown here. As in
randomForestSRC, every split point is tried, by Gini's rule, down to pure leaves.
"""

from collections.abc import Callable, Sequence
from math import ceil, sqrt

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.classify.trees import LEAF, Tree, Trees, as_inputs, join
from dtvet.jit import kernel


def grow_balanced_forest(
    rows: Floats,
    positive: Mask,
    names: Sequence[str],
    weights: Sequence[float],
    trees: int = 1000,
    seed: int = 0,
    on_tree: Callable[[float], None] | None = None,
) -> Trees:
    """Trees whose sum is the share of their votes for the positive class.

    Each draws twice the smaller class's size, with replacement, and each class is equally likely.
    """
    rng = np.random.default_rng(seed)
    columns = np.ascontiguousarray(as_inputs(rows).T)
    sizes = np.bincount(positive, minlength=2)
    chance = 0.5 / sizes[positive.astype(int)]
    weight = np.asarray(weights, float)
    tried = min(ceil(sqrt(len(names))), int(np.count_nonzero(weight)))
    gains, grown = np.zeros(len(names)), []
    for number in range(trees):
        sample = rng.choice(positive.size, 2 * sizes.min(), p=chance)
        most = 2 * sample.size
        tree = Tree(
            np.full(most, LEAF),
            np.zeros(most),
            np.zeros(most, np.int64),
            np.zeros(most, bool),
            np.zeros((most, 1)),
        )
        used = _grow(
            columns, positive, sample, weight, tried, int(rng.integers(2**31)), gains, *tree
        )
        grown.append(Tree._make(array[:used].copy() for array in tree))
        if on_tree:
            on_tree((number + 1) / trees)
    return join(names, grown, gains).rescaled(1 / trees, 0.0)


@kernel
def _grow(
    columns: Floats,
    positive: Mask,
    sample: Ints,
    weight: Floats,
    tried: int,
    seed: int,
    gains: Floats,
    feature: Ints,
    threshold: Floats,
    right: Ints,
    missing_left: Mask,
    value: Floats,
) -> int:
    """Fill a tree's arrays and return its number of nodes. Reorders the sample."""
    np.random.seed(seed)
    # Stretches of the sample, each with the node whose right child it is.
    pending = [(0, sample.size, -1)]
    node = -1
    while pending:
        start, end, parent = pending.pop()
        node += 1
        if parent >= 0:
            right[parent] = node
        rows = sample[start:end]
        positives = 0
        for row in rows:
            positives += positive[row]
        value[node, 0] = positives / rows.size
        if positives == 0 or positives == rows.size:
            continue
        best, remaining = 0.0, weight.copy()
        for _ in range(tried):
            column = _draw(remaining)
            gain, cut, left = _best_split(columns[column], positive, rows, positives)
            if gain > best:
                best, feature[node], threshold[node], missing_left[node] = gain, column, cut, left
        if feature[node] == LEAF:
            continue
        gains[feature[node]] += best
        middle = 0
        for i in range(rows.size):
            x = columns[feature[node], rows[i]]
            if x <= threshold[node] or (x != x and missing_left[node]):
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += 1
        pending.append((start + middle, end, node))
        pending.append((start, start + middle, -1))
    return node + 1


@kernel
def _draw(remaining: Floats) -> int:
    """An index with a chance in proportion to its weight, which is then set to zero."""
    chosen, seen = 0, 0.0
    for i in range(remaining.size):
        seen += remaining[i]
        if np.random.random() * seen < remaining[i]:
            chosen = i
    remaining[chosen] = 0.0
    return chosen


@kernel
def _best_split(
    column: Floats, positive: Mask, rows: Ints, positives: int
) -> tuple[float, float, bool]:
    """The fall in Gini impurity, the threshold, and whether missing values go left."""
    values, labels = np.empty(rows.size, np.float32), np.empty(rows.size, np.int64)
    known, missing_positives = 0, 0
    for row in rows:
        if column[row] == column[row]:
            values[known], labels[known] = column[row], positive[row]
            known += 1
        else:
            missing_positives += positive[row]
    missing = rows.size - known
    order = np.argsort(values[:known])
    best, cut, missing_left, below = 0.0, 0.0, False, 0
    for i in range(known - 1):
        below += labels[order[i]]
        low, high = np.float64(values[order[i]]), np.float64(values[order[i + 1]])
        if low == high:
            continue
        for side in range(2 if missing else 1):
            size, hits = i + 1 + side * missing, below + side * missing_positives
            excess = hits - size * positives / rows.size
            gain = excess**2 * rows.size / (size * (rows.size - size))
            if gain > best:
                best, cut = gain, (low + high) / 2
                # Where none is missing here, a later missing value follows the majority.
                missing_left = side == 1 if missing else 2 * size > rows.size
    return best, cut, missing_left
