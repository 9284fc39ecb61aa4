"""Stored columns in memory: loaded when first wanted, and kept level with the file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from dtvet.arrays import Ints
from dtvet.storage import column_chunks, database
from dtvet.storage.database import Connection

#: The cells kept beyond the pinned columns: every column of a small project, a few of a survey.
_SPARE_CELLS = 4_000_000
_SMALL_ROWS = 50_000
_SPARE_PAGES = 1000


class StoredColumns:
    def __init__(self, path: Path, table: str) -> None:
        self.size = 0
        self._path, self._table = path, table
        self._revision = 0
        self._pinned: set[str] = set()
        self._loaded: dict[str, np.ndarray] = {}
        self._pages: dict[tuple[str, int], np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if (values := self._loaded.get(name)) is not None:
            return values
        with database.reading(self._path) as db:
            values = self._read(db, name)
        spare = [other for other in list(self._loaded) if other not in self._pinned]
        for oldest in spare[: -(_SPARE_CELLS // max(self.size, 1) + 1)]:
            self._loaded.pop(oldest, None)
        self._loaded[name] = values
        return values

    def item(self, name: str, row: int) -> Any:
        """One cell. In a large table, this reads only its page."""
        if name in self._loaded or self.size <= _SMALL_ROWS:
            return self[name].item(row)
        page, index = divmod(row, column_chunks.ROWS)
        if (values := self._pages.get((name, page))) is None:
            if len(self._pages) > _SPARE_PAGES:
                self._pages = {}
            with database.reading(self._path) as db:
                values = column_chunks.read_page(db, self._table, name, page, column_chunks.ROWS)
            self._pages[name, page] = values
        return values.item(index)

    def pin(self, db: Connection, names: Iterable[str]) -> None:
        """Load these columns now and keep them."""
        for name in names:
            self._pinned.add(name)
            if name not in self._loaded:
                self._loaded[name] = self._read(db, name)

    def refresh(self, db: Connection) -> Ints:
        """Take in the pages that have changed, and return their rows."""
        changed = column_chunks.revisions(db, self._table, self._revision)
        if changed:
            size = column_chunks.size(db, self._table)
            for name, values in list(self._loaded.items()):
                grown = np.concatenate((values, column_chunks.blank(name, size - values.size)))
                self._loaded[name] = column_chunks.read(db, self._table, name, grown, changed)
            self._pages = {k: v for k, v in self._pages.copy().items() if k[1] not in changed}
            self.size, self._revision = size, max(changed.values())
        return column_chunks.rows_of(changed, self.size)

    def _read(self, db: Connection, name: str) -> np.ndarray:
        return column_chunks.read(db, self._table, name, column_chunks.blank(name, self.size))
