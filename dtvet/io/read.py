"""Light curves from files."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import BufferedIOBase
from pathlib import Path

from dtvet.errors import InputError
from dtvet.io import limits
from dtvet.io.cells import keys_of
from dtvet.io.columns import KNOWN, QUALITIES
from dtvet.io.fitscurves import first_table, read_product
from dtvet.io.fitsfile import SIGNATURE, Header, extensions
from dtvet.io.headers import star_id_of
from dtvet.io.ids import ID_KEYS, file_stem, id_in_file_name
from dtvet.io.join import join
from dtvet.io.options import NO_OPTIONS, AmbiguousTable, ReadOptions
from dtvet.io.photometry import NoPoints, Photometry, Reading, normalise
from dtvet.io.pixels import has_pixels, read_pixels
from dtvet.io.products import recognise
from dtvet.io.stars import with_fetched_parameters
from dtvet.io.stream import open_stream, read_all
from dtvet.io.tablecurves import CurveTable, curve_table
from dtvet.io.tables import from_fits, library_form, parse_table
from dtvet.io.texttable import decode, layout_of
from dtvet.lightcurve import LightCurve

__all__ = ["AmbiguousTable", "ReadOptions", "StarFiles", "inspect_file", "read_file", "read_star"]

#: Enough for the comments and the header of a text table.
PEEK_BYTES = 2**15

#: Tables of many stars, kept so that each is parsed once and not once a star. Oldest first.
_shared: dict[tuple[Path, int, int, ReadOptions], CurveTable] = {}
_shared_lock = threading.Lock()


@dataclass(frozen=True)
class StarFiles:
    star_id: str
    paths: tuple[Path, ...]
    #: The options of individual paths, which replace those given to `read_star`.
    read_options: frozendict[Path, ReadOptions] = frozendict()


def read_star(files: StarFiles, options: ReadOptions = NO_OPTIONS) -> LightCurve:
    """A star's files, joined. A damaged one fails the star; one with no points is only noted."""
    readings, blank = [], []
    for path in files.paths:
        try:
            readings.append(
                inspect_file(path, files.read_options.get(path, options), files.star_id)
            )
        except NoPoints as error:
            blank.append(error)
    if not readings:
        raise blank[0]
    curve = join(readings)
    notes = [f"left out {Path(error.path).name}, which {error.cause}" for error in blank]
    curve = replace(curve, star_id=files.star_id, notes=(*curve.notes, *notes))
    return with_fetched_parameters(curve)


def read_file(path: str | Path, options: ReadOptions = NO_OPTIONS) -> LightCurve:
    """The light curve in a file of one star."""
    return with_fetched_parameters(inspect_file(path, options).curve)


def inspect_file(path: str | Path, options: ReadOptions = NO_OPTIONS, star_id: str = "") -> Reading:
    """A file's light curve and how it was read. `star_id` picks one from a table of many."""
    path = Path(path)
    contents = _contents(path, options)
    if isinstance(contents, Photometry):
        found = contents
    elif len(contents.rows) > 1 and not star_id:
        raise InputError(path, f"holds {len(contents.rows):,} stars; name the one to read")
    elif contents.rows:
        found = contents.star(star_id if len(contents.rows) > 1 else next(iter(contents.rows)))
    else:
        found = contents.photometry
    return normalise(replace(found, star_id=found.star_id or file_stem(path)))


def stars_in(path: Path, options: ReadOptions = NO_OPTIONS) -> list[str]:
    """The ids of the stars that a file names. Only a table that may hold many is read in full."""
    with open_stream(path) as stream:
        if stream.read(len(SIGNATURE)) == SIGNATURE:
            table, header = first_table(extensions(path, stream))
            table.check_complete()
            many = _may_hold_many(table.columns, options)
        else:
            header, many = _peek(path, stream, options)
    star_id = star_id_of(header) or id_in_file_name(path)
    if many and isinstance(contents := _contents(path, options), CurveTable):
        if contents.rows:
            return list(contents.rows)
        star_id = contents.photometry.star_id
    return [star_id] if star_id else []


def _peek(path: Path, stream: BufferedIOBase, options: ReadOptions) -> tuple[Header, bool]:
    """The keywords above a text table, and whether it needs reading to tell its stars."""
    stream.seek(0)
    start = stream.read(PEEK_BYTES)
    if library_form(str(path), start):
        return Header({}), True
    layout = layout_of(str(path), decode(str(path), start), KNOWN)
    return layout.keywords, not layout.sample or _may_hold_many(layout.names, options)


def _may_hold_many(names: Iterable[str], options: ReadOptions) -> bool:
    return bool(options.id_column) or any(keys_of(name)[1] in ID_KEYS for name in names)


def _contents(path: Path, options: ReadOptions) -> Photometry | CurveTable:
    with open_stream(path) as stream:
        status = path.stat()
        key = (path, status.st_mtime_ns, status.st_size, options)
        if shared := _shared.get(key):
            return shared
        if stream.read(len(SIGNATURE)) == SIGNATURE:
            parts = extensions(path, stream)
            extension, header = first_table(parts)
            limits.check_rows(path, extension.rows, _may_hold_many(extension.columns, options))
            if has_pixels(extension):
                return read_pixels(extension, header, parts, options)
            if product := recognise(header, extension):
                return read_product(extension, header, product, options)
            table = from_fits(extension, header)
        else:
            data = read_all(path, many_stars=_peek(path, stream, options)[1])
            as_text = {*ID_KEYS, *QUALITIES, keys_of(options.id_column or "")[1]}
            table = parse_table(str(path), data, KNOWN, as_text)
    curves = curve_table(table, options)
    if len(curves.rows) > 1:
        _remember(key, curves)
    return curves


def _remember(key: tuple[Path, int, int, ReadOptions], curves: CurveTable) -> None:
    with _shared_lock:
        _shared[key] = curves
        while sum(kept.photometry.time.size for kept in _shared.values()) > limits.MAX_ROWS:
            del _shared[next(iter(_shared))]
