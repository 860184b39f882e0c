"""The network of all times together, merged once for the many measures that read it."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.multiplex import Multiplex
from mxdask.network.block import Block
from mxdask.network.reblocking import even_shards, persisted, with_blocks
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups

_TASKS_IN_MEMORY = 4  # With the edges of more tasks, workers may have to spill blocks to disk.


def held_aggregate(net: Multiplex) -> Multiplex:
    """As ``net.aggregate("time").persist()``, but it keeps no operators.

    Large layers get blocks of their own. Most measures take one layer at a time, and would else
    fetch every layer from the disk for each.
    """
    layout, most = net.aggregate("time").layout, setting("task-edges")
    if layout.snapshot_edges.sum() <= _TASKS_IN_MEMORY * most:
        return Multiplex(persisted(layout))
    blocks, extents = [], []
    for extent, shard in even_shards(layout):
        merged = task("make-block", Shard.as_block, shard)
        for group in consecutive_groups(layout.planned_edges(extent.cells), most):
            blocks.append(task("split-block", _some_runs, merged, np.array(group)))
            extents.append(extent._replace(cells=extent.cells[group]))
    return Multiplex(with_blocks(layout, blocks, extents, "Loading"))


def _some_runs(block: Block, runs: Ints) -> Block:
    return block.select(runs).packed()
