"""Columns as lines of text, with no Python object for a row."""

from collections.abc import Callable
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.tasks import task
from mxdask.io.labels import TEXT

_ROWS_AT_ONCE, _SLICES_AT_ONCE = 1 << 15, 16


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
