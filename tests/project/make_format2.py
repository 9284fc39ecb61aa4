"""`python -m tests.project.make_format2` generated `format2.zip`, which every release must open.

Do not generate it again once format 2 is released. It is the project of `format1.zip`, searched
again, with each kind of entry that format 2 adds, and with its export and its pack.
"""

import shutil
from pathlib import Path

from dtvet.project.batch.runner import Batch
from dtvet.project.exchange import export, packing
from dtvet.project.project import Project
from tests.fakeproject import merge_source

#: The stars' `source` keeps this prefix.
BUILD_DIRECTORY = Path("/tmp/dtvet-format2")


def annotate_candidates(project):
    star_ids = ("simulated-2", "TIC 102")
    disputed, unlabelled = (project.results.list_candidate_ids(s)[0] for s in star_ids)
    project.annotations.set_final_label(disputed, "binary")
    project.annotations.set_reason(disputed, "secondary")
    project.annotations.set_tag(unlabelled, "second sector ±")
    for name, label in (("simulated C", "planet"), ("simulated D", "junk")):
        path = project.path / f"{name}.csv"
        path.write_text(f"star_id,label\nTIC 101,{label}\n")
        merge_source(project, path)
        path.unlink()
    project.undo_stack.undo()


def main():
    directory = BUILD_DIRECTORY
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), directory)
    for path in (*directory.glob("*.csv"), *directory.glob("*.dtvet")):
        path.unlink()
    Batch(directory, workers=1).run()
    project = Project.open(directory, "simulated A")
    annotate_candidates(project)
    export.export(project, directory / "catalogue.csv", "all")
    packing.write_pack(project, project.candidates.ids, directory / "labelled.dtvet", blind=False)
    shutil.rmtree(directory / "backups")
    shutil.make_archive(str(Path(__file__).with_name("format2")), "zip", directory)
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
