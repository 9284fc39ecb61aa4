"""Another project's history, as a proposal for this project."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dtvet.io.ids import file_stem
from dtvet.project.exchange.proposal import Proposal
from dtvet.project.project import Project
from dtvet.storage import codec, database, files, history
from dtvet.storage.entries import Entry, FileIdentity, select_active
from dtvet.storage.store import printable


def propose_history(view: Project, entries: Sequence[Entry]) -> Proposal:
    """Give each entry this project's id of its star, and count those whose star is absent.

    If a star here has only the name in common with an entry's, the entry is orphaned under an id of
    its own, from where it can be reassigned.
    """
    resolver = StarResolver(view)
    star_ids = {key: resolver.resolve(*key) for key in set(map(_get_star_key, entries))}
    held = {entry.uid: entry for entry in view.annotations.iterate_entries()}
    # An entry that both projects hold shows which star is meant, even one that has no result now.
    held_star_ids = {e.star_id: held[e.uid].star_id for e in entries if e.uid in held}
    star_ids = {key: held_star_ids.get(key[0], star_id) for key, star_id in star_ids.items()}
    identities = view.results.get_file_identities(filter(None, star_ids.values()))
    files_by_star = {entry.star_id: entry.file for entry in held.values()} | identities
    present, absent = [], []
    for entry in entries:
        if star_id := star_ids[_get_star_key(entry)]:
            present.append(entry._replace(star_id=star_id, file=files_by_star.get(star_id)))
        elif entry.file and resolver.has_namesake(entry.star_id):
            digest = codec.digest(entry.file.digest or entry.file.path)
            star_id = f"{entry.star_id} (other file {digest[:6]})"
            file = entry.file._replace(star_id=star_id, path="")
            present.append(entry._replace(star_id=star_id, file=file if file.digest else None))
        else:
            absent.append(entry)
    signals = {(e.star_id, e.subject and str(e.subject.found)) for e in select_active(absent)}
    return Proposal(present, absent_count=len(signals))


def _get_star_key(entry: Entry) -> tuple[str, FileIdentity | None, str]:
    return entry.star_id, entry.file, str(entry.seen.get("source", "")) if entry.file else ""


class StarResolver:
    """Finds another project's stars here. One that is named after its file is known by content."""

    def __init__(self, view: Project) -> None:
        self._view = view
        ids = view.stars.stored_ids
        self._rows = dict(
            zip(view.stars.column("star_id")[ids].tolist(), ids.tolist(), strict=True)
        )
        #: A star whose file's stem was taken is named after the file's whole name, or its path.
        self._shared_stems = {file_stem(Path(name)) for name in self._rows if "." in name}
        self._stems = self._shared_stems | self._rows.keys()
        self._labelled_files: dict[str, set[str]] = {}  # the stars of each digest in the history
        for identity in history.list_file_identities(view.annotations.path):
            self._labelled_files.setdefault(identity.digest, set()).add(identity.star_id)

    def resolve(self, star_id: str, file: FileIdentity | None, source: str) -> str | None:
        """Return the star's id here, or None if it is absent or ambiguous.

        `source` is the star's `source` column in the other project.
        """
        if file is None:
            return star_id if star_id in self._rows else None
        with database.reading(self._view.results.path) as db:
            directory = self._view.path
            same_content = files.list_by_digest(db, directory, file.digest) if file.digest else []
            same_path = files.at_path(db, directory, Path(source or file.path))
            same_name = files.of_star(db, directory, star_id)
        by_content = self._select_present(f.star_id for f in same_content)
        if file.digest and not by_content:  # the file has been edited here since
            by_content = self._select_present(self._labelled_files.get(file.digest, ()))
        by_path = self._select_present(f.star_id for f in same_path)
        if star_id in self._rows and source:  # in an unpacked project, `source` is the sender's
            own_source = self._view.stars.value(self._rows[star_id], "source")
            by_path |= {star_id} if printable(own_source) == source else set()
        for matches in (by_content & by_path, by_content, by_content & {star_id}, by_path):
            if len(matches) == 1:
                return next(iter(matches))
        has_other_content = file.digest and any(f.digest and f.is_anonymous for f in same_name)
        is_ambiguous = (
            star_id != file_stem(Path(source or file.path)) or star_id in self._shared_stems
        )
        return None if has_other_content or is_ambiguous or star_id not in self._rows else star_id

    def has_namesake(self, star_id: str) -> bool:
        return not self._stems.isdisjoint((star_id, file_stem(Path(star_id))))

    def _select_present(self, star_ids: Iterable[str]) -> set[str]:
        return {star_id for star_id in star_ids if star_id in self._rows}
