"""How alike layers are, in the usual descriptive terms: shared edges, hubs and active nodes."""

import math
from itertools import pairwise
from operator import itemgetter

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, task
from mxdask.kernels.compiler.views import view_runs
from mxdask.kernels.descriptive.correlations import add_moments, list_degrees, rank_degrees
from mxdask.measures.information.contingency import Comparison, count_tables, pair_count
from mxdask.measures.results import Variable, check_layer_pairs, joined_over_time
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.block import Block
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Placement, Shard, assemble
from mxdask.network.sharding import consecutive_groups, shards

_VARIABLES = {
    "overlap": Variable("edges of both layers", "edges", np.int64),
    "expected_overlap": Variable("edges expected in both, were they placed at random", "edges"),
    "jaccard": Variable("edges of both layers over edges of either"),
    "overlap_share": Variable("share of layer_a's edges that layer_b has too"),
    "shared_nodes": Variable("nodes with an edge in both layers", "nodes", np.int64),
    "activity_correlation": Variable("Pearson correlation of having an edge"),
    "degree_correlation": Variable("Pearson correlation of degrees"),
    "degree_rank_correlation": Variable("Spearman correlation of degrees"),
}


def layer_correlations(net: Multiplex, *, compute: bool = True) -> xr.Dataset:
    """Edge overlap, and correlations of degree and activity, for each pair of layers and snapshot.

    ``overlap`` counts the edges that two layers share, without weights or self-loops; if either is
    directed it counts arcs, and an undirected edge is two. For edge sets A and B among M pairs of
    nodes, ``expected_overlap`` is their sizes' product over M. ``jaccard`` divides the overlap by
    the size of their union, and ``overlap_share`` by that of A, which is ``layer_a``.

    A node is active in a layer where its degree is above 0, and ``shared_nodes`` are active in
    both. ``activity_correlation`` and ``degree_correlation`` are Pearson's, and
    ``degree_rank_correlation`` is Spearman's, with ties at their mean rank. They run over all of
    the network's nodes. A ratio with nothing to divide by is NaN.

    Args:
        net: The network.
        compute: As in ``mutual_information``.

    >>> import mxdask as mx
    >>> net = mx.read({"a": [(0, 1), (0, 2), (0, 3)], "b": [(0, 1), (0, 2)]})
    >>> pair = mx.layer_correlations(net).sel(layer_a="a", layer_b="b")
    >>> pair.overlap.item(), round(pair.jaccard.item(), 3), round(pair.degree_correlation.item(), 3)
    (2, 0.667, 0.816)
    """
    layout = layout_of(net)
    sizes = dict.fromkeys(("layer_a", "layer_b"), layout.shape[1])
    check_layer_pairs(layout, _VARIABLES, layout.shape[0], lazy=not compute)
    cells, node_count = layout.cells(), len(layout.nodes)
    comparison = Comparison(cells, cells[:, :, None])
    samples = pair_count(node_count, comparison.ordered(layout))
    windows = []
    for times, counts in count_tables(layout, comparison):
        moments = _degree_moments(layout, cells[times.start : times.stop].ravel())
        finished = task("correlations", _finish, counts, samples, moments, node_count)
        windows.append((len(times), finished))
    data = joined_over_time(windows, _VARIABLES, sizes, "Comparing layers", lazy=not compute)
    coordinates = dict.fromkeys(sizes, layout.layers)
    return labelled(layout, data, coordinates, {"measure": "layer_correlations"})


def _degree_moments(layout: Layout, cells: Ints) -> Task:
    """Degrees are counted by groups of cells, and then multiplied by ranges of nodes.

    They are added as a ``Block`` of weighted self-loops, in which inactive nodes take no room.
    """
    node_count, edges = len(layout.nodes), layout.planned_edges(cells)
    budget = edges_per_task(layout.snapshot_edges.sum())
    ranges = math.ceil(np.minimum(2 * edges, node_count).sum() / setting("task-counts"))
    cuts = np.linspace(0, node_count, min(max(ranges, 1), node_count) + 1).astype(np.int64)
    groups = []
    for group in consecutive_groups(edges, budget):
        own = cells[group.start : group.stop]
        directed = layout.is_directed(own)
        parts = [
            task("list-degrees", _list, shard, directed, node_count)
            for shard in shards(layout, own, budget)
        ]
        listed = combine("add-degrees", _add_lists, parts)
        groups.append(task("rank-degrees", _ranked_by_range, listed, node_count, cuts))
    products = []
    for index in range(len(cuts) - 1):
        pieces = [task("select-nodes", itemgetter(index), group) for group in groups]
        products.append(task("multiply-degrees", _moments, pieces, layout.shape[1]))
    return combine("add-moments", add, products)


def _list(shard: Shard, directed: Bools, node_count: int) -> Block:
    room = np.minimum(2 * shard.sizes, node_count).sum()
    nodes, degrees = np.empty(room, np.int64), np.empty(room)
    counts = np.zeros(node_count, np.int32)
    offsets = list_degrees(shard.views(), directed, counts, nodes, degrees)
    return Block(nodes[: offsets[-1]], degrees[: offsets[-1]], offsets[:-1], offsets[1:])


def _add_lists(lists: list[Block]) -> Block:
    count = len(lists[0].starts)
    in_order = Placement(np.arange(count), np.zeros(count, bool))
    return assemble(lists, [in_order] * len(lists), count).as_block()


def _ranked_by_range(listed: Block, node_count: int, cuts: Ints) -> list[tuple[Block, Block]]:
    """For each range of nodes, views of the degrees and of their ranks."""
    nodes, starts, stops = listed.keys, listed.starts, listed.stops
    degrees = np.ones(len(nodes)) if listed.weights is None else listed.weights
    by_degree, by_rank = (Block(np.empty_like(nodes), None, starts, stops) for _ in range(2))
    rank_degrees(nodes, degrees, np.append(0, stops), node_count, by_degree.keys, by_rank.keys)
    runs, spans = np.arange(len(starts)), pairwise((cuts << 32).tolist())
    return [(by_degree.select(runs, *span), by_rank.select(runs, *span)) for span in spans]


def _moments(pieces: list[tuple[Block, Block]], layers: int) -> Floats:
    """The sums of ``add_moments`` over a range of nodes, for each snapshot."""
    blocks = [block for block, _ in pieces]
    spans = (
        np.repeat(np.arange(len(blocks)), [len(block.starts) for block in blocks]),
        np.concatenate([block.starts for block in blocks]),
        np.concatenate([block.stops for block in blocks]),
    )
    by_degree, by_rank = (
        view_runs([block.keys for block in side], *spans) for side in zip(*pieces, strict=True)
    )
    moments = np.zeros((len(by_degree.sizes) // layers, 3, layers, layers + 1))
    for time, sums in enumerate(moments):
        add_moments(by_degree, by_rank, time * layers, sums)
    return moments


def _finish(counts: Ints, samples: Ints, moments: Floats, node_count: int) -> dict[str, Array]:
    most = samples.max()
    repeats = most // samples if samples.min() < most else 1  # Undirected pairs may count twice.
    overlap, edges = counts[:, :, 1, :-1], counts[:, :, 1, -1].astype(float)
    first, second = edges[:, :, None], edges[:, None, :]
    lower, sums = moments[..., :-1], moments[..., -1]
    products = np.maximum(lower, lower.swapaxes(2, 3))  # By [time, kind, a, b]; none is negative.
    covariances = node_count * products - sums[..., :, None] * sums[..., None, :]
    variances = np.diagonal(covariances, axis1=2, axis2=3)
    with np.errstate(invalid="ignore", divide="ignore"):
        scales = np.sqrt(variances[..., :, None] * variances[..., None, :])
        pearson = np.where(scales > 0, covariances / scales, np.nan).clip(-1, 1)
        return {
            "overlap": overlap // repeats if np.ndim(repeats) else overlap.copy(),
            "expected_overlap": first * second / (most * repeats),
            "jaccard": overlap / (first + second - overlap),
            "overlap_share": overlap / first,
            "shared_nodes": products[:, 0].astype(np.int64),
            "activity_correlation": pearson[:, 0],
            "degree_correlation": pearson[:, 1],
            "degree_rank_correlation": pearson[:, 2],
        }
