"""`python -m tests.screenshots` retakes the pictures in docs/images, from real stars."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from dtvet.gui import app, theme
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from tests.realdata import DATA
from tests.vetter import (
    answering,
    field,
    keep_preferences_in,
    open_window,
    pause,
    press,
    settle,
    wait_until,
)

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PLANET, BINARY = "TIC 38846515", "TIC 117544915"


def save(widget, name):
    pause(0.2)
    widget.grab().save(str(IMAGES / f"{name}.png"), quality=0)  # the tightest compression


def save_form(name, label, path):
    """With a path that a reader might have, in place of the temporary one."""

    def take(form):
        field(form, label).edit.setText(path)
        save(form, name)

    return take


def search(folder):
    files = [
        *DATA.glob("formats/hlsp_*38846515*"),
        DATA / "known" / f"{BINARY.replace(' ', '')}.fits",
    ]
    files += sorted(DATA.glob("known/TIC*"))[::24] + sorted(DATA.glob("field/train/*"))[:24]
    project = Project.create(folder / "survey")
    project.configure(catalogues=list(DATA.glob("catalogues/exofop_toi*")))
    Batch(project.path, files).run()
    return project.path


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        keep_preferences_in(scratch)
        app.start()
        window = open_window(search(Path(scratch)), "vetter", (1920, 1080))
        window.session.find(PLANET)
        settle(window)
        wait_until(lambda: window.som.map.panel.layers)
        save(window, "window")
        answering(
            lambda: window.open_paths([Path("~/data/sector-14")]),
            save_form("search", "Project", "~/dtvet/sector-14"),
        )
        window.resize(1366, 768)
        pause(0.1)
        window.commands["reset_layout"].trigger()
        theme.apply(dark=True)
        window.session.find(BINARY)
        settle(window)
        save(window, "binary")
        theme.apply(dark=False)
        press(window, "E", "A", "End", *["Up"] * 32, "2")
        pause(0.2)
        wait_until(lambda: window.gallery.tiles.idle)
        save(window.gallery, "gallery")
        answering(
            lambda: press(window, "Ctrl+E"),
            save_form("export", "File", "~/dtvet/sector-14/candidates.csv"),
        )
        window.close()


if __name__ == "__main__":
    main()
