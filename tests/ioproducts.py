"""Small FITS files in the archives' layouts, each with a known dip."""

import numpy as np
from astropy.io import fits
from astropy.table import Table

DEPTH = 0.01


def days(start=1500.0, points=600, minutes=30.0):
    return start + np.arange(points) * minutes / 1440


def dipped(time, seed=0):
    """Flux about one, with a box of DEPTH every 2 days."""
    noise = np.random.default_rng(seed).normal(0, 1e-4, time.size)
    return 1 - DEPTH * (np.abs(time % 2 - 1) < 0.1) + noise


def depth_of(curve):
    phase = np.abs(curve.time % 2 - 1)
    return 1 - np.median(curve.flux[phase < 0.09]) / np.median(curve.flux[phase > 0.11])


def write_fits(path, columns, primary=(), table=(), after=()):
    extension = fits.table_to_hdu(Table(columns))
    extension.header.update(dict(table))
    first = fits.PrimaryHDU()
    first.header.update(dict(primary))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    fits.HDUList([first, extension, *after]).writeto(path)
    return path


def spoc(path, tic=123, sector=1, time=None, quality=0, level=5e4, **primary):
    time = days(1472.0 + 28 * sector) if time is None else time
    columns = {
        "TIME": time,
        "SAP_FLUX": np.full(time.size, 7e4),
        "PDCSAP_FLUX": level * dipped(time),
        "PDCSAP_FLUX_ERR": np.full(time.size, 5.0),
        "QUALITY": np.zeros(time.size, np.int32) + quality,
    }
    cards = {"TELESCOP": "TESS", "TICID": tic, "SECTOR": sector, "CAMERA": 2} | primary
    step = float(np.nanmedian(np.diff(time)))
    return write_fits(path, columns, cards, {"BJDREFI": 2457000, "TIMEDEL": step, "CROWDSAP": 0.5})


def qlp(path, tic=123, sector=1, quality=0):
    time = days(1472.0 + 28 * sector)
    prefix = "DET_FLUX" if sector >= 56 else "KSPSAP_FLUX"
    columns = {"TIME": time, "SAP_FLUX": dipped(time), f"{prefix}_ERR": np.full(600, 2e-4)}
    columns |= {prefix + end: dipped(time) for end in ("", "_SML", "_LAG")}
    columns["QUALITY"] = np.zeros(600, np.int32) + quality
    cards = {"ORIGIN": "MIT/QLP", "TELESCOP": "TESS", "TICID": tic, "SECTOR": sector}
    return write_fits(path, columns, cards, {"BJDREFI": 2457000})


def pixel_file(path, tic=123, sector=1, cutout=False):
    """A star at column 5, row 3 of images of 7 rows and 9 columns."""
    time = days(1472.0 + 28 * sector)
    rows, columns = np.indices((7, 9))
    star = 1e4 * np.exp(-((columns - 5) ** 2 + (rows - 3) ** 2) / 1.5)
    sky = (300 + 100 * np.sin(time))[:, None, None] * cutout
    noise = np.random.default_rng(1).normal(0, 1, (time.size, 7, 9))
    images = (dipped(time)[:, None, None] * star + sky + noise).astype(np.float32)
    aperture = fits.ImageHDU(np.where(star > 2e3, 3, 1).astype(np.int32), name="APERTURE")
    cards = {"TELESCOP": "TESS", "TICID": tic, "SECTOR": sector, "RA_OBJ": 10.0, "DEC_OBJ": 60.0}
    cards["CREATOR"] = "astrocut" if cutout else "TargetPixelExporter"
    table = {"BJDREFI": 2457000, "1CRPX2": 6.0, "2CRPX2": 3.0, "1CRVL2": 10.0}
    table |= {"2CRVL2": 60 - 21 / 3600, "1CDLT2": -21 / 3600, "2CDLT2": 21 / 3600}
    table |= {} if cutout else {"CROWDSAP": 0.8}
    data = {"TIME": time, "FLUX": images, "QUALITY": np.zeros(time.size, np.int32)}
    return write_fits(path, data, cards, table, [aperture])
