"""How well the vetters agree, from their independent labels. Final labels do not count."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import isnan, nan
from typing import NamedTuple

import numpy as np
lazy from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from dtvet.project.query.table import Table
from dtvet.storage.entries import LABELS

_CATEGORIES = [label for label in LABELS if label != "unsure"]


class PairAgreement(NamedTuple):
    """Two vetters, on the candidates that both gave a label other than "unsure"."""

    vetters: tuple[str, str]
    shared_count: int
    agreed_count: int
    kappa: float  # Cohen's; NaN if both always gave one and the same label

    def format(self) -> str:
        kappa = "" if isnan(self.kappa) else f", Cohen's kappa {self.kappa:.2f}"
        fraction = self.agreed_count / self.shared_count
        counts = f"{self.agreed_count:,} of {self.shared_count:,} ({fraction:.0%}{kappa})"
        return f"{' and '.join(self.vetters)} agree on {counts}."


class GroupAgreement(NamedTuple):
    """The candidates that have `label_count` labels other than "unsure", from any vetters."""

    label_count: int
    candidate_count: int
    kappa: float  # Fleiss's; NaN if all labels are the same

    def format(self) -> str:
        kappa = "undefined, as all are the same" if isnan(self.kappa) else f"{self.kappa:.2f}"
        rows = f"{self.candidate_count:,} candidate{'s' * (self.candidate_count != 1)}"
        return f"On {rows} with {self.label_count} labels each, Fleiss's kappa is {kappa}."


class Agreement(NamedTuple):
    pairs: list[PairAgreement]
    groups: list[GroupAgreement]  # empty unless there are more than two vetters

    def format_lines(self) -> list[str]:
        return [pair.format() for pair in self.pairs] + [group.format() for group in self.groups]


def compute_agreement(table: Table) -> Agreement:
    by_pair: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    by_count: dict[int, list[list[int]]] = defaultdict(list)
    for id_ in table.annotations.rows:
        votes = {
            vetter: _CATEGORIES.index(annotation.label)
            for vetter, annotation in table.get_annotations(id_).items()
            if annotation.label in _CATEGORIES
        }
        for first, second in combinations(votes, 2):
            by_pair[first, second].append((votes[first], votes[second]))
        if len(votes) > 1:
            by_count[len(votes)].append(list(votes.values()))
    pairs = [_compare_pair(vetters, votes) for vetters, votes in sorted(by_pair.items())]
    groups = [_compare_group(votes) for _, votes in sorted(by_count.items()) if len(pairs) > 1]
    return Agreement(pairs, groups)


def _compare_pair(vetters: tuple[str, str], votes: Sequence[tuple[int, int]]) -> PairAgreement:
    counts = np.zeros((len(_CATEGORIES),) * 2)
    np.add.at(counts, tuple(np.transpose(votes)), 1)
    with np.errstate(all="ignore"):  # kappa, or its variance, may be 0 / 0
        kappa = cohens_kappa(counts).kappa
    return PairAgreement(vetters, len(votes), int(counts.trace()), float(kappa))


def _compare_group(votes: Sequence[Sequence[int]]) -> GroupAgreement:
    counts = np.array([np.bincount(row, minlength=len(_CATEGORIES)) for row in votes])
    kappa = fleiss_kappa(counts) if np.count_nonzero(counts.sum(axis=0)) > 1 else nan
    return GroupAgreement(len(votes[0]), len(votes), float(kappa))
