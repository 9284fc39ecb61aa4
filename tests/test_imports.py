"""Lazy imports defer the slow libraries, and every one of them resolves."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

import dtvet
from dtvet.cli import COMMANDS

SLOW_LIBRARIES = {"numba", "pandas", "astropy", "scipy", "sklearn", "matplotlib", "PySide6"}
PRINT_MODULES = """
import contextlib, io, sys
from dtvet.cli import main
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    main(sys.argv[1:])
print(*sys.modules)
"""
#: These import the simulators or the models, whose names their options list.
MODEL_COMMANDS = {"triage", "simulate", "train", "evaluate"}


def list_loaded_modules(*arguments):
    command = [sys.executable, "-c", PRINT_MODULES, *arguments]
    return set(subprocess.check_output(command, text=True).split())


def test_help_loads_no_numerical_library():
    modules = list_loaded_modules("--help")
    assert "dtvet.cli" in modules and not modules & {"numpy", *SLOW_LIBRARIES}


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - MODEL_COMMANDS))
def test_command_help_loads_no_slow_library(command):
    modules = list_loaded_modules(command, "--help")
    assert f"dtvet.cli.{command}" in modules and not modules & SLOW_LIBRARIES


def test_every_lazy_import_resolves():
    """A misspelt lazy import would otherwise fail only when its name is first used."""
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    names = [info.name for info in pkgutil.walk_packages(dtvet.__path__, "dtvet.")]
    assert "dtvet.gui.views.som" in names
    for module in (dtvet, *map(import_module, names)):
        for name in list(vars(module)):
            getattr(module, name)


def test_scheduler_option_without_dask_says_how_to_install_it(tmp_path):
    code = "import sys, dtvet.cli; sys.modules['distributed'] = None; sys.exit(dtvet.cli.main())"
    arguments = ["run", tmp_path / "star.csv", "--project", tmp_path / "project"]
    command = [sys.executable, "-c", code, *arguments, "--scheduler", "tcp://127.0.0.1:1"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 2 and "dtvet[cluster]" in process.stderr
