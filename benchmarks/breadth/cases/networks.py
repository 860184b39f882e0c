"""Making networks, and the methods of ``Multiplex``. A lazy method is timed through ``persist``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

import mxdask as mx
from benchmarks.baselines import Run, structure
from benchmarks.baselines.cores import on_two_threads
from benchmarks.baselines.edges import Edges
from benchmarks.breadth.contest import Contest, Outputs, case, nothing_to_compare
from benchmarks.breadth.inputs import Input


def edges_by_layer(result: Any) -> Outputs:
    if isinstance(result, mx.Multiplex):
        return {"edges": result.summary.layers.edges}
    if isinstance(result, Edges):
        return {"edges": np.bincount(result.cell % len(result.layers))}
    return result


@case("generate", "aarhus large snapshots")
def generate(data: Input) -> Contest:
    sizes = dict(zip(("snapshots", "layers", "nodes"), data.edges.shape, strict=True))
    lazy = partial(mx.generate, **sizes, edges=len(data.table))
    return Contest(lambda: lazy().persist(), outputs=edges_by_layer, note="its size")


_LABELS = "nodes", "layers", "times", "directed", "node_attributes"


@case(
    "Multiplex.nodes (and other labels)",
    "aarhus text layers",
    also=" ".join(["Multiplex", *(f"Multiplex.{name}" for name in _LABELS)]),
    on_cluster=False,
)
def labels(data: Input) -> Contest:
    net = data.net
    return Contest(lambda: [getattr(net, name) for name in _LABELS], outputs=nothing_to_compare)


@case("Multiplex.summary", "icews large snapshots")
def summary(data: Input) -> Contest:
    def script() -> Run:
        edges = data.edges

        def count() -> Outputs:
            layers = len(edges.layers)
            loops = np.bincount(edges.cell[edges.source == edges.target] % layers, minlength=layers)
            sizes = np.diff(edges.offsets).reshape(-1, layers).sum(axis=0)
            return pd.DataFrame({"edges": sizes, "self_loops": loops}, edges.layers)

        return count

    layout = data.net.layout  # A new Multiplex each time, as each keeps its summary.
    return Contest(lambda: mx.Multiplex(layout).summary.layers, {"NumPy": script})


def _regrouping(
    data: Input, lazy: Run, new_place: Callable[[Any, Any], tuple[Any, Any]]
) -> Contest:
    """``new_place`` gives the new time and layer of each old one. A layer of -1 is left out."""

    def script() -> Run:
        time, layer = new_place(*np.divmod(np.arange(data.edges.cells), len(data.edges.layers)))
        layers = int(layer.max()) + 1
        cells = np.where(layer < 0, -1, time * layers + layer)
        return structure.regrouped(data.edges, cells, layers)

    return Contest(lambda: lazy().persist(), {"SciPy": script}, edges_by_layer)


@case("Multiplex.sel", "aarhus large layers")
def sel(data: Input) -> Contest:
    lazy = partial(data.net.sel, layer=data.net.layers[::2].tolist())
    return _regrouping(data, lazy, lambda time, layer: (time, np.where(layer % 2, -1, layer // 2)))


@case("Multiplex.sel (nodes)", "aarhus large text")
def sel_nodes(data: Input) -> Contest:
    net, edges = data.net, data.edges
    is_kept = np.arange(len(net.nodes)) % 2 == 0

    def script() -> Edges:
        among = edges.take(is_kept[edges.source] & is_kept[edges.target])
        new_ids = np.cumsum(is_kept) - 1
        ends = {"source": new_ids[among.source], "target": new_ids[among.target]}
        return replace(among, nodes=edges.nodes[is_kept], **ends)

    def ours() -> mx.Multiplex:
        return net.sel(node=is_kept).persist()

    return Contest(ours, {"NumPy": lambda: script}, edges_by_layer, note="every other node")


@case("Multiplex.resample", "icews large snapshots")
def resample(data: Input) -> Contest:
    late = data.net.times[0] % 5
    lazy = partial(data.net.resample, 5)
    return _regrouping(data, lazy, lambda time, layer: ((time + late) // 5, layer))


@case("Multiplex.group_layers", "icews weights layers")
def group_layers(data: Input) -> Contest:
    groups = {layer: place // 2 for place, layer in enumerate(data.net.layers)}
    lazy = partial(data.net.group_layers, groups)
    return _regrouping(data, lazy, lambda time, layer: (time, layer // 2))


@case("Multiplex.aggregate", "aarhus large layers")
def aggregate(data: Input) -> Contest:
    lazy = partial(data.net.aggregate, "layer")
    return _regrouping(data, lazy, lambda time, layer: (time, 0 * layer))


def labelled_table(data: Input) -> Run:
    edges = data.edges
    times = np.unique(data.table.time) if "time" in data.table else None

    def run() -> pd.DataFrame:
        time, layer = np.divmod(edges.cell, len(edges.layers))
        columns = {
            "source": edges.nodes.take(edges.source),
            "target": edges.nodes.take(edges.target),
            "layer": edges.layers.take(layer),
            **({} if times is None else {"time": times.take(time)}),
        }
        return pd.DataFrame({**columns, "weight": edges.weight}, copy=False)

    return run


@case("Multiplex.to_pandas", "aarhus icews text")
def to_pandas(data: Input) -> Contest:
    return Contest(data.net.to_pandas, {"pandas": partial(labelled_table, data)})


def _matrices(data: Input, kind: Any) -> Run:
    arcs, shape = data.edges.arcs, (len(data.edges.nodes),) * 2
    columns = arcs.weight, arcs.source.astype(np.int32), arcs.target.astype(np.int32)
    cells = list(zip(*map(arcs.by_cell, columns), strict=True))
    spread = on_two_threads if len(arcs.cell) > 20_000 * len(cells) else map
    return lambda: list(spread(lambda cell: kind((cell[0], cell[1:]), shape, copy=True), cells))


def _products(matrices: Any) -> Outputs:
    """A few of the matrices, each times one vector."""
    matrices = list(matrices.values() if isinstance(matrices, dict) else matrices)
    vector = np.sqrt(np.arange(matrices[0].shape[0]))
    chosen = matrices[:: len(matrices) // 20 + 1]
    return {"count": len(matrices), "products": [matrix @ vector for matrix in chosen]}


@case("Multiplex.to_scipy", "aarhus icews weights")
def to_scipy(data: Input) -> Contest:
    script = {"SciPy": partial(_matrices, data, scipy.sparse.csr_array)}
    return Contest(data.net.to_scipy, script, _products)


@case("Multiplex.to_xarray", "aarhus weights snapshots")
def to_xarray(data: Input) -> Contest:
    script, net = {"SciPy": partial(_matrices, data, scipy.sparse.coo_array)}, data.net
    return Contest(lambda: net.to_xarray().to_numpy().ravel(), script, _products)


@case("Multiplex.to_networkx", "aarhus genetic layers")
def to_networkx(data: Input) -> Contest:
    import networkx

    data = data.part(layers=500, snapshots=1)

    def script() -> Run:
        edges = data.edges
        columns = (
            *(edges.nodes.to_numpy()[end] for end in (edges.source, edges.target)),
            edges.weight,
        )
        cells, nodes = list(zip(*map(edges.by_cell, columns), strict=True)), edges.nodes.tolist()

        def graph(cell: Any) -> networkx.Graph:
            made = networkx.DiGraph() if edges.directed else networkx.Graph()
            made.add_nodes_from(nodes)
            made.add_weighted_edges_from(zip(*(column.tolist() for column in cell), strict=True))
            return made

        return lambda: dict(enumerate(map(graph, cells)))

    def outputs(graphs: dict[Any, Any]) -> Outputs:
        return {"sizes": [(len(graph), graph.size("weight")) for graph in graphs.values()]}

    return Contest(data.net.to_networkx, {"networkx": script}, outputs, note=data.note)
