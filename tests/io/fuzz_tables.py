"""What must hold for any bytes given as a table.

`python tests/io/fuzz_tables.py -max_total_time=600` searches for failures with atheris.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

SEEDS = (
    b"# tic_id: 5\n# sector: 3\ntime_btjd,flux,flux_err,quality\n1.5,1.0,0.1,0\n1.6,0.9,0.1,32\n",
    b"star_id;time;mag;filter\nTIC 1;1,5;12,1;V\nTIC 1;1,6;12,2;g\nTIC 1;1,7;12,2;V\n",
    b"2450000.5 1.001 0.01 WASP\n2450000.6 0.999 0.01 WASP\n2450000.7 1.000 0.01 HAT\n",
    b"\\RA = '12.5'\n| JD | mag | name |\n|real|real|char|\n| d | mag | |\n  1.5  12.0   a b\n",
    b"time,flux,sector\n2020-01-01T00:00,5,1\n2020-01-02T00:00,6,2\n",
    b'TIC ID,TOI,RA,Dec,Epoch (BJD),Period (days),Duration,Teff,label\n5,1.01,21:14:56,"-55 1 2",'
    b'2458326.0,1.43,1.6,"5,600",PC\n',
    b"Stars\nkic\tperiod\tbjd0\tpwidth\tmorph\tmag\tra\tdec\n7\t8.4\t54966.7\t.02\t.1\t14\t291\t36\n",
    b"star_id,candidate,label,vetter,comment,flags,label_a\nTIC 1,1,planet,a,'=x,follow up,p\n",
)


def check_readers(path):
    """Assert that each reader returns valid values or raises `InputError`.

    Returns the number of points or rows from each reader that accepted the file.
    """
    import numpy as np

    from dtvet.errors import InputError
    from dtvet.io.discover import group_by_star
    from dtvet.io.ephemerides import read_ephemerides
    from dtvet.io.labels import read_labels
    from dtvet.io.read import read_star
    from dtvet.io.stars import read_neighbours, read_stars

    def is_valid_star(star):
        return not (star.teff <= 0 or star.radius <= 0 or abs(star.dec) > 90)

    def read_star_rows(path):
        return list(read_stars(path).values())

    def read_label_rows(path):
        return read_labels(path).rows

    labels = ("planet", "binary", "variable", "junk", "unsure")
    readers = {
        "ephemerides": (read_ephemerides, lambda row: not (row.period <= 0 or row.duration <= 0)),
        "stars": (read_star_rows, is_valid_star),
        "neighbours": (read_neighbours, lambda row: 0 <= row.ra <= 360 and abs(row.dec) <= 90),
        "labels": (read_label_rows, lambda row: row.cells.get(("label", ""), "") in ("", *labels)),
    }
    counts = {}
    for star in group_by_star([path])[0]:
        with contextlib.suppress(InputError):
            curve = read_star(star)
            assert np.isfinite([curve.time, curve.flux, curve.error, curve.exposure]).all()
            assert (np.diff(curve.time) > 0).all()
            assert (curve.error > 0).all() and (curve.exposure > 0).all()
            counts["light curve"] = counts.get("light curve", 0) + len(curve)
    for name, (read_rows, is_valid) in readers.items():
        with contextlib.suppress(InputError):
            rows = read_rows(path)
            assert all(map(is_valid, rows))
            counts[name] = len(rows)
    return counts


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["dtvet"]), tempfile.TemporaryDirectory() as folder:
        target = Path(folder, ".table")
        for number, seed in enumerate(SEEDS):
            Path(folder, "corpus").mkdir(exist_ok=True)
            Path(folder, "corpus", str(number)).write_bytes(seed)

        def one_input(data):
            target.write_bytes(data)
            check_readers(target)

        one_input(SEEDS[0])
        atheris.Setup([*sys.argv, str(Path(folder, "corpus"))], one_input)
        atheris.Fuzz()
