"""The nodes that have an edge, in some layer, in each of some snapshots."""

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import Task, combine, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards


def active_nodes(layout: Layout, snapshots: Ints) -> list[Task]:
    """For each row of snapshots, a task that gives a mask of the nodes active in them all."""
    times = np.unique(snapshots)
    budget, marked = edges_per_task(layout.snapshot_edges[times].sum()), {}
    for time in times.tolist():
        parts = shards(layout, layout.cells(time), budget, self_loops=False)
        found = [task("mark-nodes", Shard.linked, part, len(layout.nodes)) for part in parts]
        marked[time] = combine("join-masks", _in_any, found)
    return [
        task("active-nodes", _in_all, [marked[t] for t in set(row)]) for row in snapshots.tolist()
    ]


def keys_among(keys: Ints, active: Bools | None) -> Ints:
    """The keys whose two nodes are active; all of them, given None."""
    if active is None:
        return keys
    sources, targets = endpoints(keys)
    return np.asarray(keys[active[sources] & active[targets]])


def _in_any(masks: list[Bools]) -> Bools:
    return np.asarray(np.any(masks, axis=0))


def _in_all(masks: list[Bools]) -> Bools:
    return np.asarray(np.all(masks, axis=0))
