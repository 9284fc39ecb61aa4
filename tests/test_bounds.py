import os
import subprocess
import sys
from pathlib import Path

PROPERTY_TESTS = [
    "tests/search/test_fold.py",
    "tests/search/test_noise.py::test_the_inverse_covariance_is_that_of_the_dense_matrix",
    "tests/search/test_tcf.py::test_tcf_refuses_only_constant_series_or_empty_period_ranges",
    "tests/search/test_tcf.py::test_the_kernel_agrees_with_its_slow_twin",
    "tests/classify/test_dtarps_features.py::test_any_series_gives_numbers_or_nan",
    "tests/pipeline/test_analyse.py::test_analyse_refuses_only_curves_that_cannot_be_searched",
]


def test_the_kernels_stay_in_bounds(tmp_path):
    """The property tests again, compiled with numba's bounds checks."""
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *PROPERTY_TESTS],
        env=os.environ | checked,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-3000:]
