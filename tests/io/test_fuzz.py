import random
from collections import Counter

import pytest

from tests.io.fuzz_tables import SEEDS, check_readers

pytestmark = pytest.mark.filterwarnings("error")
FOUND = (
    b"time,mag\n-1e308,1e308\n1e308,-1e308\n",
    b"time,flux\n1010-01-01T00:00,5\n2020-01-03T00:00,6\n",
    b'se1:14:56,"-55\n"021-s),Duration,Tef01-01Ttt',
)
PIECES = [
    *(bytes([byte]) for byte in b"\n\r\t ,;|\"'#\\.-0e\0\xff"),
    b"nan",
    b"1e999",
    b"time",
    b"",
]
#: For each of SEEDS, the number of points or rows from each reader that must accept it.
SEED_COUNTS = (
    {"light curve": 1},
    {"light curve": 3},
    {"light curve": 3},
    {"light curve": 1},
    {"light curve": 2},
    {"ephemerides": 1, "stars": 1, "labels": 1},
    {"ephemerides": 1, "stars": 1, "neighbours": 1},
    {"labels": 1},
)


@pytest.mark.parametrize("data", FOUND)
def test_former_crash_inputs_are_read_or_refused(tmp_path, data):
    (tmp_path / "a.csv").write_bytes(data)
    expected = {"light curve": 2} if data.startswith(b"time,flux") else {}
    assert check_readers(tmp_path / "a.csv") == expected


@pytest.mark.parametrize(
    ("seed", "expected"), list(zip(SEEDS, SEED_COUNTS, strict=True)), ids=range(8)
)
def test_unedited_seed_is_accepted_by_expected_readers(tmp_path, seed, expected):
    (tmp_path / "a.csv").write_bytes(seed)
    counts = check_readers(tmp_path / "a.csv")
    assert {name: counts.get(name) for name in expected} == expected


def test_edited_seeds_are_read_validly_or_refused(tmp_path):
    rng, accepted_counts = random.Random(0), Counter()
    for index, seed in enumerate(SEEDS * 12):
        data = bytearray(seed)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(seed))
            data[start : start + rng.randint(0, 6)] = rng.choice(PIECES)
        path = tmp_path / f"{index}.csv"
        path.write_bytes(data)
        accepted_counts.update(check_readers(path).keys())
    # The assertions in `check_readers` run only on accepted files.
    assert accepted_counts.keys() == {name for counts in SEED_COUNTS for name in counts}
