"""Columns as their distinct values, and a small code for each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Ints
from mxdask.io.labels import TEXT, normalised, tidied
from mxdask.io.numbering import numbered


class Coded(NamedTuple):
    """A column whose row r has the value ``values[codes[r]]``."""

    values: Any  # An Arrow array of labels, or a NumPy array of times.
    codes: Ints


def used(column: Coded, rows: Array | slice) -> Coded:
    """Some rows, with only the values that they use."""
    codes, kept = pd.factorize(column.codes[rows])
    return Coded(column.values.take(kept), codes.astype(np.int32))


def distinct(column: pa.ChunkedArray) -> Coded:
    """The values come in the order of their first rows."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        column = column.cast(TEXT)
    if not len(column):
        return Coded(pa.array([], column.type), np.empty(0, np.int32))
    return Coded(*numbered(column))


def coded_labels(columns: Sequence[pa.ChunkedArray], padded: bool) -> Coded:
    """Columns of labels, end to end."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    if len({column.type for column in columns}) > 1:
        chunks = [normalised(chunk).cast(TEXT) for chunk in chunks]
    values, codes = distinct(pa.chunked_array(chunks, None if chunks else TEXT))
    may_meet, values = pa.types.is_floating(values.type), normalised(values)  # As 0.0 and -0.0 do.
    tidy = tidied(values) if padded and values.type == TEXT else values
    if may_meet or not tidy.equals(values):
        values, merged = distinct(pa.chunked_array([tidy]))
        codes = merged[codes]
    return Coded(values, codes)
