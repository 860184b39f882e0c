"""Communities by other libraries' Leiden, and the modularity of anyone's partition."""

from typing import Any

import numpy as np

from benchmarks.baselines import Run
from benchmarks.baselines.edges import Edges
from mxdask.arrays import Floats, Ints


def _terms(edges: Edges, labels: Ints) -> tuple[Floats, Floats]:
    """By cell: 2m·Q, and 2m. ``labels`` are by cell and node."""
    simple, scores, totals = edges.simple, [], []
    pairs = zip(simple.by_cell(simple.source), simple.by_cell(simple.target), strict=True)
    for own, ends in zip(labels.reshape(edges.cells, -1), pairs, strict=True):
        one, other = own[ends[0]], own[ends[1]]
        strengths, total = np.bincount(np.append(one, other)).astype(float), 2 * len(one)
        scores.append(2 * np.sum(one == other) - strengths @ strengths / max(total, 1))
        totals.append(total)
    return np.array(scores), np.array(totals, float)


def mean_modularity(edges: Edges, labels: Ints) -> float:
    """Of the cells' own partitions, weighted by their edges."""
    scores, totals = _terms(edges, labels)
    return scores.sum() / totals.sum()


def modularity_over_time(edges: Edges, labels: Ints) -> float:
    """Of one layer's snapshots, with a coupling of 1. A label is -1 where a node has no edge."""
    labels = labels.reshape(edges.cells, -1)
    scores, totals = _terms(edges, labels)
    coupled = (labels[1:] >= 0) & (labels[:-1] >= 0)
    kept = coupled & (labels[1:] == labels[:-1])
    return (scores.sum() + 2 * kept.sum()) / (totals.sum() + 2 * coupled.sum())


def modularity_across_layers(edges: Edges, labels: Ints) -> float:
    """The same for one snapshot, with a node coupled to itself in every other layer."""
    scores, totals = _terms(edges, labels)
    coupled = (labels[:, None] >= 0) & (labels >= 0) & ~np.eye(len(labels), dtype=bool)[..., None]
    kept = coupled & (labels[:, None] == labels)
    return (scores.sum() + kept.sum()) / (totals.sum() + coupled.sum())


def _active(edges: Edges) -> list[tuple[Ints, Ints]]:
    """By cell: the nodes with an edge, and the edges as [2, edge] places among them."""
    simple = edges.simple
    pairs = zip(simple.by_cell(simple.source), simple.by_cell(simple.target), strict=True)
    found = (np.unique(np.concatenate(ends), return_inverse=True) for ends in pairs)
    return [(nodes, places.reshape(2, -1)) for nodes, places in found]


def with_networkit(edges: Edges) -> Run:
    """ParallelLeiden on each cell in turn, with all threads. Building its graphs is not timed."""
    import networkit

    cells = _active(edges)
    graphs = [networkit.GraphFromCoo(tuple(e.astype(np.uint64)), n=len(v)) for v, e in cells]

    def run() -> dict[str, Ints]:
        labels = np.full((edges.cells, len(edges.nodes)), -1)
        for own, graph, (nodes, _) in zip(labels, graphs, cells, strict=True):
            if len(nodes):
                search = networkit.community.ParallelLeiden(graph)
                own[nodes] = search.run().getPartition().getVector()
        return {"community": labels}

    return run


def _graphs(cells: list[tuple[Ints, Ints]]) -> list[Any]:
    import igraph

    return [
        igraph.Graph(len(nodes), ends.T.tolist(), vertex_attrs={"id": nodes.tolist()})
        for nodes, ends in cells
    ]


def _labels(edges: Edges, cells: list[tuple[Ints, Ints]], members: Any) -> dict[str, Ints]:
    """``members`` has the active nodes' communities, cell after cell."""
    labels = np.full((edges.cells, len(edges.nodes)), -1)
    places = [cell * len(edges.nodes) + nodes for cell, (nodes, _) in enumerate(cells)]
    labels.put(np.concatenate(places), members)
    return {"community": labels}


def with_leidenalg_over_time(edges: Edges) -> Run:
    import leidenalg

    graphs = _graphs(cells := _active(edges))

    def run() -> dict[str, Ints]:
        kind = leidenalg.RBConfigurationVertexPartition
        found, _ = leidenalg.find_partition_temporal(graphs, kind, interslice_weight=1, seed=0)
        return _labels(edges, cells, np.concatenate(found))

    return run


def with_leidenalg_across_layers(edges: Edges) -> Run:
    import igraph
    import leidenalg

    cells, coupling = _active(edges), igraph.Graph.Full(edges.cells)
    coupling.vs["slice"], coupling.es["weight"] = _graphs(cells), 1
    layers, between, _ = leidenalg.slices_to_layers(coupling)

    def run() -> dict[str, Ints]:
        parts = [leidenalg.RBConfigurationVertexPartition(layer) for layer in layers]
        parts.append(leidenalg.CPMVertexPartition(between, resolution_parameter=0))
        optimiser = leidenalg.Optimiser()
        optimiser.set_rng_seed(0)
        optimiser.optimise_partition_multiplex(parts)
        return _labels(edges, cells, parts[0].membership)

    return run
