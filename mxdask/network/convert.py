"""A network's edges as pandas, SciPy, networkx and xarray objects."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Floats, Ints
from mxdask.execution.arrays import dask_array
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.network.block import Edges
from mxdask.network.edge_rows import all_rows
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

if TYPE_CHECKING:
    import networkx
    import scipy.sparse


def _weights(edges: Edges) -> Floats:
    return np.ones(len(edges.keys)) if edges.weights is None else edges.weights


def to_table(layout: Layout) -> pd.DataFrame:
    sources, targets, layers, times, weights = all_rows(layout)
    columns = {
        "source": layout.nodes.take(sources),
        "target": layout.nodes.take(targets),
        "layer": layout.layers.take(layers),
    }
    if layout.timeline.is_series:
        columns["time"] = layout.timeline.labels.take(times)
    return pd.DataFrame({**columns, "weight": weights}, copy=False)


def to_graphs(layout: Layout) -> dict[Any, "networkx.Graph"]:
    import networkx

    sources, targets, layers, times, weights = all_rows(layout)
    labels = layout.nodes.to_numpy(object)
    columns = labels[sources], labels[targets], weights
    nodes: dict[Any, dict[str, Any]] = {node: {} for node in labels.tolist()}
    for name, values in () if layout.attributes is None else layout.attributes.items():
        for node, value in values.dropna().items():
            nodes[node][name] = value
    keys, graphs = _cell_labels(layout), []
    bounds = np.searchsorted(layout.cell_at(times, layers), np.arange(len(keys) + 1))
    for cell, (start, stop) in enumerate(pairwise(bounds)):
        graph = networkx.DiGraph() if layout.is_directed(cell) else networkx.Graph()
        graph.add_nodes_from(nodes.items() if layout.attributes is not None else nodes)
        edges = zip(*(column[start:stop].tolist() for column in columns), strict=True)
        graph.add_weighted_edges_from(edges)
        graphs.append(graph)
    return dict(zip(keys, graphs, strict=True))


def to_matrices(layout: Layout) -> dict[Any, "scipy.sparse.csr_array"]:
    nodes = len(layout.nodes)
    tiles = list(_tiles(layout, *_groups(layout)))
    tasks = [task("make-matrices", _compressed, shard, nodes) for _, shard in tiles]
    matrices = np.empty(layout.cells().size, object)
    for (cells, _), made in zip(tiles, compute(tasks), strict=True):
        matrices[cells.ravel()] = made
    return dict(zip(_cell_labels(layout), matrices, strict=True))


def to_lazy_matrices(layout: Layout) -> xr.DataArray:
    nodes, groups = len(layout.nodes), _groups(layout)
    tasks = [
        task("make-matrices", _coordinate_lists, shard, cells.shape, nodes)
        for cells, shard in _tiles(layout, *groups)
    ]
    chunks = tuple(tuple(map(len, axis)) for axis in groups)
    variables = {"adjacency": (("time", "layer"), dask_array("adjacency", tasks, chunks, object))}
    coordinates = {"layer": layout.layers, "directed": ("layer", layout.directed.copy())}
    adjacency = labelled(layout, variables, coordinates).adjacency
    return adjacency.assign_attrs(nodes=nodes)  # type: ignore[no-any-return]


def _cell_labels(layout: Layout) -> list[Any]:
    """Each cell's layer, or (time, layer)."""
    layers: list[Any] = layout.layers.tolist()
    if not layout.timeline.is_series:
        return layers
    return [(time, layer) for time in layout.timeline.labels.tolist() for layer in layers]


def _groups(layout: Layout) -> tuple[list[range], list[range]]:
    """Ranges of times and of layers, which cut the cells into tiles of about a block."""
    size = setting("block-edges")
    most = max(1, 4096 // layout.shape[1])  # An empty matrix costs as much as many edges.
    largest = np.zeros(layout.shape[1])
    for time in np.flatnonzero(layout.snapshot_edges > size):
        largest = np.maximum(largest, layout.planned_edges(layout.cells(time)))
    return consecutive_groups(layout.snapshot_edges, size, most), consecutive_groups(largest, size)


def _tiles(layout: Layout, times: list[range], layers: list[range]) -> Iterator[tuple[Ints, Task]]:
    for tile in product(times, layers):
        cells = layout.cells(*tile)
        yield cells, whole(layout, cells.ravel(), ordered=True)


def _coordinate_lists(shard: Shard, shape: tuple[int, int], nodes: int) -> Array:
    from scipy.sparse import coo_array

    matrices = np.empty(len(shard), object)
    for cell in range(len(shard)):
        entries = _weights(shard[cell]).copy(), endpoints(shard[cell].keys)
        matrices[cell] = coo_array(entries, shape=(nodes, nodes))
    return matrices.reshape(shape)


def _compressed(shard: Shard, nodes: int) -> Array:
    """All cells are compressed as one tall matrix, which is then cut up."""
    from scipy.sparse import csr_array

    height = len(shard) * nodes
    firsts: Ints = np.arange(0, height, nodes, dtype=np.int32 if height < 2**31 else np.int64)
    block = shard.as_block()
    first_rows, weights = np.repeat(firsts, block.sizes), _weights(Edges(block.keys, block.weights))
    sources, targets = endpoints(block.keys)
    tall = csr_array((weights, (first_rows + sources, targets)), shape=(height, nodes))
    matrices = np.empty(len(shard), object)
    for cell, first in enumerate(firsts.tolist()):
        offsets = tall.indptr[first : first + nodes + 1]
        own = slice(offsets[0], offsets[-1])
        parts = tall.data[own], tall.indices[own], offsets - offsets[0]
        matrices[cell] = csr_array(parts, shape=(nodes, nodes))
    return matrices
