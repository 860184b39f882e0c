"""Refusing a table that the cluster's workers are too small for, before they die of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mxdask.arrays import Ints
from mxdask.errors import LimitError
from mxdask.execution.scheduler import active_client
from mxdask.execution.settings import setting

# In bytes. docs/sizing.md has the runs that they were checked against.
_PROCESS = 300e6
_PER_ROW = 250  # Of a partition, for each thread.
_PER_NODE, _LABEL_COPIES = 80, 3
_HASHES = 1024  # They count the nodes to within about 3%.


class NodeCount(NamedTuple):
    """Enough of one partition's nodes to estimate how many several partitions have."""

    least_hashes: Ints
    label_bytes: float  # On average.

    @classmethod
    def of(cls, labels: pa.Array, hashes: Ints) -> "NodeCount":
        least = np.partition(hashes, _HASHES)[:_HASHES].copy() if len(hashes) > _HASHES else hashes
        return cls(least, labels.nbytes / max(len(labels), 1))


def check_partitions(rows: int, name: str) -> None:
    size = min(rows, setting("partition-rows"))
    for memory, threads in _workers():
        if (needed := _PROCESS + threads * size * _PER_ROW) > memory:
            fitting = max(int(round((memory - _PROCESS) / threads / _PER_ROW / 2, -4)), 10_000)
            raise LimitError(
                f"{name} is read {size:,} rows at a time, {_shortfall(needed, memory)}, or lower "
                f"the Dask settings mxdask.partition-rows and mxdask.block-edges to {fitting:,}."
            )


def check_nodes(counts: Sequence[NodeCount], name: str) -> None:
    """Every worker holds all the labels, and an index of them."""
    hashes = np.unique(np.concatenate([count.least_hashes for count in counts]))
    if len(hashes) < _HASHES:
        return
    nodes = (_HASHES - 1) * 2**64 / (int(hashes[_HASHES - 1]) + 2**63)
    label_bytes = np.mean([count.label_bytes for count in counts if count.label_bytes])
    needed = _PROCESS + nodes * (_PER_NODE + _LABEL_COPIES * label_bytes)
    for memory, _ in _workers():
        if needed > memory:
            raise LimitError(
                f"{name} has about {float(f'{nodes:.2g}'):,.0f} nodes, "
                f"{_shortfall(needed, memory)}, or append the data to a store in smaller batches."
            )


def _shortfall(needed: float, memory: int) -> str:
    return (
        f"for which each worker needs about {needed / 1e9:.1f} GB of memory, and one has "
        f"{memory / 1e9:.1f} GB. Give the workers more (--memory-limit)"
    )


def _workers() -> list[tuple[int, int]]:
    """The memory and threads of each worker that has a limit, the smallest first."""
    client = active_client()
    workers = () if client is None else client.scheduler_info(n_workers=-1)["workers"].values()
    return sorted((w["memory_limit"], w["nthreads"]) for w in workers if w["memory_limit"])
