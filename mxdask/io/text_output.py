"""Columns as lines of text, with no Python object for a row, and as CSV.

In CSV, text stays text: a spreadsheet would run ``=SUM(A1)``, but not ``'=SUM(A1)``.
"""

from collections.abc import Callable
from functools import partial
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.tasks import task
from mxdask.io.ingest.labels import TEXT, label_array

# Apostrophes that are already there get one more, so that every text can be told back.
_FORMULA = r"('*(?:\s*[=+\-@]|[\t\r\n]))"
# In some countries a spreadsheet splits at semicolons, so those are quoted too.
_NEEDS_QUOTES = r'[,;"\t\r\n]|^ | $'
# Finds either, and a little more, in texts that are joined by NUL.
_MAY_NEED_CARE = r"""[,;"\t\r\n]|(?:^|\x00)['\s=+\-@]| (?:\x00|$)"""
_ROWS_AT_ONCE, _SLICES_AT_ONCE = 1 << 15, 16


def escaped(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^{_FORMULA}", r"'\1", max_replacements=1)


def unescaped(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^'{_FORMULA}", r"\1", max_replacements=1)


def time_texts(times: pd.Series) -> pd.Series:
    """ISO 8601, and just the date where that is all there is. Other columns stay as they are."""
    if times.dtype.kind != "M":
        return times
    codes, distinct = pd.factorize(times)
    texts = distinct.astype(str).array.take(codes, allow_fill=True)
    return pd.Series(texts, times.index)


def write_csv(frame: pd.DataFrame, stream: TextIO, *, header: bool = True) -> None:
    """Write a table's columns as CSV. Text that a spreadsheet would run gets a leading apostrophe.

    >>> import sys, pandas as pd
    >>> write_csv(pd.DataFrame({"node": ["=SUM(A1)", "a,b"], "change": [-0.5, 2]}), sys.stdout)
    node,change
    '=SUM(A1),-0.5
    "a,b",2
    """
    if header:
        stream.write(csv_lines([cells(pd.Series([name])) for name in frame.columns]))
    columns = [time_texts(column) for _, column in frame.items()]
    write_slices(stream, len(frame), partial(_rows, columns))


def _rows(columns: list[pd.Series], rows: slice) -> str:
    return csv_lines([cells(column.iloc[rows]) for column in columns])


def csv_lines(columns: list[pa.Array | str]) -> str:
    return lines(*columns, separator=",")


def cells(column: pd.Series) -> pa.Array:
    """A column as it is written. Values that repeat, as labels and weights do, are spelled once."""
    column = column.infer_objects()
    if column.dtype == object:  # Mixed, and to pandas 1, 1.0 and True are one value.
        return _spelled(column)
    if column.dtype.kind in "iuf" and (len(column) < 64 or column.iloc[:64].nunique() > 16):
        return _spelled(column)
    if isinstance(column.dtype, pd.StringDtype) and _is_plain(texts := label_array(column)):
        return texts.cast(TEXT).fill_null("")
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return _spelled(pd.Series(distinct)).take(codes)


def _spelled(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":  # Arrow writes the shortest digits that read back exactly.
        return pa.array(column).cast(TEXT).fill_null("")
    if isinstance(column.dtype, pd.StringDtype):
        return _safe(label_array(column).cast(TEXT)).fill_null("")
    values = column.tolist()
    texts = pa.array([str(value) for value in values], TEXT, mask=column.isna().to_numpy())
    is_number = pa.array([isinstance(value, int | float) for value in values], pa.bool_())
    return pc.if_else(is_number, texts, _safe(texts)).fill_null("")


def _is_plain(texts: pa.Array) -> bool:
    """One search through all texts is far quicker than one in each."""
    return not pc.match_substring_regex(end_to_end(texts.drop_null(), "\0"), _MAY_NEED_CARE).as_py()


def _safe(texts: pa.Array) -> pa.Array:
    texts = escaped(texts)
    doubled = pc.replace_substring(texts, '"', '""')
    quoted = pc.replace_substring_regex(doubled, "(?s)^(.+)$", r'"\1"')
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)


def lines(*parts: str | Array | pa.Array, separator: str = "") -> str:
    """A line for each row, made of fixed texts and columns."""
    columns = [
        pa.scalar(part, TEXT) if isinstance(part, str) else pa.array(part).cast(TEXT)
        for part in (*parts, separator)
    ]
    rows = pa.concat_arrays([pc.binary_join_element_wise(*columns), pa.array([""], TEXT)])
    return str(end_to_end(rows, "\n").as_buffer(), "utf-8")


def end_to_end(texts: pa.Array, separator: str) -> pa.Scalar:
    whole = pa.LargeListArray.from_arrays([0, len(texts)], texts.cast(TEXT))
    return pc.binary_join(whole, pa.scalar(separator, TEXT))[0]


def write_slices(stream: TextIO, count: int, text_of: Callable[[slice], str]) -> None:
    """Write ``count`` rows, whose text is made on this process's threads."""
    spans = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE)]
    with in_process():
        for first in range(0, len(spans), _SLICES_AT_ONCE):
            own = spans[first : first + _SLICES_AT_ONCE]
            stream.writelines(compute([task("format-rows", text_of, rows) for rows in own]))
