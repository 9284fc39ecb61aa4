"""Where the shipped resources are."""

from pathlib import Path


def resource(name: str) -> Path:
    """A wheel holds `resources/` inside the package; a checkout holds it beside the package."""
    package = Path(__file__).parent
    inside = package / "resources"
    return (inside if inside.is_dir() else package.parent / "resources") / name
