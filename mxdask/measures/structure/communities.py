"""Each layer's communities, by Infomap."""

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import whole_number
from mxdask.errors import LimitError
from mxdask.execution.scheduler import compute, shares_memory, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.kernels.edges.keys import endpoints
from mxdask.kernels.random import stream_for
from mxdask.measures.layer_sizes import check_layer_sizes
from mxdask.measures.results import Variable, check_node_values
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

NO_COMMUNITY = -1
_MOST_TRIALS = 50  # With ten, the partitions of a 61-node network still varied with the seed.
_EDGES_FOR_ALL_TRIALS = 20_000
_NEVER_SPLIT = 5  # No way to split a component of up to so many nodes shortens the code.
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
    layout = layout_of(net)
    seed = check_communities(layout, seed)
    cells, node_count = layout.cells().ravel(), len(layout.nodes)
    check_node_values(layout, itemsize=4)
    check_layer_sizes(layout, "infomap-edges", "Infomap", _CURE)
    seeds = [
        stream_for(seed, layer, layout.timeline.seed_label(time)) % (2**31 - 2) + 1
        for time in range(layout.shape[0])
        for layer in layout.layers
    ]
    edges, most = layout.planned_edges(cells), max(setting("task-counts") // node_count, 1)
    # Infomap holds Python's lock, so the tasks of one process take turns, each with all threads.
    threads = thread_count() if shares_memory() else 1
    tasks = [
        task(
            "infomap",
            _partition_cells,
            whole(layout, cells[group], undirected=True, self_loops=False),
            seeds[group.start : group.stop],
            node_count,
            setting("infomap-nodes"),
            threads,
        )
        for group in consecutive_groups((edges + 20) * _trials(edges), _EDGES_FOR_ALL_TRIALS, most)
    ]
    labels = np.concatenate(compute(tasks, "Finding communities")).reshape(*layout.shape, -1)
    about = Variable("Infomap community, or -1 for a node with no edge").attrs
    return labelled(
        layout,
        {"community": (("time", "layer", "node"), labels, about)},
        {"layer": layout.layers, "node": layout.nodes},
        {"measure": "communities", "seed": seed},
    )


def check_communities(layout: Layout, seed: int) -> int:
    return whole_number("seed", seed, least=0)


def _partition_cells(
    shard: Shard,
    seeds: list[int],
    nodes: int,
    most_nodes: int,
    threads: int,
) -> Ints:
    labels = np.full((len(shard), nodes), NO_COMMUNITY, np.int32)
    for cell in np.flatnonzero(shard.sizes).tolist():
        ends = np.column_stack(endpoints(shard[cell].keys))
        active, links = np.unique(ends, return_inverse=True)
        if len(active) > most_nodes:
            raise LimitError(
                f"Infomap needs a whole layer in one task. A layer has {len(active):,} nodes with "
                f"an edge, and the limit is {most_nodes:,} (the Dask setting "
                f"mxdask.infomap-nodes). {_CURE}"
            )
        labels[cell, active] = _partition(links.reshape(-1, 2), len(active), seeds[cell], threads)
    return labels


def _trials(edges: Ints | int) -> Ints:
    best = np.clip(_EDGES_FOR_ALL_TRIALS // np.maximum(edges, 1), 1, _MOST_TRIALS)
    return np.asarray(best * (edges > 0))


def _partition(links: Ints, nodes: int, seed: int, threads: int) -> Ints:
    """Three things hold in a best partition, and are not left to Infomap's search.

    No community spans two components. A tiny component is one community; leaving it out only
    scales the map equation. And a node with one edge is with its neighbour, so that edge becomes a
    loop there.
    """
    import infomap
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(links)), links.T), shape=(nodes, nodes))
    _, components = csgraph.connected_components(graph, directed=False)
    modules, trials = np.zeros(nodes, np.int64), int(_trials(len(links)))
    links = links[np.bincount(components)[components[links[:, 0]]] > _NEVER_SPLIT]
    if len(links):
        is_leaf = np.bincount(links.ravel())[links] == 1
        anchored = np.where(is_leaf, links[:, ::-1], links)
        network = infomap.Network()
        # Infomap counts a loop's weight at its node once, and an edge's at both ends.
        network.add_links(np.column_stack([anchored, 1 + is_leaf.any(axis=1)]))
        options = infomap.Options(parallel_trials=trials > 1, num_threads=threads)
        found = network.run(options=options, two_level=True, seed=seed, num_trials=trials).modules()
        modules[list(found)] = list(found.values())
        modules[links[is_leaf]] = modules[anchored[is_leaf]]
    # Where its search does no better, Infomap returns one module for all components.
    return np.asarray(pd.factorize(modules * nodes + components)[0])
