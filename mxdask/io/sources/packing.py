"""Sharing out an input that has no random access: an archive, a web page, a huge row group."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import pyarrow as pa

from mxdask.execution.tasks import Task, inline, task

_Packed: TypeAlias = list[tuple[bytes, int]]  # Each piece, and its size unpacked.


def shared_out(pieces: Callable[[], Iterable[Any]], count: int) -> list[Task]:
    """Tasks that each give a share of the pieces, in order.

    One task passes over the input and packs each piece on its own. So any share can be unpacked
    alone, and an archive past the limit is refused before it fills the memory.
    """
    packed = task("unpack", _packed, pieces)
    return [inline(_unpacked, task("share-out", _share, packed, n, count)) for n in range(count)]


def _packed(pieces: Callable[[], Iterable[Any]]) -> _Packed:
    pickled = map(pickle.dumps, pieces())
    return [(pa.compress(each, "zstd", asbytes=True), len(each)) for each in pickled]


def _share(packed: _Packed, number: int, count: int) -> _Packed:
    return packed[len(packed) * number // count : len(packed) * (number + 1) // count]


def _unpacked(packed: _Packed) -> Iterator[Any]:
    return (pickle.loads(pa.decompress(*each, "zstd")) for each in packed)
