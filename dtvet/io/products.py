"""The archives' FITS light curves: how each is recognised, and which of its columns to trust."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from dtvet.arrays import Floats, Ints, median
from dtvet.io.fitsfile import Extension, Header
from dtvet.io.headers import survey_of
from dtvet.io.options import BKJD, BTJD
from dtvet.io.photometry import Photometry

#: The missions' default masks, as lightkurve has them. Impulsive outliers and stray light stay:
#: the first hides flares and ingresses, and PDC has blanked the worst of the second.
MISSION_MASKS = {"TESS": 17087, "Kepler": 1130799, "K2": 1130799}
MISSION_OFFSETS = {"TESS": BTJD, "Kepler": BKJD, "K2": BKJD}
MOMENTUM_DUMP = 32
EVERY_BIT = 2**32 - 1
#: The first of these that a table has becomes the extra.
EXTRA_COLUMNS = {
    "centroid_col": ("MOM_CENTR1", "CENTROID_COL", "SAP_X", "X_CENTROID", "AP_CENT_COL"),
    "centroid_row": ("MOM_CENTR2", "CENTROID_ROW", "SAP_Y", "Y_CENTROID", "AP_CENT_ROW"),
    "background": ("SAP_BKG", "FLUX_BKG", "BACKGROUND", "BKG", "BGV", "SKYBKG", "SKY_LOCAL"),
    "flux_small": ("FLUX_SMALL",),
    "flux_large": ("FLUX_LARGE",),
}
#: Where two products cover the same days, the earlier in this list is used. Others come last.
PREFERENCE = (
    *("SPOC", "TESS-SPOC", "Kepler", "EVEREST", "K2SFF", "K2SC", "K2", "QLP", "DIAmante", "TGLC"),
    *("TASOC CBV", "TASOC ensemble", "GSFC-eleanor-lite", "eleanor", "CDIPS", "PATHOS"),
)


@dataclass(frozen=True)
class Product:
    """Columns are in capitals. Of several, the first that holds any number is used."""

    name: str
    values: tuple[str, ...]
    errors: tuple[str, ...] = ()
    time: str = "TIME"
    value_kind: str = "flux"
    survey: str = ""  # for files that do not say
    #: Bits that reject a row, by column, beyond the mission's default mask on `quality`.
    flags: dict[str, int] = field(default_factory=dict)
    quality: tuple[str, ...] = ("QUALITY", "SAP_QUALITY")
    #: What the columns alone cannot express.
    amend: Callable[[Photometry, Extension, Header], Photometry] | None = None


def bits(values: Floats) -> Ints:
    """Quality flags as integers; a missing flag is clear."""
    return np.where(np.abs(values) < 2**53, values, 0).astype(np.int64)


def _with_apertures(found: Photometry, small: Floats, large: Floats) -> Photometry:
    return replace(found, extras=found.extras | {"flux_small": small, "flux_large": large})


def _qlp(found: Photometry, table: Extension, header: Header) -> Photometry:
    for prefix in ("DET_FLUX", "KSPSAP_FLUX"):
        small, middle, large = (f"{prefix}_SML", prefix, f"{prefix}_LAG")
        if {small, middle, large} <= table.columns.keys():
            # These are high-pass filtered. Putting the trend back makes their depths comparable.
            with np.errstate(all="ignore"):
                trend = found.value / table.series(middle)
                return _with_apertures(
                    found, table.series(small) * trend, table.series(large) * trend
                )
    return found


def _eleanor(found: Photometry, table: Extension, header: Header) -> Photometry:
    """The errors are those of the raw flux."""
    if found.error is None or "RAW_FLUX" not in table.columns:
        return found
    raw, value = table.series("RAW_FLUX"), found.value
    level = median(raw[np.isfinite(raw)])
    scale = median(value[np.isfinite(value)]) / level if level > 0 else np.nan
    return replace(found, error=found.error * scale)


def _tglc(found: Photometry, table: Extension, header: Header) -> Photometry:
    """One error serves every row."""
    keyword = "CPSF_ERR" if "psf" in found.value_column.lower() else "CAPE_ERR"
    return replace(found, error=np.full(table.rows, header.number(keyword)))


def _cdips(found: Photometry, table: Extension, header: Header) -> Photometry:
    if "IRQ2" in table.columns and (quality := table.raw("IRQ2")).dtype.kind in "SU":
        good = np.array(["G", "0"], quality.dtype.kind)
        found = replace(found, flagged=~np.isin(np.char.strip(quality), good))
    small, large = (found.value_column.upper()[:-1] + aperture for aperture in "13")
    if found.value_kind == "magnitude" and {small, large} <= table.columns.keys():
        fluxes = (10 ** (-0.4 * np.clip(table.series(name), -90, 90)) for name in (small, large))
        return _with_apertures(found, *fluxes)
    return found


def _diamante(found: Photometry, table: Extension, header: Header) -> Photometry:
    """The flags' meanings are unpublished, so they reject rows only where most rows are clear."""
    flag = table.first("FLAG_" + found.value_column.upper().partition("_")[2])
    flagged = bits(table.series(flag)) != 0 if flag else np.zeros(table.rows, bool)
    if flagged.mean() < 0.5:
        return replace(found, flagged=flagged)
    return replace(found, notes=(*found.notes, f"{flag} is set on most rows, and was ignored"))


def _k2sc(found: Photometry, table: Extension, header: Header) -> Photometry:
    """FLUX is uncorrected: take out the trend with position, and keep the star's own with time."""
    if found.value_column.upper() != "FLUX":
        return found
    trend = table.series("TRPOSI")
    note = "K2SC's trend with position (trposi) was removed from flux"
    value = found.value - trend + median(trend[np.isfinite(trend)])
    return replace(found, value=value, notes=(*found.notes, note))


_PDC = Product("", ("PDCSAP_FLUX",))
_DIAMANTE_FLUXES = tuple(f"LC{stage}_AP{aperture}" for stage in "120" for aperture in "1324")


def recognise(header: Header, table: Extension) -> Product | None:
    """The product of a file, from its header and columns; None for an unknown layout."""
    has = table.columns.keys()
    origin, survey = header.text("ORIGIN").lower(), survey_of(header)
    if "lightkurve" in header.text("CREATOR").lower() and has >= {"TIME", "FLUX"}:
        return Product("lightkurve", ("FLUX",), ("FLUX_ERR",))
    if "qlp" in origin and has >= {"TIME", "SAP_FLUX"}:
        # QLP's own flag moved from bit 12 to bit 29 or 30 when its columns were renamed.
        own = 2**29 | 2**30 if "DET_FLUX" in has else 2**12
        errors = ("DET_FLUX_ERR", "KSPSAP_FLUX_ERR")
        return Product(
            "QLP", ("SAP_FLUX",), errors, survey="TESS", flags={"QUALITY": own}, amend=_qlp
        )
    if has >= {"TIME", "PDCSAP_FLUX"} and survey in MISSION_MASKS:
        if survey != "TESS":
            return replace(_PDC, name=survey)
        # The two TESS pipelines write the same header; only targets have cadences of 2 minutes.
        return replace(_PDC, name="TESS-SPOC" if header.number("TIMEDEL") > 0.002 else "SPOC")
    if has >= {"TIME", "CORR_FLUX", "RAW_FLUX"}:
        name = "GSFC-eleanor-lite" if header.text("LITE") == "True" else "eleanor"
        flags = {"QUALITY": 2**17 | 2**18}
        return Product(
            name, ("CORR_FLUX",), ("FLUX_ERR",), survey="TESS", flags=flags, amend=_eleanor
        )
    if has >= {"TIME", "CAL_PSF_FLUX"}:
        flags = {"TESS_FLAGS": EVERY_BIT, "TGLC_FLAGS": EVERY_BIT}
        values = ("CAL_PSF_FLUX", "CAL_APER_FLUX")
        return Product(
            "TGLC", values, survey="TESS", flags=flags, quality=("TESS_FLAGS",), amend=_tglc
        )
    if "TMID_BJD" in has and has & {"PCA2", "TFA2", "IRM2", "IRM1"}:
        magnitudes = ("PCA2", "TFA2", "IRM2", "IRM1")
        return Product(
            "CDIPS", magnitudes, ("IRE2", "IRE1"), "TMID_BJD", "magnitude", "TESS", amend=_cdips
        )
    if "BTJD" in has and has & set(_DIAMANTE_FLUXES):
        return Product(
            "DIAmante", _DIAMANTE_FLUXES, ("E{}",), "BTJD", survey="TESS", amend=_diamante
        )
    if "tasoc" in origin and has >= {"TIME", "FLUX_CORR"}:
        method = header.text("CORRMET") or table.path.name
        name = "TASOC ensemble" if "ens" in method.lower() else "TASOC CBV"
        # TASOC's own QUALITY marks bad data by bit 0; the mission's bits are in PIXEL_QUALITY.
        flags = {"QUALITY": 1} if "PIXEL_QUALITY" in has else {}
        quality = ("PIXEL_QUALITY", "QUALITY")
        return Product(name, ("FLUX_CORR",), (), "TIME", "ppm", "TESS", flags, quality)
    if has >= {"TIME", "PSF_FLUX_COR"}:
        return Product("PATHOS", ("PSF_FLUX_COR",), survey="TESS", quality=("DQUALITY",))
    if has >= {"T", "FCOR"}:
        return Product("K2SFF", ("FCOR",), time="T", survey="K2", flags={"MOVING": 1})
    if has >= {"TIME", "FLUX", "TRPOSI"}:
        return Product("K2SC", ("FLUX",), ("ERROR",), survey="K2", amend=_k2sc)
    if has >= {"TIME", "FLUX"} and ("FRAW" in has or "EVEREST" in header.text("COMMENT")):
        # EVEREST's bits 23 and 24 mark bad and missing data. Its outliers (25) include transits.
        flags = {"QUALITY": 2**22 | 2**23}
        return Product("EVEREST", ("FLUX",), ("FRAW_ERR",), survey="K2", flags=flags)
    if has >= {"BARYTIME", "AP_CORR_FLUX"}:
        return Product("Kepler, early release", ("AP_CORR_FLUX",), ("AP_CORR_ERR",), "BARYTIME")
    return None
