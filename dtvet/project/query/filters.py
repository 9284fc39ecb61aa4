"""The queue's filter language. A filter becomes array operations, and is never run as code."""

import difflib
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats, Mask
from dtvet.errors import UsageError
from dtvet.project.query.table import Table
from dtvet.storage.columns import SEPARATOR, Column
from dtvet.storage.entries import LABELS, REASONS

READY = {
    "Planet candidates": "PC",
    "False positives": "FP",
    "DTARPS Analysis List": "score_dtarps > 0.300",
    "Unlabelled": "unlabelled",
    "Labelled": "labelled",
    "Labelled as planets": "planet",
    "Disputed": "disputed",
    "Adjudicated": "adjudicated",
    "To follow up": "flags:follow",
    "Single transits": "single",
    "Known objects": "known",
    "New planet candidates": "PC and not known",
    "No longer found": "lost",
}

HELP = """\
period < 3 and snr >= 10     compare any column: < <= > >= = !=
1 < period < 3               a range
verdict = PC, FP             any of several values
cell = 42, 43                cells of the SOM
failed:odd_even              text that contains a word
comment:"ask Ann"            quotes keep spaces
radius = ""                  no value
PC  FP  FA  planet  binary  variable  junk  unsure
labelled  unlabelled  disputed  adjudicated
lost  known  single  corrected
reason = odd-even   tag = recheck
not, and, or, ( )            a space means "and"
TIC 2515                     other words find a star"""

_ALIASES = {
    **{"period": "period_days", "epoch": "epoch_bjd", "duration": "duration_hours"},
    **{"depth": "depth_ppm", "radius": "radius_earth", "transits": "n_transits"},
    **{"failed": "failed_tests", "cell": "som_cell", "flag": "flags", "star": "star_id"},
    **{"mag": "star_mag", "teff": "star_teff", "class": "sidra_class", "file": "source"},
    **{"reason": "reasons", "tag": "tags", "final": "final_label"},
}
_WORDS = {
    **{verdict.lower(): ("verdict", "=", verdict) for verdict in ("PC", "FP", "FA")},
    **{label: ("label", "=", label) for label in LABELS},
    "labelled": ("label", "!=", ""),
    "unlabelled": ("label", "=", ""),
    "disputed": ("disputed", "=", "1"),
    "adjudicated": ("final_label", "!=", ""),
    "lost": ("status", "=", "lost"),
    "known": ("known_object", "!=", ""),
    "single": ("period_days", "=", ""),
    "corrected": ("corrected", "!=", ""),
}
_ALLOWED = {"verdict": ("PC", "FP", "FA"), "reasons": REASONS}
_ALLOWED |= dict.fromkeys(("label", "consensus", "final_label"), LABELS)
_LISTS = {"failed_tests", "flags", "found_by", "corrected", "star_assumed", "segments", "vetter"}
_LISTS |= {"reasons", "tags"}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATORS = {*_ORDERS, "=", "==", "!=", ":"}
_TOKEN = re.compile(r""""([^"]*)"|'([^']*)'|(<=|>=|==|!=|[<>=:(),])|([^\s<>=!:(),"']+)|(\S)""")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_MAX_DEPTH = 50

type Test = Callable[[Table], Mask]


class Filter(NamedTuple):
    test: Test  # gives a mask that is indexed by id
    columns: frozenset[str]  # those that it names


class _Token(NamedTuple):
    text: str
    kind: str  # "quoted", "symbol" or "word"


def parse(text: str, columns: dict[str, Column]) -> Filter:
    """Raises UsageError with what is wrong. An empty filter passes everything."""
    parser = _Parser(text, columns)
    if not parser.tokens:
        return Filter(lambda table: np.ones(table.column("score").size, bool), frozenset())
    test = parser.either(0)
    if parser.tokens:
        raise UsageError(f"the filter has an unexpected “{parser.tokens[-1].text}”")
    return Filter(test, frozenset(parser.named))


class _Parser:
    def __init__(self, text: str, columns: dict[str, Column]) -> None:
        self.columns = columns
        self.named: set[str] = set()
        self.tokens: list[_Token] = []  # the next one is the last
        for match in _TOKEN.finditer(text):
            if match[5]:
                raise UsageError(f"the filter has a stray {match[5]}")
            kind = "symbol" if match[3] else "word" if match[4] else "quoted"
            self.tokens.append(_Token(match[match.lastindex or 0], kind))
        self.tokens.reverse()

    def sees(self, *texts: str) -> bool:
        token = self.tokens[-1] if self.tokens else None
        return token is not None and token.kind != "quoted" and token.text.lower() in texts

    def takes(self, *texts: str) -> str:
        return self.tokens.pop().text if self.sees(*texts) else ""

    def word(self) -> _Token:
        if not self.tokens:
            raise UsageError("the filter ends too soon")
        if self.tokens[-1].kind == "symbol" or self.sees("and", "or"):
            raise UsageError(f"the filter needs a name or a value before “{self.tokens[-1].text}”")
        return self.tokens.pop()

    def either(self, depth: int) -> Test:
        tests = [self.both(depth)]
        while self.takes("or"):
            tests.append(self.both(depth))
        return _joined(tests, np.logical_or)

    def both(self, depth: int) -> Test:
        tests = [self.term(depth)]
        while self.takes("and") or (self.tokens and not self.sees("or", ")")):
            tests.append(self.term(depth))
        return _joined(tests, np.logical_and)

    def term(self, depth: int) -> Test:
        if depth > _MAX_DEPTH:
            raise UsageError("the filter is nested too deeply")
        if self.takes("not"):
            test = self.term(depth + 1)
            return lambda table: ~test(table)
        if self.takes("("):
            test = self.either(depth + 1)
            if not self.takes(")"):
                raise UsageError("the filter lacks a closing bracket")
            return test
        first = self.word()
        symbol = self.takes(*_OPERATORS)
        if not symbol:
            name, symbol, value = "star_id", ":", first.text
            if first.kind == "word":
                name, symbol, value = _WORDS.get(value.lower(), (name, symbol, value))
            return self.compare(name, symbol, [value])
        if symbol in _ORDERS and _NUMBER.fullmatch(first.text):
            name = self.word().text
            tests = [self.compare(name, symbol.translate({60: ">", 62: "<"}), [first.text])]
            if symbol := self.takes(*_ORDERS):
                tests.append(self.compare(name, symbol, [self.word().text]))
            return _joined(tests, np.logical_and)
        values = [self.word().text]
        while symbol not in _ORDERS and self.takes(","):
            values.append(self.word().text)
        return self.compare(first.text, symbol, values)

    def compare(self, typed: str, symbol: str, values: list[str]) -> Test:
        name = _ALIASES.get(typed.lower(), typed.lower())
        if name not in self.columns:
            close = difflib.get_close_matches(name[:50], list(self.columns), 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise UsageError(f"there is no column “{typed}” here{hint}")
        self.named.add(name)
        column = self.columns[name]
        passes = (_text_test if column.text else _number_test)(column, symbol, values)
        if symbol == "!=":
            return lambda table: ~passes(table.column(name))
        return lambda table: passes(table.column(name))


def _joined(tests: list[Test], join: np.ufunc) -> Test:
    def test(table: Table) -> Mask:
        passed = tests[0](table)
        for other in tests[1:]:
            passed = join(passed, other(table))
        return passed

    return test


def _number_test(column: Column, symbol: str, values: list[str]) -> Callable[[Floats], Mask]:
    for value in values:
        if not _NUMBER.fullmatch(value) and (value or symbol in _ORDERS):
            raise UsageError(f"{column.name} holds numbers, and “{value}” is not one")
    if symbol in _ORDERS:
        return lambda cells: _ORDERS[symbol](cells, float(values[0]))

    def equal(cells: Floats) -> Mask:
        passed = np.isnan(cells) & ("" in values)
        if column.whole:
            return passed | np.isin(cells, [float(value) for value in values if value])
        for value in filter(None, values):
            # "= 3.29" means whatever rounds to the digits typed.
            half = float(f"0.5e{Decimal(value).as_tuple().exponent}")
            passed |= (cells >= float(value) - half) & (cells < float(value) + half)
        return passed

    return equal


def _text_test(column: Column, symbol: str, values: list[str]) -> Callable[[np.ndarray], Mask]:
    if symbol in _ORDERS:
        raise UsageError(f"{column.name} holds text: use =, != or :")
    wanted = {value.lower() for value in values}
    allowed = _ALLOWED.get(column.name, ())
    if allowed and symbol != ":" and not wanted <= {"", *map(str.lower, allowed)}:
        raise UsageError(f"{column.name} is one of {', '.join(allowed)}")

    def passes(words: list[str]) -> Mask:
        if symbol == ":":
            found = [[part in word.lower() for word in words] for part in wanted]
            return np.asarray(np.array(found, bool).any(axis=0))
        if column.name in _LISTS:
            return np.array(
                [not wanted.isdisjoint(w.lower().split(SEPARATOR)) for w in words], bool
            )
        return np.array([word.lower() in wanted for word in words], bool)

    def test(cells: np.ndarray) -> Mask:
        words = cells.tolist()
        if mostly_distinct(words):
            return passes(words)
        distinct = list(set(words))
        answers = dict(zip(distinct, passes(distinct).tolist(), strict=True))
        return np.fromiter(map(answers.__getitem__, words), bool, len(words))

    return test


def mostly_distinct(words: list[str]) -> bool:
    """Whether working on each distinct word once would save nothing, judged from a sample."""
    sample = words[:: len(words) // 2000 + 1]
    return len(set(sample)) > 0.99 * len(sample)
