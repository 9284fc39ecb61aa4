"""Imports point one way, and only the window loads Qt."""

import ast
import re
from pathlib import Path

import pytest

import dtvet

PACKAGE = Path(dtvet.__file__).parent
SCIENCE = {"io", "search", "vetting", "classify", "simulate"}
FORBIDDEN = {
    **dict.fromkeys(
        SCIENCE, ("pipeline", "training", "storage", "project", "panels", "reports", "gui", "cli")
    ),
    "pipeline": ("training", "project", "panels", "reports", "gui", "cli"),
    "storage": ("pipeline", "training", "project", "panels", "reports", "gui", "cli"),
    "training": ("gui", "cli"),
    "project": ("panels", "reports", "gui", "cli"),
    "panels": ("project", "reports", "gui", "cli"),
    "reports": ("gui", "cli"),
}


def imports(package):
    for path in (PACKAGE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("package", sorted(FORBIDDEN))
def test_a_layer_imports_nothing_above_it(package):
    found = list(imports(package))
    above = ("PySide6", "pyqtgraph", *(f"dtvet.{name}" for name in FORBIDDEN[package]))
    assert found and [pair for pair in found if pair[1].startswith(above)] == []


def test_only_storage_executes_sql():
    pattern = re.compile(r"import sqlite3|\.execute(many|script)?\(")
    paths = [path for path in PACKAGE.rglob("*.py") if pattern.search(path.read_text("utf-8"))]
    assert {path.relative_to(PACKAGE).parts[0] for path in paths} == {"storage"}
