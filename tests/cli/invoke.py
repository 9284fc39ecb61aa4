"""Call the `dtvet` command in this process, and write the files that it reads."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dtvet.cli import main


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_dtvet(*arguments):
    """Return the exit status and output, also when argparse exits."""
    with redirect_stdout(StringIO()) as stdout, redirect_stderr(StringIO()) as stderr:
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit_request:
            status = exit_request.code
    return CommandResult(status, stdout.getvalue(), stderr.getvalue())


def check_dtvet(*arguments):
    """Assert exit status 0, and return the standard output."""
    status, stdout, stderr = run_dtvet(*arguments)
    assert status == 0, stderr
    return stdout


def export_catalogue(project_directory, *options):
    """Return `dtvet export --all` as a data frame in which empty cells are NaN."""
    output_path = Path(project_directory).parent / "exported-catalogue.csv"
    check_dtvet("export", project_directory, output_path, "--all", *options)
    return pd.read_csv(output_path)


def write_text(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def write_columns(path, header, *columns):
    """Write `header`, then one comma-separated line for each row of `columns`."""
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return write_text(path, "\n".join((header, *rows, "")))
