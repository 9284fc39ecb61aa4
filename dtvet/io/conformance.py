"""Silence astropy's warnings about a table's conformance to its standard."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

lazy from astropy.io.votable.exceptions import VOWarning
lazy from astropy.units import UnitsWarning
lazy from astropy.utils.exceptions import AstropyUserWarning


@contextmanager
def ignore_conformance_warnings() -> Iterator[None]:
    """Ignore only these categories: a second thread can leave the filters installed."""
    with warnings.catch_warnings():
        for category in (AstropyUserWarning, UnitsWarning, VOWarning):
            warnings.simplefilter("ignore", category)
        yield
