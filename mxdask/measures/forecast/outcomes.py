"""The ties of the snapshot that is forecast, which only training and scoring may see."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints, distinct
from mxdask.execution.tasks import Task, add, combine, constant, inline, task
from mxdask.kernels.forecast.ties import CHANNEL_BITS, layer_of, lots, pair_of_key
from mxdask.kernels.random import stream_for
from mxdask.measures.forecast.past import shard_edges
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards


class Codes(NamedTuple):
    """Numbers made from labels, for random draws."""

    nodes: Ints
    layers: Ints


def codes_of(layout: Layout) -> Task:
    return constant("codes", Codes(label_hashes(layout.nodes), label_hashes(layout.layers)))


class Outcome:
    """Tasks about one snapshot's ties. ``counts`` is their number in each layer."""

    def __init__(self, layout: Layout, time: int, codes: Task) -> None:
        self._codes, self._label = codes, layout.timeline.seed_label(time)
        budget = shard_edges(layout.snapshot_edges[time])
        self._shards = shards(layout, layout.cells([time]).ravel(), budget, self_loops=False)
        sizes = [task("count-ties", getattr, shard, "sizes") for shard in self._shards]
        self.counts = combine("add-ties", add, sizes)

    def stream(self, purpose: str) -> int:
        return stream_for("forecast", purpose, self._label)

    def sample(self, rates: Task | Floats, purpose: str) -> Task:
        """Sorted ties, each kept with its layer's rate."""
        drawing = rates, self.stream(purpose), self._codes
        parts = [task("sample-ties", thinned, inline(_ties, s), *drawing) for s in self._shards]
        return combine("join-ties", distinct, parts)

    def happened(self, ties: Task) -> Task:
        """Whether each of some ties is in the snapshot."""
        parts = [task("find-ties", is_among, ties, inline(_ties, s)) for s in self._shards]
        return combine("join-found", add, parts)


def thinned(ties: Ints, rates: Floats, stream: int, codes: Codes) -> Ints:
    return ties[lots(ties, stream, *codes) < rates[layer_of(ties)]]


def is_among(values: Ints, ordered: Ints) -> Bools:
    return np.searchsorted(ordered, values) < np.searchsorted(ordered, values, side="right")


def _ties(shard: Shard) -> Ints:
    block = shard.as_block()
    channels = np.repeat(2 * np.arange(len(shard)), block.sizes) + (block.keys & 1)
    return np.sort(pair_of_key(block.keys) << CHANNEL_BITS | channels)
