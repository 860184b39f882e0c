"""Columns of numbers as people write them: with decimal commas, or marks between thousands."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Floats
from mxdask.errors import InputError
from mxdask.io.ingest.dictionary_encoding import distinct, seldom_repeats
from mxdask.io.ingest.labels import TEXT, is_text
from mxdask.io.ingest.notation import Clue, Strength, strongest

_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = (
    r"^[-+]?(([1-9]\d{{0,2}}([{other} '’]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?$"
)
_FIRST_ROWS = 1000
# A column with both 35 and 1.200 is hardly one of fractions, which are written 35.000 or else 1.2.
WHOLE, PADDED = r"^\s*\d+\s*$", r"\.\d\d0\s*$"


def parse_numbers(
    column: pa.ChunkedArray, locate: Callable[[int], str], *, empty: float, decimal: str | None
) -> Floats:
    """The column as floats, with NaN for what is no number. With no ``decimal``, it settles one."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    written = is_text(column)
    if written and pc.min(pc.binary_length(column)).as_py() == 0:
        column = pc.if_else(pc.equal(column, ""), None, column)
    if not (written and decimal == ","):
        try:
            numbers: Floats = column.cast(pa.float64(), safe=False).fill_null(empty).to_numpy()
            return numbers
        except pa.ArrowException:
            if not written:
                return np.full(len(column), np.nan)
    if decimal is None:
        decimal = clue.decided() if (clue := decimal_clue(column, locate, False)) else "."
    texts, codes = distinct(column)
    readings, other = readings_of(texts, empty), _OTHER_MARK[decimal]
    if (contrary := np.isnan(readings[decimal]) & ~np.isnan(readings[other])).any():
        row = int(contrary[codes].argmax())
        raise InputError(
            f"{locate(row)}: {column[row].as_py()!r} is no number with the decimal mark "
            f"{decimal!r}. Write all numbers one way, or pass decimal={other!r} (--decimal).",
            "decimal",
        )
    return np.asarray(readings[decimal][codes])


def readings_of(texts: pa.Array, empty: float) -> dict[str, Floats]:
    """The texts as numbers, under each decimal mark."""
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(texts.fill_null(""), "NFKC")))
    for words, digit in (("true|yes", "1"), ("false|no", "0")):
        texts = pc.replace_substring_regex(texts, f"^({words})$", digit)
    readings = {}
    for mark, other in _OTHER_MARK.items():
        fits = pc.match_substring_regex(texts, _NUMBER.format(mark=mark, other=other))
        bare = pc.replace_substring_regex(pc.if_else(fits, texts, "nan"), f"[{other} '’+]", "")
        numbers = pc.replace_substring(bare, mark, ".").cast(pa.float64())
        readings[mark] = np.where(pc.equal(texts, ""), empty, numbers)
    return readings


def telling_texts(column: pa.ChunkedArray) -> Iterator[pa.Array]:
    """A text column's distinct values but integers and ISO dates: of its start, and of the rest."""
    if pa.types.is_dictionary(column.type) and is_text(pa.array([], column.type.value_type)):
        column = column.cast(TEXT)
    for rows in (column[:_FIRST_ROWS], column[_FIRST_ROWS:]) if is_text(column) else ():
        rows = rows if seldom_repeats(rows) else rows.unique()
        is_plain = pc.or_(pc.ascii_is_decimal(rows), pc.equal(pc.find_substring(rows, "-"), 4))
        if len(rows := rows.filter(pc.invert(is_plain))):
            yield rows.unique()


def place_of(text: str, column: pa.ChunkedArray, locate: Callable[[int], str]) -> Callable[[], str]:
    return partial(locate, pc.index(column.cast(TEXT), text).as_py())


def decimal_clue(
    column: pa.ChunkedArray, locate: Callable[[int], str], doubts_point: bool
) -> Clue | None:
    """With ``doubts_point``, 1.234 is as doubtful as 1,234."""
    clue = None
    for texts in telling_texts(column):
        point, comma = readings_of(texts, np.nan).values()
        differ = ~np.isnan(point) & (point != comma)
        for strength, marked in (
            (Strength.DECISIVE, np.isnan(point) != np.isnan(comma)),
            (
                Strength.DOUBTFUL,
                differ & (doubts_point | np.asarray(pc.match_substring(texts, ","))),
            ),
            (Strength.USUAL, differ),
        ):
            if marked.any():
                at = int(marked.argmax())
                text, mark = texts[at].as_py(), "," if np.isnan(point[at]) else "."
                question = (
                    f"may be {point[at]:g} or {comma[at]:g}. Give the decimal mark: decimal='.' "
                    "or decimal=',' (--decimal)."
                )
                place = place_of(text, column, locate)
                clue = strongest(clue, Clue(strength, mark, text, place, question))
                break
        if clue and clue.strength == Strength.DECISIVE:
            break
    return clue


def has_cell(column: pa.ChunkedArray, pattern: str) -> bool:
    """Whether a column is text, and some cell matches."""
    if not is_text(pa.array([], getattr(column.type, "value_type", column.type))):
        return False
    parts = (column[:_FIRST_ROWS], column[_FIRST_ROWS:])
    return any(pc.any(pc.match_substring_regex(own.cast(TEXT), pattern)).as_py() for own in parts)
