"""The generator of `format1.zip`, which every release must open.

It runs only under the code that wrote format 1 (commit 1196385), so it imports that commit's
module paths. In a checkout of that commit, run `python PATH/TO/make_format1.py OUTPUT.zip`.

The archive's root is a project with simulated light curves. It also holds the project's exports
(`catalogue.csv`, `star_catalogue.csv`) and two packs (`blind.dtvet`, `labelled.dtvet`).
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtvet.classify.models import load_models
from dtvet.io.options import ReadOptions
from dtvet.paths import resource
from dtvet.project import export, pack, teach
from dtvet.project.batch import Batch
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.settings import Settings
from dtvet.training.dataset import load_set, save_set
from dtvet.training.teach import retrain
from tests.artefact import labelled_survey
from tests.fakeproject import BTJD, write_curve

#: The stars' `source` and the tables' paths keep this prefix.
BUILD_DIRECTORY = Path("/tmp/dtvet-format1")
FIRST_VETTER, SECOND_VETTER = "simulated A", "simulated É"


def write_inputs(directory):
    curves = directory / "curves"
    for number, period in enumerate((2.2, 3.1, None), 1):
        write_curve(curves / f"simulated-{number}.csv", number, period=period)
    (curves / "empty.csv").touch()
    write_curve(curves / "TIC101.csv", 4, period=2.6)
    write_curve(curves / "TIC102.csv", 5, period=1.7)
    # Files with one name give the star ids "north/target.csv" and "south/target.csv".
    write_curve(curves / "north" / "target.csv", 6, period=2.9)
    write_curve(curves / "south" / "target.csv", 7, period=1.9)
    # This file needs ReadOptions: it has no header, and its times are BTJD.
    path = write_curve(directory / "headerless" / "TIC103.txt", 8, period=2.4)
    np.savetxt(path, np.loadtxt(path, delimiter=",", skiprows=1) - [BTJD, 0, 0], "%.6f")
    (directory / "stars.csv").write_text(
        "star_id,teff,radius,mass\nTIC 101,5200,0.8,0.85\nsimulated-1,6100,1.2,1.1\n"
    )
    (directory / "ephemerides.csv").write_text(
        f"star_id,period_days,epoch_bjd,duration_hours\nTIC 102,1.7,{BTJD + 1501},2.4\n"
    )


def truncate_forest(forest, tree_count=3):
    """Return the first `tree_count` trees of an averaging forest, with the same output scale."""
    end = forest.roots[tree_count]
    names = ("feature", "threshold", "right", "missing_left", "value")
    nodes = {name: getattr(forest, name)[:end] for name in names}
    truncated = replace(forest, roots=forest.roots[:tree_count], **nodes)
    return truncated.rescaled(forest.roots.size / tree_count, 0.0)


def retrain_small_models(directory):
    path = directory / "training.npz"
    save_set(load_set(resource("models.training.npz")).select(np.arange(400)), path)
    models = load_models()
    names = ("dtarps", "ngts_wd", "ngts_nd", "sidra")
    forests = {name: truncate_forest(getattr(models, name)) for name in names}
    examples = [example for _, example in labelled_survey(12)]
    retrained = retrain(examples, replace(models, training_set=str(path), hosts=(), **forests))
    path.unlink()
    return replace(retrained.models, training_set="")


def search_inputs(project):
    """Search every input, then change the settings so that the label on simulated-3 is lost."""
    directory = project.path
    project.configure(stars=directory / "stars.csv")
    Batch(directory, [directory / "curves"], 1).run()
    options = ReadOptions("0", "1", "2", value_kind="flux", time_offset=BTJD)
    Batch(directory, [directory / "headerless"], 1, read_options=options).run()
    project.refresh()
    noise_id = project.candidates_of("simulated-3")[0]
    project.label(noise_id, "junk")
    is_short = project.candidates.value(noise_id, "period_days") < 1.5
    settings = Settings(period_min=1.5) if is_short else Settings(period_max=3.2)
    project.configure(settings=settings, ephemerides=directory / "ephemerides.csv")
    Batch(directory, workers=1).run()
    project.refresh()
    assert project.candidates.ids.min() < 0, "expected a lost label"


def annotate_candidates(project):
    star_ids = ("simulated-1", "simulated-2", "TIC 101", "TIC 102", "north/target.csv")
    first, second, masked, undone, north = (project.candidates_of(s)[0] for s in star_ids)
    project.label(first, "binary")
    project.undo()
    project.label([first, second, masked], "planet")
    project.label(undone, "junk")
    project.undo()
    project.label(north, "unsure")
    project.flag(first, "follow up")
    project.comment(first, "U-shaped, 0.8% deep")
    (star_index,) = project.stars.find("simulated-3")
    project.label_stars(star_index, "variable")
    project.comment_star(star_index, "no transits")
    ephemeris = project.load(second)[1].ephemeris
    doubled = replace(ephemeris, period=2 * ephemeris.period)
    project.apply(project.correct(second, Correction(doubled)))
    project.apply(project.correct(masked, Correction(masked=((1503.25, 1504.0),))))
    project.label(project.apply(project.search_again("TIC 103")), "unsure")
    project.vetter = SECOND_VETTER
    project.label(second, "binary")
    project.comment(second, "secondary eclipse ≈ 0.8%")


def main(output_path):
    directory = BUILD_DIRECTORY
    directory.mkdir()
    write_inputs(directory)
    project = Project.create(directory, FIRST_VETTER)
    search_inputs(project)
    annotate_candidates(project)
    teach.adopt(project, retrain_small_models(directory))
    project.refresh()
    export.export(project, directory / "catalogue.csv", "all")
    export.export(project, directory / "star_catalogue.csv", "all", per_star=True)
    pack.pack(project, project.candidates.ids, directory / "blind.dtvet", blind=True)
    pack.pack(project, project.candidates.ids, directory / "labelled.dtvet", blind=False)
    for name in ("stars.csv", "ephemerides.csv"):  # the project has copies in tables/
        (directory / name).unlink()
    shutil.rmtree(directory / "backups")
    shutil.make_archive(str(output_path.with_suffix("")), "zip", directory)
    shutil.rmtree(directory)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
