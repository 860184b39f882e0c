"""A dict of networkx graphs, SciPy matrices or lists of edges, by layer or by (time, layer)."""

import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools
from mxdask.checks import unknown
from mxdask.errors import InputError, OptionError
from mxdask.execution.tasks import inline
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import label_array
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.joining import with_constant

_NAMES = ["source", "target", "weight"]


class _Layer(NamedTuple):
    nodes: Sequence[Any]
    table: pa.Table
    direction: Direction = Direction.UNSTATED


def read_graphs(graphs: Mapping[Any, Any], options: ReadOptions) -> EdgeTable:
    if not graphs:
        raise InputError("The dict is empty. Give at least one layer.")
    timed = all(isinstance(key, tuple) and len(key) == 2 for key in graphs)
    keys = [key if timed else (None, key) for key in graphs]
    layers = [_layer(graph, f"Layer {key!r}", options) for key, graph in graphs.items()]
    partitions = []
    for (time, name), (_, table, direction) in zip(keys, layers, strict=True):
        for role, value in (("layer", name), ("time", time))[: 1 + timed]:
            table = with_constant(table, role, value)
        if direction != Direction.UNSTATED:
            table = table.append_column("direction", [np.full(len(table), direction, np.int8)])
        partitions.append(inline(RawPartition, table, partial(_edge_place, name, table)))
    distinct = {id(layer.nodes): layer.nodes for layer in layers}
    return EdgeTable(
        "The dict",
        partitions,
        nodes=list(dict.fromkeys(node for nodes in distinct.values() for node in nodes)),
        layers=list(dict.fromkeys(name for _, name in keys)),
        times=[time for time, _ in keys] if timed else (),
        attributes=_attributes(graphs),
    )


def _edge_place(layer: Any, table: pa.Table, row: int) -> str:
    return f"Layer {layer!r}, edge ({table['source'][row]}, {table['target'][row]})"


def is_graph(value: Any) -> bool:
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


def has_attribute(value: Any, name: Any) -> bool:
    return bool(name) and is_graph(value) and any(name in e[2] for e in value.edges(data=True))


def check_attributes(layers: Collection[Any], options: ReadOptions) -> None:
    """An attribute that an option names must be on some edge."""
    for role in ("layer", "time", "end", "target_layer", "weight"):
        name = getattr(options, role)
        if name and not any(has_attribute(value, name) for value in layers):
            edges = (edge for graph in filter(is_graph, layers) for edge in graph.edges(data=True))
            known = dict.fromkeys(own for *_, data in edges for own in data)
            raise OptionError(f"{role}: {unknown('edge attribute', name, known)}", role)


def is_layer(value: Any) -> bool:
    """Whether a dict's value is for this reader, and is no file or table."""
    if isinstance(value, list | tuple | set):
        return all(isinstance(edge, list | tuple) for edge in value)
    return is_graph(value) or hasattr(value, "tocoo") or isinstance(value, np.ndarray)


def _layer(value: Any, name: str, options: ReadOptions) -> _Layer:
    if is_graph(value):
        return _from_graph(value, name, options)
    if hasattr(value, "tocoo") or isinstance(value, np.ndarray):
        return _from_matrix(value, name, options)
    for edge in (edge for edge in value if len(edge) not in (2, 3)):
        raise InputError(
            f"{name} has the edge {edge!r}. Give (source, target) or (source, target, weight)."
        )
    edges = list(value)
    ends = label_array(edge[end] for end in (0, 1) for edge in edges)
    weights = _weight_array([edge[2] if len(edge) == 3 else 1 for edge in edges])
    return _Layer((), pa.table([ends[: len(edges)], ends[len(edges) :], weights], _NAMES))


def _weight_array(weights: list[Any]) -> pa.Array:
    try:
        return pa.array(weights, pa.float64())
    except pa.ArrowException:  # As text, the bad one is reported with its edge.
        return pa.array(map(str, weights))


def _from_graph(graph: Any, name: str, options: ReadOptions) -> _Layer:
    nodes = list(graph)
    labels = label_array(nodes)
    if len(labels.unique()) < len(nodes):
        raise InputError(f"{name} has different nodes that are written alike. Relabel them.")
    position = {node: i for i, node in enumerate(nodes)}
    edges = list(
        graph.edges(data="weight" if options.weight is None else options.weight, default=1)
    )
    sources, targets = (np.array([position[e[end]] for e in edges], np.int64) for end in (0, 1))
    weights = _weight_array([edge[2] for edge in edges])
    table = pa.table([labels.take(sources), labels.take(targets), weights], _NAMES)
    if not graph.is_directed():
        return _Layer(nodes, table, Direction.EDGE)
    return _of_arcs(nodes, table, sources, targets, options)


def _from_matrix(matrix: Any, name: str, options: ReadOptions) -> _Layer:
    from scipy.sparse import coo_array

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has shape {matrix.shape}. An adjacency matrix must be square.")
    size, entries = matrix.shape[0], coo_array(matrix)
    nodes, ends = range(size), list(entries.coords)
    if options.nodes is not None and len(options.nodes) == size:
        nodes, ends = range(0), list(map(label_array(options.nodes).take, ends))
    table = pa.table([*ends, entries.data.astype(float)], _NAMES)
    return _of_arcs(nodes, table, entries.row, entries.col, options)


def _of_arcs(
    nodes: Sequence[Any], table: pa.Table, sources: Array, targets: Array, options: ReadOptions
) -> _Layer:
    if options.directed is not True and pa.types.is_floating(table["weight"].type):
        kept = one_way_rows(sources, targets, table["weight"].fill_null(1.0).to_numpy())
        if kept is not None:
            return _Layer(nodes, table.filter(kept), Direction.EDGE)
    return _Layer(nodes, table, Direction.ARC)


def one_way_rows(sources: Array, targets: Array, weights: Array) -> Bools | None:
    """If every arc has its reverse with the same weight, a mask that keeps one of each pair."""
    from scipy.sparse import csr_array

    nodes, is_tie = int(max(sources.max(initial=0), targets.max(initial=0))) + 1, weights != 0
    # Most directed layers are told apart by their degrees, without building the matrix.
    out, into = (np.bincount(ends[is_tie], minlength=nodes) for ends in (sources, targets))
    if not np.array_equal(out, into):
        return None
    matrix = csr_array((weights, (sources, targets)), shape=(nodes, nodes))
    return None if (matrix != matrix.T).nnz else np.asarray((sources <= targets) | ~is_tie)


def _attributes(graphs: Mapping[Any, Any]) -> pd.DataFrame | None:
    by_node: dict[Any, dict[str, Any]] = {}
    for graph in filter(is_graph, graphs.values()):
        for node, data in graph.nodes(data=True):
            scalars = {str(name): value for name, value in data.items() if np.isscalar(value)}
            if scalars:
                by_node.setdefault(node, {}).update(scalars)
    if not by_node:
        return None
    return pd.DataFrame(by_node.values(), pd.Index(list(by_node), tupleize_cols=False))
