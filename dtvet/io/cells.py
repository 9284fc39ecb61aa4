"""Names, numbers and angles, as people and spreadsheets write them in the cells of a table."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from math import nan

MISSING = frozenset(
    {"", "nan", "-nan", "na", "n/a", "n.a.", "null", "none", "indef", "masked", "?", "..."}
    | {"-", "--", "---", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
)
#: A spreadsheet runs a cell that starts like this as a formula.
FORMULA = re.compile(r"^([' \n]*[-=+@\t\r])")

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_ESCAPES = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")
_ASCII_ESCAPE = re.compile(
    r"\\(x5c|x[89a-f][0-9a-f]|u(?!d[89a-f])[0-9a-f]{4}|U00(?:0[1-9a-f]|10)[0-9a-f]{4})"
)
_GROUPED = re.compile(r"([-+]?[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\2[0-9]{3})*)((?!\2)[.,][0-9]+)?")
_NUMBER = re.compile(
    rf"{_GROUPED.pattern}|[-+]?(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+)(?:[ed][-+]?[0-9]+)?"
)
#: "1,234" is a thousand or about one, depending on where it was typed.
_EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_SEXAGESIMAL = re.compile(
    r"([-+]?)([0-9]{1,3})[:hd° ]+([0-9]{1,2})[:m'\N{PRIME} ]+([0-9]{1,2}(?:[.,][0-9]*)?)"
    r"[s\"'\N{PRIME}]*"
)


@lru_cache(maxsize=4096)
def keys_of(name: str) -> tuple[str, str]:
    """A column's name in bare lower-case letters and digits: whole, and less its bracketed unit."""
    name = unicodedata.normalize("NFKC", name).lower()
    return re.sub(r"[\W_]", "", name), re.sub(r"[\W_]", "", _BRACKETS.sub("", name))


def unit_in(name: str) -> str:
    """The "days" of "Period (days)"."""
    units = _BRACKETS.findall(name)
    return str(units[-1]).strip() if units else ""


def clean_text(cell: str) -> str:
    return unicodedata.normalize("NFC", _ESCAPES.sub("", cell)).replace("\xa0", " ").strip()


def keyword(cell: str) -> str:
    """A word from a fixed list, such as a disposition, in capitals."""
    return unicodedata.normalize("NFKC", cell).upper().rstrip(".")


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+", " ", text)


def ascii_line(text: str) -> str:
    """For formats that allow only ASCII. Other letters become escapes such as \\xe9."""
    text = _ASCII_ESCAPE.sub(r"\\x5c\1", one_line(text))  # text that looks like an escape
    return text.encode("ascii", "backslashreplace").decode()


def unescape_ascii(text: str) -> str:
    """Undo the escapes of `ascii_line`."""
    return _ASCII_ESCAPE.sub(lambda match: chr(int(match[1][1:], 16)), text)


def guard_formula(text: str) -> str:
    """Text that a spreadsheet shows and does not run. `unguard_formula` undoes it."""
    return FORMULA.sub(r"'\1", text)


def unguard_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def _plain(cell: str) -> str:
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    return text.strip().lower().replace("−", "-").replace("–", "-")


def is_number(cell: str) -> bool:
    text = _plain(cell)
    return bool(text in ("nan", "inf", "-inf") or _NUMBER.fullmatch(text))


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most of these cells can only mean as a decimal one, or "" if none shows."""
    votes = {".": 0, ",": 0}
    for text in map(_plain, cells):
        if _NUMBER.fullmatch(text) and not _EITHER.fullmatch(text):
            mark = text[max(text.rfind("."), text.rfind(","))]
            if mark in votes and text.count(mark) == 1:
                votes[mark] += 1
    return "," if votes[","] > votes["."] else "." if votes["."] else ""


def parse_number(cell: str, mark: str = ".", least: float = 0.0) -> float:
    """A cell's value, or NaN for a blank or a limit such as ">17". ValueError says what is wrong.

    `mark` is the table's decimal mark, and `least` the smallest value that the column can hold.
    They settle "5,778"; if they do not, it is refused.
    """
    text = _plain(cell)
    if text in MISSING or text.lstrip("+-") in ("inf", "infinity", "∞"):
        return nan
    if text[0] in "<>" and is_number(text[1:]):
        return nan
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    if either := _EITHER.fullmatch(text):
        small = float(text.replace(",", "."))
        if either[1] == (mark or "."):
            return small
        if abs(small) < least:
            return float(text.replace(either[1], ""))
        raise ValueError(f"is ambiguous: write {small:g} or {small * 1000:.0f}")
    if grouped := _GROUPED.fullmatch(text):
        text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    return float(text.replace(",", ".").replace("d", "e"))


def parse_sexagesimal(cell: str) -> float | None:
    """The hours or degrees of "21:14:56.9" or "-55d52m18s"; None for any other form."""
    match = _SEXAGESIMAL.fullmatch(_plain(cell))
    if match is None:
        return None
    size = int(match[2]) + int(match[3]) / 60 + float(match[4].replace(",", ".")) / 3600
    return -size if match[1] == "-" else size
