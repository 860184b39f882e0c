"""A network's edges as pandas, SciPy, networkx and xarray objects."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.arrays import dask_array
from mxdask.execution.jobs import job
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.kernels.keys import endpoints
from mxdask.network.block import Edges
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

if TYPE_CHECKING:
    import networkx
    import scipy.sparse


def node_pairs(keys: Ints, node_positions: Ints | None) -> tuple[Ints, Ints]:
    """The sources and targets of keys, as positions among the sorted nodes."""
    sources, targets = endpoints(keys)
    if node_positions is None:
        return sources, targets
    return node_positions[sources], node_positions[targets]


def _weights(edges: Edges) -> Floats:
    return np.ones(len(edges.keys)) if edges.weights is None else edges.weights


def _flat(cells: Ints, shard: Shard) -> tuple[Ints, Ints, Floats]:
    block = shard.as_block()
    return np.repeat(cells, block.sizes), block.keys, _weights(Edges(block.keys, block.weights))


def to_table(layout: Layout) -> pd.DataFrame:
    jobs = [job("fetch-edges", _flat, extent.cells, shard) for extent, shard in even_shards(layout)]
    nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    cells, keys, weights = map(np.concatenate, zip(nothing, *compute(jobs), strict=True))
    times, layers = np.divmod(cells, layout.shape[1])
    sources, targets = node_pairs(keys, layout.node_positions)
    turned = ~layout.directed[layers] & (sources > targets)
    sources, targets = np.where(turned, targets, sources), np.where(turned, sources, targets)
    order = np.lexsort((targets, sources, cells))
    columns = {
        "source": layout.nodes[sources[order]],
        "target": layout.nodes[targets[order]],
        "layer": layout.layers[layers[order]],
    }
    if layout.timeline.is_series:
        columns["time"] = layout.timeline.labels[times[order]]
    return pd.DataFrame({**columns, "weight": weights[order]})


def _matrices(shard: Shard, shape: tuple[int, int], nodes: int, positions: Ints | None) -> Array:
    from scipy.sparse import coo_array

    matrices = np.empty(len(shard), object)
    for cell in range(len(shard)):
        edges = shard[cell]
        ends = node_pairs(edges.keys, positions)
        matrices[cell] = coo_array((_weights(edges).copy(), ends), shape=(nodes, nodes))
    return matrices.reshape(shape)


def to_lazy_matrices(layout: Layout) -> xr.DataArray:
    size = setting("block-edges")
    most = max(1, 4096 // layout.shape[1])  # An empty matrix costs as much as many edges.
    time_groups = consecutive_groups(layout.snapshot_edges, size, most)
    largest = np.zeros(layout.shape[1])
    for time in np.flatnonzero(layout.snapshot_edges > size):
        largest = np.maximum(largest, layout.planned_edges(layout.cells(time)))
    layer_groups = consecutive_groups(largest, size)
    jobs = [
        job(
            "make-matrices",
            _matrices,
            whole(layout, layout.cells(times, layers).ravel(), ordered=True),
            (len(times), len(layers)),
            len(layout.nodes),
            layout.node_positions,
        )
        for times in time_groups
        for layers in layer_groups
    ]
    chunks = tuple(map(len, time_groups)), tuple(map(len, layer_groups))
    variables = {"adjacency": (("time", "layer"), dask_array("adjacency", jobs, chunks, object))}
    coordinates = {"layer": layout.layers, "directed": ("layer", layout.directed.copy())}
    adjacency = labelled(layout, variables, coordinates).adjacency
    return adjacency.assign_attrs(nodes=len(layout.nodes))  # type: ignore[no-any-return]


def by_cell(layout: Layout, values: Array) -> dict[Any, Any]:
    """Values given as [time, layer], keyed by layer or by (time, layer)."""
    keys = layout.layers.tolist()
    if layout.timeline.is_series:
        keys = [(time, layer) for time in layout.timeline.labels.tolist() for layer in keys]
    return dict(zip(keys, values.ravel(), strict=True))


def to_matrices(layout: Layout) -> dict[Any, "scipy.sparse.csr_array"]:
    matrices = by_cell(layout, to_lazy_matrices(layout).to_numpy())
    return {key: matrix.tocsr() for key, matrix in matrices.items()}


def to_graphs(layout: Layout) -> dict[Any, "networkx.Graph"]:
    import networkx

    matrices = by_cell(layout, to_lazy_matrices(layout).to_numpy())
    directed: Bools = np.tile(layout.directed, layout.shape[0])
    nodes = layout.nodes.tolist()
    if layout.attributes is not None:
        known = [values.reset_index(drop=True).dropna() for _, values in layout.attributes.items()]
        nodes = [(node, {}) for node in nodes]
        for values in known:
            for position, value in values.items():
                nodes[position][1][values.name] = value
    graphs = {}
    for (key, matrix), is_directed in zip(matrices.items(), directed, strict=True):
        graphs[key] = graph = networkx.DiGraph() if is_directed else networkx.Graph()
        graph.add_nodes_from(nodes)
        ends = (layout.nodes[positions].tolist() for positions in matrix.coords)
        graph.add_weighted_edges_from(zip(*ends, matrix.data.tolist(), strict=True))
    return graphs
