"""Columns of numbers as people write them: with decimal commas, or marks between thousands."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Floats
from mxdask.errors import InputError
from mxdask.io.ingest.labels import TEXT, is_text

_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[-+]?\d+)?"
_THOUSANDS_OR_FRACTION = r"^[1-9][0-9]{0,2}\.[0-9]{3}$"


def parse_numbers(
    column: pa.ChunkedArray,
    locate: Callable[[int], str],
    *,
    empty: float,
    decimal: str | None,
    semicolons: bool = False,
) -> Floats:
    """The column as floats, with NaN for what is no number."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    written = is_text(column)
    if written and pc.min(pc.binary_length(column)).as_py() == 0:
        column = pc.if_else(pc.equal(column, ""), None, column)
    in_doubt = written and (
        decimal == ","
        or (semicolons and pc.any(pc.match_substring_regex(column, _THOUSANDS_OR_FRACTION)).as_py())
    )
    if not in_doubt:
        try:
            numbers: Floats = column.cast(pa.float64(), safe=False).fill_null(empty).to_numpy()
            return numbers
        except pa.ArrowException:
            pass
    if not written and not pa.types.is_decimal(column.type):
        return np.full(len(column), np.nan)
    codes, distinct = pd.factorize(column.cast(TEXT).fill_null("").to_pandas())
    texts = pd.Series(distinct).str.normalize("NFKC").str.strip().str.lower().replace(_TRUTHS)
    readings = {".": _reading(texts, ".", ","), ",": _reading(texts, ",", ".")}
    if decimal is None:
        decimal = _decimal_mark(
            texts, readings, semicolons, lambda value: locate(int((codes == value).argmax()))
        )
    return np.asarray(np.where(texts == "", empty, readings[decimal])[codes])


def _reading(texts: pd.Series, mark: str, other: str) -> Floats:
    fits = texts.str.fullmatch(_NUMBER.format(mark=mark, other=other))
    plain = texts.where(fits).str.replace(f"[{other} '’]", "", regex=True).str.replace(mark, ".")
    plain = plain.where(plain.str.match(r"[-+]?\.?[0-9]", na=False))
    return np.asarray(plain.to_numpy(object, na_value=np.nan), float)


def _decimal_mark(
    texts: pd.Series, readings: dict[str, Floats], semicolons: bool, locate: Callable[[int], str]
) -> str:
    """The mark under which more of the values are numbers."""
    by_point, by_comma = (~np.isnan(readings[mark]) for mark in ".,")
    if (by_point != by_comma).any():
        return "." if by_point.sum() >= by_comma.sum() else ","
    doubtful = by_point & (readings["."] != readings[","])
    if not semicolons:
        doubtful &= texts.str.contains(",").to_numpy(bool)
    if doubtful.any():
        first = int(doubtful.argmax())
        raise InputError(
            f"{locate(first)}: {texts[first]!r} may be {readings['.'][first]:g} or "
            f"{readings[','][first]:g}. Give the decimal mark: decimal='.' or decimal=',' "
            "(--decimal)."
        )
    return "."
