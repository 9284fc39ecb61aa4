"""`python -m tests.kills [KIND...] --count 100` prints each kind's kills by phase.

The exit status is 1 if a check failed after any kill.
"""

import random
import sys
from argparse import ArgumentParser
from collections import Counter
from importlib import import_module
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.kills.processes import CONTEXT

KINDS = ("migration", "merge", "labelling")


def run_kills(module, count, seed):
    """Print a report of `count` kills, and return how many of them failed a check."""
    phase_counts, failure_count = Counter(), 0
    with TemporaryDirectory(prefix="dtvet-kills-") as name:
        kills = module.generate_kills(Path(name), random.Random(seed))
        try:
            for phase, check in islice(kills, count):
                phase_counts[phase] += 1
                try:
                    check()
                except Exception as error:
                    failure_count += 1
                    print(f"FAILED ({phase}): {type(error).__name__}: {error}", flush=True)
        finally:
            kills.close()
    print(f"{module.__name__}: {phase_counts.total()} kills, {failure_count} failed")
    for phase, kill_count in sorted(phase_counts.items()):
        print(f"{kill_count:6}  {phase}", flush=True)
    return failure_count


def main():
    parser = ArgumentParser(prog="python -m tests.kills", description=__doc__)
    parser.add_argument("kinds", nargs="*", choices=KINDS)
    parser.add_argument("--count", type=int, default=100, help="kills of each kind")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    modules = [import_module(f"tests.kills.{kind}") for kind in args.kinds or KINDS]
    CONTEXT.set_forkserver_preload(
        [name for module in modules for name in (module.__name__, *module.PRELOADED_MODULES)]
    )
    failure_count = sum(run_kills(module, args.count, args.seed) for module in modules)
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
