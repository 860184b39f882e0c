"""Dictionary encoding: a column as its distinct values, and a small code for each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mxdask.arrays import Array, Ints
from mxdask.io.ingest.factorizing import factorized
from mxdask.io.ingest.labels import TEXT, as_whole_numbers, normalised, settled, tidied

_SAMPLE = 1 << 14


class Coded(NamedTuple):
    """A column whose row r has the value ``values[codes[r]]``."""

    values: Any  # An Arrow array of labels, or a NumPy array of times.
    codes: Ints


def used(column: Coded, rows: Array | slice) -> Coded:
    """Some rows, with only the values that they use, in the order of their first rows."""
    codes, places = column.codes[rows], np.empty(len(column.values), np.int32)
    first_rows = np.full(len(column.values), len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    kept = codes[np.sort(first_rows[first_rows < len(codes)])]
    places[kept] = np.arange(len(kept))
    return Coded(column.values.take(kept), places.take(codes))


def narrowed(column: Coded) -> Coded:
    """With codes of as few bytes as will do, as all partitions wait in memory together."""
    kind = np.min_scalar_type(-max(len(column.values), 1))
    return Coded(column.values, column.codes.astype(kind, copy=False))


def distinct(column: pa.ChunkedArray) -> Coded:
    """The values come in the order of their first rows."""
    if pa.types.is_dictionary(column.type):
        if len(column) and not column.null_count and _has_one_dictionary(column):
            indices = np.concatenate([chunk.indices.to_numpy() for chunk in column.chunks])
            entries, codes = used(Coded(column.chunks[0].dictionary, indices), slice(None))
            values, merged = distinct(pa.chunked_array([entries]))  # Entries may repeat.
            return Coded(values, codes if len(values) == len(entries) else merged[codes])
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        column = column.cast(TEXT)
    if not len(column):
        return Coded(pa.array([], column.type), np.empty(0, np.int32))
    return Coded(*factorized(column))


def seldom_repeats(column: pa.ChunkedArray) -> bool:
    is_coded = pa.types.is_dictionary(column.type)
    return not is_coded and len(column[:_SAMPLE].unique()) > 0.9 * _SAMPLE


def _has_one_dictionary(column: pa.ChunkedArray) -> bool:
    return all(chunk.dictionary.equals(column.chunks[0].dictionary) for chunk in column.chunks[1:])


def coded_labels(columns: Sequence[pa.ChunkedArray], padded: bool, floats: bool = False) -> Coded:
    """Columns of labels, end to end. ``RawPartition`` explains the flags."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    if len({column.type for column in columns}) > 1:
        chunks = [normalised(chunk).cast(TEXT) for chunk in chunks]
    values, codes = distinct(pa.chunked_array(chunks, None if chunks else TEXT))
    # Distinct floats may become one label, as 0.0 and -0.0 do.
    may_merge, values = pa.types.is_floating(values.type), normalised(values)
    values = settled(values)  # Integers are quicker to check, merge and find.
    tidy = tidied(values) if padded and values.type == TEXT else values
    if padded and floats and tidy.type == TEXT:
        tidy = as_whole_numbers(tidy)
    if may_merge or not tidy.equals(values):
        values, merged = distinct(pa.chunked_array([tidy]))
        codes = merged[codes]
    return Coded(values, codes)
