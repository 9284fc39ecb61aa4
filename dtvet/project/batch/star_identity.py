"""Choosing a file's star id, so that an id with labels stays with the data that was labelled.

An anonymous file names no star. It takes the id of, in this order of priority:

1. a known file with the same path and digest;
2. a known file with the same digest that is absent or now has other content;
3. a known file with the same path;
4. its own name, with enough parent directories to differ from every known id.

Known files are those in the register and those that the label history refers to.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from dtvet.io.access import is_absent
from dtvet.io.file_names import iterate_names, list_names
from dtvet.project.batch.path_matching import count_common_suffix, match_by_suffix
from dtvet.project.batch.star_curve import NAMED_SUFFIX, is_edited
from dtvet.storage import files, history, store
from dtvet.storage.database import Connection
from dtvet.storage.files import File


class Claim(NamedTuple):
    """A file that has, or once had, `star_id`."""

    star_id: str
    path: Path
    digest: str


class StarIdentifier:
    """Assigns star ids during one run."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        #: By digest, the register's rows that this run has deleted.
        self._displaced: dict[str, list[Claim]] = defaultdict(list)
        self._load_history()

    def _load_history(self) -> None:
        """Index the labelled files. Each list is ordered newest first."""
        self._labelled_by_star: dict[str, list[Claim]] = {}
        self._labelled_by_digest: dict[str, list[Claim]] = {}
        self._labelled_by_path: dict[Path, list[Claim]] = {}
        for identity in reversed(history.list_file_identities(self._directory / history.FILE)):
            claim = Claim(identity.star_id, self._directory / identity.path, identity.digest)
            self._labelled_by_star.setdefault(claim.star_id, []).append(claim)
            self._labelled_by_digest.setdefault(claim.digest, []).append(claim)
            self._labelled_by_path.setdefault(claim.path, []).append(claim)

    def record_displaced(self, file: File) -> None:
        """Keep the claim of a deleted row, whose content may turn up later in this run."""
        if file.is_anonymous:
            self._displaced[file.digest].append(Claim(file.star_id, file.path, file.digest))

    def identify_named(self, db: Connection, named_files: Sequence[File]) -> list[File]:
        """Add NAMED_SUFFIX to each id that belongs to another, labelled, anonymous file."""
        rows = {f.star_id: files.of_star(db, self._directory, f.star_id) for f in named_files}
        if any(row.is_anonymous for star_rows in rows.values() for row in star_rows):
            self._load_history()  # a window may have saved labels since the run began
        new_keys = {(file.star_id, file.path) for file in named_files}

        def is_reserved(star_id: str) -> bool:
            claims = self._labelled_by_star.get(star_id, [])
            known: list[Claim | File] = [*claims, *rows[star_id]]
            return (
                bool(claims)
                and all(row.is_anonymous for row in rows[star_id])
                and any(file.digest for file in known)  # otherwise `is_anonymous` is a guess
                and not any((star_id, file.path) in new_keys for file in known)
            )

        return [
            file._replace(star_id=file.star_id + NAMED_SUFFIX * is_reserved(file.star_id))
            for file in named_files
        ]

    def match_by_content(
        self, db: Connection, new_files: Sequence[File], taken: set[str]
    ) -> dict[Path, str]:
        """Apply rules 1 and 2. Ids in `taken` are skipped, and assigned ones are added to it."""
        by_digest: dict[str, dict[Path, File]] = defaultdict(dict)
        for file in new_files:
            by_digest[file.digest][file.path] = file
        star_ids: dict[Path, str] = {}
        for digest, group in by_digest.items():

            def accept(star_id: str, path: Path, group: dict[Path, File] = group) -> bool:
                if star_id in taken or not self._can_take(db, star_id, group[path]):
                    return False
                taken.add(star_id)
                return True

            claims = self._list_claims(db, digest, group) if digest else []
            star_ids |= match_by_suffix(((c.path, c.star_id) for c in claims), group, accept)
        for file in new_files:
            if file.path not in star_ids and (star_id := self._match_format_1(db, file, taken)):
                star_ids[file.path] = star_id
                taken.add(star_id)
        return star_ids

    def match_by_path(self, db: Connection, path: Path, taken: set[str]) -> str | None:
        """Apply rule 3, unless the star is known to have moved from `path` to another file."""
        for row in files.at_path(db, self._directory, path):
            if row.is_anonymous and row.star_id not in taken:
                return row.star_id
        for claim in self._labelled_by_path.get(path, ()):
            claims = self._labelled_by_star[claim.star_id]
            # A merged pack's labels refer to paths under `curves/` that exist only in that pack.
            has_moved = any(
                later.path != path
                and (later.path.exists() or not later.path.is_relative_to(self._directory))
                for later in claims[: claims.index(claim)]
            )
            if not has_moved and self._is_unregistered(db, claim.star_id, taken):
                return claim.star_id
        return None

    def create_id(self, db: Connection, path: Path, min_depth: int, taken: set[str]) -> str:
        """Apply rule 4."""
        return next(
            name
            for name in map(store.printable, iterate_names(path, min_depth))
            if name not in self._labelled_by_star and self._is_unregistered(db, name, taken)
        )

    def _is_unregistered(self, db: Connection, star_id: str, taken: set[str]) -> bool:
        return star_id not in taken and not files.of_star(db, self._directory, star_id)

    def _list_claims(self, db: Connection, digest: str, group: Mapping[Path, File]) -> list[Claim]:
        """Return the claims on `digest`, except those that a file outside `group` satisfies."""
        rows = files.list_by_digest(db, self._directory, digest)
        claims = [
            Claim(row.star_id, row.path, digest)
            for row in rows
            if row.is_anonymous and (row.path in group or not self._is_intact(row))
        ]
        labelled = [
            claim
            for claim in self._labelled_by_digest.get(digest, ())
            if claim.path in group
            or not self._is_intact(File(claim.star_id, claim.path, -1, -1, "", digest=digest))
        ]
        return [*labelled, *claims, *self._displaced.get(digest, ())]

    def _is_intact(self, file: File) -> bool:
        return not (is_absent(file.path) or is_edited(self._directory, file))

    def _can_take(self, db: Connection, star_id: str, file: File) -> bool:
        """Return whether `file` has priority over each file that is registered for `star_id`."""
        return all(
            row.path == file.path
            or (
                row.is_anonymous
                and (
                    not self._is_intact(row)
                    or self._compute_rank(star_id, file) > self._compute_rank(star_id, row)
                )
            )
            for row in files.of_star(db, self._directory, star_id)
        )

    def _compute_rank(self, star_id: str, file: File) -> tuple[float, int]:
        """Rank `file` as the labelled file of `star_id`: by content, then path, then recency."""
        return max(
            (
                (inf if c.path == file.path else count_common_suffix(c.path, file.path), -age)
                for age, c in enumerate(self._labelled_by_star.get(star_id, ()))
                if c.digest == file.digest
            ),
            default=(-1, 0),
        )

    def _match_format_1(self, db: Connection, file: File, taken: set[str]) -> str | None:
        """Find an absent row without a digest that has the name, size and mtime of `file`."""
        names = map(store.printable, list_names(file.path))
        for row in (row for name in names for row in files.of_star(db, self._directory, name)):
            if (
                not row.digest
                and row.star_id not in taken
                and row.path.name == file.path.name
                and files.has_size_and_mtime(file.path, row)
                and is_absent(row.path)
            ):
                return row.star_id
        return None
