"""Tree ensembles as plain arrays, which can be stored, checked and walked without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.jit import kernel

LEAF = -1


class Tree(NamedTuple):
    """One tree's nodes in depth-first order, so that a node's left child is the next node."""

    feature: Ints  # LEAF at a leaf
    threshold: Floats  # values up to it go left
    right: Ints
    missing_left: Mask
    value: Floats  # (node, output): the mean over the training rows that reach the node


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees laid end to end. The prediction is the sum of one leaf's value from each."""

    names: tuple[str, ...]  # the features, in the order of the input's columns
    roots: Ints
    feature: Ints
    threshold: Floats
    right: Ints  # counted from the node itself
    missing_left: Mask
    value: Floats
    importance: Floats  # each feature's share of the gain of all splits

    def __post_init__(self) -> None:
        """The walker does not check its indices, so no path may leave the arrays or loop."""
        nodes = (self.feature.size,)
        layout = [
            (self.roots, np.int32, (self.roots.size,)),
            (self.feature, np.int16, nodes),
            (self.threshold, np.float32, nodes),
            (self.right, np.int32, nodes),
            (self.missing_left, np.bool_, nodes),
            (self.value, np.float32, nodes + self.value.shape[-1:]),
            (self.importance, np.float64, (len(self.names),)),
        ]
        if any(array.dtype != dtype or array.shape != shape for array, dtype, shape in layout):
            raise ValueError("a forest's arrays have the wrong types or sizes")
        if self.roots.size == 0 or self.roots.min() < 0 or self.roots.max() >= nodes[0]:
            raise ValueError("a tree starts outside its forest")
        if self.feature.min() < LEAF or self.feature.max() >= len(self.names):
            raise ValueError("a tree reads a feature that its forest does not name")
        splits = np.flatnonzero(self.feature != LEAF)
        if np.any(self.right[splits] < 2) or np.any(splits + self.right[splits] >= nodes[0]):
            raise ValueError("a branch leads backwards or out of its forest")
        if not np.isfinite(self.value).all() or np.isnan(self.threshold).any():
            raise ValueError("a tree holds values that are not numbers")

    def predict(self, rows: Floats) -> Floats:
        """(row, output) sums for rows of features, in which NaN is missing."""
        total = np.zeros((len(rows), self.value.shape[1]))
        structure = (self.roots, self.feature, self.threshold, self.right, self.missing_left)
        _walk(self._checked(rows), *structure, self.value, total)
        return total

    def contributions(self, row: Floats) -> Floats:
        """How far each feature's splits moved one row's first output from the trees' mean."""
        row = self._checked(row[None])[0]
        pushes = np.zeros(len(self.names))
        node = self.roots
        while (node := node[self.feature[node] != LEAF]).size:
            feature = self.feature[node]
            value = row[feature]
            left = np.where(np.isnan(value), self.missing_left[node], value <= self.threshold[node])
            child = node + np.where(left, 1, self.right[node])
            pushes += np.bincount(feature, self.value[child, 0] - self.value[node, 0], pushes.size)
            node = child
        return pushes

    def rescaled(self, slope: float, offset: float) -> Trees:
        """Trees that predict slope × this prediction + offset."""
        value = slope * self.value + offset / self.roots.size
        return replace(self, value=value.astype(np.float32))

    def _checked(self, rows: Floats) -> Floats:
        if rows.shape[1:] != (len(self.names),):
            raise ValueError(f"expected rows of {len(self.names)} features, not {rows.shape}")
        return as_inputs(rows)


def as_inputs(values: Floats) -> Floats:
    """Single precision, in which all trees are grown, with NaN for what it cannot hold."""
    usable = np.abs(values) <= np.finfo(np.float32).max
    return np.ascontiguousarray(np.where(usable, values, np.nan), np.float32)


def join(names: Sequence[str], trees: Sequence[Tree], gains: Floats) -> Trees:
    """One ensemble, whose prediction is the sum of these trees'."""
    feature = np.concatenate([tree.feature for tree in trees])
    split = feature != LEAF
    exact = np.where(split, np.concatenate([tree.threshold for tree in trees]), 0)
    # Rounding down keeps every single-precision input on the side where it was.
    rounded = exact.astype(np.float32)
    rounded = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    right = np.concatenate([tree.right - np.arange(tree.right.size) for tree in trees])
    return Trees(
        names=tuple(names),
        roots=np.cumsum([0, *(tree.feature.size for tree in trees[:-1])]).astype(np.int32),
        feature=feature.astype(np.int16),
        threshold=rounded,
        right=np.where(split, right, 0).astype(np.int32),
        missing_left=np.concatenate([tree.missing_left for tree in trees]).astype(bool) & split,
        value=np.concatenate([tree.value for tree in trees]).astype(np.float32),
        importance=gains / (gains.sum() or 1.0),
    )


def from_forest(forest: Any, names: Sequence[str]) -> Trees:
    """A fitted `RandomForestClassifier`'s class shares; only the second's if it has two."""
    shares = slice(1, 2) if forest.n_classes_ == 2 else slice(None)
    trees = [
        Tree(
            np.maximum(tree.feature, LEAF),
            tree.threshold,
            tree.children_right,
            tree.missing_go_to_left,
            tree.value[:, 0, shares] / len(forest.estimators_),
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return join(names, trees, forest.feature_importances_)


def from_boosting(boosting: Any, names: Sequence[str]) -> Trees:
    """The log-odds of a fitted `HistGradientBoostingClassifier` with two classes.

    scikit-learn has no public view of these trees; the tests compare the predictions.
    """
    trees, gains = [], np.zeros(len(names))
    for (predictor,) in boosting._predictors:
        nodes = predictor.nodes
        split = nodes["is_leaf"] == 0
        value, count, right = nodes["value"].copy(), nodes["count"], nodes["right"].astype(int)
        for node in np.flatnonzero(split)[::-1]:  # only the leaves' values are in final units
            share = count[node + 1] / count[node]
            value[node] = share * value[node + 1] + (1 - share) * value[right[node]]
        feature = np.where(split, nodes["feature_idx"], LEAF)
        gains += np.bincount(feature[split], nodes["gain"][split], gains.size)
        missing_left = nodes["missing_go_to_left"]
        trees.append(Tree(feature, nodes["num_threshold"], right, missing_left, value[:, None]))
    return join(names, trees, gains).rescaled(1.0, boosting._baseline_prediction.item())


@kernel
def _walk(
    rows: Floats,
    roots: Ints,
    feature: Ints,
    threshold: Floats,
    right: Ints,
    missing_left: Mask,
    value: Floats,
    total: Floats,
) -> None:
    # Each tree serves all rows while it is in the cache.
    for tree in range(roots.size):
        for row in range(rows.shape[0]):
            node = np.int64(roots[tree])
            while feature[node] != LEAF:
                x = rows[row, feature[node]]
                if x <= threshold[node] or (x != x and missing_left[node]):
                    node += 1
                else:
                    node += right[node]
            for output in range(value.shape[1]):
                total[row, output] += value[node, output]
