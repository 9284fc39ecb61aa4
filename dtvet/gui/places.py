"""Where projects go unless the user says otherwise, and the demo's light curves."""

from collections.abc import Callable
from pathlib import Path

from dtvet.storage.files import CURVES
lazy from dtvet.simulate.survey import write_demo_survey

DEMO_STARS = 200


def project_folder(name: str) -> Path:
    return Path.home() / "dtvet" / name


def demo_curves(
    project: Path, stars: int, progress: Callable[[int, int], None] | None = None
) -> list[Path]:
    """They are simulated once, so that the demo opens again as it was left."""
    written = sorted((project / CURVES).glob("*.fits"))
    if len(written) >= stars:
        return written
    return write_demo_survey(project / CURVES, stars, progress=progress)
