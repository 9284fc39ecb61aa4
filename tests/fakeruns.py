"""Runs and labelling sessions in processes of their own, for tests that kill them.

`python -m tests.fakeruns dtvet ARGUMENTS...` is the real command over the stand-in search.
"""

import itertools
import random
import subprocess
import sys
import time
from pathlib import Path

from dtvet import cli
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project, is_project
from dtvet.storage.entries import LABELS
from tests.fakeproject import TASKS


def start(*arguments, **options):
    command = [sys.executable, "-m", "tests.fakeruns", *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, **options)


def stars_in(folder):
    return len(Project.open(folder).stars) if is_project(folder) else 0


def kill_while_labelling(folder, times, seed=0):
    """Returns how many labels were acknowledged, and how many of those are not in the project."""
    rng, acknowledged = random.Random(seed), []
    for round_ in range(times):
        with start("label", folder, round_, stdout=subprocess.PIPE) as child:
            first = child.stdout.readline()
            time.sleep(rng.uniform(0, 0.1))
            child.kill()
            lines = (first + child.stdout.read()).splitlines(keepends=True)
        acknowledged += [tuple(line.split()) for line in lines if line.endswith("\n")]
    project = Project.open(folder)
    saved = {
        (vetter, str(id_), opinion.label)
        for id_ in project.candidates.ids.tolist()
        for vetter, opinion in project.candidates.get_annotations(id_).items()
    }
    return len(acknowledged), len(set(acknowledged) - saved)


def _label_forever(folder, round_):
    project = Project.open(folder)
    for lap in itertools.count():
        project.vetter = f"{round_}.{lap}"
        for id_ in project.candidates.ids.tolist():
            project.annotations.set_label(id_, label := random.choice(LABELS))
            print(project.vetter, id_, label, flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "label":
        _label_forever(*sys.argv[2:])
    Batch.__init__.__kwdefaults__["tasks"] = TASKS
    sys.exit(cli.main(sys.argv[2:]))
