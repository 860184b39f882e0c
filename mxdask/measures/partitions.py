"""Each layer's communities, by Infomap."""

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import whole_number
from mxdask.errors import LimitError
from mxdask.execution.jobs import job
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.kernels.random import stream_for
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.simple_graphs import check_layer_sizes, simple_graph
from mxdask.network.labelling import labelled
from mxdask.network.multiplex import Multiplex, layout_of
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

NO_COMMUNITY = -1
_MOST_TRIALS = 50  # With ten, the partitions of a 61-node network still varied with the seed.
_EDGES_FOR_ALL_TRIALS = 20_000
_CURE = "Pass your own partition to layer_similarity as features=, or select smaller layers."


def communities(net: Multiplex, *, seed: int = 0) -> xr.Dataset:
    """The two-level Infomap partition of each layer, read as unweighted and undirected.

    Communities are numbered from 0 in the order of their first nodes. Nodes with no edge in a
    layer share the label -1. Small layers get the best of up to 50 trials.

    Args:
        net: The network.
        seed: The same seed gives the same partition, on any scheduler.

    >>> import mxdask as mx
    >>> triangles = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)]
    >>> mx.communities(mx.read({"talk": triangles}, nodes=[6])).community.values.tolist()
    [[0, 0, 0, 1, 1, 1, -1]]
    """
    layout, seed = layout_of(net), whole_number("seed", seed, least=0)
    cells, node_count = layout.cells().ravel(), len(layout.nodes)
    check_result_size(4.0 * len(cells) * node_count, "Select or aggregate layers or snapshots.")
    check_layer_sizes(layout, "infomap-edges", "Infomap", _CURE)
    seeds = [
        stream_for(seed, layer, layout.timeline.seed_label(time)) % (2**31 - 2) + 1
        for time in range(layout.shape[0])
        for layer in layout.layers
    ]
    edges, most = layout.planned_edges(cells), max(setting("task-counts") // node_count, 1)
    jobs = [
        job(
            "infomap",
            _partition_cells,
            whole(layout, cells[group], self_loops=False),
            seeds[group.start : group.stop],
            node_count,
            layout.node_positions,
            setting("infomap-nodes"),
        )
        for group in consecutive_groups((edges + 20) * _trials(edges), _EDGES_FOR_ALL_TRIALS, most)
    ]
    labels = np.concatenate(compute(jobs, "Finding communities")).reshape(*layout.shape, -1)
    about = Variable("Infomap community, or -1 for a node with no edge").attrs
    return labelled(
        layout,
        {"community": (("time", "layer", "node"), labels, about)},
        {"layer": layout.layers, "node": layout.nodes},
        {"measure": "communities", "seed": seed},
    )


def _partition_cells(
    shard: Shard, seeds: list[int], nodes: int, positions: Ints | None, most_nodes: int
) -> Ints:
    labels = np.full((len(shard), nodes), NO_COMMUNITY, np.int32)
    for cell in np.flatnonzero(shard.sizes).tolist():
        ends = np.column_stack(simple_graph(shard[cell].keys, positions))
        active, links = np.unique(ends, return_inverse=True)
        if len(active) > most_nodes:
            raise LimitError(
                f"Infomap needs a whole layer in one task. A layer has {len(active):,} nodes with "
                f"an edge, and the limit is {most_nodes:,} (the Dask setting "
                f"mxdask.infomap-nodes). {_CURE}"
            )
        labels[cell, active] = _infomap(links.reshape(-1, 2), len(active), seeds[cell])
    return labels


def _trials(edges: Ints | int) -> Ints:
    best = np.clip(_EDGES_FOR_ALL_TRIALS // np.maximum(edges, 1), 1, _MOST_TRIALS)
    return np.asarray(best * (edges > 0))


def _infomap(links: Ints, nodes: int, seed: int) -> Ints:
    import infomap

    network = infomap.Infomap(two_level=True, seed=seed, num_trials=int(_trials(len(links))))
    network.add_links(links)
    modules = network.run().modules()
    return np.asarray(pd.factorize(np.array([modules[node] for node in range(nodes)]))[0])
