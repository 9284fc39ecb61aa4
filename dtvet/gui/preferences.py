"""What the window remembers between sittings. None of it belongs to a project."""

import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from dtvet.project.project import is_project

RECENT = 8


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "dtvet", "window")


def recall(name: str, default: Any = None) -> Any:
    # As JSON, because an INI file forgets whether a value was a flag, a list or text.
    try:
        return json.loads(str(_settings().value(name, "")))
    except ValueError:
        return default


def remember(name: str, value: Any) -> None:
    _settings().setValue(name, json.dumps(value))


def recent_projects() -> list[Path]:
    return [path for path in map(Path, recall("recent", [])) if is_project(path)]


def note_project(path: Path) -> None:
    paths = dict.fromkeys([path.resolve(), *recent_projects()])
    remember("recent", [str(path) for path in paths][:RECENT])
