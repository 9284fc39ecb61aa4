"""What a FITS header, or the keywords above a table, says of the star and the observation."""

import re
from math import isnan, nan

from dtvet.io.fitsfile import Header
from dtvet.io.ids import SURVEY_CATALOGUES, canonical_id
from dtvet.io.options import BKJD, BTJD, MJD
from dtvet.lightcurve import Star

SEGMENT_WORDS = ("sector", "quarter", "campaign")
#: A value outside these is a stand-in for "unknown", such as QLP's −1, or a mistake.
STAR_RANGES = {
    "teff": (500.0, 300_000.0),
    "logg": (-0.9, 10.0),
    "radius": (1e-3, 3000.0),
    "mass": (1e-3, 400.0),
    "mag": (-5.0, 35.0),
    "ra": (0.0, 360.0),
    "dec": (-90.0, 90.0),
    "bp_rp": (-3.0, 10.0),
    "luminosity": (1e-8, 1e8),
    "j_mag": (-5.0, 35.0),
    "h_mag": (-5.0, 35.0),
    "flux_share": (1e-3, 1.0),
}
_STAR_KEYWORDS = {
    "teff": ("TEFF", "TICTEFF"),
    "logg": ("LOGG", "TICLOGG"),
    "radius": ("RADIUS", "TICRAD"),
    "mass": ("MASS", "TICMASS"),
    "mag": ("TESSMAG", "KEPMAG", "TMAG", "MAG", "NGTS_MAG", "WASP_MAG"),
    "ra": ("RA_OBJ", "RA"),
    "dec": ("DEC_OBJ", "DEC", "DECL"),
    "j_mag": ("JMAG",),
    "h_mag": ("HMAG",),
}
_STATED_OFFSET = re.compile(
    r"(?:jd|time)[a-z_ ()]{0,20}?[-−–_]\s*(2[0-9]{6}(?:\.[0-9]+)?)(?![0-9])"
)
_NAMED_OFFSETS = {"btjd": BTJD, "tbjd": BTJD, "bkjd": BKJD, "mjd": MJD}


def survey_of(header: Header) -> str:
    name = header.text("MISSION", "TELESCOP", "SURVEY")
    if name.lower() == "kepler" and header.text("CAMPAIGN"):
        return "K2"
    return {"tess": "TESS", "kepler": "Kepler", "k2": "K2"}.get(name.lower(), name)


def star_id_of(header: Header) -> str:
    """The star's canonical id, or "" if the header names none."""
    for keys, catalogue in (
        (("TICID", "TIC_ID", "TIC"), "TIC"),
        (("KEPLERID", "KEPID", "KIC", "KIC_ID"), "KIC"),
        (("EPIC", "EPIC_ID"), "EPIC"),
    ):
        if star_id := canonical_id(header.text(*keys), catalogue):
            return star_id
    name = header.text("STAR_ID", "OBJECT", "OBJNAME", "OBJECTID", "TARGETID", "TARGET", "STAR")
    return canonical_id(name, SURVEY_CATALOGUES.get(survey_of(header), ""))


def star_of(header: Header, flux_share: float = nan) -> Star:
    values = {"flux_share": flux_share}
    for name, keys in _STAR_KEYWORDS.items():
        # TESScut writes 0 for everything that it does not know.
        values[name] = (
            header.number(*keys) if name in ("ra", "dec") else header.number(*keys) or nan
        )
    return plausible_star(values)


def plausible_star(values: dict[str, float]) -> Star:
    """A star with those of the values that a real one can have."""
    kept = {
        name: value
        for name, value in values.items()
        if STAR_RANGES[name][0] <= value <= STAR_RANGES[name][1]
    }
    return Star(**kept, assumed=())


def segment_of(header: Header) -> tuple[str, str]:
    """The sector, quarter or campaign, and the field of stars observed with it; or two blanks."""
    for word in SEGMENT_WORDS:
        number = header.number(word.upper())
        if number >= 0:
            name = f"{word} {number:.0f}"
            camera = header.number("CAMERA")
            suffix = f" camera {camera:.0f}" if camera > 0 else ""
            return name, f"{survey_of(header)} {name}{suffix}".strip()
    return "", ""


def exposure_of(header: Header) -> float:
    """Days, or NaN. TIMEDEL is passed over: it survives binning, and TGLC's includes gaps."""
    return header.number("EXPTIME") / 86400


def time_offset_of(header: Header, column: str, unit: str) -> float | None:
    """What to add to a time column for a Julian date, where its name, unit or header says so."""
    words = f"{column} {unit}".lower()
    if match := _STATED_OFFSET.search(words):
        return float(match[1])
    for name, offset in _NAMED_OFFSETS.items():
        if name in words:
            return offset
    for prefix, origin in (("BJDREF", 0.0), ("JDREF", 0.0), ("MJDREF", MJD)):
        whole = header.number(f"{prefix}I", prefix)
        if not isnan(whole) and whole + origin > 0:  # With 0, the times must speak for themselves.
            return origin + whole + header.number(f"{prefix}F", default=0.0)
    return None
