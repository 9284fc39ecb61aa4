"""The `dtvet` command.

Each command is a module with `add_arguments(parser)` and `run(args) -> int`. Only the chosen one is
imported, so that `--help` is quick and commands without a window never load Qt.
"""

import argparse
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from dtvet import __version__
from dtvet.errors import DtvetError, UsageError
from dtvet.io.atomic import iterate_error_chain

COMMANDS = {
    "demo": "simulate a small survey, search it and open it for vetting",
    "open": "open a project in the window",
    "run": "search light curves without a window, or resume a search",
    "export": "write a project's catalogue",
    "report": "write PDF pages or an HTML report of candidates",
    "inspect": "say how a file is read",
    "fetch": "download light curves, pixels and stellar parameters from MAST",
    "pack": "pack candidates with their light curves for a colleague",
    "assign": "split candidates among vetters, with one blind pack for each",
    "merge": "merge a colleague's labels, or a table of labels, into a project",
    "triage": "classify stars with SIDRA alone, without a search",
    "simulate": "inject signals into light curves, or simulate a survey",
    "train": "fit the classifiers to a survey",
    "evaluate": "measure the classifiers on a survey, with plots",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0, 1 if an input failed, 2 for a wrong call, or 128 + a signal."""
    received_signal = 0

    def raise_interrupt(number: int, _frame: object) -> None:
        """Unwind the stack, which deletes temporary files, unless it is already unwinding."""
        nonlocal received_signal
        received_signal = number
        if not any(isinstance(e, KeyboardInterrupt) for e in iterate_error_chain(sys.exception())):
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handler = signal.signal(signal.SIGTERM, raise_interrupt) if is_main_thread else None
    try:
        return _run_command(argv)
    except (Exception, KeyboardInterrupt) as error:
        # A library's cleanup can replace the interrupt with another exception.
        if received_signal or isinstance(error, KeyboardInterrupt):
            print("dtvet: stopped", file=sys.stderr)
            return 128 + (received_signal or signal.SIGINT)
        if not isinstance(error, DtvetError | OSError):
            raise
        print(f"dtvet: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    finally:
        if previous_handler is not None:
            signal.signal(signal.SIGTERM, previous_handler)


def _run_command(argv: Sequence[str] | None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv) or ["open"]
    parser = argparse.ArgumentParser(
        prog="dtvet",
        description="Find transiting planets in survey light curves, and vet them. "
        "With no command, open the window.",
    )
    parser.add_argument("--version", action="version", version=f"dtvet {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == words[0]:
            module = import_module(f"dtvet.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)
    return int(args.run(args))
