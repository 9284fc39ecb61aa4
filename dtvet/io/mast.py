"""A star's light curves, pixels and parameters from MAST."""

import csv
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

lazy from requests import RequestException

from dtvet.errors import DtvetError, InputError, UsageError
from dtvet.io.atomic import atomic_path
from dtvet.io.fitscurves import first_table
from dtvet.io.fitsfile import SIGNATURE, extensions
from dtvet.io.headers import STAR_RANGES, star_id_of
from dtvet.io.ids import ID_KEYS, canonical_id, is_catalogued
from dtvet.io.products import PREFERENCE
from dtvet.io.stars import fetched_table, row_ids
from dtvet.io.stream import open_stream, read_all
from dtvet.io.tables import read_table
from dtvet.io.texttable import decode
lazy from dtvet.io.archive import Archive, ArchiveError, Offline

#: For so long the archive's list of a star's files is believed, and is not asked for again.
LISTING_DAYS = 1.0
LISTING = ".listing.json"
TARGET_NAMES = {"TIC": "{}", "KIC": "kplr{:09}", "EPIC": "ktwo{:09}"}
#: The archive's names for the pipelines, best first.
PIPELINES = tuple(dict.fromkeys(name.upper().split()[0] for name in PREFERENCE))
#: Not the 20-second and 1-minute files, which hold the same transits at many times the size.
LIGHT_CURVE = re.compile(r"[\w.+-]+_l?lc\.fits")
PIXEL_FILE = re.compile(r"[\w.+-]+(_tp\.fits|_lpd-targ\.fits(\.gz)?)")
TIC_COLUMNS = {
    **{"teff": "Teff", "logg": "logg", "radius": "rad", "mass": "mass", "mag": "Tmag"},
    **{"ra": "ra", "dec": "dec", "luminosity": "lum", "j_mag": "Jmag", "h_mag": "Hmag"},
}

type Progress = Callable[[str, int, int], None]


def archive_id(name: str) -> str:
    """Names are not resolved: a resolver or a cone search can return a neighbour."""
    star_id = canonical_id(name)
    if star_id.isdecimal():
        raise UsageError(
            f"{star_id} is ambiguous, since the catalogues' numbers overlap; "
            f"write TIC {star_id}, KIC {star_id} or EPIC {star_id}"
        )
    if not is_catalogued(star_id) or star_id.split()[0] not in TARGET_NAMES:
        raise UsageError(f"{name!r} is not a TIC, KIC or EPIC id, such as TIC 25155310")
    return star_id


def split_names(text: str) -> list[str]:
    """The names in text such as "TIC 25155310, KIC757450 EPIC 201367065"."""
    return re.findall(r"(?i)\b(?:tic|kic|epic)[ _-]*[0-9]+\b|[^\s,;]+", text)


def read_names(path: str | Path) -> list[str]:
    """The stars in a table with an id column, or in a plain list."""
    text = re.sub(r"#.*", "", decode(str(path), read_all(Path(path))))
    names = split_names(text)
    if not all(is_catalogued(canonical_id(name)) or name.isdecimal() for name in names):
        names = row_ids(read_table(path, ID_KEYS))
    return list(dict.fromkeys(map(canonical_id, names)))


def fetch_star(
    name: str,
    folder: str | Path,
    pixels: bool = False,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
    warn: Callable[[str], None] | None = None,
) -> list[Path]:
    """Download the best light curve of each sector to a folder of the star's own, within `folder`.

    The star's TIC values are saved beside its files, where the readers find them. Files that are
    there already are kept, and serve when the archive cannot be reached. `progress` gets a stage,
    and files done and in all; `warn` gets what went wrong without stopping the download.
    """

    def check_cancelled() -> None:
        if cancelled is not None and cancelled():
            raise DtvetError("the download was cancelled")

    star_id = archive_id(name)
    home = Path(folder).absolute() / star_id.replace(" ", "")
    tell, warn = progress or (lambda *_: None), warn or (lambda _: None)
    archive = Archive(check_cancelled)
    tell(f"Asking MAST for {star_id}", 0, 0)
    try:
        listing = _listing(archive, star_id, home)
    except Offline as error:
        if not (kept := _wanted(sorted(path.name for path in home.glob("*")), pixels)):
            raise
        warn(f"{error}; using the files of {star_id} that were fetched before")
        return [home / file for file in kept]
    files = _wanted(sorted(listing), pixels)
    if not files:
        raise ArchiveError(f"MAST has no light curve of {star_id}")
    if pixels and not any(map(PIXEL_FILE.fullmatch, files)):
        warn(f"MAST has no pixel file of {star_id}")
    for done, file in enumerate(files):
        tell(f"Downloading {star_id}", done, len(files))
        if not (home / file).exists() or _fault(home / file, star_id):
            with atomic_path(home / file) as temporary:
                archive.download(listing[file], temporary, partial(_check, temporary, star_id))
    try:
        _save_parameters(archive, star_id, fetched_table(home, star_id))
    except ArchiveError as error:
        warn(f"no TIC parameters for {star_id}, so those in its files are used: {error}")
    tell(f"Downloaded {star_id}", len(files), len(files))
    return [home / file for file in files]


def _wanted(files: list[str], pixels: bool) -> list[str]:
    return [f for f in files if LIGHT_CURVE.fullmatch(f) or (pixels and PIXEL_FILE.fullmatch(f))]


def _listing(archive: Archive, star_id: str, home: Path) -> dict[str, str]:
    """The address of each of the star's files, by its name."""
    saved = home / LISTING
    with suppress(OSError, ValueError, TypeError):
        if time.time() - saved.stat().st_mtime < LISTING_DAYS * 86400:
            return dict(json.loads(saved.read_bytes()))
    catalogue, number = star_id.split()
    target = TARGET_NAMES[catalogue].format(int(number))
    chosen = _best_of_each_sector(archive.observations(target), target)
    products = archive.products(chosen) if chosen else []
    listing = {str(row["productFilename"]): str(row["dataURI"]) for row in products}
    listing = {file: listing[file] for file in _wanted(list(listing), pixels=True)}
    if listing:
        with atomic_path(saved) as temporary:
            temporary.write_text(json.dumps(listing), "utf-8")
    return listing


def _best_of_each_sector(observations: list[dict[str, Any]], target: str) -> list[str]:
    """Observation ids. K2's own pipeline is always among them, since only it has the pixels."""
    sectors: dict[object, list[tuple[int, str]]] = {}
    for row in observations:
        pipeline = str(row["provenance_name"]).upper()
        if str(row["target_name"]) == target and pipeline in PIPELINES:
            entry = (PIPELINES.index(pipeline), str(row["obsid"]))
            sectors.setdefault(row["sequence_number"], []).append(entry)
    return [
        obsid
        for entries in sectors.values()
        for rank, obsid in entries
        if rank == min(entries)[0] or PIPELINES[rank] == "K2"
    ]


def _fault(path: Path, star_id: str) -> str:
    """Why a file is not a whole FITS table of this star, or ""."""
    try:
        with open_stream(path) as stream:
            if stream.read(len(SIGNATURE)) != SIGNATURE:
                return "it is not a FITS file"
            table, header = first_table(extensions(path, stream))
            table.raw(next(iter(table.columns), ""))
    except InputError as error:
        return error.cause
    named = star_id_of(header)
    return f"it is of {named}, not {star_id}" if named not in ("", star_id) else ""


def _check(path: Path, star_id: str) -> None:
    if fault := _fault(path, star_id):
        raise RequestException(fault)


def _save_parameters(archive: Archive, star_id: str, path: Path) -> None:
    catalogue, number = star_id.split()
    column = {"TIC": "ID", "KIC": "KIC"}.get(catalogue)
    if column is None or path.exists():
        return
    rows = [row for row in archive.tic(column, number) if str(row.get(column)) == number]
    if not rows:
        raise ArchiveError("the TIC does not list it")
    row = rows[0]
    values = {name: row.get(key) for name, key in TIC_COLUMNS.items()}
    if row.get("gaiabp") is not None and row.get("gaiarp") is not None:
        values["bp_rp"] = row["gaiabp"] - row["gaiarp"]
    known = {
        name: value
        for name, value in values.items()
        if value is not None and STAR_RANGES[name][0] <= value <= STAR_RANGES[name][1]
    }
    if known:
        with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
            rows_out = [["star_id", *known], [star_id, *known.values()]]
            csv.writer(file, lineterminator="\n").writerows(rows_out)
