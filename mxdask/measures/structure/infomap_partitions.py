"""Each layer's two-level Infomap partition. The ``infomap`` package is an extra, under the GPL."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import pandas as pd

from mxdask.arrays import Floats, Ints
from mxdask.errors import ClusterError, LimitError, OptionError
from mxdask.execution.scheduler import compute, shares_memory, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.kernels.edges.keys import endpoints
from mxdask.measures.layer_sizes import check_layer_sizes
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

_MOST_TRIALS = 50  # With ten, the partitions of a 61-node network still varied with the seed.
_EDGES_FOR_ALL_TRIALS = 20_000
_NEVER_SPLIT = 5  # No way to split a component of up to so many nodes shortens the code.
_CURE = (
    "Use the default method, which takes layers of any size; select smaller layers; or give "
    "layer_similarity a partition of your own as features=."
)
_INSTALL = 'Install the extra with pip install "mxdask[infomap]"'


def check_installed() -> None:
    if find_spec("infomap") is None:
        raise OptionError(
            f"This method needs the infomap package, which is under the GPL and so is not "
            f"installed by default. {_INSTALL}, or use the default method.",
            "method",
        )


def infomap_partitions(layout: Layout, streams: Sequence[int], out: Ints) -> Floats:
    """Label each node that has an edge in ``out[cell, node]``, and give each cell's modularity."""
    cells, node_count = layout.cells().ravel(), len(layout.nodes)
    check_layer_sizes(layout, "infomap-edges", "Infomap", _CURE)
    seeds = [stream % (2**31 - 2) + 1 for stream in streams]
    edges, most = layout.planned_edges(cells), max(setting("task-counts") // node_count, 1)
    # Infomap holds Python's lock, so the tasks of one process take turns, each with all threads.
    threads = thread_count() if shares_memory() else 1
    tasks = [
        task(
            "infomap",
            _partition_cells,
            whole(layout, cells[group], undirected=True, self_loops=False),
            seeds[group.start : group.stop],
            setting("infomap-nodes"),
            threads,
        )
        for group in consecutive_groups((edges + 20) * _trials(edges), _EDGES_FOR_ALL_TRIALS, most)
    ]
    found = [each for part in compute(tasks, "Finding communities") for each in part]
    for cell, (active, labels, _) in enumerate(found):
        out[cell, active] = labels
    return np.array([modularity for _, _, modularity in found])


def _partition_cells(
    shard: Shard, seeds: list[int], most_nodes: int, threads: int
) -> list[tuple[Ints, Ints, float]]:
    """For each cell: the nodes with an edge, their labels, and the modularity."""
    if find_spec("infomap") is None:
        raise ClusterError(f"A worker lacks the infomap package. {_INSTALL} on every worker.")
    none = np.empty(0, np.int64)
    found: list[tuple[Ints, Ints, float]] = [(none, none, np.nan)] * len(shard)
    for cell in np.flatnonzero(shard.sizes).tolist():
        ends = np.column_stack(endpoints(shard[cell].keys))
        active, links = np.unique(ends, return_inverse=True)
        if len(active) > most_nodes:
            raise LimitError(
                f"Infomap needs a whole layer in one task. A layer has {len(active):,} nodes with "
                f"an edge, and the limit is {most_nodes:,} (the Dask setting "
                f"mxdask.infomap-nodes). {_CURE}"
            )
        labels = _partition(links.reshape(-1, 2), len(active), seeds[cell], threads)
        found[cell] = active, labels, _modularity(labels[links.reshape(-1, 2)])
    return found


def _modularity(ends: Ints) -> float:
    """From the communities at the two ends of each edge."""
    shares = np.bincount(ends.ravel()) / ends.size
    return float(np.mean(ends[:, 0] == ends[:, 1]) - shares @ shares)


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
