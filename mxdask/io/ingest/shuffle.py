"""Sending parsed rows to their blocks, and sorting them there."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools, Ints
from mxdask.errors import LimitError
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, constant, exchange, task
from mxdask.io.ingest.factorizing import LabelIndex
from mxdask.io.ingest.labels import positions_in
from mxdask.io.ingest.partitions import ParsedPartition
from mxdask.kernels.edges.keys import END_OF_KEYS
from mxdask.kernels.edges.runs import UnsortedEdges
from mxdask.kernels.ingest.routing import (
    add_counts,
    encode_cells,
    encode_keys,
    find_blocks,
    group_by_block,
)
from mxdask.network.block import Block, BlockStatistics
from mxdask.network.layout import Chunk
from mxdask.network.reblocking import Extent, catalogue
from mxdask.network.sharding import consecutive_groups, quantile_cuts
from mxdask.network.timeline import Timeline

Columns: TypeAlias = dict[str, Array]

MAX_SPREAD = 50_000_000


class Vocabulary(NamedTuple):
    nodes: pa.Array
    layers: pa.Array
    timeline: Timeline


class _BlockBounds(NamedTuple):
    """Snapshots are grouped, and each group's keys are cut into blocks."""

    group_of_time: Ints
    cuts: list[Ints]  # By group.

    @property
    def ranges(self) -> list[tuple[int, int]]:
        return [ends for cuts in self.cuts for ends in pairwise([0, *cuts.tolist(), END_OF_KEYS])]

    def block_of(self, times: Ints, keys: Ints) -> Ints:
        counts = np.array([len(cuts) + 1 for cuts in self.cuts])
        blocks = np.zeros(len(keys), np.int32)
        if counts.sum() > 1:
            firsts, lows = np.cumsum(counts) - counts, np.array([low for low, _ in self.ranges])
            groups = self.group_of_time
            find_blocks(times, keys, firsts[groups], counts[groups], lows, blocks)
        return blocks


class _Encoding(NamedTuple):
    """What turns a partition's rows into cells and keys."""

    nodes: LabelIndex
    layers: pa.Array
    timeline: Timeline
    bounds: _BlockBounds
    weighted: bool


def sorted_blocks(
    parts: list[Task],
    samples: Sequence[tuple[ParsedPartition, float]],
    vocabulary: Vocabulary,
    directed: Bools,
) -> tuple[list[Chunk], Array, int]:
    """The chunks and runs of a layout, and how many edges were listed both ways."""
    nodes = LabelIndex(vocabulary.nodes)
    bounds = _block_bounds(samples, nodes, vocabulary.timeline)
    weighted = any(sample.weights is not None for sample, _ in samples)
    encoding = constant(
        "labels", _Encoding(nodes, vocabulary.layers, vocabulary.timeline, bounds, weighted)
    )
    routed = [task("encode-rows", _by_block, part, encoding) for part in parts]
    arrived = exchange("rows", routed, len(bounds.ranges), _concatenated)
    built = [task("sort-edges", _build, pieces, directed) for pieces in arrived]
    parts_of_built = [task("make-block", itemgetter(i), each) for i in (0, 1) for each in built]
    held = persist(parts_of_built, "Sorting")
    facts = compute(held[len(built) :])
    cells, by_block, both_ways = zip(*facts, strict=True)
    extents = [Extent(own, *ends) for own, ends in zip(cells, bounds.ranges, strict=True)]
    return *catalogue(held[: len(built)], extents, by_block, directed), sum(both_ways)


def _spread(part: ParsedPartition, timeline: Timeline) -> tuple[ParsedPartition, Ints]:
    """The rows and their snapshots. An interval becomes a row in each snapshot that it spans."""
    if part.times is None:
        return part, np.zeros(len(part.sources), np.int32)
    snapshots = timeline.snapshot_of(part.times.values).astype(np.int32)
    firsts = snapshots[part.times.codes]
    if part.ends is None:
        return part, firsts
    spans = np.append(snapshots, len(timeline) - 1)[part.ends] - firsts + 1
    if part.stops_short is not None:  # One that ends as it starts is an instant, and stays.
        spans = np.maximum(spans - part.stops_short, 1)
    if spans.sum() > MAX_SPREAD:
        raise LimitError(
            f"{len(spans):,} intervals make {spans.sum():,} edges over {len(timeline):,} "
            f"snapshots, and the limit for one partition is {MAX_SPREAD:,}. Look for a mistyped "
            "end, give a longer period, or lower the setting mxdask.partition-rows."
        )
    rows = np.repeat(np.arange(len(spans)), spans)
    times = np.arange(len(rows)) + (firsts + spans - np.cumsum(spans))[rows]
    return part.take(rows), times.astype(np.int32)


def _keys(part: ParsedPartition, nodes: LabelIndex) -> Ints:
    keys = np.empty(len(part.sources), np.int64)
    encode_keys(part.sources, part.targets, nodes.positions(part.nodes), keys)
    return keys


def _block_bounds(
    samples: Sequence[tuple[ParsedPartition, float]], nodes: LabelIndex, timeline: Timeline
) -> _BlockBounds:
    size, snapshots = setting("block-edges"), len(timeline)
    spread = [(*_spread(sample, timeline), mass) for sample, mass in samples]
    if sum(len(times) * mass for _, times, mass in spread) <= size:
        return _BlockBounds(np.zeros(snapshots, np.int64), [np.empty(0, np.int64)])
    encoded = [(t, _keys(sample, nodes), np.full(len(t), mass)) for sample, t, mass in spread]
    times, keys, masses = map(np.concatenate, zip(*encoded, strict=True))
    order = np.argsort(times, kind="stable")
    times, keys, masses = times[order], keys[order], masses[order]
    groups = consecutive_groups(np.bincount(times, masses, snapshots), size)
    all_cuts: list[Ints] = []
    cuts: Ints = np.empty(0, np.int64)
    for group in groups:
        own = slice(*np.searchsorted(times, [group.start, group.stop]))
        loads = np.bincount(
            np.searchsorted(cuts, keys[own], side="right"), masses[own], len(cuts) + 1
        )
        needed = int(np.ceil(loads.sum() / size))
        needed += needed % 2 * (needed > 1)  # An odd block would leave a thread idle.
        # Keep the last snapshot's cuts while they serve: aligned blocks are compared in place.
        if loads.max() > 1.25 * size or len(loads) > 2 * needed:
            cuts = quantile_cuts(keys[own], masses[own], needed)
        all_cuts.append(cuts)
    return _BlockBounds(
        np.repeat(np.arange(len(groups)), [len(group) for group in groups]), all_cuts
    )


def _encoded(part: ParsedPartition, encoding: _Encoding) -> tuple[Ints, Columns]:
    """Each row's block, and its cell, key and weight."""
    part, times = _spread(part, encoding.timeline)
    keys = _keys(part, encoding.nodes)
    cell_count = len(encoding.timeline) * len(encoding.layers)
    cells = np.empty(len(keys), "i4" if cell_count < 2**31 else "i8")
    if len(keys):
        layers = positions_in(encoding.layers, part.layers.values)
        encode_cells(times, part.layers.codes, layers, len(encoding.layers), cells)
    columns: Columns = {"cell": cells, "key": keys}
    if encoding.weighted:
        columns["weight"] = np.ones(len(keys)) if part.weights is None else part.weights
    return encoding.bounds.block_of(times, keys), columns


def _by_block(part: ParsedPartition, encoding: _Encoding) -> list[Columns]:
    """A partition's rows for each block."""
    blocks, columns = _encoded(part, encoding)
    sizes = np.zeros(len(encoding.bounds.ranges), np.int64)
    add_counts(blocks, sizes)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    pieces: list[Columns] = [{} for _ in sizes]
    for name, column in columns.items():
        grouped = column
        if np.count_nonzero(sizes) > 1:
            grouped = np.empty_like(column)
            group_by_block(column, blocks, starts, grouped)
        for piece, rows in zip(pieces, np.split(grouped, starts[1:-1]), strict=True):
            # A view would keep the whole column in memory after the other pieces are spilled.
            piece[name] = rows if len(rows) == len(column) else rows.copy()
    return pieces


def _concatenated(pieces: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _build(
    pieces: list[Columns], directed: Bools
) -> tuple[Block, tuple[Ints, BlockStatistics, int]]:
    runs, cells = _runs([piece["cell"] for piece in pieces])
    edges = [
        UnsortedEdges.of(own, p["key"], p.get("weight"))
        for own, p in zip(runs, pieces, strict=True)
    ]
    block, both_ways = Block.from_edges(edges, directed[cells % len(directed)])
    return block, (cells, block.statistics(), both_ways)


def _runs(pieces: list[Ints]) -> tuple[list[Ints], Ints]:
    """Each row's run, and each run's cell. Where the cells are few, runs may be empty."""
    ends = [int(end) for cells in pieces if len(cells) for end in (cells.min(), cells.max())]
    first, last = min(ends, default=0), max(ends, default=0)
    if 64 * (last - first) < sum(map(len, pieces)):
        return [cells - first if first else cells for cells in pieces], np.arange(first, last + 1)
    runs, filled = pd.factorize(np.concatenate(pieces), sort=True)
    return np.split(
        runs, np.cumsum([len(cells) for cells in pieces[:-1]], dtype=int)
    ), filled.astype(np.int64)
