"""`python -m tests.benchmarks [NAME ...]` prints the figures of each `bench_NAME.py`, or of all.

A benchmark is a module whose `measure()` yields `timing.Figure`s.
"""

import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits


def main():
    found = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    for name in sys.argv[1:] or found:
        print(f"\n{name}")
        try:
            module = import_module(f"tests.benchmarks.bench_{name}")
            with threadpool_limits(1):
                for what, value, unit, goal in module.measure():
                    print(f"  {what:<72} {value:>10.4g} {unit:<6} {goal}", flush=True)
        except (ModuleNotFoundError, FileNotFoundError) as missing:
            print(f"  not measured: {missing}")


if __name__ == "__main__":
    main()
