"""Any order of actions leaves each saved label on the signal that was judged, or listed as lost.

`python -m tests.project.annotations.test_stateful MINUTES` tries new seeds for that long.
"""

import shutil
import sys
import time
import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from dtvet.errors import DtvetError
from dtvet.io.options import ReadOptions
from dtvet.project.batch.job import search
from dtvet.project.batch.relocate import relocate
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.settings import Settings
from dtvet.storage.entries import LABELS
from tests.cli.invoke import check_dtvet
from tests.fakeproject import merge_source, no_warm_up
from tests.project.annotations import sky
from tests.project.annotations.sky import Truth

CHOICES = st.integers(0, 999)
ROWS = st.lists(CHOICES, min_size=3, max_size=6)
LOGINS = st.sampled_from(("bo", "ann"))
DIRECTORIES = ("named", "fieldA", "fieldB")
PERIOD_RANGES = st.sampled_from([(0.2, 100), (3.5, 100), (5.0, 100), (0.2, 5.5), (0.2, 4.0)])
STATISTICS = Counter()


class Key(NamedTuple):
    """No login gives one star the same label twice in a run, so this identifies a judgement."""

    login: str
    star: int
    label: str


class Judgement(NamedTuple):
    truth: Truth
    period: float
    visible_signals: frozenset[int]  # the star's rows at that time


@dataclass
class Site:
    """One person's project, and the labels that it must show."""

    project: Project
    expected: set[Key] = field(default_factory=set)
    authored: set[Key] = field(default_factory=set)
    #: Labels that a namesake has withdrawn, which may stay under the name that they were merged as.
    optional: set[Key] = field(default_factory=set)
    merged: set[Key] = field(default_factory=set)  # colleagues' labels, as of their last merge
    undo_steps: list = field(default_factory=list)  # (added, removed, toggled in `merged`)
    redo_steps: list = field(default_factory=list)

    def record_step(self, added=frozenset(), removed=frozenset(), is_merge=False):
        toggled = added | removed if is_merge else set()
        self.undo_steps.append((added - self.expected, removed & self.expected, toggled))
        self.merged ^= toggled
        self.redo_steps.clear()
        self.expected = (self.expected - removed) | added


def get_truth(table, id_):
    return Truth.from_depth(table.value(id_, "depth_ppm"))


def list_keys(table, id_):
    annotations = table.get_annotations(id_).items()
    star = get_truth(table, id_).star
    return {name: Key(name.split(" (")[0], star, own.label) for name, own in annotations}


def sort_ids(table, ids):
    """Ids depend on the order in which results arrive, which would make a seed unrepeatable."""
    return sorted(
        ids.tolist(), key=lambda id_: (get_truth(table, id_), table.value(id_, "candidate"))
    )


def choose(items, choice):
    return items[choice % len(items)]


class Survey(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.numbers = Path(mkdtemp()), count()
        self.data = self.root / "data"
        self.sites, self.judgements, self.corrected = [], {}, set()
        self.sector_counts, self.offset = [1] * len(sky.STAR_FILES), None

    def teardown(self):
        shutil.rmtree(self.root)

    def run_search(self, site, *inputs, **options):
        batch = Batch(site.project.path, inputs, 1, tasks=(no_warm_up, search), **options)
        batch.run()
        # After a move, one directory's run may find that another's files are missing.
        assert all(inputs and "no longer there" in f.cause for f in batch.failures), batch.failures
        site.project.refresh()

    def search_directories(self, names):
        for name in names:
            options = ReadOptions(time_offset=self.offset)
            self.run_search(self.sites[0], self.data / name, read_options=options)

    def judge(self, table, id_):
        truth = get_truth(table, id_)
        rows = [get_truth(table, other) for other in table.stored_ids]
        visible = frozenset(other.signal for other in rows if other.star == truth.star)
        return Judgement(truth, table.value(id_, "period_days"), visible)

    @initialize(
        order=st.permutations(DIRECTORIES), rows=ROWS, login=LOGINS, with_labels=st.booleans()
    )
    def create_project(self, order, rows, login, with_labels):
        for star, name in enumerate(sky.STAR_FILES):
            sky.write_sectors(self.data / name, star, [0])
        self.sites = [Site(Project.create(self.root / "main", "ann"))]
        self.search_directories(order)
        self.label_rows(0, rows, clear=False)
        self.send_pack(login, with_labels)

    @rule(site=CHOICES, rows=ROWS, clear=st.booleans())
    def label_rows(self, site, rows, clear):
        site = choose(self.sites, site)
        project, table = site.project, site.project.candidates
        for index, row in enumerate(rows):
            labelled = [id_ for id_ in sort_ids(table, table.ids) if table.value(id_, "label")]
            id_ = choose(
                labelled if labelled and row % 3 == 0 else sort_ids(table, table.ids), row // 3
            )
            keys = [Key(project.vetter, get_truth(table, id_).star, label) for label in LABELS]
            unused = [key for key in keys if key not in self.judgements]
            added = set() if clear and index == 3 else set(unused[:1])
            old = list_keys(table, id_).get(project.vetter)
            for key in added:
                on_row = list(list_keys(table, id_).values())
                is_lost = table.is_orphaned(id_)
                self.judgements[key] = (
                    [j for k in on_row for j in self.judgements[k]]
                    if is_lost
                    else [self.judge(table, id_)]
                )
            project.annotations.set_label(id_, next((key.label for key in added), ""))
            site.authored |= added
            site.record_step(added, {old})
            STATISTICS["labels"] += 1

    @rule(site=CHOICES, row=CHOICES, kind=st.sampled_from(("double", "mask", "noise", "reset")))
    def correct_row(self, site, row, kind):
        site = choose(self.sites, site)
        project, table = site.project, site.project.candidates
        annotated = [id_ for id_ in sort_ids(table, table.stored_ids) if table.get_annotations(id_)]
        id_ = choose(
            annotated if annotated and row % 2 else sort_ids(table, table.stored_ids), row // 2
        )
        truth, ephemeris = get_truth(table, id_), project.load(id_)[1].ephemeris
        if kind == "double" and truth.is_noise:
            return
        correction = {
            "double": Correction(replace(ephemeris, period=2 * ephemeris.period)),
            "mask": Correction(masked=((1510.0, 1510.5),)),
            "noise": Correction(sky.get_noise_peak(truth)),
            "reset": Correction(),
        }[kind]
        assert project.corrections.apply(project.corrections.correct(id_, correction)) == id_
        self.corrected.add((project.vetter, truth.star, truth.signal))
        site.record_step()

    @rule(site=CHOICES, is_redo=st.booleans(), step_count=st.integers(1, 3))
    def undo_steps(self, site, is_redo, step_count):
        site = choose(self.sites, site)
        for _ in range(min(step_count, len(site.undo_steps))):
            site.project.undo_stack.undo()
            added, removed, toggled = step = site.undo_steps.pop()
            site.redo_steps.append(step)
            site.expected = (site.expected - added) | removed
            site.merged ^= toggled
        if is_redo and site.redo_steps:
            site.project.undo_stack.redo()
            added, removed, toggled = step = site.redo_steps.pop()
            site.undo_steps.append(step)
            site.expected = (site.expected - removed) | added
            site.merged ^= toggled

    @rule(site=CHOICES, orphan=CHOICES, row=CHOICES)
    def reassign_label(self, site, orphan, row):
        site = choose(self.sites, site)
        table = site.project.candidates
        if not (orphans := sort_ids(table, table.ids[table.is_orphaned(table.ids)])):
            return
        orphan_id = choose(orphans, orphan)
        star = get_truth(table, orphan_id).star
        targets = [
            id_ for id_ in sort_ids(table, table.stored_ids) if get_truth(table, id_).star == star
        ]
        keys, target_id = list_keys(table, orphan_id), choose(targets, row)
        taken = table.get_annotations(target_id)
        try:
            site.project.annotations.reassign(orphan_id, target_id)
        except DtvetError:
            assert keys.keys() <= taken.keys()
            return
        for name in keys.keys() - taken.keys():
            assert list_keys(table, target_id)[name] == keys[name]
            self.judgements[keys[name]] = [
                *self.judgements[keys[name]],
                self.judge(table, target_id),
            ]
        site.optional |= site.merged & set(keys.values())  # undoing their merge leaves these
        site.record_step()
        STATISTICS["reassignments"] += 1

    @rule(site=CHOICES, periods=PERIOD_RANGES, max_candidates=st.integers(7, 8))
    def search_with_other_settings(self, site, periods, max_candidates):
        site = choose(self.sites, site)
        site.project.configure(settings=Settings(*periods, max_candidates=max_candidates))
        self.run_search(site)

    @rule(offset=st.sampled_from((2457000.0, 2400000.0, 2400000.5)))
    def change_time_offset(self, offset):
        self.offset = offset
        self.search_directories(DIRECTORIES)

    @rule(star=st.integers(0, 3))
    def add_sector(self, star):
        """A named star gains a file, and an anonymous one's file grows."""
        sector, path = self.sector_counts[star], self.data / sky.STAR_FILES[star]
        self.sector_counts[star] += 1
        if path.parent.name == "named":
            sky.write_sectors(path.with_stem(f"{path.stem}_s{sector}"), star, [sector])
        else:
            sky.write_sectors(path, star, range(sector + 1))
        self.run_search(self.sites[0])

    @rule(order=st.none() | st.permutations(DIRECTORIES))
    def move_files(self, order):
        self.data = self.data.rename(self.root / f"data{next(self.numbers)}")
        if order is None:
            relocate(self.sites[0].project, self.data)
        self.search_directories(order or DIRECTORIES)

    @rule(order=st.permutations(DIRECTORIES))
    def move_and_rebuild_project(self, order):
        site = self.sites[0]
        site.project.results.path.unlink()
        path = site.project.path.rename(self.root / f"main{next(self.numbers)}")
        site.project, site.undo_steps, site.redo_steps = Project.open(path, "ann"), [], []
        self.search_directories(order)

    @precondition(lambda self: len(self.sites) < 3)
    @rule(login=LOGINS, with_labels=st.booleans())
    def send_pack(self, login, with_labels):
        directory, main = self.root / f"colleague{next(self.numbers)}", self.sites[0]
        options = ["--with-labels"] * with_labels
        check_dtvet("pack", main.project.path, directory / "out.dtvet", *options)
        check_dtvet("pack", directory / "out.dtvet", directory / "project")
        site = Site(Project.open(directory / "project", login))
        if with_labels:
            site.expected, site.optional = set(main.expected), set(main.optional)
        self.sites.append(site)

    @rule(site=CHOICES, rows=st.just([]) | ROWS)
    def merge_returned_pack(self, site, rows):
        index = 1 + site % (len(self.sites) - 1)
        self.label_rows(index, rows, clear=True)
        main, site = self.sites[0], self.sites[index]
        path = site.project.path.with_name("back.dtvet")
        check_dtvet("pack", site.project.path, path)
        last_seq = main.project.annotations.last_seq
        report = merge_source(main.project, path)
        assert report.absent_count == 0
        added = (site.expected & site.authored) - main.merged
        withdrawn = (site.authored - site.expected) & main.merged
        # A withdrawal does not reach a label that was reassigned from another file's id.
        main.optional |= {k for k in withdrawn if k.star >= 2 and self.sector_counts[k.star] > 1}
        logins = [other.project.vetter for other in self.sites]
        if logins.count(site.project.vetter) > 1:
            main.optional |= site.expected | (site.authored & main.merged)
        if main.project.annotations.last_seq > last_seq:
            main.record_step(added, withdrawn, is_merge=True)
        STATISTICS["merges"] += 1

    @rule()
    def merge_own_export(self):
        project, path = self.sites[0].project, self.root / f"export{next(self.numbers)}.csv"
        check_dtvet("export", project.path, path, "--all")
        report = merge_source(project, path)
        assert not (report.changes or report.rejections or report.absent_count), report

    @invariant()
    def check_labels(self):
        STATISTICS["steps"] += 1
        for site in self.sites:
            for table in (site.project.candidates, site.project.snapshot().candidates):
                shown = set()
                for id_ in table.annotations.rows:
                    for key in list_keys(table, id_).values():
                        shown.add(key)
                        self.check_label(site, table, id_, key)
                assert not (missing := site.expected - shown), missing
                assert not (surplus := shown - site.expected - site.optional), surplus

    def check_label(self, site, table, id_, key):
        truth, judgements = get_truth(table, id_), self.judgements[key]
        STATISTICS["lost" if table.is_orphaned(id_) else "attached"] += 1
        if table.value(id_, "status") == "found":
            is_allowed = any(self.may_follow(key, judgement, truth) for judgement in judgements)
            assert is_allowed, f"{key} is on {truth}, but was given to {judgements}"
            return
        # It may be lost only if its signal is gone, or another judgement or correction competes.
        (judgement, *others) = judgements
        rivals = [k for k in self.judgements if k[:2] == key[:2] and k != key]
        is_corrected = any(star == key.star for _, star, _ in self.corrected)
        if others or is_corrected or self.may_be_unrecognised(key.star):
            return
        if self.sector_counts[key.star] > 1 and "(other file" in table.value(id_, "star_id"):
            return  # the file has grown since its pack was sent
        if any(j.truth == judgement.truth for k in rivals for j in self.judgements[k]):
            return
        for other_id in sort_ids(table, table.stored_ids):
            ratio = table.value(other_id, "period_days") / judgement.period
            is_distant = ratio > 3 or ratio < 1 / 3  # a label follows harmonics up to 3
            if get_truth(table, other_id) == judgement.truth and not is_distant:
                raise AssertionError(f"{key} is lost, though its signal is row {other_id}")

    def may_be_unrecognised(self, star):
        """Whether an anonymous file has changed both its content and its path."""
        return star >= 2 and self.sector_counts[star] > 1 and self.data.name != "data"

    def may_follow(self, key, judgement, truth):
        judged = judgement.truth
        is_related = frozenset((judged.signal, truth.signal)) in sky.RELATED
        if judged.signal != truth.signal:
            # A label follows a harmonic only if the vetter was not shown that as another row.
            has_correction = any(star == key.star for _, star, _ in self.corrected)
            if not (
                is_related and (has_correction or truth.signal not in judgement.visible_signals)
            ):
                return False
        was_corrected = any(
            (key.login, key.star, t.signal) in self.corrected for t in (judged, truth)
        )
        return judged.star == truth.star and (judged.is_noise == truth.is_noise or was_corrected)


def run_machine(seed_value, example_count, step_count, phases=(Phase.generate,)):
    options = settings(
        max_examples=example_count,
        stateful_step_count=step_count,
        deadline=None,
        database=None,
        derandomize=False,
        phases=phases,
        suppress_health_check=list(HealthCheck),
    )
    with sky.patch_pipeline():
        run_state_machine_as_test(seed(seed_value)(Survey), settings=options)


def test_every_label_stays_on_its_signal_or_is_lost():
    run_machine(0, example_count=6, step_count=25)
    assert all(STATISTICS[name] for name in ("attached", "lost", "merges"))


if __name__ == "__main__":
    deadline, seeds = time.monotonic() + 60 * float(sys.argv[1]), count(int(time.time()))
    while time.monotonic() < deadline:
        print("seed", seed_value := next(seeds), dict(STATISTICS), flush=True)
        try:
            run_machine(seed_value, example_count=10, step_count=50)
        except Exception:
            STATISTICS["failures"] += 1
            traceback.print_exc()
    print(dict(STATISTICS))
    sys.exit(STATISTICS["failures"] > 0)
