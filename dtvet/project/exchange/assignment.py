"""Splitting stars among vetters, with one blind pack for each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import combinations, takewhile
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from dtvet.arrays import Ints
from dtvet.errors import DtvetError, UsageError
from dtvet.io.atomic import atomic_path, refuse_protected
from dtvet.project.exchange import blinding, export, packing
from dtvet.project.exchange.unpacking import SUFFIX
from dtvet.project.project import Project
from dtvet.project.retraining import Report
from dtvet.storage.entries import normalise_name
lazy from dtvet.io.export import write_table

TABLE_NAME = "assignment.csv"
MAX_VETTERS = 100


@dataclass(frozen=True)
class AssignmentOptions:
    vetters: tuple[str, ...]
    overlap: float = 0.2  # the fraction of the stars that go to `copies` vetters
    copies: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        vetter_count = len(self.vetters)
        _check_vetter_count(vetter_count)
        if not 0 <= self.overlap <= 1:
            raise UsageError(f"overlap must be a fraction from 0 to 1, got {self.overlap:g}")
        if not 2 <= self.copies <= vetter_count:
            raise UsageError(
                f"copies must be from 2 to the number of vetters, {vetter_count}, got {self.copies}"
            )
        if self.seed < 0:
            raise UsageError(f"seed must be >= 0, got {self.seed}")
        for first, second in combinations(self.vetters, 2):
            if _format_pack_name(first).casefold() == _format_pack_name(second).casefold():
                raise UsageError(f"the vetters {first!r} and {second!r} need distinct names")


class Assignment(NamedTuple):
    options: AssignmentOptions
    candidate_counts: Mapping[str, int]  # by star
    star_vetters: Mapping[str, tuple[str, ...]]  # by star, in the order of `options.vetters`

    def list_stars(self, *vetters: str) -> list[str]:
        """Return the stars that all of `vetters` have."""
        return [star for star, names in self.star_vetters.items() if set(vetters) <= set(names)]

    def format_summary(self, output_directory: str | Path) -> str:
        lines = []
        for vetter in self.options.vetters:
            star_ids = self.list_stars(vetter)
            candidate_count = sum(self.candidate_counts[star_id] for star_id in star_ids)
            lines.append(
                f"{Path(output_directory, _format_pack_name(vetter))}: "
                f"stars {len(star_ids):,}, candidates {candidate_count:,}"
            )
        groups = [names for names in self.star_vetters.values() if len(names) > 1]
        lines.append(
            f"Stars assigned: {len(self.star_vetters):,}, "
            f"of which {len(groups):,} go to {self.options.copies} vetters."
        )
        shared_counts = Counter(pair for names in groups for pair in combinations(names, 2))
        counts = [shared_counts[pair] for pair in combinations(self.options.vetters, 2)]
        if min(counts) > 0:
            lines.append(f"Stars that each pair of vetters shares: at least {min(counts):,}.")
        else:
            lines.append(
                f"Pairs of vetters with no star in common, and so no kappa: {counts.count(0):,} "
                f"of {len(counts):,}. A larger overlap or more copies gives them some."
            )
        table_path = Path(output_directory, TABLE_NAME)
        lines.append(f"{table_path} shows who has each star. Do not send it to the vetters.")
        return "\n".join(lines)


def parse_vetters(text: str) -> tuple[str, ...]:
    """Parse comma-separated names, or a number N, which means "vetter 1" to "vetter N"."""
    if text.strip().isdecimal() and len(text) < 20:
        _check_vetter_count(int(text))
        return tuple(f"vetter {number}" for number in range(1, int(text) + 1))
    return tuple(normalise_name(name) for name in text.split(",") if name.strip())


def plan_assignment(
    project: Project, ids: Sequence[int] | Ints, options: AssignmentOptions
) -> Assignment:
    """Split the stars of the candidates `ids`. A vetter gets all of a star's candidates."""
    table = project.candidates
    all_counts = Counter(table.column("star_id")[table.stored_ids].tolist())
    star_ids = packing.list_star_ids(project, ids, include_orphans=False)
    if not star_ids:
        raise DtvetError("there are no candidates to assign")
    return split_stars({star_id: all_counts[star_id] for star_id in star_ids}, options)


def split_stars(candidate_counts: Mapping[str, int], options: AssignmentOptions) -> Assignment:
    """Balance the candidates of each vetter, and the stars that each pair of vetters shares."""
    star_ids, vetter_count = packing.sort_star_ids(candidate_counts), len(options.vetters)
    shuffled = [star_ids[i] for i in np.random.default_rng(options.seed).permutation(len(star_ids))]
    shared_count = round(options.overlap * len(star_ids))
    loads = np.zeros(vetter_count, np.int64)
    pair_counts = np.zeros((vetter_count, vetter_count), np.int64)
    groups = {}
    for part, size in ((shuffled[:shared_count], options.copies), (shuffled[shared_count:], 1)):
        for star_id in sorted(part, key=lambda star_id: -candidate_counts[star_id]):
            group = _choose_group(size, loads, pair_counts) if size > 1 else [int(loads.argmin())]
            loads[group] += candidate_counts[star_id]
            pair_counts[np.ix_(group, group)] += 1
            groups[star_id] = tuple(options.vetters[index] for index in sorted(group))
    if not loads.all():
        raise DtvetError(
            f"{len(star_ids):,} stars are too few for {vetter_count} vetters to have one each"
        )
    return Assignment(options, candidate_counts, {star_id: groups[star_id] for star_id in star_ids})


def check_output_directory(
    project: Project, output_directory: str | Path, options: AssignmentOptions
) -> None:
    """Raise UsageError if writing the assignment would replace a file."""
    if lexists(output_directory) and not Path(output_directory).is_dir():
        raise UsageError(f"{output_directory} is not a directory")
    refuse_protected(output_directory, export.protected(project, output_directory))
    for name in (*map(_format_pack_name, options.vetters), TABLE_NAME):
        if lexists(path := Path(output_directory, name)):
            raise UsageError(f"{path} already exists; choose another directory")


def write_assignment(
    project: Project, assignment: Assignment, output_directory: str | Path, progress: Report = None
) -> None:
    """Write every vetter's blind pack and the organiser's table, or nothing."""
    directory = Path(output_directory)
    check_output_directory(project, directory, assignment.options)
    try:
        with ExitStack() as rollback:
            absent = list(
                takewhile(lambda path: not path.exists(), (directory, *directory.parents))
            )
            for path in reversed(absent):
                rollback.callback(_remove_if_empty, path)
            directory.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=directory) as staging_directory:
                _write_files(project, assignment, Path(staging_directory), progress)
                for staged_path in sorted(Path(staging_directory).iterdir()):
                    path = directory / staged_path.name
                    path.touch(exist_ok=False)  # another program may have created it meanwhile
                    rollback.callback(path.unlink)
                    staged_path.replace(path)
            rollback.pop_all()
    except OSError as error:
        raise DtvetError(f"no pack was written in {output_directory}: {error}") from error


def _check_vetter_count(vetter_count: int) -> None:
    if not 2 <= vetter_count <= MAX_VETTERS:
        raise UsageError(
            f"the number of vetters must be from 2 to {MAX_VETTERS}, got {vetter_count}"
        )


def _format_pack_name(vetter: str) -> str:
    return f"for-{packing.sanitise_file_name(vetter)}{SUFFIX}"


def _choose_group(size: int, loads: Ints, pair_counts: Ints) -> list[int]:
    """Choose `size` vetters who have shared the fewest stars; among equals, the least loaded."""
    first, second = np.triu_indices(loads.size, 1)
    index = np.lexsort((loads[first] + loads[second], pair_counts[first, second]))[0]
    group = [int(first[index]), int(second[index])]
    while len(group) < size:
        order = np.lexsort((loads, pair_counts[group].sum(axis=0)))
        group.append(next(index for index in order.tolist() if index not in group))
    return group


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def _write_files(
    project: Project, assignment: Assignment, directory: Path, progress: Report
) -> None:
    entries, options = packing.read_entries(project), assignment.options
    with blinding.open_blind_results(project, directory, progress) as results_directory:
        for vetter in options.vetters:
            star_ids = assignment.list_stars(vetter)
            content = packing.PackContent(star_ids, entries, results_directory, True, vetter)
            path = directory / _format_pack_name(vetter)
            with atomic_path(path) as partial_path:
                packing.write_archive(project, content, partial_path, progress)
    rows = [
        (star_id, assignment.candidate_counts[star_id], vetter, len(vetters))
        for star_id, vetters in assignment.star_vetters.items()
        for vetter in vetters
    ]
    table = pd.DataFrame(rows, columns=["star_id", "n_candidates", "assigned_to", "copies"])
    provenance = {"overlap": options.overlap, "copies": options.copies, "seed": options.seed}
    write_table([table], directory / TABLE_NAME, provenance=provenance)
