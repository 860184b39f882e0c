"""Edges as flat arrays: what the workers hold and the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.errors import InputError
from mxdask.kernels.edges.keys import END_OF_KEYS, FIRST_PAIR
from mxdask.kernels.edges.renaming import renamed
from mxdask.kernels.edges.runs import UnsortedEdges, copy_runs, seek, sort_runs

_QUANTILES = 32


class Edges(NamedTuple):
    """One layer in one snapshot, or its part in one shard. No weights means that all are 1."""

    keys: Ints
    weights: Floats | None


class BlockStatistics(NamedTuple):
    """What the client needs to know about a block in order to plan."""

    edges: Ints  # By run.
    loops: Ints
    quantiles: Ints  # Keys that cut the block into about equal parts.
    weighted: bool


def finite(sums: Floats) -> Floats:
    if not sums.max() < np.inf:
        raise InputError("The weights of a repeated edge add up to infinity. Scale them down.")
    return sums


@dataclass(frozen=True, eq=False)
class Block:
    """Runs of sorted, distinct keys: run r is ``keys[starts[r]:stops[r]]``."""

    keys: Ints
    weights: Floats | None
    starts: Ints
    stops: Ints

    @classmethod
    def from_edges(cls, pieces: Sequence[UnsortedEdges], directed: Bools) -> tuple["Block", int]:
        """Sort edges into runs, adding repeats. Also counts the pairs listed both ways."""
        keys, weights, offsets, both_ways = sort_runs(pieces, directed)
        weights = None if weights is None else finite(weights)
        return cls(keys, weights, offsets[:-1], offsets[1:]), both_ways

    @property
    def sizes(self) -> Ints:
        return self.stops - self.starts

    def select(self, runs: Ints, low: int = 0, high: int = END_OF_KEYS) -> "Block":
        """A view of some runs' keys in [low, high)."""
        starts, stops = self.starts[runs], self.stops[runs]
        if low > 0:
            starts = seek(self.keys, starts, stops, low)
        if high < END_OF_KEYS:
            stops = seek(self.keys, starts, stops, high)
        return Block(self.keys, self.weights, starts, stops)

    def packed(self) -> "Block":
        """The same runs, end to end in arrays that hold nothing else."""
        offsets = np.concatenate([[0], np.cumsum(self.sizes)])
        if offsets[-1] == len(self.keys) and np.array_equal(offsets[:-1], self.starts):
            return self
        return end_to_end([self], np.arange(len(self.starts)))

    def where(self, kept: Bools) -> "Block":
        """Some of a packed block's edges."""
        rows = np.flatnonzero(kept)
        weights = None if self.weights is None else self.weights[rows]
        return Block(self.keys[rows], weights, *np.searchsorted(rows, [self.starts, self.stops]))

    def rekeyed(self, directed: Bools, new_ids: Ints | None) -> "Block":
        """With other ids for the nodes, and with no direction in the runs that are not directed."""
        block = self.packed()
        keys = block.keys
        if new_ids is not None:
            keys = renamed(keys, new_ids)
        runs = np.repeat(np.arange(len(directed), dtype=np.int32), block.sizes)
        return Block.from_edges([UnsortedEdges.of(runs, keys, block.weights)], directed)[0]

    def statistics(self) -> BlockStatistics:
        block = self.packed()
        loops = seek(block.keys, block.starts, block.stops, FIRST_PAIR) - block.starts
        sample = np.sort(block.keys[:: len(block.keys) // (64 * _QUANTILES) | 1])
        quantiles = sample[:: max(len(sample) // _QUANTILES, 1)] & -2
        return BlockStatistics(block.sizes, loops, quantiles, block.weights is not None)

    def __reduce__(self) -> tuple[Any, ...]:
        # Of a view, only the selected edges travel or spill.
        block = self.packed()
        return Block, (block.keys, block.weights, block.starts, block.stops)

    def __sizeof__(self) -> int:
        """Dask trusts this when it spills and when it places tasks."""
        return int(self.sizes.sum()) * (8 if self.weights is None else 16) + 16 * len(self.starts)


def end_to_end(blocks: Sequence[Block], order: Ints) -> Block:
    """Some of the blocks' runs, which are numbered through all blocks, packed in this order."""
    sizes = np.concatenate([block.sizes for block in blocks])
    offsets = np.concatenate([[0], np.cumsum(sizes[order])])
    places = np.zeros(len(sizes), np.int64)
    places[order] = offsets[:-1]
    keys = np.empty(offsets[-1], np.int64)
    weights = np.ones(len(keys)) if any(b.weights is not None for b in blocks) else None
    ends = np.cumsum([len(block.starts) for block in blocks])
    for block, own in zip(blocks, np.split(places, ends[:-1]), strict=True):
        copy_runs(block.keys, block.starts, block.stops, keys, own)
        if weights is not None and block.weights is not None:
            copy_runs(block.weights, block.starts, block.stops, weights, own)
    return Block(keys, weights, offsets[:-1], offsets[1:])
