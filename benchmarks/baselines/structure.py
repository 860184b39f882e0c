"""Degrees, correlations between layers, communities and regrouping."""

from functools import partial

import numpy as np
import scipy.sparse

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads, two_processes
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.information import Arrays, Window, over_windows
from mxdask.arrays import Floats, Ints


def _ends(edges: Edges) -> list[Ints]:
    """Each arc's source as cell × nodes + node, and if directed its target too."""
    arcs = edges.arcs
    ends = (arcs.source, arcs.target)[: 1 + edges.directed]
    return [arcs.cell * len(arcs.nodes) + end for end in ends]


def degrees(edges: Edges) -> Run:
    ends, size = _ends(edges), edges.cells * len(edges.nodes)
    spread = on_two_threads if len(edges.cell) > 20_000 else map

    def measure(name: str) -> Arrays:
        weights = edges.arcs.weight if name == "strength" else None
        out, *into = (np.bincount(end, weights, size).reshape(edges.shape) for end in ends)
        if not into:
            return {name: out}
        return {name: out + into[0], f"out_{name}": out, f"in_{name}": into[0]}

    def run() -> Arrays:
        counts, sums = spread(measure, ["degree", "strength"])
        return counts | sums

    return run


def participation(edges: Edges) -> Run:
    ends, (_, layers, nodes) = np.concatenate(_ends(edges)), edges.shape

    def run() -> Arrays:
        counts = np.bincount(ends, minlength=layers * nodes).reshape(layers, nodes)
        totals = counts.sum(axis=0)
        evenness = 1 - np.einsum("ln,ln->n", counts, counts) / totals**2
        return {"participation": layers / (layers - 1) * evenness, "total_degree": totals}

    return run


def _degree_products(window: Window, ends: Ints, nodes: int) -> list[tuple[Floats, Floats]]:
    """For activity, degrees and ranks: the products between layers, and each layer's sum.

    Ranks are shifted so that a node with no edge has 0, which keeps all three sparse.
    """
    layers, cells = window.layers, window.by_cell[0].shape[0]
    starts = np.flatnonzero(np.diff(ends, prepend=-1))
    degree, (cell, node) = np.diff(starts, append=len(ends)), np.divmod(ends[starts], nodes)
    width = degree.max() + 1
    counts = np.bincount(cell * width + degree, minlength=cells * width).reshape(cells, width)
    idle = nodes - counts.sum(axis=1, keepdims=True)
    ranks = (counts.cumsum(axis=1) + (idle - counts) / 2).take(cell * width + degree)
    found = []
    for values in (np.ones(len(cell)), degree.astype(float), ranks):
        if len(cell) > cells * nodes / 20:
            dense = np.zeros((cells // layers, layers, nodes))
            dense.put(ends[starts], values)
            products = dense @ dense.swapaxes(1, 2)
        else:
            rows = scipy.sparse.csr_array((values, (cell, cell // layers * nodes + node)))
            rows.resize(cells, rows.shape[1])
            products = window.blocks(rows @ rows.T)
        found.append((products, np.bincount(cell, values, cells).reshape(-1, layers)))
    return found


def correlations(edges: Edges) -> Run:
    _, layers, nodes = edges.shape
    ends = np.sort(np.concatenate(_ends(edges)))

    def pearson(products: Floats, sums: Floats) -> Floats:
        covariance = nodes * products - sums[:, :, None] * sums[:, None]
        scale = np.sqrt(covariance.diagonal(0, 1, 2))
        return covariance / (scale[:, :, None] * scale[:, None])

    def measure(window: Window) -> Arrays:
        span = np.array([window.times.start, window.times.stop]) * layers * nodes
        own_ends = ends[slice(*ends.searchsorted(span))] - span[0]
        activity, degree, rank = _degree_products(window, own_ends, nodes)
        overlap = window.shared(window.by_pair[0])
        own, other = overlap.diagonal(0, 1, 2)[:, :, None], overlap.diagonal(0, 1, 2)[:, None]
        return {
            "overlap": overlap,
            "expected_overlap": own * other / edges.samples,
            "jaccard": overlap / (own + other - overlap),
            "overlap_share": overlap / own,
            "shared_nodes": activity[0],
            "activity_correlation": pearson(*activity),
            "degree_correlation": pearson(*degree),
            "degree_rank_correlation": pearson(*rank),
        }

    return over_windows(edges, 1, measure)


def _infomap(links: Ints, nodes: int) -> Ints:
    import infomap

    labels = np.full(nodes, -1)
    if len(links):
        trials = int(np.clip(20_000 // len(links), 1, 50))  # As many as mxdask makes.
        network = infomap.Infomap(two_level=True, num_trials=trials)
        network.add_links(links)
        modules = network.run().modules()
        labels[list(modules)] = list(modules.values())
    return labels


def communities(edges: Edges) -> Run:
    links = edges.simple.by_cell(np.column_stack([edges.simple.source, edges.simple.target]))
    find, pool = partial(_infomap, nodes=len(edges.nodes)), two_processes()
    list(pool.map(find, [links[0][:9]] * 8))  # Starting up is not timed.
    size = max(len(links) // 8, 1)
    return lambda: {"community": np.array(list(pool.map(find, links, chunksize=size)))}


def regrouped(edges: Edges, new_cells: Ints, layers: int) -> Run:
    """Cells added up into new ones (or, at -1, left out), with the edges that each layer has."""
    old, incidence = np.flatnonzero(new_cells >= 0), edges.incidence
    entries = np.ones(len(old)), (new_cells[old].astype(np.int32), old.astype(np.int32))
    grouping = scipy.sparse.csr_array(entries, shape=(new_cells.max() + 1, edges.cells))
    merges = grouping.nnz > grouping.shape[0]

    def run() -> Arrays:
        result = grouping @ incidence if merges else incidence[grouping.indices]
        return {"edges": np.diff(result.indptr).reshape(-1, layers).sum(axis=0)}

    return run
