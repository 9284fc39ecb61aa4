"""How a text table is laid out, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import takewhile

from dtvet.io import cells
from dtvet.io.fitsfile import Header

SAMPLE_ROWS = 60
WHITESPACE = " "
DELIMITERS = ("\t", ";", ",", "|")
#: A spreadsheet's "#N/A" is a cell and not a comment.
COMMENT = re.compile(r"""[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|[\\%]|```|"?sep=|"#[ #])""")

_RULE = re.compile(r"[-=+_:|,; \t]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|-+|d|days?|h|hrs?|hours?|min|s|sec|deg(rees?)?|m?mag|k|pp[mt]|%|cgs|dex|adu"
    r"|counts?|e-?/s|electrons? ?/ ?s|m?jy|[rml]_?sun|sol(rad|mass|lum)|[a-z]{0,2}jd.*|units?",
    re.IGNORECASE,
)
_KEYWORD = re.compile(r"\s*([A-Za-z][\w -]{0,30}?)\s*[:=]\s*(\S.*)")
_LISTED_COLUMN = re.compile(r"#\s*[0-9]{3} - ([a-z]\w*) - ")  # as in HAT's files
_WORD_WITH_UNIT = re.compile(r"[^\s(\[]+(?:\s?[(\[][^()\[\]]*[)\]])?")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # empty if there is no header
    units: list[str]
    first_line: int  # of the data, from 0
    sample: list[list[str]]  # the first rows of data
    keywords: Header
    bars: tuple[int, ...] = ()  # where an IPAC header's bars stand


def find_layout(lines: list[str], known: Container[str]) -> Layout:
    """`known` holds the keys of the columns that the caller hopes for, which mark the header."""
    rows: dict[int, str] = {}
    for number, line in enumerate(lines):
        if not COMMENT.match(line) and not _RULE.fullmatch(line):
            rows[number] = line
            if len(rows) == SAMPLE_ROWS:
                break
    barred = list(takewhile(lambda number: rows[number].startswith("|"), rows))
    if 0 < len(barred) <= 4 and not any(
        "|" in rows[n] for n in list(rows)[len(barred) :] or barred
    ):
        return _ipac_layout(lines, rows, barred)
    options = [_try_delimiter(rows, delimiter, known) for delimiter in DELIMITERS]
    best = max(options, key=lambda option: option.merit)
    # Names hold spaces, so a header or rows that a real delimiter explains settle the matter.
    if best.merit[0] < 2 and best.merit[1:] != (1, 1):
        best = max(best, _try_delimiter(rows, WHITESPACE, known), key=lambda option: option.merit)
    numbers = [n for n in best.rows if best.header is None or n > best.header]
    if best.header is None:
        numbers = numbers[next((i for i, n in enumerate(numbers) if _is_data(best.rows[n])), 0) :]
    units: list[str] = []
    while best.header is not None and numbers and _is_units(best.rows[numbers[0]]):
        row = best.rows[numbers.pop(0)]
        units = units or [cell.strip("()[] ") for cell in row]
    first = numbers[0] if numbers else len(lines)
    above = lines[: first if best.header is None else best.header]
    sample = [best.rows[number] for number in numbers]
    if best.header is None:
        names = _names_in_comments(above, _usual_width(sample), known)
    else:
        names = best.rows[best.header]
    return Layout(best.delimiter, names, units, first, sample, _keywords(above))


@dataclass(frozen=True)
class _Option:
    delimiter: str
    rows: dict[int, list[str]]
    header: int | None
    merit: tuple[int, float, float]  # known names, share of numbers, share of rows of equal width


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        line = " ".join(line.split())
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def _try_delimiter(lines: dict[int, str], delimiter: str, known: Container[str]) -> _Option:
    if delimiter != WHITESPACE and not any(delimiter in line for line in lines.values()):
        return _Option(delimiter, {}, None, (-1, 0, 0))
    rows = {number: split_line(line, delimiter) for number, line in lines.items()}
    rows = {number: row for number, row in rows.items() if any(row)}
    last = list(rows.values())[len(rows) // 2 :][-6:]
    width = _usual_width(last)
    filled = [cell for row in last for cell in row if cell]
    numeric = sum(map(cells.is_number, filled)) / max(len(filled), 1)
    alike = sum(len(row) == width for row in last) / max(len(last), 1)
    header, count, before_data = None, 0, None
    for number, row in rows.items():
        if len(row) >= width - 1 and _is_data(row):
            break
        if delimiter == WHITESPACE and len(row) > width:
            rows[number] = row = _WORD_WITH_UNIT.findall(lines[number])
        names = count_known(row, known)
        full = sum(map(bool, row)) >= max(2, width - 1) and len(row) <= width + 1
        if names > count and (names > 1 or full or len(row) == width):
            header, count = number, names
        if full and before_data is None:
            before_data = number
    if header is None and not any(map(cells.is_number, rows.get(before_data or 0, ["0"]))):
        header = before_data
    return _Option(delimiter, rows, header, (count, numeric if width > 1 else 0.0, alike))


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def count_known(row: list[str], known: Container[str]) -> int:
    return sum(any(key in known for key in cells.keys_of(cell[:80])) for cell in row)


def _is_data(row: list[str]) -> bool:
    numbers = sum(map(cells.is_number, row))
    return numbers >= 2 and 2 * numbers >= sum(map(bool, row))


def _is_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    units = sum(_UNIT.fullmatch(cell) is not None for cell in filled)
    numbered = any(re.search("[0-9]", cell) and not _UNIT.fullmatch(cell) for cell in filled)
    return not numbered and 2 * units >= len(filled)


def _names_in_comments(above: list[str], width: int, known: Container[str]) -> list[str]:
    listed = [match[1] for line in above if (match := _LISTED_COLUMN.match(line))]
    if len(listed) == width:
        return listed
    for line in reversed(above[-20:]):
        text = re.sub(r"(?i)^[#%\\ ]+(columns? ?:)?", "", line)
        ways = [split_line(text, delimiter) for delimiter in DELIMITERS]
        for names in (*ways, _WORD_WITH_UNIT.findall(text)):
            plain = not any(cells.is_number(name) or name[-1:] in (":", "=") for name in names)
            if len(names) == width and plain and count_known(names, known):
                return names
    return []


def _ipac_layout(lines: list[str], rows: dict[int, str], barred: list[int]) -> Layout:
    headings = [[cell.strip(" -") for cell in rows[n].strip().split("|")[1:-1]] for n in barred]
    sample = [split_line(rows[number], WHITESPACE) for number in rows if number > barred[-1]]
    return Layout(
        WHITESPACE,
        headings[0],
        headings[2] if len(headings) > 2 else [],
        barred[-1] + 1,
        sample,
        _keywords(lines[: barred[0]]),
        tuple(at for at, character in enumerate(rows[barred[0]]) if character == "|"),
    )


def _keywords(above: list[str]) -> Header:
    """Lines such as `# tic_id: 188646744` or `\\RA_OBJ = '289.27'`, as FITS cards."""
    values: dict[str, str] = {}
    for line in above:
        for part in line.lstrip("#%\\ ").split(";"):
            if match := _KEYWORD.match(part):
                values.setdefault(match[1], match[2].strip("'\", \t"))
    return Header.of(values)
