"""A sample of a table's rows, from before they were put into periods and added up.

It holds the rows with the smallest hashes. So two tables that share a row both sample it or both
leave it out, whatever their order and partitions, and a store can tell rows that it has seen.
Stores keep these hashes, so none of them may ever change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.ingest.sampling import mark_events_below

SIZE = 1 << 16
EVERYTHING = 1 << 62  # The limit of a sample that leaves nothing out.
_EVENT_BITS = EVERYTHING - 2
COLUMNS = "events", "layers", "times", "counts", "weights"


def as_floats(times: Array) -> Floats:
    """Times on one scale: numbers as they are, and dates in microseconds from 1970."""
    numbers = times.astype("M8[us]").view(np.int64) if times.dtype.kind == "M" else times
    return numbers.astype(np.float64)


def mixed(words: Array) -> Ints:
    """Hashes of 64-bit values."""
    bits = words.view(np.uint64)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x2545F4914F6CDD1D)
    bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0x5851F42D4C957F2D)
    return np.asarray((bits ^ bits >> np.uint64(32)).view(np.int64))


def weight_hashes(weights: Floats) -> Ints:
    """Of the first eight digits or so, which survive being written as text."""
    return mixed((weights.view(np.int64) + (1 << 23)) >> 24)


@dataclass(frozen=True, eq=False)
class RowSample:
    """An event is a pair of nodes at an exact time. There is an entry for each event and layer."""

    events: Ints  # Hashes, all below ``limit``. The lowest bit is the direction.
    layers: Ints  # Hashes of their labels.
    times: Floats
    counts: Ints  # Of rows.
    weights: Ints  # Sums of the rows' ``weight_hashes``.
    limit: int  # Even, so that both directions of an event are sampled together.

    @property
    def keys(self) -> Ints:
        return mixed(self.events) + self.layers

    def take(self, entries: Array) -> "RowSample":
        return replace(self, **{name: getattr(self, name)[entries] for name in COLUMNS})

    def below(self, limit: int) -> "RowSample":
        if limit >= self.limit:
            return self
        return replace(self.take(np.flatnonzero(self.events < limit)), limit=limit)

    def tidied(self) -> "RowSample":
        """With equal entries added up, and ``SIZE`` entries at most."""
        entry_of, keys = pd.factorize(self.keys)
        sample = self
        if len(keys) < len(entry_of):
            one_of_each = np.empty(len(keys), np.int64)
            one_of_each[entry_of] = np.arange(len(entry_of))
            counts, weights = np.zeros((2, len(keys)), np.int64)
            np.add.at(counts, entry_of, self.counts)
            np.add.at(weights, entry_of, self.weights)
            sample = replace(self.take(one_of_each), counts=counts, weights=weights)
        if len(keys) <= SIZE:
            return sample
        return sample.below(int(np.partition(sample.events, SIZE)[SIZE]) & -2)


def merged(samples: Sequence[RowSample]) -> RowSample:
    """The sample of several tables together."""
    limit = min(sample.limit for sample in samples)
    parts = [sample.below(limit) for sample in samples]
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS}
    return RowSample(**columns, limit=limit).tidied()


def events_of(sources: Ints, targets: Ints, times: Ints) -> Ints:
    """From the hashes of each row's ends and time."""
    return (sources + targets + times) & _EVENT_BITS | (sources < targets)


def time_hashes(times: Floats) -> Ints:
    return mixed(times + 0.0)  # Adding 0 turns -0.0 into 0.0.


def limit_for(count: int, rows: int) -> int:
    """The limit that about ``count`` of so many rows are below."""
    return EVERYTHING * count // max(rows, count) & -2


def sample_rows(
    ends: tuple[Ints, Ints, Ints],
    layers: tuple[Ints, Ints],
    times: tuple[Floats, Ints],
    weights: Floats | None,
) -> RowSample:
    """Each tuple has distinct values (for nodes and layers, hashes), and then the rows' codes."""
    (nodes, sources, targets), hashes = ends, time_hashes(times[0])

    def about(count: int) -> RowSample:
        limit, marks = limit_for(count, len(sources)), np.ones(len(sources), bool)
        if limit < EVERYTHING:
            codes = times[1].astype(np.int32, copy=False)
            mark_events_below(*ends, hashes, codes, _EVENT_BITS, limit, marks)
        rows = np.flatnonzero(marks)
        return RowSample(
            events_of(nodes[sources[rows]], nodes[targets[rows]], hashes[times[1][rows]]),
            layers[0][layers[1][rows]],
            times[0][times[1][rows]],
            np.ones(len(rows), np.int64),
            weight_hashes(np.ones(len(rows)) if weights is None else weights[rows]),
            limit,
        ).tidied()

    sample = about(SIZE)
    # Where the same events come again and again, it takes more rows to see enough of them.
    is_thin = sample.limit < EVERYTHING and len(sample.events) < SIZE // 64
    return about(16 * SIZE) if is_thin else sample
