"""Photometry from the FITS file of an archive product."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

import numpy as np

from dtvet.errors import InputError
from dtvet.io.fitsfile import Extension, Header
from dtvet.io.headers import exposure_of, segment_of, star_id_of, star_of, survey_of, time_offset_of
from dtvet.io.ids import id_in_file_name
from dtvet.io.options import BKJD, ReadOptions
from dtvet.io.photometry import Photometry
from dtvet.io.products import (
    EXTRA_COLUMNS,
    MISSION_MASKS,
    MISSION_OFFSETS,
    MOMENTUM_DUMP,
    Product,
    bits,
)


def first_table(parts: Iterator[Extension]) -> tuple[Extension, Header]:
    """A file's first binary table, and its header under the primary one."""
    primary = last = next(parts)
    for last in parts:
        if last.is_table:
            return last, primary.header.over(last.header)
    last.check_complete()
    if last is primary and not primary.size:
        raise InputError(
            primary.path, "the file is truncated or empty: it ends after its first FITS header"
        )
    raise InputError(primary.path, "is a FITS file with no binary table, so it is no light curve")


def read_product(
    table: Extension, header: Header, product: Product, options: ReadOptions
) -> Photometry:
    asked = (options.value_column or "").upper()
    filled = (name for name in product.values if name in table.columns and _filled(table, name))
    value = table.first(asked) or next(filled, "") or table.first(*product.values)
    usual = value in product.values
    errors = product.errors if usual or product.amend else ()
    error = table.first(
        (options.error_column or "").upper(), f"{value}_ERR", *(e.format(value) for e in errors)
    )
    kind = product.value_kind
    if not usual:
        unit = table.unit_of(value).lower()
        kind = {"mag": "magnitude", "ppm": "ppm"}.get(unit, options.value_kind or "flux")
        error = error if kind == product.value_kind or error == f"{value}_ERR" else ""
    notes = []
    if value == "SAP_FLUX" and "PDCSAP_FLUX" in table.columns:
        notes.append("used SAP_FLUX, which is not corrected for systematics")
    # Only PDC has taken other stars' light out of the missions' fluxes.
    share = header.number("CROWDSAP") if notes or product.name == "EVEREST" else nan
    found = replace(
        observation(table, header, product, options),
        value=table.series(value),
        error=table.series(error) if error else None,
        value_kind=kind,
        value_column=table.name_of(value),
        star=star_of(header, share),
        extras={
            extra: table.series(name)
            for extra, names in EXTRA_COLUMNS.items()
            if (name := table.first(*names)) and not table.is_vector(name)
        },
        notes=tuple(notes),
    )
    return found if product.amend is None else product.amend(found, table, header)


def observation(
    table: Extension, header: Header, product: Product, options: ReadOptions
) -> Photometry:
    """All but the photometry itself: the times, the flags and the star."""
    survey = product.survey or survey_of(header)
    time = table.series(product.time)
    time[time == 0] = nan  # as some pipelines mark a missing cadence
    offset = time_offset_of(header, product.time, table.unit_of(product.time))
    if offset is None and product.time in ("TIME", "T") and product.name != "lightkurve":
        offset = MISSION_OFFSETS.get(survey)
    if offset is None and "STARTBJD" in header:
        offset = 2_400_000.0  # Kepler's early releases say so only in a comment.
    flagged, dumped, mask = np.zeros(table.rows, bool), None, None
    if quality := table.first(*product.quality):
        flags = bits(table.series(quality))
        mission = MISSION_MASKS.get(survey or ("Kepler" if offset == BKJD else "TESS"), -1)
        mask = mission | product.flags.get(quality, 0)
        flagged, dumped = flags & mask != 0, flags & MOMENTUM_DUMP != 0
    for column, bad in product.flags.items():
        if column != quality and column in table.columns:
            flagged |= bits(table.series(column)) & bad != 0
    segment, sky_field = segment_of(header)
    return Photometry(
        source=str(table.path),
        product=product.name,
        time=time,
        value=np.empty(0),
        time_column=table.name_of(product.time),
        time_offset=options.time_offset if offset is None else offset,
        exposure=exposure_of(header),
        flagged=flagged,
        quality_mask=mask,
        dumped=dumped,
        star_id=star_id_of(header) or id_in_file_name(table.path),
        survey=survey,
        segment=segment or table.path.name,
        sky_field=sky_field,
    )


def _filled(table: Extension, column: str) -> bool:
    return bool(np.isfinite(table.series(column)).any())
