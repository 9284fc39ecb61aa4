"""`python -m tests.project.fuzz TARGET -max_total_time=600` fuzzes one parser, with atheris.

A target passes if every input either works or raises a DtvetError.
"""

import argparse
import io
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing, redirect_stderr, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["dtvet", "tomllib"]):
    from dtvet.cli import options
    from dtvet.errors import DtvetError
    from dtvet.paths import resource
    from dtvet.project import config
    from dtvet.project.exchange import merge, packing, unpacking
    from dtvet.project.project import Project
    from dtvet.project.query import filters
    from dtvet.project.query.queue import Queue
    from dtvet.vetting import thresholds

from tests.fakeproject import survey


def patched(content, data):
    """A few bytes changed, which gets further than noise would past a format's first checks."""
    content = bytearray(content)
    used = [place for place in range(0, len(content), 16) if any(content[place : place + 16])]
    for start in range(0, min(len(data) - 3, 24), 4):
        block = used[int.from_bytes(data[start : start + 2]) % len(used)]
        content[min(block + data[start + 2] % 16, len(content) - 1)] = data[start + 3]
    return bytes(content)


def odd_cell(content, data):
    """A sound database, in which one column holds something that dtvet would not put there."""
    values = (None, -1, 2**62, 1e308, "", "x", "{}", "[]", b"", b"\xff\n", data)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.deserialize(content)
        query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        columns = db.execute(query).fetchall()
        table, column = columns[data[0] % len(columns)]
        key = next(name for other, name in columns if other == table)
        rows = f"unicode({'name' if table == 'cells' else key}) % 3 = {data[2] % 3}"
        with suppress(sqlite3.Error):
            change = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {rows}"
            db.execute(change, [values[data[1] % len(values)]])
        return db.serialize()


def damaged_zip(path, data):
    """The zip file itself changed, or one of its members under a correct checksum."""
    if not data or data[0] % 4 == 0:
        return patched(path.read_bytes(), data[1:])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        names = [name for name in old.namelist() if not name.startswith("curves")]
        for name in old.namelist():
            chosen = name == names[data[0] // 4 % len(names)]
            by_cell = name == "results.sqlite" and data[0] % 4 == 1 and len(data) > 3
            change = odd_cell if by_cell else patched
            new.writestr(name, change(old.read(name), data[1:]) if chosen else old.read(name))
    return out.getvalue()


def filter_target(folder):
    table = survey(folder / "p", 3).candidates
    seeds = [
        *filters.READY.values(),
        *filters.HELP.splitlines(),
        *(f"{n} = 1" for n in table.columns),
    ]
    return lambda data: Queue(table, filter=data.decode(errors="replace")), seeds


def settings_target(folder):
    options.add_settings(parser := argparse.ArgumentParser(allow_abbrev=False, add_help=False))

    def parse(data):
        if data.startswith(b"--") and b"thresholds" not in data:
            with suppress(SystemExit), redirect_stderr(io.StringIO()):
                options.settings_from(parser.parse_args(data.decode(errors="replace").split()))
        stored = config.parse(data.decode(errors="replace"))
        assert repr(config.parse(config.serialize(stored))) == repr(stored)

    words = "--period-min 1 --period-max 9 --searches bls,tcf --max-candidates 2 --further-snr 7"
    return parse, [
        config.serialize(config.Config(catalogues=("a",), earlier_models=(None,))),
        words,
    ]


def thresholds_target(folder):
    def load(data):
        (folder / "t.toml").write_bytes(data)
        assert all(type(value) is float for value in thresholds.load(folder / "t.toml").values())

    return load, [
        resource("thresholds.toml").read_text(),
        "size = [{a = 1e3}]",
        "size = 2020-01-01",
    ]


def pack_target(folder):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), folder / "sent")
    sent, mine = Project.open(folder / "sent"), survey(folder / "mine", 1)
    packing.write_pack(sent, sent.candidates.ids, folder / "good.dtvet", blind=False)

    def unpack(data):
        (folder / "bad.dtvet").write_bytes(damaged_zip(folder / "good.dtvet", data))
        with TemporaryDirectory(dir=folder) as scratch:
            with suppress(DtvetError):
                merge.merge(
                    Project.open(shutil.copytree(mine.path, f"{scratch}/mine")),
                    folder / "bad.dtvet",
                )
            project = Project.open(unpacking.unpack_project(folder / "bad.dtvet", f"{scratch}/new"))
            project.results.list_failures()
            for id_ in Queue(project.candidates, sort="star_id").ids.tolist():
                project.candidates.row(id_)
                project.annotations.set_label(id_, "junk")

    return unpack, [chr(n) * 9 for n in range(48)]


def model_target(folder):
    import numpy as np

    from dtvet.classify import archive
    from dtvet.classify.models import Models, load_models
    from dtvet.classify.scoring import score
    from dtvet.classify.som import Som
    from dtvet.classify.trees import Trees

    # Only the checks: numba could not compile an instrumented kernel.
    for check in (Models.__post_init__, Som.__post_init__, Trees.__post_init__):
        atheris.instrument_func(check)
    atheris.instrument_func(archive.read_archive.__wrapped__)

    # Cut down to a few nodes, so that most changes fall on the structure.
    with np.load(resource("models.npz")) as shipped:
        arrays = dict(shipped)
    for forest in {name.split(".")[0] for name in arrays if name.endswith(".roots")}:
        end = arrays[f"{forest}.roots"][1]
        for part in ("feature", "threshold", "right", "missing_left", "value"):
            arrays[f"{forest}.{part}"] = arrays[f"{forest}.{part}"][:end]
        arrays[f"{forest}.roots"] = arrays[f"{forest}.roots"][:1]
    np.savez(folder / "good.npz", **arrays)
    load_models(folder / "good.npz")

    def load(data):
        (folder / "bad.npz").write_bytes(damaged_zip(folder / "good.npz", data))
        models = load_models(folder / "bad.npz")
        score(dict.fromkeys(models.features, 1.0), np.linspace(0, 1, 20), np.full(20, 0.1), models)

    return load, [chr(n) * 5 for n in range(128)]


def main():
    with TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        target, seeds = globals()[f"{sys.argv[1]}_target"](Path(scratch))
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_text(seed)

        def attempt(data):
            with suppress(DtvetError):
                target(data)

        atheris.Setup([sys.argv[0], str(corpus), *sys.argv[2:]], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
