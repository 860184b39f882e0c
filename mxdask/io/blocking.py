"""Sending parsed rows to their blocks, on Dask's shuffle, and sorting them there."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.errors import LimitError
from mxdask.execution.jobs import Job, constant, graph_of, job, partitions_of
from mxdask.execution.scheduler import active_client, compute, persist
from mxdask.execution.settings import setting
from mxdask.io.labels import positions_in
from mxdask.io.parsing import Parsed
from mxdask.kernels.keys import END_OF_KEYS, arc_keys
from mxdask.network.block import Block, Census
from mxdask.network.layout import Chunk
from mxdask.network.reblocking import Extent, catalogue
from mxdask.network.sharding import consecutive_groups, quantile_cuts
from mxdask.network.timeline import Timeline

MAX_SPREAD = 50_000_000


class Vocabulary(NamedTuple):
    nodes: pa.Array
    layers: pa.Array
    timeline: Timeline


class _Plan(NamedTuple):
    """Snapshots are grouped, and each group's keys are cut into blocks."""

    group_of_time: Ints
    cuts: list[Ints]  # By group.

    @property
    def ranges(self) -> list[tuple[int, int]]:
        return [ends for cuts in self.cuts for ends in pairwise([0, *cuts.tolist(), END_OF_KEYS])]

    def block_of(self, times: Ints, keys: Ints) -> Ints:
        first_blocks = np.cumsum([0, *(len(cuts) + 1 for cuts in self.cuts)], dtype=np.int32)
        groups = self.group_of_time[times]
        blocks: Ints = first_blocks[groups]
        for group in np.flatnonzero(np.bincount(groups)):
            if len(self.cuts[group]):
                own = groups == group
                blocks[own] += np.searchsorted(self.cuts[group], keys[own], side="right")
        return blocks


def sorted_blocks(
    parts: list[Job],
    samples: Sequence[tuple[Parsed, float]],
    vocabulary: Vocabulary,
    directed: Bools,
) -> tuple[list[Chunk], Array, int]:
    """The chunks and runs of a layout, and how many edges were listed both ways."""
    plan = _plan(samples, vocabulary)
    weighted = any(sample.weights is not None for sample, _ in samples)
    shared = constant("labels", (vocabulary, plan))
    frames = [job("encode-rows", _frame, part, shared, weighted) for part in parts]
    if len(plan.ranges) == 1:
        shuffled = [frames]
    else:
        shuffled = [[frame] for frame in _shuffled(frames, len(plan.ranges), weighted)]
    built = [job("sort-edges", _build, frames, directed) for frames in shuffled]
    parts_of_built = [job("make-block", itemgetter(i), each) for i in (0, 1) for each in built]
    held = persist(parts_of_built, "Sorting")
    blocks, facts = held[: len(built)], compute(held[len(built) :])
    cells, censuses, both_ways = zip(*facts, strict=True)
    extents = [Extent(own, *ends) for own, ends in zip(cells, plan.ranges, strict=True)]
    return *catalogue(blocks, extents, censuses, directed), sum(both_ways)


def _spread(part: Parsed, timeline: Timeline) -> tuple[Parsed, Ints]:
    """The rows and their snapshots. An interval becomes a row in each snapshot that it spans."""
    if part.times is None:
        return part, np.zeros(len(part.sources), np.int64)
    snapshots = timeline.snapshot_of(part.times.values)
    firsts = snapshots[part.times.codes]
    if part.ends is None:
        return part, firsts
    spans = np.append(snapshots, len(timeline) - 1)[part.ends] - firsts + 1
    if spans.sum() > MAX_SPREAD:
        raise LimitError(
            f"{len(spans):,} intervals make {spans.sum():,} edges over {len(timeline):,} "
            f"snapshots, and the limit for one partition is {MAX_SPREAD:,}. Look for a mistyped "
            "end, give a longer period, or lower the setting mxdask.partition-rows."
        )
    rows = np.repeat(np.arange(len(spans)), spans)
    return part.take(rows), np.arange(len(rows)) + (firsts + spans - np.cumsum(spans))[rows]


def _keys(part: Parsed, nodes: Ints) -> Ints:
    """Each row's key, given the ids of the partition's nodes."""
    return arc_keys(nodes[part.sources], nodes[part.targets])


def _plan(samples: Sequence[tuple[Parsed, float]], vocabulary: Vocabulary) -> _Plan:
    size, snapshots = setting("block-edges"), len(vocabulary.timeline)
    spread = [(*_spread(sample, vocabulary.timeline), mass) for sample, mass in samples]
    if sum(len(times) * mass for _, times, mass in spread) <= size:
        return _Plan(np.zeros(snapshots, np.int64), [np.empty(0, np.int64)])
    times, keys, masses = _encode_samples(spread, vocabulary)
    order = np.argsort(times, kind="stable")
    times, keys, masses = times[order], keys[order], masses[order]
    groups = consecutive_groups(np.bincount(times, masses, snapshots), size)
    all_cuts, cuts = [], np.empty(0, np.int64)
    for group in groups:
        own = slice(*np.searchsorted(times, [group.start, group.stop]))
        loads = np.bincount(
            np.searchsorted(cuts, keys[own], side="right"), masses[own], len(cuts) + 1
        )
        needed = int(np.ceil(loads.sum() / size))
        # Keep the last snapshot's cuts while they serve: aligned blocks are compared in place.
        if loads.max() > 1.25 * size or len(loads) > 2 * needed:
            cuts = quantile_cuts(keys[own], masses[own], needed)
        all_cuts.append(cuts)
    return _Plan(np.repeat(np.arange(len(groups)), [len(group) for group in groups]), all_cuts)


def _encode_samples(
    samples: Sequence[tuple[Parsed, Ints, float]], vocabulary: Vocabulary
) -> tuple[Ints, Ints, Floats]:
    # One look-up for all samples, as each look-up hashes every node.
    labels = [sample.nodes.cast(vocabulary.nodes.type) for sample, _, _ in samples]
    positions = positions_in(vocabulary.nodes, pa.concat_arrays(labels))
    offsets = np.cumsum([len(nodes) for nodes in labels])
    encoded = [
        (times, _keys(sample, nodes), np.full(len(times), mass))
        for (sample, times, mass), nodes in zip(
            samples, np.split(positions, offsets[:-1]), strict=True
        )
    ]
    times, keys, masses = map(np.concatenate, zip(*encoded, strict=True))
    return times, keys, masses


def _frame(part: Parsed, shared: tuple[Vocabulary, _Plan], weighted: bool) -> pd.DataFrame:
    vocabulary, plan = shared
    part, times = _spread(part, vocabulary.timeline)
    keys = _keys(part, positions_in(vocabulary.nodes, part.nodes))
    layers = np.empty(0, np.int32)
    if len(keys):
        layers = positions_in(vocabulary.layers, part.layers.values)[part.layers.codes]
    columns: dict[str, Array] = {
        "block": plan.block_of(times, keys),
        "cell": times * len(vocabulary.layers) + layers,
        "key": keys,
    }
    if weighted:
        columns["weight"] = np.ones(len(keys)) if part.weights is None else part.weights
    return pd.DataFrame(columns, copy=False)


def _shuffled(frames: list[Job], blocks: int, weighted: bool) -> list[Job]:
    import dask.dataframe
    from dask.delayed import Delayed

    kinds = {"block": "i4", "cell": "i8", "key": "i8"} | ({"weight": "f8"} if weighted else {})
    meta = pd.DataFrame({name: np.empty(0, kind) for name, kind in kinds.items()})
    delayed = [Delayed(frame.key, graph_of([frame])) for frame in frames]
    table = dask.dataframe.from_delayed(delayed, meta, verify_meta=False)
    # On threads, the default shuffle would go through the disk.
    method = "tasks" if active_client() is None else None
    divisions = list(range(blocks + 1))
    return partitions_of(table.set_index("block", divisions=divisions, shuffle_method=method))


def _build(frames: list[pd.DataFrame], directed: Bools) -> tuple[Block, tuple[Ints, Census, int]]:
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    runs, cells = pd.factorize(frame["cell"].to_numpy(), sort=True)
    weights = frame["weight"].to_numpy() if "weight" in frame else None
    keys = frame["key"].to_numpy()
    block, both_ways = Block.from_edges(runs, keys, weights, directed[cells % len(directed)])
    return block, (cells, block.census(), both_ways)
