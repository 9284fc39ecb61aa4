"""The AAS journals' machine-readable table.

astropy's writer leaves the title blank, rounds numbers and has no place for notes.
"""

import textwrap
from collections.abc import Iterator, Mapping

import numpy as np
lazy import pandas as pd

from dtvet.io.cells import ascii_line

WIDTH = 80
CDS_UNITS = {"earthRad": "Rgeo", "solRad": "Rsun", "solMass": "Msun"}


def lines(
    frame: pd.DataFrame,
    units: Mapping[str, str],
    descriptions: Mapping[str, str],
    provenance: Mapping[str, str],
) -> Iterator[str]:
    """`provenance` may give the "title" and "authors"; the rest of it goes in the notes."""
    notes = {key: ascii_line(value) for key, value in provenance.items()}
    vetters = frame["vetter"].dropna().unique() if "vetter" in frame else ()
    names = sorted({name.strip() for cell in vetters for name in cell.split(";")} - {""})
    yield f"Title: {notes.pop('title', 'Transit candidates')}"
    yield f"Authors: {notes.pop('authors', ascii_line(', '.join(names)) or notes['version'])}"
    yield f"Table: Catalogue made by {notes['version']}"
    yield "=" * WIDTH
    yield "Byte-by-byte Description of file: table.mrt"
    yield "-" * WIDTH
    labels = {name: _label(str(name), frame) for name in frame}
    room = max(map(len, labels.values()))
    yield f"    Bytes Format Units  {'Label':<{room}} Explanations"
    yield "-" * WIDTH
    columns, start = [], 1
    for name, values in frame.items():
        code, cells = _formatted(values)
        size = cells.dtype.itemsize
        span = f"{start:4}-{start + size - 1:4}" if size > 1 else f"{start:9}"
        unit = CDS_UNITS.get(units.get(name, ""), units.get(name) or "---")
        nullable = "? " if code[0] != "A" and values.isna().any() else ""
        explanation = ascii_line(descriptions.get(name) or str(name))
        yield f"{span} {code:<6} {unit:<6} {labels[name]:<{room}} {nullable}{explanation}"
        columns.append(cells)
        start += size + 1
    yield "-" * WIDTH
    for number, (key, value) in enumerate(notes.items(), 1):
        yield from textwrap.wrap(f"Note ({number}): {key}: {value}", WIDTH, subsequent_indent="  ")
    yield "-" * WIDTH
    for row in zip(*columns, strict=True):
        yield b" ".join(row).decode().rstrip()


def _label(name: str, frame: pd.DataFrame) -> str:
    measured = name.removesuffix("_err")
    label = f"e_{measured}" if measured != name and measured in frame else name
    return ascii_line(label).replace(" ", "_")


def _formatted(values: pd.Series) -> tuple[str, np.ndarray]:
    """A Fortran format, and cells of its width. Numbers get the digits that restore them."""
    if values.dtype.kind not in "biuf":
        texts = [ascii_line(str(text)) for text in values.fillna("")]
        width = max(1, max(map(len, texts), default=0))
        return f"A{width}", np.array([text.ljust(width) for text in texts], f"S{width}")
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    known = numbers[np.isfinite(numbers)]
    if values.dtype.kind != "f":
        letter, digits, form = "I", "", ".0f"
    else:
        largest = np.abs(known).max(initial=0)
        places = (n for n in range(1, 11) if largest < 1e9 and (known.round(n) == known).all())
        # Ten decimals restore any Julian date, whatever rounding says.
        decimals = next(places, 10 if known.min(initial=1e6) >= 1e6 and largest < 1e9 else 0)
        letter, digits = ("F", f".{decimals}") if decimals else ("E", ".16")
        form = digits + letter.replace("F", "f")
    texts = [format(number, form) if np.isfinite(number) else "" for number in numbers.tolist()]
    width = max(3 if digits else 1, max(map(len, texts), default=0))
    return f"{letter}{width}{digits}", np.array([text.rjust(width) for text in texts], f"S{width}")
