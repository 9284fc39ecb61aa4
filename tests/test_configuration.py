"""The test configuration turns deprecated calls and forbidden skips into failures."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from astropy.utils.exceptions import AstropyDeprecationWarning

#: Issues a warning as a library does when a module of dtvet calls something deprecated.
WARN_IN_DTVET = (
    "import warnings; warnings.warn_explicit('is deprecated', category, 'a.py', 1, 'dtvet.io.a')"
)


@pytest.mark.parametrize("category", [DeprecationWarning, FutureWarning, AstropyDeprecationWarning])
def test_deprecated_call_from_dtvet_raises(category):
    with pytest.raises(category, match="is deprecated"):
        exec(WARN_IN_DTVET, {"category": category})


@pytest.mark.parametrize("category", [DeprecationWarning, AstropyDeprecationWarning])
def test_deprecated_call_from_dtvet_raises_in_a_child_process(category):
    code = f"from {category.__module__} import {category.__name__} as category; {WARN_IN_DTVET}"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 1 and f"{category.__name__}: is deprecated" in process.stderr


@pytest.mark.parametrize(("prefix", "exit_status"), [("tests/search", 1), ("tests/gui", 0)])
def test_skipped_test_fails_only_under_the_forbidden_prefix(tmp_path, prefix, exit_status):
    arguments = ["tests/search/test_bls.py", "-k", "hatsouth", f"--forbid-skips={prefix}"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"DTVET_DATA": str(tmp_path / "absent")},
        capture_output=True,
        text=True,
    )
    assert process.returncode == exit_status and "DTVET_DATA" in process.stdout
