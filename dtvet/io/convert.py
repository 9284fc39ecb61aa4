"""Light curves from arrays and from other libraries' objects."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtvet.errors import InputError
from dtvet.io.ids import canonical_id
from dtvet.io.options import ReadOptions
from dtvet.io.photometry import normalise
from dtvet.io.table import Table
from dtvet.io.tablecurves import curve_table
from dtvet.io.tables import from_astropy, from_pandas, plain_array, time_in_days
from dtvet.lightcurve import LightCurve, Star


def as_light_curve(
    time_or_object: Any,
    flux: Any = None,
    error: Any = None,
    *,
    star_id: str = "",
    star: Star | None = None,
    time_offset: float | None = None,
    value_kind: str | None = None,
) -> LightCurve:
    """A clean light curve, made as the readers make one.

    Give arrays of time (days, or an astropy `Time`), flux and optionally errors; or one lightkurve
    `LightCurve`, astropy `TimeSeries` or `Table`, or pandas `DataFrame`, whose columns `flux` and
    `error` may name. NaN and masked points are dropped, times are sorted, and points that share a
    time are averaged. `value_kind` is "magnitude", or one of `options.RELATIVE_UNITS`, for values
    that are not plain flux. Raises `InputError` if nothing usable is left.
    """
    given, name = time_or_object, star_id or "light curve"
    if isinstance(given, LightCurve):
        curve = given
    else:
        if hasattr(given, "colnames") or hasattr(given, "columns"):
            convert = from_astropy if hasattr(given, "colnames") else from_pandas
            table = convert(name, type(given).__name__, given)
            # lightkurve's `flux` is the one that its user chose, whatever other columns it has.
            value = flux or ("flux" if "flux" in table.columns else None)
        else:
            table, value, error = _of_arrays(name, given, flux, error), "flux", None
        if not isinstance(value, str | None) or not isinstance(error, str | None):
            raise InputError(name, "with a table, give the flux and its error as column names")
        options = ReadOptions(None, value, error, None, value_kind, time_offset)
        curves = curve_table(table, options)
        if len(curves.rows) > 1:
            raise InputError(name, f"holds {len(curves.rows):,} stars; give the rows of one")
        found = curves.star(next(iter(curves.rows))) if curves.rows else curves.photometry
        curve = replace(normalise(found).curve, source="")
    return replace(
        curve, star_id=canonical_id(star_id) or curve.star_id or name, star=star or curve.star
    )


def _of_arrays(name: str, time: Any, flux: Any, error: Any) -> Table:
    if flux is None:
        raise InputError(name, "give times and fluxes, or an object that holds both")
    columns: dict[str, Any] = {}
    units = {}
    if hasattr(time, "jd1"):
        time, units["time"] = time_in_days(time)
    for column, values in (("time", time), ("flux", flux), ("flux_err", error)):
        if values is not None:
            if np.ndim(values) == 0 and column == "flux_err":
                values = np.ones(len(columns["time"])) * values
            if np.ndim(values) != 1:
                raise InputError(name, f"{column} must be a one-dimensional array")
            columns[column] = plain_array(values)
            units.setdefault(column, str(getattr(values, "unit", None) or ""))
    if len({len(values) for values in columns.values()}) > 1:
        sizes = ", ".join(f"{column} {len(values):,}" for column, values in columns.items())
        raise InputError(name, f"the arrays differ in length ({sizes})")
    return Table(name, "arrays", columns, units)
