"""Factorizing, finding and sorting millions of labels: most of the work of reading a table."""

from collections.abc import Iterator
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Ints
from mxdask.kernels.edges.keys import MAX_NODES
from mxdask.kernels.ingest import labels as kernels
from mxdask.network.labels import TEXT, bytes_of, unwritable

FEW = 1 << 16  # Up to here Arrow is as quick, and needs no compiling.
_AT_ONCE = 1 << 16  # So that the work on a slice stays in the cache.


def _fingerprints(*chunks: pa.Array) -> Iterator[tuple[slice, pa.Array, Array]]:
    """Slices of texts or integers: their rows, their labels and their fingerprints."""
    row = 0
    for chunk in chunks:
        for start in range(0, len(chunk), _AT_ONCE):
            labels = chunk[start : start + _AT_ONCE]
            prints = np.empty((len(labels), 2), np.uint64)
            if labels.type == pa.int64():
                kernels.fingerprint_integers(unwritable(labels.to_numpy()), prints)
            else:
                kernels.fingerprint_texts(*bytes_of(labels), prints)
            yield slice(row, row + len(labels)), labels, prints
            row += len(labels)


class _HashTable:
    """Fingerprints, numbered as they come."""

    def __init__(self, room: int) -> None:
        self._count, self._slots = 0, np.zeros((2 * room, 2), np.uint64)

    def add(self, prints: Array, codes: Ints, to_come: int = 0) -> Ints:
        """Fill in each fingerprint's number, and return the rows that were new."""
        before, firsts = self._count, np.empty(len(prints), np.int64)
        if 2 * (most := before + len(prints)) > len(self._slots):
            larger = _HashTable(min(4 * most, most + to_come, MAX_NODES))._slots
            kernels.move_slots(self._slots, larger)
            self._slots = larger
        self._count = kernels.number(prints, self._slots, before, codes, firsts)
        return firsts[: self._count - before]

    def find(self, prints: Array, codes: Ints) -> None:
        """Fill in each fingerprint's number, or -1."""
        # A copy that was sent may be read-only, which the kernel's type does not allow.
        self._slots = np.require(self._slots, requirements="W")
        kernels.number(prints, self._slots, self._count, codes, np.empty(0, np.int64))


def factorized(column: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct values of a column that has rows, in order of appearance, and each row's."""
    if (
        len(column) <= FEW
        or column.null_count
        or column.type not in (pa.string(), TEXT, pa.int64())
    ):
        encoded = pc.dictionary_encode(column, null_encoding="encode")
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        return encoded.chunks[-1].dictionary, codes
    codes = np.empty(len(column), np.int32)
    table, parts = _HashTable(min(len(column), 4 * FEW)), []
    for rows, labels, prints in _fingerprints(*column.chunks):
        parts.append(labels.take(table.add(prints, codes[rows], len(column) - rows.stop)))
    return pa.concat_arrays(parts), codes


class LabelIndex:
    """The positions of distinct labels, for many look-ups of labels that are among them."""

    def __init__(self, labels: pa.Array) -> None:
        self._type, self._size = labels.type, len(labels)
        self._index = labels
        if len(labels) > FEW:
            self._index = _HashTable(len(labels))
            for _, _, prints in _fingerprints(labels):
                self._index.add(prints, np.empty(len(prints), np.int32))

    def positions(self, labels: pa.Array) -> Ints:
        labels = labels.cast(self._type)
        if not isinstance(self._index, _HashTable):
            return np.asarray(pc.index_in(labels, self._index).to_numpy(), np.int32)
        positions = np.empty(len(labels), np.int32)
        for rows, _, prints in _fingerprints(labels):
            self._index.find(prints, positions[rows])
        return positions

    def __sizeof__(self) -> int:
        return 32 * self._size


def sorted_labels(labels: pa.Array) -> pa.Array:
    """Distinct labels in order; text by its code points."""
    if len(labels) <= FEW:
        return labels.sort()
    if labels.type != TEXT:
        return pa.array(np.sort(labels.to_numpy()))
    # Eight bytes after the common start order most texts, as numbers. Arrow settles the ties.
    raw = labels.cast(pa.large_binary())
    ends = [end.as_py() for end in pc.min_max(raw).values()]
    start = len(commonprefix(ends))  # noqa: RUF071 (these are labels, not paths)
    heads = pc.ascii_rpad(pc.binary_slice(raw, start, start + 8).view(TEXT), 8, "\0")
    keys = np.frombuffer(heads.buffers()[2], ">u8", len(heads)).astype(np.uint64)
    order = np.argsort(keys)
    keys.sort()
    repeats = keys[1:] == keys[:-1]
    tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    order[tied] = order[tied][pc.sort_indices(labels.take(order[tied])).to_numpy()]
    return labels.take(order)
