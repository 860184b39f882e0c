"""Columns as lines of text, with no Python object for a row."""

import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array
from mxdask.io.labels import TEXT


def lines(*parts: str | Array | pa.Array) -> str:
    """A line for each row, made of fixed texts and columns."""
    columns = [
        pa.scalar(part, TEXT) if isinstance(part, str) else pa.array(part).cast(TEXT)
        for part in (*parts, "\n", "")
    ]
    joined = pc.binary_join_element_wise(*columns)
    size = pc.sum(pc.binary_length(joined), min_count=0).as_py()
    return str(memoryview(joined.buffers()[2])[:size], "utf-8")  # There, the rows lie end to end.
