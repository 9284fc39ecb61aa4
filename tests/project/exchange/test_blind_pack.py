"""A blind pack's content does not depend on labels, vetters or retrained models."""

import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dtvet.classify import feature_versions
from dtvet.classify.models import load_models, save_models
from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError
from dtvet.project import config, retraining
from dtvet.project.exchange.blinding import select_blind_queue_ids
from dtvet.project.exchange.packing import write_pack
from dtvet.project.exchange.unpacking import read_pack_history, unpack_project
from dtvet.project.project import Project
from dtvet.project.query.queue import Queue
from dtvet.results import Correction
from dtvet.storage import database, history, store
from tests.cli.invoke import check_dtvet, write_columns, write_text
from tests.fakeproject import BTJD, START, merge_source, run_here

PACKED_STARS = ("TIC 1", "TIC 2")
#: Period in days, and depth. TIC 3 is the source of the signal on its neighbour, TIC 1.
SIGNALS = {1: (2.2, 0.0009), 2: (3.1, 0.004), 3: (2.2, 0.001)}
MASK = ((BTJD + 1503.0, BTJD + 1503.1),)


@pytest.fixture(scope="module")
def searched_directory(tmp_path_factory):
    directory, days = tmp_path_factory.mktemp("blind"), START + np.arange(480) / 48
    for number, (period, depth) in SIGNALS.items():
        flux = 1 + np.random.default_rng(number).normal(0, 5e-4, days.size)
        flux -= depth * np.clip(3 - 50 * np.abs(Ephemeris(period, 1501.0, 0.12).offset(days)), 0, 1)
        write_columns(directory / f"curves/TIC{number}.csv", "bjd,flux", days + BTJD, flux)
    rows = "TIC 1,10,0,12\nTIC 2,50,0,12\nTIC 3,10.002,0,9\n"
    stars_path = write_text(directory / "stars.csv", f"star_id,ra,dec,mag\n{rows}")
    Project.create(directory / "p").configure(stars=stars_path)
    run_here(directory / "p", directory / "curves")
    return directory / "p"


@pytest.fixture
def copy_project(searched_directory, tmp_path):
    def open_copy(name, vetter="vetter A"):
        return Project.open(shutil.copytree(searched_directory, tmp_path / name), vetter)

    return open_copy


def create_retrained_model(base=None):
    """Return a model that rejects every candidate, with another SOM."""
    base = base or load_models()
    return replace(
        base,
        score=base.score.rescaled(0.01, -20.0),
        som=replace(base.som, templates=base.som.templates[::-1].copy()),
        notes=base.notes | {"labels": 30},
    )


def create_survey_model():
    """Return a model that differs from the shipped one as one from `dtvet train` does."""
    shipped = load_models()
    return replace(shipped, dtarps=replace(shipped.dtarps, value=shipped.dtarps.value / 2))


def get_ids(project, star_ids=PACKED_STARS):
    project.refresh()
    return [id_ for star_id in star_ids for id_ in project.results.list_candidate_ids(star_id)]


def write_blind_pack(project, star_ids=PACKED_STARS):
    path = project.path.with_suffix(".dtvet")
    write_pack(project, get_ids(project, star_ids), path)
    return path


def read_content(path):
    """Return every member in order, with the rows of each database, without uids and times."""
    content, directory = [], path.with_suffix(".extracted")
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            member_path = Path(archive.extract(name, directory))
            if name == history.FILE:
                content += [
                    e._replace(uid="", time=0, subject=str(e.subject))
                    for e in history.read(member_path)
                ]
            elif name == store.FILE:
                with closing(sqlite3.connect(member_path)) as db:
                    db.execute("UPDATE stars SET corrections = corrections != ''")  # hashes uids
                    content += db.iterdump()
            else:
                content.append((name, member_path.read_bytes()))
    return content


def annotate(project, label):
    ids, annotations = get_ids(project), project.annotations
    annotations.set_label(ids, label)
    annotations.set_final_label(ids, label)
    annotations.set_flag(ids, "follow up")
    annotations.set_reason(ids, "centroid")
    annotations.set_tag(ids, "confidential tag")
    annotations.set_comment(ids[0], "confidential comment")
    annotations.set_star_label(project.stars.ids, label)


def correct(project, star_ids):
    for star_id in star_ids:
        id_ = get_ids(project, [star_id])[0]
        project.corrections.apply(project.corrections.correct(id_, Correction(masked=MASK)))


def search_with_model_file(project, models):
    save_models(models, project.path.with_suffix(".npz"))
    project.configure(model=project.path.with_suffix(".npz"))
    assert run_here(project.path).done == len(SIGNALS)


def adopt_and_forget_model(project, models):
    """The stored scores stay those of `models` until the next run."""
    retraining.adopt(project, models)
    project.configure(model=None)


@pytest.mark.parametrize(
    "use_model", [retraining.adopt, search_with_model_file, adopt_and_forget_model]
)
def test_blind_pack_is_independent_of_labels_and_retrained_model(copy_project, use_model):
    plain, labelled = copy_project("plain"), copy_project("labelled", "vetter B")
    annotate(labelled, "junk")
    use_model(labelled, create_retrained_model())
    id_ = get_ids(labelled)[0]
    for column in ("score", "som_cell", "verdict", "ephemeris_source"):
        assert labelled.candidates.value(id_, column) != plain.candidates.value(id_, column), column
    stored_results = labelled.results.path.read_bytes()
    path = write_blind_pack(labelled, PACKED_STARS[::-1])
    assert read_content(path) == read_content(write_blind_pack(plain))
    assert labelled.results.path.read_bytes() == stored_results
    assert run_here(unpack_project(path, path.with_name("unpacked"))).done == 0


def test_corrections_are_anonymous_and_do_not_return_as_new_entries(copy_project, tmp_path):
    plain, labelled = copy_project("plain"), copy_project("labelled", "confidential name")
    correct(plain, PACKED_STARS)
    annotate(labelled, "planet")
    # Without a run, only the corrected candidates get the retrained model's scores.
    config.save(labelled.path, model=config.keep_models(labelled.path, create_retrained_model()))
    correct(labelled, PACKED_STARS[::-1])
    path = write_blind_pack(labelled)
    assert read_content(path) == read_content(write_blind_pack(plain))
    with zipfile.ZipFile(path) as archive:
        assert not any(b"confidential" in archive.read(name) for name in archive.namelist())
    unpacked = Project.open(unpack_project(path, tmp_path / "unpacked"), "vetter B")
    assert unpacked.load(0)[1].correction.masked == MASK and run_here(unpacked.path).done == 0
    unpacked.annotations.set_label(0, "binary")
    check_dtvet("pack", unpacked.path, tmp_path / "back.dtvet")
    last_seq = labelled.annotations.last_seq
    merge_source(labelled, tmp_path / "back.dtvet")
    _, *merged = history.read(labelled.annotations.path, last_seq)
    assert [(entry.vetter, entry.value) for entry in merged] == [("vetter B", "binary")]


def test_blind_pack_has_the_survey_model_that_preceded_retraining(copy_project, tmp_path):
    plain = copy_project("plain")
    retraining.adopt(plain, create_survey_model())
    retrained = Project.open(shutil.copytree(plain.path, tmp_path / "retrained"))
    retraining.adopt(retrained, create_retrained_model(create_survey_model()))
    content = read_content(write_blind_pack(retrained))
    assert f"models/{create_survey_model().digest}.npz" in (item[0] for item in content)
    assert content == read_content(write_blind_pack(plain))


def test_missing_base_model_is_an_error(copy_project, tmp_path):
    project = copy_project("p")
    retraining.adopt(project, create_survey_model())
    retraining.adopt(project, create_retrained_model(create_survey_model()))
    config.model_path(project.path, project.config.earlier_models[-1]).unlink()
    config.models_at.cache_clear()
    with pytest.raises(DtvetError, match="the model that preceded retraining, which is missing"):
        write_blind_pack(project)
    assert list(tmp_path.iterdir()) == [project.path]


def test_retraining_during_packing_is_an_error(copy_project, tmp_path):
    project = copy_project("p")

    def adopt_once(index, _count):
        if index == 0:
            retraining.adopt(project, create_retrained_model())

    with pytest.raises(DtvetError, match="its model changed during packing"):
        write_pack(project, get_ids(project), tmp_path / "a.dtvet", progress=adopt_once)
    assert list(tmp_path.iterdir()) == [project.path]


def test_outdated_features_are_an_error(copy_project, tmp_path, monkeypatch):
    project = copy_project("p")
    retraining.adopt(project, create_retrained_model())
    project.models()  # cached before the revision, which the model file would fail
    monkeypatch.setitem(feature_versions.REVISED_VERSIONS, "vet_depth", 2)
    with pytest.raises(DtvetError, match=r"stored features of TIC \d are outdated"):
        write_blind_pack(project)
    assert list(tmp_path.iterdir()) == [project.path]


def test_results_received_with_a_retrained_model_cannot_be_packed_blind(copy_project, tmp_path):
    project = copy_project("p")
    retraining.adopt(project, create_retrained_model())
    write_pack(project, get_ids(project), tmp_path / "labelled.dtvet", blind=False)
    unpacked = Project.open(unpack_project(tmp_path / "labelled.dtvet", tmp_path / "unpacked"))
    with pytest.raises(DtvetError, match=re.escape("Make it from the sender's project")):
        write_blind_pack(unpacked)


def test_orphaned_label_does_not_put_its_star_in_a_blind_pack(copy_project, tmp_path):
    project = copy_project("p")
    project.annotations.set_label(get_ids(project, ["TIC 3"]), "planet")
    with database.writing(project.results.path) as db:
        store.remove(db, "TIC 3")
    project.refresh()
    assert project.candidates.ids.min() < 0
    assert write_pack(project, project.candidates.ids, tmp_path / "a.dtvet").star_count == 2


def test_model_retrained_by_format_1_release_is_left_out(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "format1.zip", tmp_path / "fixture")
    (labels_path,) = (tmp_path / "fixture").rglob(history.FILE)
    project = Project.open(labels_path.parent)
    assert project.config.model is not None
    write_pack(project, project.candidates.ids, tmp_path / "a.dtvet")
    assert {entry.kind for entry in read_pack_history(tmp_path / "a.dtvet")} == {"correction"}
    unpacked = Project.open(unpack_project(tmp_path / "a.dtvet", tmp_path / "unpacked"))
    assert unpacked.config.model is None and not (unpacked.path / config.MODELS).exists()


def test_default_filter_of_blind_pack_ignores_retrained_verdicts(copy_project, tmp_path):
    project = copy_project("p")
    expected = Queue(project.candidates).ids
    retraining.adopt(project, create_retrained_model())
    project.refresh()
    queue = Queue(project.candidates)
    assert len(queue) < expected.size
    assert sorted(select_blind_queue_ids(project, queue.view, queue.ids)) == sorted(expected)
    stdout = check_dtvet("pack", project.path, tmp_path / "a.dtvet")
    assert stdout.endswith(f"labels: {len({project.star_of(id_) for id_ in expected})}.\n")
