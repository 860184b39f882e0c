"""Whole layers as simple undirected graphs, for the steps that cannot be split by edges."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.errors import LimitError
from mxdask.execution.settings import setting
from mxdask.kernels.keys import arc_keys, endpoints
from mxdask.network.edge_rows import node_pairs
from mxdask.network.layout import Layout
from mxdask.network.reblocking import edge_counts


def simple_graph(keys: Ints, node_positions: Ints | None) -> tuple[Ints, Ints]:
    """The distinct pairs among keys without self-loops, in an order that only the labels decide."""
    if node_positions is not None:
        keys = np.sort(arc_keys(*node_pairs(keys, node_positions)))
    pairs = keys & -2
    return endpoints(pairs[np.diff(pairs, prepend=-1) != 0])


def check_layer_sizes(layout: Layout, limit: str, task: str, cure: str) -> None:
    """Refuse layers with more edges than the setting named ``limit``."""
    most = setting(limit)
    if layout.planned_edges(layout.cells().ravel()).max() <= most:
        return
    cells, edges, _ = edge_counts(layout)
    if edges.max() > most:
        layer = layout.layers.tolist()[cells[edges.argmax()] % layout.shape[1]]
        raise LimitError(
            f"{task} needs a whole layer in one task. Layer {layer!r} has {edges.max():,} edges, "
            f"and the limit is {most:,} (the Dask setting mxdask.{limit}). {cure}"
        )
