"""Stars' names, in the one spelling by which files and tables are joined."""

import re
from pathlib import Path

CATALOGUES = {
    "tic": "TIC",
    "kic": "KIC",
    "kplr": "KIC",
    "epic": "EPIC",
    "ktwo": "EPIC",
    "gaiadr2": "Gaia DR2",
    "gaiadr3": "Gaia DR3",
}
SURVEY_CATALOGUES = {"TESS": "TIC", "Kepler": "KIC", "K2": "EPIC"}
#: Columns and header keywords that hold a star's id, best first, and a bare number's catalogue.
ID_KEYS = {
    **dict.fromkeys(("starid", "star", "starname"), ""),
    **dict.fromkeys(("ticid", "tic", "tid", "tessid", "ticnumber"), "TIC"),
    **dict.fromkeys(("kepid", "kic", "kicid", "keplerid"), "KIC"),
    **dict.fromkeys(("epic", "epicid", "epicnumber", "epichostname"), "EPIC"),
    **dict.fromkeys(("object", "objectid", "objectname", "objname", "objid"), ""),
    **dict.fromkeys(("target", "targetid", "targetname", "sourceid", "hostname"), ""),
    "oid": "ZTF",
    "id": "",
    "name": "",
}
FIRST_EPIC = 200_000_000

_PLACEHOLDERS = {"", "-", "--", "0", "-1", "none", "null", "nan", "n/a", "na", "unknown", "target"}
_NUMBERED = re.compile(
    r"(tic|kic|kplr|epic|ktwo|gaia ?dr[23])?[ _:-]*(?:id[ _:-]*)?0*([1-9][0-9]*)(?:[.,]0{1,2})?",
    re.IGNORECASE,
)
_GROUPED_DIGITS = re.compile(r"[0-9]{1,3}([ ,.'])[0-9]{3}(?:\1[0-9]{3})+")
#: An id alone or before a sector's number. Other words may mark versions that must stay apart.
_FILE_NAME = re.compile(
    r"((?:tic|kic|kplr|epic|ktwo)[ _-]?[0-9]+)"
    r"(?:[ _-]+(?:lc|(?:s|sec|sector|q|quarter|c|campaign)[ _-]?[0-9]+.*|[0-9]{13}_.*))?",
    re.IGNORECASE,
)
_K2SFF_NAME = re.compile(r"hlsp_k2sff_k2_lightcurve_([0-9]{9})-.*")
_DIAMANTE_NAME = re.compile(r"hlsp_diamante_tess_lightcurve_tic-([0-9]{16})_.*")


def canonical_id(name: object, catalogue: str = "") -> str:
    """`tic025155310` gives `TIC 25155310`. A bare number takes `catalogue`, if there is one.

    Other names keep their spelling, and a placeholder such as "unknown" gives "".
    """
    text = " ".join(str(name).split())
    if text.lower() in _PLACEHOLDERS:
        return ""
    digits = re.sub(r"[^0-9]", "", text) if _GROUPED_DIGITS.fullmatch(text) else text
    match = _NUMBERED.fullmatch(digits)
    if match is None:
        return text
    if match[1]:
        catalogue = CATALOGUES.get(match[1].lower().replace(" ", ""), "")
    if catalogue == "KIC" and len(match[2]) == len(str(FIRST_EPIC)):
        catalogue = "EPIC"  # K2's files keep their ids under Kepler's keyword.
    return f"{catalogue} {match[2]}" if catalogue else text


def is_catalogued(star_id: str) -> bool:
    catalogue, _, number = star_id.rpartition(" ")
    return catalogue in CATALOGUES.values() and number.isdecimal()


def spellings(star_id: str) -> list[str]:
    """The keys under which a user's table may list a star, best first."""
    bare = [star_id.rpartition(" ")[2]] if is_catalogued(star_id) else []
    return list(dict.fromkeys([star_id, canonical_id(star_id), *bare]))


def file_stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def id_in_file_name(path: Path) -> str:
    """The star that a name such as `TIC25155310_s01.csv` states, or ""."""
    stem = file_stem(path)
    for pattern, catalogue in ((_FILE_NAME, ""), (_K2SFF_NAME, "EPIC"), (_DIAMANTE_NAME, "TIC")):
        if match := pattern.fullmatch(stem):
            return canonical_id(match[1], catalogue)
    return ""
