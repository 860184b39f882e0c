"""Cutting cells into shards, the unit of work that every measure maps over."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, inline, task
from mxdask.kernels.edges.keys import END_OF_KEYS, FIRST_PAIR
from mxdask.network.block import Block
from mxdask.network.layout import Chunk, Layout
from mxdask.network.shard import Placement, Shard, assemble
from mxdask.network.subnetwork import ChunkAmong, among


class _Need(NamedTuple):
    """The part of one chunk that is wanted."""

    chunk: Chunk
    runs: Ints
    placement: Placement
    edges: int


def shards(
    layout: Layout,
    cells: Ints,
    max_edges: float = np.inf,
    *,
    ordered: bool = False,
    undirected: bool = False,
    self_loops: bool = True,
    anonymous: bool = False,
) -> list[Task]:
    """Inline tasks that each give a ``Shard`` of the cells, of about ``max_edges`` at most.

    A pair of nodes is in the same shard in every cell. Keys hold positions in ``layout.nodes``.

    Args:
        ordered: Give every undirected edge as its two arcs.
        undirected: Give the two arcs of a pair as one edge, with their weights added.
        self_loops: Whether to give them.
        anonymous: The caller only tells pairs apart and never asks who the nodes are, so any
            numbering will do. After an append, that spares a sort.
    """
    found = [shard for _, _, shard in ranged_shards(layout, cells, max_edges, ordered, self_loops)]
    positions, directed = None if anonymous else layout.shared_positions, layout.is_directed(cells)
    if positions is None and not (undirected and directed.any()):
        return found
    keeps_direction = (directed | ordered) & (not undirected)
    return [inline(Shard.rekeyed, shard, keeps_direction, positions) for shard in found]


def whole(layout: Layout, cells: Ints, **options: bool) -> Task:
    """An inline task that gives all of the cells' edges as one ``Shard``. See ``shards``."""
    return shards(layout, cells, **options)[0]


def ranged_shards(
    layout: Layout, cells: Ints, max_edges: float, ordered: bool = False, self_loops: bool = True
) -> Iterator[tuple[int, int, Task]]:
    """Shards with stored ids in their keys, each after its range of keys, [low, high)."""
    needs = _needs(layout, cells, ordered)
    lows = np.array([need.chunk.low for need in needs], np.int64)
    highs = np.array([need.chunk.high for need in needs], np.int64)
    start = 0 if self_loops else FIRST_PAIR
    cuts = [cut for cut in _cuts(needs, max_edges).tolist() if cut > start]
    for low, high in pairwise([start, *cuts, END_OF_KEYS]):
        overlapping = [needs[i] for i in np.flatnonzero((lows < high) & (highs > low))]
        blocks = [_selection(need, low, high) for need in overlapping]
        placements = [need.placement for need in overlapping]
        yield low, high, inline(assemble, blocks, placements, len(cells))


def consecutive_groups(sizes: Array, budget: float, most: int | None = None) -> list[range]:
    """Split items into ranges whose sizes add up to ``budget`` at most, or that are one item."""
    before = np.concatenate([[0], np.cumsum(sizes)])
    groups, start = [], 0
    while start < len(sizes):
        fitting = int(np.searchsorted(before, before[start] + budget, side="right")) - 1
        stop = max(start + 1, min(fitting, start + (most or len(sizes))))
        groups.append(range(start, stop))
        start = stop
    return groups


def quantile_cuts(keys: Ints, masses: Array, parts: int) -> Ints:
    """Even keys that cut a weighted sample of keys into about equal parts."""
    order = np.argsort(keys, kind="stable")
    middles = np.cumsum(masses[order]) - masses[order] / 2
    places = np.searchsorted(middles, np.arange(1, parts) * masses.sum() / parts)
    cuts = np.unique(keys[order][np.minimum(places, len(keys) - 1)] & -2)
    return np.asarray(cuts[cuts > 0])


def _needs(layout: Layout, cells: Ints, ordered: bool) -> list[_Need]:
    rows, positions = layout.runs_in(cells)
    mirrored = (layout.directed[rows["layer"]] | ordered) & ~rows["directed"]
    chunks, runs, edges = rows["chunk"], rows["run"], rows["edges"]
    order = np.argsort(chunks, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1) if len(rows) else []
    return [
        _Need(
            layout.chunks[chunks[own[0]]],
            runs[own],
            Placement(positions[own], mirrored[own]),
            int(edges[own].sum()),
        )
        for own in groups
    ]


def _cuts(needs: list[_Need], max_edges: float) -> Ints:
    parts = int(np.ceil(sum(need.edges for need in needs) / max_edges))
    if parts <= 1:
        return np.empty(0, np.int64)
    # Cutting where the chunks themselves end lets each be read once.
    borders, border_of = np.unique([need.chunk.low for need in needs], return_inverse=True)
    between = np.bincount(border_of, [need.edges for need in needs])
    aligned = all(
        np.searchsorted(borders, n.chunk.high) == i + 1
        for n, i in zip(needs, border_of, strict=True)
    )
    if not aligned:
        return _even_cuts(needs, parts)
    # A shard that spans chunks has to copy them, which pays only if they are small.
    small = between.mean() < min(max_edges, setting("block-edges")) / 4
    groups = consecutive_groups(between, max_edges if small else 0)
    cuts = [borders[[group.start for group in groups[1:]]]]
    for border in np.flatnonzero(between > 1.25 * max_edges):
        own = [needs[i] for i in np.flatnonzero(border_of == border)]
        cuts.append(_even_cuts(own, int(np.ceil(between[border] / max_edges))))
    return np.unique(np.concatenate(cuts))


def _even_cuts(needs: list[_Need], parts: int) -> Ints:
    quantiles = np.concatenate([need.chunk.quantiles for need in needs])
    masses = [np.full(len(n.chunk.quantiles), n.edges / len(n.chunk.quantiles)) for n in needs]
    return quantile_cuts(quantiles, np.concatenate(masses), parts)


def _selection(need: _Need, low: int, high: int) -> Task:
    chunk = need.chunk
    if isinstance(chunk, ChunkAmong):
        wider = _selection(need._replace(chunk=chunk.whole), *map(chunk.nodes.old_key, (low, high)))
        return inline(among, wider, chunk.nodes.shared_ids)
    if not isinstance(chunk.source, Task):
        return inline(chunk.source, need.runs, low, high)
    inside = np.count_nonzero((chunk.quantiles >= low) & (chunk.quantiles < high)) / len(
        chunk.quantiles
    )
    if chunk.edges > setting("block-edges") / 16 and need.edges * inside < chunk.edges / 4:
        # A task of its own runs beside the block, so that only the small part travels.
        return task("select-edges", Block.select, chunk.source, need.runs, low, high)
    return inline(Block.select, chunk.source, need.runs, low, high)
