"""Sizes of chunks and tasks, read from Dask's configuration under ``mxdask``."""

from typing import Any

import dask.config
from dask.utils import parse_bytes

from mxdask.execution.scheduler import thread_count

DEFAULTS: dict[str, Any] = {
    "partition-rows": 1 << 21,  # Rows of a table that one task parses.
    "block-edges": 1 << 22,  # Edges in one block of a network.
    "task-edges": 1 << 24,  # The most edges that one task is given.
    "least-task-edges": 1 << 18,  # Work smaller than this is not worth a task of its own.
    "task-counts": 1 << 22,  # The most counters, or scores, that one task fills.
    "single-precision-nodes": 1 << 17,  # In larger layers, PageRank iterates in single precision.
    "result-size": "2 GiB",  # The largest result that comes back computed.
    "store-keep-hours": 168,  # How long a store keeps a version once it is no longer current.
    "infomap-edges": 2_000_000,  # The largest layer that Infomap is given,
    "infomap-nodes": 500_000,  # and the most nodes with an edge in it.
    "ensemble-edges": 20_000_000,  # The largest layer that a null of influence relabels.
    "rewiring-edges": 5_000_000,  # The largest layer that is rewired.
}
dask.config.update_defaults({"mxdask": DEFAULTS})


def setting(name: str) -> int:
    # The defaults are gone from the configuration if they were added inside a ``config.set`` block.
    return max(int(parse_bytes(dask.config.get(f"mxdask.{name}", DEFAULTS[name]))), 1)


def edges_per_task(total: float) -> int:
    """A share of ``total`` edges that keeps every thread busy and fits a task."""
    least = setting("least-task-edges")
    share = total / (2 * thread_count()) if total > least else least
    return int(min(max(share, least), setting("task-edges"))) + 1


def edges_per_batch(total: float) -> int:
    """The same for work that comes in whole layers, where a last large batch would run alone."""
    return edges_per_task(total / 4)
