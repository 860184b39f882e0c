"""CSV in which text stays text: a spreadsheet would run ``=SUM(A1)``, but not ``'=SUM(A1)``."""

from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.io.labels import TEXT

# Apostrophes that are already there get one more, so that every text can be told back.
_FORMULA = r"('*(?:\s*[=+\-@]|[\t\r\n]))"
_ROWS_AT_ONCE = 1 << 17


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
        stream.write(",".join(_text_cells(pd.Series(frame.columns)).to_pylist()) + "\n")
    columns = [column for _, column in frame.items()]
    columns = [time_texts(c) if c.dtype.kind == "M" else c for c in columns]
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        cells = [_cells(column.iloc[start : start + _ROWS_AT_ONCE]) for column in columns]
        rows = pc.binary_join_element_wise(*cells, pa.scalar(",", TEXT))
        stream.write("\n".join(rows.to_pylist()) + "\n")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "b" and not column.hasnans:
        return pa.array(np.where(column, "True", "False"), TEXT)
    if column.dtype.kind in "iuf":  # Arrow writes the shortest digits that read back exactly.
        return pa.array(column).cast(TEXT).fill_null("")
    return _text_cells(column)


def _text_cells(column: pd.Series) -> pa.Array:
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    texts = pa.array([str(value) for value in values], TEXT)
    is_number = pa.array([isinstance(value, int | float) for value in values], pa.bool_())
    texts = pc.if_else(is_number, texts, escaped(texts))
    # In some countries a spreadsheet splits at semicolons, so those are quoted too.
    quoted = pc.replace_substring_regex(
        pc.replace_substring(texts, '"', '""'), "(?s)^(.+)$", r'"\1"'
    )
    texts = pc.if_else(pc.match_substring_regex(texts, r'[,;"\t\r\n]|^ | $'), quoted, texts)
    return texts.take(pa.array(codes, mask=codes < 0)).fill_null("")
