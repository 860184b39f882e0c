"""The row filter. Python's parser makes a tree of its text, which is walked and never run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools
from mxdask.errors import InputError, OptionError
from mxdask.io.ingest.dictionary_encoding import distinct
from mxdask.io.ingest.labels import TEXT, is_text, normalised, tidied
from mxdask.io.ingest.missing_values import NO_VALUE
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.times import NUMBER, parse_times

MAX_LENGTH = 100_000
_TOKEN = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`([^`]*)`|[=!<>]=|<>|=|\b(?:and|or|not|in|from)\b""",
    re.IGNORECASE,
)
# Each order, and the same with its sides swapped.
_ORDERS: dict[type, Any] = {
    ast.Lt: (np.less, np.greater),
    ast.LtE: (np.less_equal, np.greater_equal),
    ast.Gt: (np.greater, np.less),
    ast.GtE: (np.greater_equal, np.less_equal),
}
_DATE = re.compile(r"\d{4}-\d\d")


class Column(NamedTuple):
    name: str  # In a partition's table.


class Comparison(NamedTuple):
    """Without an order, the column must equal one of the values."""

    column: Column
    values: list[Column | str | float]
    order: Any


class Junction(NamedTuple):
    join: Any
    parts: list["Comparison | Junction"]
    negated: bool = False


class Condition(NamedTuple):
    tree: Junction
    columns: dict[str, int]  # Their positions in the input.
    numbers_or_dates: set[str]  # The columns that are not only compared as text.

    def holds(self, table: pa.Table, options: ReadOptions, locate: Callable[[int], str]) -> Bools:
        return _Filter(table, options, locate).holds(self.tree)


def parse_condition(text: str, position_of: Callable[[str], int]) -> Condition:
    quoted: dict[str, str] = {}
    columns: dict[str, int] = {}
    numbers_or_dates: set[str] = set()

    def respelled(token: re.Match[str]) -> str:
        if token[2] is not None or token[0].lower() == "from":
            quoted[name := f"_column_{len(quoted)}"] = token[0].strip("`")
            return f" {name} "
        return token[1] or {"=": "==", "<>": "!="}.get(token[0], token[0].lower())

    def operand(node: ast.expr) -> Column | str | float:
        match node:
            case ast.Name(id=name):
                position = position_of(quoted.get(name, name))
                columns[name := f"where {position}"] = position
                return Column(name)
            case ast.Constant(value=str(value)):
                return value
            case ast.Constant(value=int(number) | float(number)):
                return number + 0
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                return -n
        raise SyntaxError

    def compared(left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Junction:
        first, (order, swapped) = operand(left), _ORDERS.get(type(sign), (None, None))
        if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple):
            others = [operand(item) for item in right.elts]
        elif order or isinstance(sign, ast.Eq | ast.NotEq):
            others = [operand(right)]
            if not isinstance(first, Column):
                first, others, order = others[0], [first], swapped
        else:
            raise SyntaxError
        if not isinstance(first, Column):
            raise SyntaxError
        if any(_kinds(other, bool(order)) != ("text",) for other in others):
            numbers_or_dates.update(c.name for c in (first, *others) if isinstance(c, Column))
        negated = isinstance(sign, ast.NotEq | ast.NotIn)
        return Junction(np.logical_and, [Comparison(first, others, order)], negated)

    def junction(node: ast.expr) -> Junction:
        match node:
            case ast.BoolOp(op=word, values=parts):
                join = np.logical_and if isinstance(word, ast.And) else np.logical_or
                return Junction(join, [junction(part) for part in parts])
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return Junction(np.logical_and, [junction(part)], negated=True)
            case ast.Compare(left=left, ops=signs, comparators=rights):
                return Junction(np.logical_and, list(map(compared, [left, *rights], signs, rights)))
        raise SyntaxError

    try:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise SyntaxError
        tree = junction(ast.parse(_TOKEN.sub(respelled, text).strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise OptionError(
            f"Cannot read where={str(text)[:200]!r}. Compare columns with ==, !=, <, <=, >, >= or "
            "in [...], and join with and, or, not. Put text and codes in quotes, and a column's "
            "name with spaces in backticks: `Event Code` in ['040', '042'] and year >= 2000.",
            "where",
        ) from None
    return Condition(tree, columns, numbers_or_dates)


def _kinds(value: Column | str | float, ordered: bool, kind: Any = TEXT) -> tuple[str, ...]:
    """How a column of this type is compared with a value. As text, '9' would be above '10'."""
    if isinstance(value, Column):
        return ("number", "date") if ordered else ("text",)
    if not isinstance(value, str):
        is_long_id = isinstance(value, int) and abs(value) > 2**53  # A float would round it.
        return ("text",) if is_long_id and not ordered else ("number",)
    if _DATE.match(value) and (ordered or len(value) > 7 or pa.types.is_temporal(kind)):
        return ("date",)
    if ordered and re.fullmatch(NUMBER, value):
        return ("number", "date") if re.fullmatch(r"\d{4}", value) else ("number",)
    is_numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return ("number",) if is_numeric and value else ("text",)


@dataclass(frozen=True)
class _Filter:
    table: pa.Table
    options: ReadOptions
    locate: Callable[[int], str]

    def holds(self, tree: Comparison | Junction) -> Bools:
        if isinstance(tree, Junction):
            held: Bools = reduce(tree.join, map(self.holds, tree.parts))
            return ~held if tree.negated else held
        (column, values, order), held = tree, np.zeros(len(self.table), bool)
        own_type = getattr(self.table[column.name].type, "value_type", self.table[column.name].type)
        # A long list is compared kind by kind, so that the column is read once for each.
        by_kinds: dict[tuple[str, ...], list[Any]] = {}
        for value in values:
            by_kinds.setdefault(_kinds(value, bool(order), own_type), []).append(value)
        for kinds, alike in by_kinds.items():
            for kind in kinds:
                cells, codes = self._cells(column, kind, len(kinds) > 1)
                for other in (value for value in alike if isinstance(value, Column)):
                    others, other_codes = self._cells(other, kind, len(kinds) > 1)
                    held |= (order or np.equal)(cells[codes], others[other_codes])
                if fixed := _constants([v for v in alike if not isinstance(v, Column)], kind):
                    is_among = pc.is_in(pa.array(cells), pa.array(np.array(fixed, cells.dtype)))
                    held |= np.asarray(order(cells, fixed[0]) if order else is_among)[codes]
        return held

    def _cells(self, column: Column, kind: str, either: bool) -> tuple[Array, Array]:
        """The distinct cells as text, numbers or dates, and each row's. No value is NaN or NaT.

        With ``either``, the column may hold numbers or dates, and the other kind has no value.
        """
        values, codes = distinct(self.table[column.name])
        texts = tidied(normalised(values).cast(TEXT).fill_null(""))
        if kind == "text":
            return np.asarray(texts, object), codes
        missing = map(str, self.options.missing or ()) if is_text(values) else ()
        is_present = ~np.asarray(pc.is_in(texts, pa.array(["", "nan", *NO_VALUE, *missing], TEXT)))
        if either:
            is_number = np.asarray(pc.match_substring_regex(texts, f"^{NUMBER}$"))
            is_present &= is_number == (kind == "number")
        places, present = np.flatnonzero(is_present), values.filter(is_present)

        def locate(at: int) -> str:
            return self.locate(int((codes == places[at]).argmax()))

        if kind == "date":
            cells = np.full(len(values), np.datetime64("NaT"), "M8[us]")
            found = parse_times(present, self.options, locate) if len(present) else cells[:0]
            if found.dtype.kind != "M":
                raise InputError(f"{locate(0)}: where compares a number with a date.", "where")
        else:
            cells, whole = np.full(len(values), np.nan), pa.chunked_array([present])
            found = parse_numbers(whole, locate, empty=np.nan, decimal=self.options.decimal)
            for at in np.flatnonzero(np.isnan(found)):
                raise InputError(
                    f"{locate(int(at))}: where compares {present[at].as_py()!r} with a number. To "
                    "compare text or dates, put the value in quotes.",
                    "where",
                )
        cells[places] = found
        return cells, codes


def _constants(values: list[Any], kind: str) -> list[Any]:
    if kind == "text":
        return list(tidied(pa.array(map(str, values), TEXT)).to_pylist())
    if kind == "date":
        dates = pa.array([value if _DATE.match(value) else f"{value}-01" for value in values])
        return list(parse_times(dates, ReadOptions(), lambda _: "where")) if values else []
    try:
        return list(map(float, values))
    except (OverflowError, ValueError):
        raise OptionError(f"where compares a column of numbers with {values}.", "where") from None
