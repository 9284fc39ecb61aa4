"""The entries of a project's history: what a vetter or a merge did."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple
from unicodedata import normalize

from dtvet.errors import UsageError
from dtvet.results import Correction
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.subjects import Subject

LABELS = ("planet", "binary", "variable", "junk", "unsure")
FLAGS = ("off-target", "single transit", "follow up")
REASONS = (
    *("odd-even", "secondary", "V-shaped", "too deep", "centroid"),
    *("period alias", "systematic", "stellar variability", "low S/N"),
)

#: The kinds of entry that make up a vetter's annotation of a row.
ANNOTATION_KINDS = ("label", "flags", "comment", "reasons", "tags")
FINAL = "final"  # a row's adjudicated label
CORRECTION = "correction"
MERGE = "merge"  # its value lists the sources
UNMERGE = "unmerge"  # voids every entry that has its `merge_uid`
FILE_DIGEST = "file"  # identifies a file whose entries have no digest
#: The kinds that describe one project, and are never merged or packed.
LOCAL_KINDS = (MERGE, UNMERGE, FILE_DIGEST)
#: The kinds that a row or a signal has once, whoever wrote them.
SHARED_KINDS = (FINAL, CORRECTION)


class FileIdentity(NamedTuple):
    """The file of a star that has no name of its own, and the id that dtvet gave that star."""

    star_id: str
    path: str  # relative to the project if it lies inside it
    digest: str  # of its content; empty if it was not recorded


class SavedCorrection(NamedTuple):
    """The value of a correction's entry. Its times exclude its subject's `time_offset`."""

    correction: Correction
    is_added: bool = False  # whether a vetter, not the search, made the candidate


class MergeSource(NamedTuple):
    """A file or directory that was merged."""

    source_id: str
    path: str
    digest: str  # of a table's content; empty for a history
    vetters: Mapping[str, str]  # this project's name for each name in the source


class Entry(NamedTuple):
    vetter: str
    kind: str
    value: str  # empty withdraws the entries that it supersedes; lists are joined by SEPARATOR
    star_id: str
    subject: Subject | None = None  # None for the star itself
    #: The row's main columns, to show if the entry is orphaned.
    seen: Mapping[str, float | str] = frozendict()
    file: FileIdentity | None = None
    supersedes: tuple[str, ...] = ()  # the uids of the entries that it replaces
    uid: str = ""  # given on saving; the same in every project that the entry is merged into
    time: float = 0.0  # Unix time
    origin: str = ""  # the name of the source that it came from; empty if it was made here
    source_id: str = ""  # that source's identity, if this project merged it
    merge_uid: str = ""
    seq: int = 0

    @property
    def slot(self) -> tuple[str, str]:
        """A row holds one value for each slot, and an entry supersedes only within its own."""
        return self.kind, "" if self.kind in SHARED_KINDS else self.vetter

    def create_successor(self, supersedes: Iterable[str]) -> Entry:
        """Return an unsaved copy that replaces the given entries."""
        return self._replace(supersedes=tuple(supersedes), uid="", time=0.0, merge_uid="", seq=0)


def select_active(entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries that have a value and are not superseded, in their order."""
    entries = list(entries)
    superseded = {(uid, entry.slot) for entry in entries for uid in entry.supersedes}
    return [e for e in entries if e.value and (e.uid, e.slot) not in superseded]


def normalise_name(name: str, noun: str = "vetter") -> str:
    """Return a vetter's or tag's name as stored: NFC, on one line, and without SEPARATOR."""
    words = normalize("NFC", name).replace(SEPARATOR, ",").encode(errors="replace").decode().split()
    if not words:
        raise UsageError(f"a {noun} needs a name")
    return " ".join(words)


def split_list(text: str) -> list[str]:
    return text.split(SEPARATOR) if text else []
