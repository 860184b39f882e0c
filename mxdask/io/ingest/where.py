"""The row filter. Its text is parsed into comparisons of columns with values, and never run."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools
from mxdask.errors import InputError, OptionError
from mxdask.io.ingest.labels import TEXT, is_text, normalised, tidied
from mxdask.io.ingest.missing_values import NO_VALUE
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.times import parse_times

MAX_LENGTH = 100_000
_TOKEN = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`([^`]*)`|[=!<>]=|<>|=|\b(?:and|or|not|in|from)\b""",
    re.IGNORECASE,
)
_ORDERS: dict[type, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_DATE = re.compile(r"\d{4}-\d\d")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
_NO_VALUE = ["", "nan", *NO_VALUE]


class Column(NamedTuple):
    position: int


class Comparison(NamedTuple):
    """``left`` is a column. Without an order, it must equal one of ``right``."""

    left: Column
    right: list[Column | str | float]
    order: Any = None


class Junction(NamedTuple):
    join: Any
    parts: list["Condition"]
    negated: bool = False


Condition: TypeAlias = Comparison | Junction


def parse_condition(text: str, position_of: Callable[[str], int]) -> tuple[Condition, list[int]]:
    """The condition, and the positions of the columns that it reads."""
    quoted: dict[str, str] = {}
    used: list[int] = []

    def respelled(token: re.Match[str]) -> str:
        if token[2] is not None or token[0].lower() == "from":
            name = f"_column_{len(quoted)}"
            quoted[name] = token[0].strip("`")
            return f" {name} "
        return token[1] or {"=": "==", "<>": "!="}.get(token[0], token[0].lower())

    def operand(node: ast.expr) -> Column | str | float:
        match node:
            case ast.Name(id=name):
                used.append(position_of(quoted.get(name, name)))
                return Column(used[-1])
            case ast.Constant(value=str(value)):
                return value
            case ast.Constant(value=int(number) | float(number)):
                return number + 0
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                return -n
        raise SyntaxError

    def compared(left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Condition:
        if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple):
            first, others = operand(left), [operand(item) for item in right.elts]
        elif isinstance(sign, (ast.Eq, ast.NotEq, *_ORDERS)):
            first, others = operand(left), [operand(right)]
            if isinstance(others[0], Column) and not isinstance(first, Column):
                return compared(right, _MIRRORS.get(type(sign), sign), left)
        else:
            raise SyntaxError
        if not isinstance(first, Column):
            raise SyntaxError
        comparison = Comparison(first, others, _ORDERS.get(type(sign)))
        return Junction(np.logical_and, [comparison], isinstance(sign, ast.NotEq | ast.NotIn))

    def condition(node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(op=word, values=parts):
                join = np.logical_and if isinstance(word, ast.And) else np.logical_or
                return Junction(join, [condition(part) for part in parts])
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return Junction(np.logical_and, [condition(part)], negated=True)
            case ast.Compare(left=left, ops=signs, comparators=rights):
                return Junction(np.logical_and, list(map(compared, [left, *rights], signs, rights)))
        raise SyntaxError

    try:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise SyntaxError
        return condition(ast.parse(_TOKEN.sub(respelled, text).strip(), mode="eval").body), used
    except (SyntaxError, RecursionError, MemoryError):
        raise OptionError(
            f"Cannot read where={str(text)[:200]!r}. Compare columns with ==, !=, <, <=, >, >= or "
            "in [...], and join with and, or, not. Put text and codes in quotes, and a column's "
            "name with spaces in backticks: `Event Code` in ['040', '042'] and year >= 2000.",
            "where",
        ) from None


_MIRRORS: dict[type, ast.cmpop] = {
    ast.Lt: ast.Gt(),
    ast.LtE: ast.GtE(),
    ast.Gt: ast.Lt(),
    ast.GtE: ast.LtE(),
}


@dataclass(frozen=True)
class Filter:
    """Conditions, applied to one partition's columns."""

    columns: Mapping[int, pa.ChunkedArray]
    options: ReadOptions
    locate: Callable[[int], str]
    semicolons: bool

    def holds(self, condition: Condition) -> Bools:
        if isinstance(condition, Junction):
            held: Bools = reduce(condition.join, map(self.holds, condition.parts))
            return ~held if condition.negated else held
        column = self._column(condition.left)
        if condition.order is not None:
            return np.asarray(condition.order(*self._alike(column, condition.right[0], True)))
        # A long list is compared kind by kind, so that the column is read once for each.
        by_kind: dict[Any, list[Any]] = {}
        for value in condition.right:
            kind = value if isinstance(value, Column) else _kind(value, column, False)
            by_kind.setdefault(kind, []).append(value)
        held = np.zeros(len(column), bool)
        for kind, values in by_kind.items():
            if isinstance(kind, Column):
                held |= np.equal(*self._alike(column, kind, False))
            elif kind == "text":
                held |= np.asarray(
                    pc.is_in(_texts(column), tidied(pa.array(map(str, values), TEXT)))
                )
            else:
                held |= np.isin(self._as(kind, column), [self._value(kind, v) for v in values])
        return held

    def _column(self, column: Column) -> pa.ChunkedArray:
        values = self.columns[column.position]
        return values.cast(values.type.value_type) if hasattr(values.type, "ordered") else values

    def _alike(self, column: pa.ChunkedArray, other: Any, ordered: bool) -> tuple[Array, Any]:
        if not isinstance(other, Column):
            kind = _kind(other, column, ordered)
            return self._as(kind, column), self._value(kind, other)
        kind = "text"
        if ordered:
            kind = "number" if _NUMBER.fullmatch(_sample(column)) else "date"
        return self._as(kind, column), self._as(kind, self._column(other))

    def _value(self, kind: str, value: Any) -> Any:
        if kind == "date":
            date = value if _DATE.match(value) else f"{value}-01"
            return parse_times(pa.array([date]), ReadOptions(), lambda _: "where")[0]
        try:
            return float(value) if kind == "number" else value
        except (OverflowError, ValueError):
            raise OptionError(
                f"where compares a column of numbers with {value!r}.", "where"
            ) from None

    def _as(self, kind: str, column: pa.ChunkedArray) -> Array:
        """The column as text, numbers or dates. A cell without a value is NaN or NaT."""
        if kind == "text":
            return np.asarray(_texts(column), object)
        absent = column.is_null(nan_is_null=True)
        if is_text(column):
            words = [*_NO_VALUE, *map(str, self.options.missing or ())]
            absent = pc.or_(absent, pc.is_in(pc.utf8_trim_whitespace(column), pa.array(words)))
        rows = np.flatnonzero(~np.asarray(absent))
        present = column.take(rows)

        def locate(row: int) -> str:
            return self.locate(int(rows[row]))

        if kind == "date":
            values = np.full(len(column), np.datetime64("NaT"), "M8[us]")
            if len(rows):
                coded = present.combine_chunks().dictionary_encode()
                codes = coded.indices.to_numpy()
                times = parse_times(
                    coded.dictionary, self.options, lambda at: locate((codes == at).argmax())
                )
                if times.dtype.kind != "M":
                    raise InputError(f"{locate(0)}: where compares a number with a date.", "where")
                values[rows] = times[codes]
            return values
        numbers = np.full(len(column), np.nan)
        numbers[rows] = parse_numbers(
            present, locate, empty=np.nan, decimal=self.options.decimal, semicolons=self.semicolons
        )
        if np.isnan(numbers[rows]).any():
            row = int(np.isnan(numbers[rows]).argmax())
            raise InputError(
                f"{locate(row)}: where compares {present[row].as_py()!r} with a number. To "
                "compare text or dates, put the value in quotes.",
                "where",
            )
        return numbers


def _kind(value: str | float, column: pa.ChunkedArray, ordered: bool) -> str:
    """Whether to compare as numbers, dates or text. Ordered as text, '9' would be above '10'."""
    if not isinstance(value, str):
        is_long_id = isinstance(value, int) and abs(value) > 2**53  # A float would round it.
        return "text" if is_long_id and not ordered else "number"
    if _DATE.match(value) and (ordered or len(value) > 7 or pa.types.is_temporal(column.type)):
        return "date"
    if ordered and _NUMBER.fullmatch(value):
        is_year = re.fullmatch(r"\d{4}", value) and not _NUMBER.fullmatch(_sample(column))
        return "date" if is_year else "number"
    is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return "number" if is_numeric and value else "text"


def _sample(column: pa.ChunkedArray) -> str:
    """The first value."""
    return next((text for text in _texts(column[:1000]).to_pylist() if text not in _NO_VALUE), "0")


def _texts(column: pa.ChunkedArray) -> pa.Array:
    return tidied(normalised(column.combine_chunks()).cast(TEXT).fill_null(""))
