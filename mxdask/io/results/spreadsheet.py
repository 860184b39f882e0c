"""CSV in which text stays text: a spreadsheet would run ``=SUM(A1)``, but not ``'=SUM(A1)``."""

from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.execution.jobs import job
from mxdask.execution.scheduler import compute, in_process
from mxdask.io.labels import TEXT, label_array
from mxdask.io.text_lines import lines

# Apostrophes that are already there get one more, so that every text can be told back.
_FORMULA = r"('*(?:\s*[=+\-@]|[\t\r\n]))"
# In some countries a spreadsheet splits at semicolons, so those are quoted too.
_NEEDS_QUOTES = r'[,;"\t\r\n]|^ | $'
_ROWS_AT_ONCE, _SLICES_AT_ONCE = 1 << 16, 16


def escaped(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^{_FORMULA}", r"'\1", max_replacements=1)


def unescaped(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^'{_FORMULA}", r"\1", max_replacements=1)


def time_texts(times: pd.Series) -> pd.Series:
    """ISO 8601, and just the date where that is all there is."""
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
        stream.write(_lines([_cells(pd.Series([name])) for name in frame.columns]))
    columns = [column for _, column in frame.items()]
    columns = [time_texts(c) if c.dtype.kind == "M" else c for c in columns]
    starts = range(0, len(frame), _ROWS_AT_ONCE)
    with in_process():
        for first in range(0, len(starts), _SLICES_AT_ONCE):
            own = starts[first : first + _SLICES_AT_ONCE]
            stream.writelines(compute([job("format-rows", _rows, columns, at) for at in own]))


def _lines(cells: list[pa.Array]) -> str:
    return lines(*[part for column in cells for part in (",", column)][1:])


def _rows(columns: list[pd.Series], start: int) -> str:
    return _lines([_cells(column.iloc[start : start + _ROWS_AT_ONCE]) for column in columns])


def _cells(column: pd.Series) -> pa.Array:
    """Values that repeat, as labels and weights do, are spelled once."""
    if column.dtype.kind in "iuf" and (len(column) < 64 or column.iloc[:64].nunique() > 16):
        return pa.array(column).cast(TEXT).fill_null("")
    codes, distinct = pd.factorize(column)
    if column.dtype.kind in "iuf":  # Arrow writes the shortest digits that read back exactly.
        texts = pa.array(distinct).cast(TEXT)
    elif isinstance(distinct.dtype, pd.StringDtype):
        texts = _safe(label_array(distinct).cast(TEXT))
    else:
        values = distinct.tolist()
        texts = pa.array([str(value) for value in values], TEXT)
        is_number = pa.array([isinstance(value, int | float) for value in values], pa.bool_())
        texts = pc.if_else(is_number, texts, _safe(texts))
    return texts.take(pa.array(codes, mask=codes < 0)).fill_null("")


def _safe(texts: pa.Array) -> pa.Array:
    if pc.match_substring_regex(texts, f"^{_FORMULA}|{_NEEDS_QUOTES}").true_count == 0:
        return texts
    texts = escaped(texts)
    doubled = pc.replace_substring(texts, '"', '""')
    quoted = pc.replace_substring_regex(doubled, "(?s)^(.+)$", r'"\1"')
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)
