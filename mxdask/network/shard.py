"""What a task sees of a network: one range of keys, in the cells that it asked for.

A cell is one layer in one snapshot. Where a cell is one stored run, it is read in place. Where it
is several (after an aggregation or an append), they are merged here, in the task that needs them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.views import RunViews, view_runs
from mxdask.kernels.edges.keys import FIRST_PAIR
from mxdask.kernels.edges.renaming import flag_nodes
from mxdask.kernels.edges.runs import merge_runs
from mxdask.network.block import Block, Edges, end_to_end, finite

_NO_EDGES = Block(np.empty(0, np.int64), None, np.empty(0, np.int64), np.empty(0, np.int64))


class Placement(NamedTuple):
    """For each run of a block: the cell that it belongs to, and whether its edges are undirected
    ones that the cell needs as two arcs."""

    cells: Ints
    mirrored: Bools


@dataclass(frozen=True, eq=False)
class Shard:
    """Cell c is ``blocks[block_of[c]].keys[starts[c]:stops[c]]``."""

    blocks: list[Block]
    block_of: Ints
    starts: Ints
    stops: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, cell: int) -> Edges:
        block, span = self.blocks[self.block_of[cell]], slice(self.starts[cell], self.stops[cell])
        return Edges(block.keys[span], None if block.weights is None else block.weights[span])

    @property
    def sizes(self) -> Ints:
        return self.stops - self.starts

    def views(self, weighted: bool = False) -> RunViews:
        """The cells as one argument for a kernel, a run for each."""
        keys, weights = [b.keys for b in self.blocks], [b.weights for b in self.blocks if weighted]
        return view_runs(keys, self.block_of, self.starts, self.stops, weights)

    def as_block(self) -> Block:
        """One packed block with a run for each cell."""
        views, cells = [], []
        for index, block in enumerate(self.blocks):
            own = np.flatnonzero(self.block_of == index)
            views.append(Block(block.keys, block.weights, self.starts[own], self.stops[own]))
            cells.append(own)
        return end_to_end(views, np.argsort(np.concatenate(cells)))

    def linked(self, node_count: int) -> Bools:
        """By node, whether it has an edge here."""
        has_edge = np.zeros(node_count, bool)
        flag_nodes(self.as_block().keys, has_edge)
        return has_edge

    def rekeyed(self, directed: Bools, new_ids: Ints | None) -> "Shard":
        block = self.as_block().rekeyed(directed, new_ids)
        return Shard([block], np.zeros(len(self), np.int64), block.starts, block.stops)


def assemble(blocks: list[Block], placements: list[Placement], cell_count: int) -> Shard:
    """Put the blocks' runs in their cells."""
    runs_in_cell = np.zeros(cell_count, np.int64)
    for block, (cells, mirrored) in zip(blocks, placements, strict=True):
        np.add.at(runs_in_cell, cells, (block.sizes > 0) * (1 + mirrored))
    block_of = np.full(cell_count, len(blocks))
    starts, stops = np.zeros(cell_count, np.int64), np.zeros(cell_count, np.int64)
    unmerged = []
    for index, (block, (cells, mirrored)) in enumerate(zip(blocks, placements, strict=True)):
        filled = block.sizes > 0
        alone = filled & (runs_in_cell[cells] == 1)
        own = cells[alone]
        block_of[own], starts[own], stops[own] = index, block.starts[alone], block.stops[alone]
        shared = np.flatnonzero(filled & ~alone)
        if len(shared):
            unmerged.append((block.select(shared), Placement(cells[shared], mirrored[shared])))
    merged = _merge(unmerged, cell_count) if unmerged else _NO_EDGES
    if unmerged:
        own = runs_in_cell > 1
        starts[own], stops[own] = merged.starts[own], merged.stops[own]
    return Shard([*blocks, merged], block_of, starts, stops)


def _merge(parts: list[tuple[Block, Placement]], cell_count: int) -> Block:
    blocks = [block for block, _ in parts]
    cells = [placement.cells for _, placement in parts]
    for block, placement in parts:
        if placement.mirrored.any():
            arcs = block.select(np.flatnonzero(placement.mirrored), low=FIRST_PAIR).packed()
            blocks.append(Block(arcs.keys | 1, arcs.weights, arcs.starts, arcs.stops))
            cells.append(placement.cells[placement.mirrored])
    cell_of_run = np.concatenate(cells)
    filled = np.flatnonzero(np.concatenate([block.sizes for block in blocks]))
    order = filled[np.argsort(cell_of_run[filled], kind="stable")]
    joined, cell_of_run = end_to_end(blocks, order), cell_of_run[order]
    seams = joined.starts[1:][np.diff(cell_of_run) == 0]
    keys, weights, bounds = joined.keys, joined.weights, np.append(joined.starts, len(joined.keys))
    if (keys[seams - 1] >= keys[seams]).any():  # Else they are neighbouring ranges.
        given = np.ones(len(keys)) if weights is None else weights
        keys, sums, bounds, cell_of_run = merge_runs(keys, given, bounds, cell_of_run)
        weights = None if weights is None and len(keys) == joined.stops[-1] else finite(sums)
    offsets = bounds[np.searchsorted(cell_of_run, np.arange(cell_count + 1))]
    return Block(keys, weights, offsets[:-1], offsets[1:])
