"""The edges of a generated network, for any cells and any range of keys."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.errors import OptionError
from mxdask.kernels.edges.planting import Layers, Shape, fill_slots, keep_distinct
from mxdask.network.block import Block

_PILOT_RANGES, _PILOT_SLOTS, _PILOT_ROUNDS = 16, 2000, 40
_MOST_SLOTS_PER_EDGE = 10


@dataclass(frozen=True, eq=False)
class Model:
    shape: Shape
    layers: Layers
    mergers: tuple[tuple[int, int, int], ...] = ()  # Source, target and time, in order of time.

    def owners(self, cells: Ints) -> Ints:
        """For each cell, the cell that its edges belong to after the mergers so far."""
        count = len(self.layers.streams)
        times, layers = np.divmod(cells, count)
        for source, target, start in self.mergers:
            layers[(layers == source) & (times >= start)] = target
        return np.asarray(times * count + layers)

    def key_at(self, shares: Array) -> Ints:
        """The first keys of the rows that these shares of the slots lie before."""
        first, stop = self.shape.communities, self.shape.nodes
        return np.asarray(np.sqrt(first**2 + shares * (stop**2 - first**2)), np.int64) << 32

    def share_before(self, key: int) -> float:
        """The share of the slots that lie before this key's row."""
        first, stop = self.shape.communities, self.shape.nodes
        return min(max(((key >> 32) ** 2 - first**2) / (stop**2 - first**2), 0), 1)

    def block(self, cells: Ints, low: int, high: int) -> Block:
        """The keys in [low, high), with a run for each cell."""
        slots = self.shape.slots
        # A slot more at each end allows for rounding.
        first = max(math.floor(self.share_before(low) * slots) - 1, 0)
        stop = min(math.ceil(self.share_before(high + (1 << 32) - 1) * slots) + 1, slots)
        width = max(stop - first, 0)
        members, counts = self._members(cells)
        times, layers = np.divmod(members, len(self.layers.streams))
        rows = np.empty((len(members), width), np.int64)
        fill_slots(self.shape, self.layers, layers, times, first, rows)
        rows.sort(axis=1)
        keys, offsets = rows.ravel(), np.append(0, counts.cumsum()) * width
        for merged in np.flatnonzero(counts > 1):
            keys[offsets[merged] : offsets[merged + 1]].sort()
        keep_distinct(keys, offsets, low, high)
        return Block(keys[: offsets[-1]], None, offsets[:-1], offsets[1:])

    def _members(self, cells: Ints) -> tuple[Ints, Ints]:
        """The cells whose edges belong to each of these, end to end, and how many each has."""
        count = len(self.layers.streams)
        if not self.mergers:
            return cells, np.ones(len(cells), np.int64)
        nearby = np.add.outer(np.unique(cells // count) * count, np.arange(count)).ravel()
        nearby = nearby[np.argsort(self.owners(nearby))]
        starts, stops = np.searchsorted(self.owners(nearby), [cells, cells + 1])
        counts = stops - starts
        places = np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)
        return nearby[places], counts


@dataclass(frozen=True, eq=False)
class BlockMaker:
    """The ``Loader`` of one chunk, whose run r is cell ``first_cell + r``."""

    model: Model
    first_cell: int
    low: int
    high: int

    def __call__(self, runs: Ints, low: int, high: int) -> Block:
        return self.model.block(
            self.first_cell + runs, int(max(low, self.low)), int(min(high, self.high))
        )


def slots_for(edges: float, model: Model) -> int:
    """How many slots give a layer this many edges, as some slots draw the same pair."""
    slots = edges
    for _ in range(_PILOT_ROUNDS):
        trial = replace(model, shape=model.shape._replace(slots=max(round(slots), 1)))
        previous, slots = slots, edges / _distinct_share(trial)
        if slots > _MOST_SLOTS_PER_EDGE * edges:
            raise OptionError(
                f"{edges:,.0f} edges in each layer and snapshot are too many for "
                f"{model.shape.nodes:,} nodes in {model.shape.communities:,} communities. "
                "Give more nodes, fewer edges or fewer communities."
            )
        if slots < 1.002 * previous:
            break
    return max(round(slots), 1)


def _distinct_share(model: Model) -> float:
    """Edges per slot, in a sample of whole rows."""
    reach = _PILOT_SLOTS / model.shape.slots / 2
    shares = []
    for index, (start, stop) in enumerate(pairwise(np.linspace(0, 1, _PILOT_RANGES + 1))):
        around = np.clip((start + stop) / 2 + np.array([-reach, reach]), 0, 1)
        low, high = (model.key_at(around) + np.array([0, 1 << 32])).tolist()
        slots = (model.share_before(high) - model.share_before(low)) * model.shape.slots
        cell = index * (len(model.layers.streams) + 1)  # Another layer and time for each range.
        shares.append(len(model.block(np.array([cell]), low, high).keys) / slots)
    return float(np.mean(shares))
