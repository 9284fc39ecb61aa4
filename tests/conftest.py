import os
from contextlib import suppress
from importlib import import_module

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.realdata import DATA, MISSING

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
os.environ.setdefault("PYTEST_QT_API", "pyside6")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in parallel already
threadpool_limits(1)  # for the libraries that loaded before that variable was set
os.environ["PYTHONWARNINGS"] = ",".join(
    rf"error:{message_and_category}:/dtvet\b/"
    for message_and_category in (
        ":DeprecationWarning",
        ":PendingDeprecationWarning",
        ":FutureWarning",
        "/.*deprecated/:Warning",  # astropy's category cannot be imported at start-up
    )
)

# pytest-qt ends the whole run if Qt lacks a system library. Without it, the window's tests skip.
with suppress(ImportError):
    import_module("PySide6.QtWidgets")
    pytest_plugins = ["pytestqt.plugin"]

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", metavar="PREFIX", help="fail skipped tests under PREFIX")


def fail_forbidden_skip(report, config):
    prefix = config.getoption("--forbid-skips")
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if prefix and is_skipped and report.nodeid.startswith(prefix):
        report.outcome = "failed"
        report.longrepr = f"--forbid-skips={prefix} applies to this test. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return fail_forbidden_skip((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return fail_forbidden_skip((yield), collector.config)


@pytest.fixture(scope="session")
def data():
    """The folder of real light curves and catalogues."""
    if not DATA.is_dir():
        pytest.skip(MISSING)
    return DATA
