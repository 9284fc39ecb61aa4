"""Commands that receive SIGTERM, or run out of disk space, while they write."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from dtvet.errors import DtvetError
from dtvet.io.atomic import atomic_path
from dtvet.io.export import FORMATS
from tests.cli.invoke import check_dtvet, run_dtvet
from tests.fakeproject import run_here, survey, write_curve

resource = pytest.importorskip("resource", reason="needs POSIX signals and resource limits")

#: Runs a command, with SIGTERM at each audit event `argv[1]` whose arguments hold `argv[2]`.
TERMINATE_AT_EVENT = """
import signal, sys
from dtvet.cli import main

def send_sigterm(event, arguments):
    if event in sys.argv[1].split() and sys.argv[2] in str(arguments):
        signal.raise_signal(signal.SIGTERM)

sys.addaudithook(send_sigterm)
sys.exit(main(sys.argv[3:]))
"""


@contextmanager
def limit_file_size(max_bytes):
    """Make writes beyond `max_bytes` fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """Holds the searched project `p` and its pack `p.dtvet`."""
    directory = tmp_path_factory.mktemp("inputs")
    run_here(directory / "p", write_curve(directory / "TIC1.csv", period=2.0))
    check_dtvet("pack", directory / "p", directory / "p.dtvet")
    return directory


@pytest.mark.parametrize(
    ("events", "path_fragment", "command"),
    [
        ("os.rename", ".part", "export {}/p a.csv --all"),
        ("os.rename os.remove", ".part", "export {}/p a.csv --all"),  # again during the cleanup
        ("os.rename", ".part", "report {}/p a.pdf --top 1"),
        ("open", "TIC1.csv", "report {}/p a.html --top 1"),
        ("open", "TIC1.csv", "pack {}/p a.dtvet"),
        ("sqlite3.connect", "/project/", "pack {}/p.dtvet unpacked"),
        ("sqlite3.connect", "/output/", "merge {0}/p {0}/p.dtvet"),
    ],
)
def test_sigterm_exits_with_143_and_leaves_no_files(
    input_directory, tmp_path, monkeypatch, events, path_fragment, command
):
    output_directory = tmp_path / "output"
    output_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(output_directory))
    arguments = [word.format(input_directory) for word in command.split()]
    process = subprocess.run(
        [sys.executable, "-c", TERMINATE_AT_EVENT, events, path_fragment, *arguments],
        cwd=output_directory,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 143 and process.stderr.endswith("dtvet: stopped\n")
    assert "Traceback" not in process.stderr
    assert list(output_directory.iterdir()) == []


def test_command_restores_sigterm_handler(tmp_path):
    previous_handler = signal.getsignal(signal.SIGTERM)
    assert run_dtvet("export", tmp_path, tmp_path / "a.csv").status == 1
    assert signal.getsignal(signal.SIGTERM) is previous_handler


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("command", "name"),
    [*(("export", f"a{each.suffix}") for each in FORMATS.values()), ("report", "a.html")],
)
def test_write_failure_names_file_and_keeps_previous_content(
    input_directory, tmp_path, command, name
):
    path = tmp_path / name
    arguments = (command, input_directory / "p", path, "--select", "TIC1:1")
    path.write_text("previous")
    with limit_file_size(500):
        status, _, stderr = run_dtvet(*arguments)
    assert status == 1 and stderr.startswith(f"dtvet: {path} was not written: ")
    assert "File too large" in stderr
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "previous"


def test_atomic_path_reports_write_failure_that_a_cleanup_error_masks(tmp_path):
    with pytest.raises(DtvetError, match="was not written: No space"), atomic_path(tmp_path / "a"):
        try:
            raise OSError(28, "No space left on device")
        finally:
            raise AttributeError("stream")


def test_pdf_write_failure_inside_page_stream_is_reported(tmp_path, monkeypatch):
    """A small file buffer makes the write fail within a page, as it does in a long document."""
    monkeypatch.setattr("matplotlib.cbook.open", partial(open, buffering=64), raising=False)
    path, project = tmp_path / "a.pdf", survey(tmp_path / "p", 1)
    check_dtvet("export", project.path, tmp_path / "a.csv")  # saves the matches, without a limit
    with limit_file_size(500):
        status, _, stderr = run_dtvet("report", project.path, path, "--all")
    assert (status, stderr) == (1, f"dtvet: {path} was not written: File too large\n")
