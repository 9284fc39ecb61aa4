"""What blind vetting hides, and a queue whose rows and order do not depend on other vetters."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtvet.errors import UsageError
from dtvet.project.query import filters
from dtvet.project.query.queue import Queue

#: The columns that depend on other vetters' annotations.
TEAM_COLUMNS = frozenset(
    {"vetter", "consensus", "disputed", "labels", "final_label", "adjudicator"}
)
#: The columns that blind vetting hides.
HIDDEN_COLUMNS = TEAM_COLUMNS | {
    *("score", "score_dtarps", "score_ngts_wd", "score_ngts_nd", "som_theta1", "doubt"),
    *("verdict", "sidra_class", "sidra_probability", "failed_tests"),
    *("known_object", "known_disposition", "known_period_ratio"),
}


class BlindableQueue(Queue):
    #: The vetter from whom the others' annotations are hidden; None outside blind vetting.
    blind_vetter: str | None = None

    def is_filter_hidden(self, text: str) -> bool:
        """Whether blind vetting is on and the filter `text` reads one of TEAM_COLUMNS."""
        return self.blind_vetter is not None and not TEAM_COLUMNS.isdisjoint(
            filters.parse(text, self.table.columns).columns
        )

    def list_orphan_ids(self) -> list[int]:
        """Return the table's orphaned rows, without those that blind vetting hides."""
        table, vetter = self.table, self.blind_vetter
        return [
            id_
            for id_ in range(-1, -len(table.annotations.orphans) - 1, -1)
            if id_ in table.annotations.rows
            and (vetter is None or vetter in table.get_annotations(id_))
        ]

    def update(self, keep: int | None = None, **changes: Any) -> None:
        if self.blind_vetter is None:
            super().update(keep, **changes)
            return
        view = replace(self.view, **changes)
        if self.is_filter_hidden(view.filter):
            raise UsageError("blind vetting cannot filter by other vetters' labels; B turns it off")
        if view.sort in {"score", *TEAM_COLUMNS}:  # the order of scores has disputed rows first
            changes |= {"sort": "star_id", "descending": False}
        super().update(keep, **changes)
        table, ids = self.table, self.ids
        ids = ids[~table.is_orphaned(ids) | np.isin(ids, self.list_orphan_ids())]
        if "verdict" in table.columns and not (
            view.show_fa or "verdict" in filters.parse(view.filter, table.columns).columns
        ):
            # The base class leaves a false alarm unfolded if anyone's labels make it notable.
            folded_ids = [
                id_
                for id_ in table.annotations.rows
                if id_ != keep
                and not table.is_orphaned(id_)
                and table.value(id_, "verdict") == "FA"
                and table.value(id_, "label") != "planet"
            ]
            is_folded = np.isin(ids, folded_ids)
            ids, self.folded = ids[~is_folded], self.folded + int(is_folded.sum())
        self.ids = ids
