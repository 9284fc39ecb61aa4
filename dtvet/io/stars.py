"""Tables of stellar parameters and of neighbours."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats
from dtvet.errors import InputError
from dtvet.io.headers import STAR_RANGES
from dtvet.io.ids import ID_KEYS, is_catalogued, spellings
from dtvet.io.table import Table
from dtvet.io.tables import read_table
from dtvet.lightcurve import LightCurve, Star

#: Keys of each field's column: ours first, then those of the TIC, Gaia, ExoFOP and the Archive.
STAR_KEYS = {
    "teff": ("teff", "teffk", "stteff", "koisteff", "stellarefftemp", "teffgspphot", "temperature"),
    "logg": ("logg", "loggcgs", "stlogg", "koislogg", "stellarlog", "stellarlogg", "logggspphot"),
    "radius": (
        *("stellarradius", "starradius", "radiussun", "radiusrsun", "radius", "rad", "rstar"),
        *("strad", "koisrad", "radiusgspphot"),
    ),
    "mass": (
        *("stellarmass", "starmass", "masssun", "massmsun", "mass", "mstar", "stmass", "koismass"),
        "massflame",
    ),
    "mag": (
        *("mag", "magnitude", "tmag", "tessmag", "sttmag", "kepmag", "koikepmag", "kp"),
        *("photgmeanmag", "gaiamag", "gmag", "vmag"),
    ),
    "ra": ("ra", "radeg", "raj2000", "raicrs", "raobj", "rightascension", "rastr"),
    "dec": ("dec", "decdeg", "dej2000", "decj2000", "deicrs", "decobj", "declination", "decstr"),
    "bp_rp": ("bprp", "gaiabprp", "gaiacolour", "gaiacolor", "colour", "color"),
    "luminosity": ("luminosity", "lum", "lumval", "lumflame", "lstar"),
    "j_mag": ("jmag", "j", "syjmag", "koijmag"),
    "h_mag": ("hmag", "h", "syhmag", "koihmag"),
    "flux_share": ("fluxshare",),
}
KNOWN = frozenset((*ID_KEYS, *(key for keys in STAR_KEYS.values() for key in keys)))
#: What catalogues write for "unknown".
STAND_INS = (0.0, -1.0, -9.0, -99.0, -999.0, -9999.0, 99.0, 99.9, 99.99, 99.999, 999.0, 9999.0)
#: The ending of the table that `dtvet fetch` saves beside a star's files.
FETCHED_SUFFIX = ".star.csv"


class Neighbour(NamedTuple):
    star_id: str
    ra: float
    dec: float
    mag: float


def read_stars(path: str | Path) -> dict[str, Star]:
    """Each star's parameters by canonical id. Of a star's several rows, the first value counts."""
    table = read_table(path, KNOWN)
    star_ids = row_ids(table)
    names = [name for name, keys in STAR_KEYS.items() if table.find(*keys)]
    if not names:
        raise InputError(
            path, f"has none of the columns {', '.join(STAR_KEYS)}; {table.describe_columns()}"
        )
    rows = np.column_stack([star_column(table, name) for name in names]).tolist()
    values: dict[str, dict[str, float]] = {}
    for star_id, row in zip(star_ids, rows, strict=True):
        stated = {name: value for name, value in zip(names, row, strict=True) if not isnan(value)}
        values[star_id] = stated | values.get(star_id, {})
    return {star_id: Star(**stated, assumed=()) for star_id, stated in values.items()}


def read_neighbours(path: str | Path) -> list[Neighbour]:
    """Stars with a position and a magnitude, less the TIC's artefacts and duplicates."""
    table = read_table(path, KNOWN)
    for name in ("ra", "dec", "mag"):
        table.require(name, *STAR_KEYS[name])
    ra, dec, mag = (star_column(table, name).tolist() for name in ("ra", "dec", "mag"))
    names, which = table.star_ids(table.find(*ID_KEYS), _catalogue_of(table))
    spurious = table.texts(table.find("disposition"))
    return [
        Neighbour(names[which[row]] or f"row {row + 1}", ra[row], dec[row], mag[row])
        for row in range(len(table))
        if not isnan(ra[row] + dec[row] + mag[row])
        and spurious[row].upper() not in ("ARTIFACT", "DUPLICATE")
    ]


def row_ids(table: Table) -> list[str]:
    """The canonical id of every row's star."""
    if not len(table):
        raise InputError(table.path, "has no rows of data")
    name = table.require("star_id", *ID_KEYS)
    star_ids, which = table.star_ids(name, _catalogue_of(table))
    if "" in star_ids:
        raise table.fault(int(np.argmax(which == star_ids.index(""))), name, "names no star")
    return [star_ids[index] for index in which]


def _catalogue_of(table: Table) -> str:
    """The TIC calls its own ids just ID."""
    return "TIC" if table.find(*ID_KEYS) == "ID" and table.find("tmag") else ""


def star_column(table: Table, field: str) -> Floats:
    """One of `Star`'s fields for every row, NaN where unknown. An impossible value is refused."""
    name, (low, high) = table.find(*STAR_KEYS[field]), STAR_RANGES[field]
    if any(planet in table.unit(name).lower() for planet in ("earth", "jup")):
        name = ""
    if field in ("ra", "dec"):
        values = table.degrees(name, hours=field == "ra")
    else:
        values = table.numbers(name, least=low)
    impossible = (values < low) | (values > high)
    wrong = np.flatnonzero(impossible & ~np.isin(values, STAND_INS))
    if wrong.size:
        raise table.fault(wrong[0], name, f"is impossible: {field} lies from {low:g} to {high:g}")
    return np.where(impossible, np.nan, values)


def find_star(stars: Mapping[str, Star], star_id: str) -> Star | None:
    return next((stars[key] for key in spellings(star_id) if key in stars), None)


def with_parameters(curve: LightCurve, star: Star) -> LightCurve:
    """The curve with a table's values, which win over those in its file."""
    stated = {name: star.known(name) for name in STAR_RANGES if not isnan(star.known(name))}
    if star.flux_share == 1:
        del stated["flux_share"]
    assumed = tuple(name for name in curve.star.assumed if name not in stated)
    return replace(curve, star=replace(curve.star, **stated, assumed=assumed))


def fetched_table(folder: Path, star_id: str) -> Path:
    return folder / (star_id.replace(" ", "") + FETCHED_SUFFIX)


def with_fetched_parameters(curve: LightCurve) -> LightCurve:
    if not is_catalogued(curve.star_id):
        return curve
    path = fetched_table(Path(curve.source).parent, curve.star_id)
    star = read_stars(path).get(curve.star_id) if path.is_file() else None
    return curve if star is None else with_parameters(curve, star)
