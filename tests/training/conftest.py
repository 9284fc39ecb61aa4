from types import SimpleNamespace

import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.training.synthetic import write_hosts


@pytest.fixture(scope="session")
def host_directory(tmp_path_factory):
    """A directory of four quiet stars, which tests must not change."""
    return write_hosts(tmp_path_factory.mktemp("quiet_hosts"), 4)


@pytest.fixture
def boosting_fits(monkeypatch):
    """A record of each boosting fit, which is limited to 15 trees to keep it fast."""
    fits, fit = [], HistGradientBoostingClassifier.fit

    def record_fit(model, rows, labels):
        parameters = model.get_params()
        fits.append(SimpleNamespace(model=model, parameters=parameters, rows=rows, labels=labels))
        return fit(model.set_params(max_iter=15, learning_rate=0.4), rows, labels)

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", record_fit)
    return fits
