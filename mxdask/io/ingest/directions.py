"""What an input says of each row's direction. One arc makes its layer directed, in every input."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
import pyarrow as pa

from mxdask.arrays import Array
from mxdask.errors import InputError
from mxdask.io.ingest.dictionary_encoding import distinct


class Direction(IntEnum):
    UNSTATED = -1  # It is taken as it is listed.
    EDGE = 0  # In a directed layer, it is two arcs.
    ARC = 1


_MEANINGS = {
    **dict.fromkeys(["directed", "true", "1"], Direction.ARC),
    **dict.fromkeys(["undirected", "mutual", "false", "0"], Direction.EDGE),
}


def directions_of(column: pa.ChunkedArray, locate: Callable[[int], str]) -> Array:
    """A ``Direction`` for each row, from its number or from a word."""
    if column.type == pa.int8() and not column.null_count:
        return np.asarray(column)
    words, codes = distinct(column)
    meanings = [
        Direction.UNSTATED if word is None else _MEANINGS.get(str(word).strip().lower())
        for word in words.to_pylist()
    ]
    if None in meanings:
        row = int((codes == meanings.index(None)).argmax())
        raise InputError(
            f"{locate(row)}: expected Directed or Undirected, not {column[row].as_py()!r}. Mend "
            "it; or if a table's column is no direction, pass direction=''."
        )
    return np.array(meanings, np.int8)[codes]
