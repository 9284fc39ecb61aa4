"""Which columns of a table hold a light curve, and what kind of values they are."""

import re
from dataclasses import dataclass

import numpy as np

from dtvet.arrays import median
from dtvet.errors import InputError
from dtvet.io.cells import is_number, keys_of
from dtvet.io.ids import ID_KEYS
from dtvet.io.options import RELATIVE_UNITS, ReadOptions
from dtvet.io.photometry import JULIAN_DATES
from dtvet.io.table import Table

# Keys (see `cells.keys_of`), best first.
TIMES = (
    *("bjdtdb", "bjd", "timebjd", "timebjdtdb", "tmidbjd", "btjd", "timebtjd", "tbjd", "bkjd"),
    *("timebkjd", "time", "times", "t", "timedays", "barytime", "bjdutc", "hjd", "hjdutc", "bmjd"),
    *("jd", "jdutc", "juliandate", "mjd", "rjd", "timejd", "timemjd", "timehjd", "timebinstart"),
    *("date", "dates", "datetime", "timestamp", "day", "days"),
)
#: Corrected for the instrument before raw, and both before flux whose trend has been filtered out.
FLUXES = (
    *("corrflux", "correctedflux", "fluxcorr", "fluxcorrected", "fcor", "flux", "pdcsapflux"),
    *("pdcflux", "normflux", "normalizedflux", "normalisedflux", "fluxnorm", "relflux"),
    *("relativeflux", "fluxppm", "fluxppt", "sapflux", "rawflux", "fluxraw", "detrendedflux"),
    *("fluxdetrended", "detflux", "kspsapflux", "flatflux", "fluxes", "counts"),
)
MAGNITUDES = (
    *("mag", "magnitude", "mags", "relativemagnitude", "relmag", "dmag", "deltamag", "diffmag"),
    *("magpsf", "mmag", "vmag", "rmag", "imag", "gmag", "bmag"),
)
ERROR_WORDS = ("err", "error", "errors", "unc", "uncertainty", "sigma", "sig", "e")
QUALITIES = ("quality", "sapquality", "qualityflag", "qualityflags")
BANDS = ("filter", "band", "filtercode", "passband", "photfilter", "flt", "instrument", "telescope")
KNOWN = frozenset((*TIMES, *FLUXES, *MAGNITUDES, *ID_KEYS, "fluxerr", "magerr", "relfluxt1"))
#: No magnitude is larger.
FAINTEST = 40.0


@dataclass(frozen=True)
class TableProduct:
    """A survey's table, known by the keys in `marks`."""

    name: str
    marks: tuple[str, ...]
    values: tuple[str, ...]
    errors: tuple[str, ...] = ()
    value_kind: str = "flux"
    survey: str = ""
    flags: tuple[str, ...] = ()
    bad_bits: int = -1


_HAT_MAGNITUDES = tuple(f"{stage}00{n}" for stage in ("aep", "atf", "aim") for n in "120")
_NGTS_FLUXES = ("sysflux", "sysremflux3", "flux", "flux3")
_NGTS = TableProduct(
    "NGTS", ("sysflux",), _NGTS_FLUXES, ("fluxerr", "flux3err"), "flux", "NGTS", ("flag", "flags")
)
TABLE_PRODUCTS = (
    TableProduct("SuperWASP", ("hjd", "tamflux2"), ("tamflux2",), survey="SuperWASP"),
    TableProduct("ASAS-SN", ("hjd", "camera", "mag"), ("mag",), (), "magnitude", "ASAS-SN"),
    TableProduct(
        "ZTF", ("catflags", "mag"), ("mag",), (), "magnitude", "ZTF", ("catflags",), 2**15
    ),
    TableProduct("HAT", ("rjd", "stf"), _HAT_MAGNITUDES, (), "magnitude", "HAT"),
    TableProduct("AstroImageJ", ("relfluxt1",), ("relfluxt1",), ("relfluxerrt1",)),
    _NGTS,
)


@dataclass(frozen=True)
class Columns:
    """The names of a table's columns by their part; "" for one that it lacks."""

    time: str
    value: str
    error: str
    value_kind: str
    product: TableProduct | None
    notes: tuple[str, ...]


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    """Raises `AmbiguousTable` wherever the file leaves a real choice."""
    product = _product_of(table)
    time = named_column(table, options.time_column, "time_column")
    value = named_column(table, options.value_column, "value_column")
    error = named_column(table, options.error_column, "error_column")
    notes = []
    if table.named:
        time = time or table.find(*TIMES) or _column_with(table, ("jd", "time24"))
        value = value or _value_column(table, product)
        error = error or _error_column(table, value, product)
    elif not time or not value:
        time, value = _by_position(table, time, value)
        notes.append(f"no header: took column {time} as the time and column {value} as the values")
    if not time or not value or time == value:
        if len(_numeric(table)) < 2 and not time:
            cause = f"is of an unknown kind, with no light curve in it; {table.describe_columns()}"
            raise InputError(table.path, cause)
        needs = ["time_column"] * (not time) + ["value_column"] * (not value or time == value)
        what = " and ".join(need.removesuffix("_column") for need in needs)
        flags = " and ".join("--" + need.replace("_", "-") for need in needs)
        raise table.ambiguous(
            f"the columns are ambiguous: none is clearly the {what} of a light curve "
            f"({table.describe_columns()}); if it is one, give {flags}",
            needs,
        )
    if not table.named and not error:
        error = _third_column(table, time, value)
    if (options.error_column or "").lower() == "none":
        error = ""
    if re.match(r"(time)?([hmr]?jd|julian)", keys_of(time)[1]):
        notes.append(f"the times in {time} were not corrected to the barycentre")
    kind, note = _value_kind(table, value, product, options)
    return Columns(time, value, error, kind, product, tuple(filter(None, (*notes, note))))


def named_column(table: Table, wanted: str | int | None, option: str) -> str:
    """The column that an option names. An archive's file ignores one meant for other files."""
    wanted = "" if wanted is None else str(wanted)
    if wanted in table.columns or wanted.lower() in ("", "none"):
        return wanted if wanted in table.columns else ""
    if name := table.find(keys_of(wanted)[0]):
        return name
    if _product_of(table) or (table.form == "FITS" and table.find("time") and table.find("flux")):
        return ""
    if wanted.isdecimal() and int(wanted) < len(table.columns):
        return table.names[int(wanted)]
    raise table.ambiguous(f"has no column {wanted!r}; {table.describe_columns()}", [option])


def _product_of(table: Table) -> TableProduct | None:
    if "NGTS" in table.keywords.text("TELESCOP", "INSTRUME", "ORIGIN").upper():
        return _NGTS
    keys = {keys_of(name)[1] for name in table.columns}
    return next((product for product in TABLE_PRODUCTS if keys.issuperset(product.marks)), None)


def _column_with(table: Table, words: tuple[str, ...]) -> str:
    """The only column, errors aside, with one of these words in its name."""
    found = [
        name
        for name in table.columns
        for key in [keys_of(name)[0]]
        if any(word in key for word in words) and not any(w in key for w in ("err", "unc", "sig"))
    ]
    return found[0] if len(found) == 1 else ""


def _value_column(table: Table, product: TableProduct | None) -> str:
    if product is not None:
        best = "".join(filter(str.isdigit, table.keywords.text("LCBESTAPERTURE")))[:3]
        return table.find(f"aep{best}", *product.values)
    filled = (
        name
        for key in (*FLUXES, *MAGNITUDES[:10])
        if (name := table.find(key)) and np.isfinite(table.numbers(name)).any()
    )
    return next(filled, "") or table.find(*FLUXES) or _column_with(table, ("flux", "mag"))


def _error_column(table: Table, value: str, product: TableProduct | None) -> str:
    key = keys_of(value)[1]
    if product is not None and product.name == "HAT":
        return table.find("aie" + key[3:])
    family = ("magnitude", "mag") if "mag" in key else ("flux", "f")
    if name := table.find(*_error_keys(key), *(product.errors if product else ())):
        return name
    # A plain "flux_err" beside a corrected flux may belong to the raw one, in other units.
    if key not in family and table.find(family[0]):
        return ""
    return table.find(*(k for stem in family for k in _error_keys(stem)), *ERROR_WORDS[:-1])


def _error_keys(key: str) -> list[str]:
    return [key + word for word in ERROR_WORDS] + [word + key for word in ERROR_WORDS]


def _numeric(table: Table) -> list[str]:
    return [
        name
        for name, column in table.columns.items()
        if any(is_number(str(cell)) and str(cell) != "nan" for cell in column[:50])
    ]


def _by_position(table: Table, time: str, value: str) -> tuple[str, str]:
    """Without a header, only `time, value`, `value, time` and `time, value, error` are clear."""
    names = _numeric(table)
    if len(names) not in (2, 3):
        return time, value
    if not time:
        timelike = [name for name in names if name != value and _looks_like_time(table, name)]
        time = timelike[0] if timelike in (names[:1], names[1:]) and len(timelike) == 1 else ""
    others = [name for name in names if name != time]
    if time and not value and (len(others) == 1 or _third_column(table, time, others[0])):
        value = others[0]
    return time, value


def _looks_like_time(table: Table, name: str) -> bool:
    values = table.numbers(name)
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if steps.size == 0 or (values == np.round(values)).all():
        return False
    ordered = max((steps > 0).mean(), (steps < 0).mean()) > 0.9
    julian = JULIAN_DATES[0] < values.min() < values.max() < JULIAN_DATES[1]
    return bool(ordered or (julian and name == table.names[0]))


def _third_column(table: Table, time: str, value: str) -> str:
    """The column after the values, if it is the last and behaves as errors do."""
    others = [name for name in _numeric(table) if name not in (time, value)]
    if len(others) != 1 or table.names.index(others[0]) != table.names.index(value) + 1:
        return ""
    errors, values = table.numbers(others[0]), table.numbers(value)
    errors, values = errors[np.isfinite(errors)], values[np.isfinite(values)]
    if not errors.size or not values.size or (errors < 0).mean() > 0.1:
        return ""
    return (
        others[0] if 0 < median(errors) < max(float(np.ptp(values)), 0.2 * median(values)) else ""
    )


def _value_kind(
    table: Table, value: str, product: TableProduct | None, options: ReadOptions
) -> tuple[str, str]:
    """The kind, and a note if the values had to settle it."""
    key, unit = keys_of(value)[1], table.unit(value).lower().replace("%", "percent")
    values = table.numbers(value)
    level = median(values[np.isfinite(values)])
    normalised = abs(level - 1) < 0.02
    plainly_flux = normalised or (level > FAINTEST and not (values < 0).mean() > 0.05)
    stated = next((kind for kind in RELATIVE_UNITS if kind == unit or key == f"flux{kind}"), "")
    if stated == "relative" or (stated and level * RELATIVE_UNITS[stated] > 0.5):
        stated = "flux"  # lightkurve's ppm lie about a million, not about zero.
    elif "mmag" in (unit, key):
        stated = "millimagnitude"
    elif product is not None and key in product.values:
        stated = product.value_kind
    elif unit.startswith("mag") or ("mag" in key and "flux" not in key):
        stated = "magnitude"
    elif not stated and ("flux" in key or key in FLUXES):
        stated = "flux"
    # One set of options serves a folder, so it does not overturn a column that explains itself.
    explained = stated and (stated != "flux" or plainly_flux) and options.value_column != value
    if options.value_kind and not explained:
        return options.value_kind, ""
    if stated:
        overruled = options.value_kind not in (None, stated)
        return stated, f"column {value} holds {stated}, not {options.value_kind}" * overruled
    if plainly_flux or np.isnan(level):
        return "flux", f"took column {value} as flux, since its median is {level:.6g}"
    raise table.ambiguous(
        f"flux against magnitude is ambiguous for column {value}, whose median is {level:.4g}; "
        "give --value-kind flux or --value-kind magnitude",
        ["value_kind"],
    )
