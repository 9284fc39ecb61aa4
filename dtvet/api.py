"""Each stage as one call, for scripts and notebooks. `import dtvet` gives all of them.

`data` is a dtvet LightCurve, an astropy TimeSeries, a lightkurve LightCurve, or times in days with
`flux` and, optionally, `error`. Further keywords are fields of `dtvet.settings.Settings`.
"""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from dtvet import pipeline
from dtvet.classify.models import Models, load_models
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.io.convert import as_light_curve
from dtvet.io.options import ReadOptions
from dtvet.io.read import read_file
from dtvet.lightcurve import LightCurve, Star
from dtvet.pipeline.stages import Stages
from dtvet.results import ArimaModel, Candidate, Periodogram, StarResult
from dtvet.search.even import EvenSeries
from dtvet.settings import Settings

type Values = ArrayLike | None


def read(path: str | PathLike[str], **options: Any) -> LightCurve:
    """One file. The options are fields of `dtvet.io.options.ReadOptions`."""
    return read_file(Path(path), ReadOptions(**options))


def clean(data: Any, flux: Values = None, error: Values = None) -> LightCurve:
    """The curve without flares, stray points and ramps."""
    return _stages(data, flux, error, {}).curve


def fit_arima(
    data: Any, flux: Values = None, error: Values = None
) -> tuple[ArimaModel, EvenSeries]:
    """DTARPS's noise model and its residuals."""
    stages = _stages(data, flux, error, {}).with_arima()
    assert stages.model is not None and stages.residuals is not None
    return stages.model, stages.residuals


def tcf_search(
    data: Any, flux: Values = None, error: Values = None, **settings: Any
) -> Periodogram:
    """The Transit Comb Filter of the ARIMA residuals."""
    found = _stages(data, flux, error, settings).with_arima().tcf()
    assert found is not None
    return found


def bls_search(
    data: Any, flux: Values = None, error: Values = None, **settings: Any
) -> Periodogram:
    """Box least squares with five ranked peaks, on any sampling."""
    return _stages(data, flux, error, settings).search.first_bls[0]


def whitened_search(
    data: Any, flux: Values = None, error: Values = None, **settings: Any
) -> Periodogram:
    """The matched filter for the star's own noise."""
    search = _stages(data, flux, error, settings).search
    if not search.whitened:
        raise SearchError("the whitened search needs even sampling; BLS does not")
    return search.periodogram(search.first_filter()[0])


def analyse(
    data: Any,
    flux: Values = None,
    error: Values = None,
    *,
    star: Star | None = None,
    models: Models | None = None,
    **settings: Any,
) -> StarResult:
    """The whole pipeline, with the shipped models unless others are given."""
    curve = _curve(data, flux, error, star)
    return pipeline.analyse(curve, Settings(**settings), models or load_models())


def vet(
    data: Any,
    flux: Values = None,
    error: Values = None,
    *,
    ephemeris: Ephemeris,
    star: Star | None = None,
    models: Models | None = None,
) -> Candidate:
    """Fit, test and score one signal, given in the curve's own time, without a search."""
    curve = _curve(data, flux, error, star)
    return pipeline.analyse(curve, Settings(), models or load_models(), [ephemeris]).candidates[0]


def _curve(data: Any, flux: Values, error: Values, star: Star | None = None) -> LightCurve:
    curve = data if isinstance(data, LightCurve) else as_light_curve(data, flux, error)
    return replace(curve, star=star) if star else curve


def _stages(data: Any, flux: Values, error: Values, settings: dict[str, Any]) -> Stages:
    return Stages.of(_curve(data, flux, error), Settings(**settings))
