"""Makes an export pass the queue's filter with the values that the file will have.

In the window a row has the vetter's own label, flags and comment. A file has the final label or the
consensus, and everyone's flags and comments, so the same filter can select other rows.
"""

from copy import copy

import numpy as np

from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.gui.cursor import Cursor
from dtvet.gui.dialogs.form import Form
from dtvet.gui.dialogs.modal_task import run_modal_task
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.project.query import filters


class ExportFilter:
    def __init__(self, form: Form, project: Project) -> None:
        self._form, self._project = form, project
        self._shown_message = ""

    def select_rows(self, cursor: Cursor, ids: Ints, is_whole_queue: bool) -> Ints:
        """Return the rows to write for `ids`. Raises UsageError once if the two differ.

        Rows are added only if `is_whole_queue`.
        """
        table, view = cursor.table, cursor.queue.view
        if not view.filter.strip():
            return ids
        per_star = cursor.table is self._project.stars
        passed_ids = run_modal_task(
            self._form, lambda _: export.select(self._project, "all", view.filter, per_star)
        )
        row_filter = filters.parse(view.filter, table.columns)
        retained_ids = ids[np.isin(ids, passed_ids)]
        removed_ids = np.setdiff1d(ids, retained_ids)
        added_ids = np.setdiff1d(passed_ids, ids) if is_whole_queue else ids[:0]
        if added_ids.size:  # the queue's other restrictions apply to them too
            queue = copy(cursor.queue)
            queue.update(filter="", show_fa=view.show_fa or "verdict" in row_filter.columns)
            added_ids = np.intersect1d(added_ids, queue.ids)
            queue.update(show_fa=True, only=np.concatenate((retained_ids, added_ids)))
            retained_ids = queue.ids
        stale_count = int(np.count_nonzero(~row_filter.test(table)[removed_ids]))
        message = _format_difference(view.filter, removed_ids.size, added_ids.size, stale_count)
        if retained_ids.size == 0:
            raise UsageError(f"There are no rows to write. {message}")
        if message:
            message = f"Rows to write: {retained_ids.size:,}. {message} Press the button again."
            if message != self._shown_message:
                self._shown_message = message
                raise UsageError(message)
        return retained_ids


def _format_difference(text: str, removed_count: int, added_count: int, stale_count: int) -> str:
    """`stale_count` of the removed rows fail the filter `text` in the window too."""
    if not (removed_count or added_count):
        return ""
    sentences = [f"The filter “{text}” leaves out {removed_count:,} and adds {added_count:,}."]
    if added_count or removed_count > stale_count:
        sentences.append(
            "The window filters on your own labels, but a file has the final label or else the "
            "consensus, and everyone's flags, reasons, tags and comments."
        )
    if stale_count:
        sentences.append(f"Rows still shown that do not pass it in the window: {stale_count:,}.")
    return " ".join(sentences)
