"""Contingency tables: how many of each source's edges fall in each state of each target.

A target is a few runs, its members; a pair's state has bit m set if it is an edge of member m.
The keys, and the steps of a long series, are cut into tiles that fit the processor's cache. Each is
counted with bitsets, in byte lanes or by following its edges, whichever should be cheapest: all
give the same integers.
"""

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.kernels.compiler.jit import compilable, kernel, outer_loop, signed, unsigned
from mxdask.kernels.compiler.views import RunViews
from mxdask.kernels.information.bitsets import (
    count_with_bitsets,
    empty_bitsets,
    pair_number,
    set_bits_by_id,
    set_bits_by_number,
)
from mxdask.kernels.information.byte_lanes import count_in_lanes, lanes_pay, pair_numbers
from mxdask.kernels.information.tiles import (
    TILE_PAIRS,
    advance_tile,
    identify_pairs,
    sample_keys,
    tile_cuts,
)

# Rough costs in nanoseconds. Only their ratios matter, and only for speed.
_PER_POPCOUNT, _PER_EDGE, _PER_SHARED_EDGE = 0.08, 8.0, 1.5
_FEW_TILES = 10


def count_states(views: RunViews, sources: Ints, targets: Ints, ordered: bool) -> Ints:
    """Count pairs as ``counts[step, target, state, source]``.

    ``sources[step, source]`` and ``targets[step, target, member]`` name runs, which hold no
    self-loops. One more source column, the last, stands for all pairs; its count for state 0 is
    left at minus the other states' sum, so that adding the number of pairs completes it.
    """
    steps, target_count, members = targets.shape
    counts = np.zeros((steps, target_count, 1 << members, sources.shape[1] + 1), np.int64)
    edges = int(views.sizes.sum())
    if edges:
        stride = _stride(len(views.sizes), edges, sources, targets)
        cuts = _tile_cuts(views, edges, int(ordered), steps // stride)
        loop = outer_loop(_count_tiles, is_brief=len(cuts) * -(-steps // stride) <= _FEW_TILES)
        loop(views, cuts, stride, sources, targets, int(ordered), counts)
        _count_absent(views.sizes, sources, counts)
    return counts


def _stride(runs: int, edges: int, sources: Ints, targets: Ints) -> int:
    """How many steps fill a tile, and read only a sixteenth of their runs a second time."""
    steps, span = len(sources), np.ptp(np.append(sources[-1], targets[-1])) + 1
    return int(min(max(steps * TILE_PAIRS // edges, 16 * steps * span // runs, 1), steps))


def _tile_cuts(views: RunViews, edges: int, ordered: int, stretches: int) -> Ints:
    sample = sample_keys(views, max(edges // 256, 1))
    pairs = pair_number(sample.max(), ordered) - pair_number(sample.min(), ordered) + 1
    # A pair takes less room in a tile of bitsets than in a hash table.
    return tile_cuts(views, TILE_PAIRS * max(2 * edges / pairs, stretches))


@kernel
def _count_absent(sizes: Ints, sources: Ints, counts: Ints) -> None:
    for step, target in np.ndindex(counts.shape[:2]):
        absent = counts[step, target, 0]
        for source in range(sources.shape[1]):
            absent[source] = sizes[unsigned(sources[step, source])]
        for state in range(1, counts.shape[2]):
            present = counts[step, target, state]
            for source in range(len(absent)):
                absent[source] -= present[source]


@kernel
def _count_tiles(
    views: RunViews,
    cuts: Ints,
    stride: int,
    sources: Ints,
    targets: Ints,
    ordered: int,
    counts: Ints,
) -> None:
    """``stride`` steps at a time."""
    table = np.zeros((0, 2), np.uint64)
    for step in range(0, len(counts), stride):
        own = slice(step, step + stride)
        own_sources, own_targets = sources[own].copy(), targets[own].copy()
        first, runs = _renumber(own_sources.reshape(-1), own_targets.reshape(-1))
        table = _count_stretch(
            views, first, runs, cuts, own_sources, own_targets, ordered, table, counts[own]
        )


@kernel
def _renumber(sources: Ints, targets: Ints) -> tuple[int, int]:
    """Count runs from the first that is named. Returns it, and how many reach to the last."""
    first = last = targets[0]
    for named in (sources, targets):
        for run in named:
            first, last = min(first, run), max(last, run)
    for named in (sources, targets):
        for place in range(len(named)):
            named[place] -= first
    return first, last - first + 1


@compilable
def _count_stretch(
    views: RunViews,
    first: int,
    runs: int,
    cuts: Ints,
    sources: Ints,
    targets: Ints,
    ordered: int,
    table: Array,
    counts: Ints,
) -> Array:
    """Returns the hash table, for the next stretch."""
    starts, stops = np.zeros(runs, np.int64), np.zeros(runs, np.int64)
    offsets = np.zeros(runs + 1, np.int64)
    for cut in cuts:
        least, greatest = advance_tile(views, first, cut, starts, stops, offsets)
        edges = offsets[runs]
        if edges == 0:
            continue
        first_pair = pair_number(least, ordered)
        pairs = pair_number(greatest, ordered) - first_pair + 1
        if lanes_pay(pairs, offsets, sources, targets):
            pair_ids = pair_numbers(views, first, starts, offsets, first_pair, ordered)
            count_in_lanes(pair_ids, pairs, offsets, sources, targets, counts)
            continue
        if pairs * runs <= 400.0 * edges and _bitsets_pay(pairs, offsets, sources, targets):
            bitsets = empty_bitsets(runs, pairs)
            set_bits_by_number(bitsets, views, first, starts, stops, first_pair, ordered)
        else:
            pair_ids, pairs, table = identify_pairs(
                views, first, starts, stops, edges, table, signed(0)
            )
            if not _bitsets_pay(pairs, offsets, sources, targets):
                _count_by_edge(pair_ids, pairs, offsets, sources, targets, counts)
                continue
            bitsets = empty_bitsets(runs, pairs)
            set_bits_by_id(bitsets, pair_ids, offsets)
        count_with_bitsets(bitsets, sources, targets, counts)
    return table


@kernel
def _bitsets_pay(pairs: int, offsets: Ints, sources: Ints, targets: Ints) -> bool:
    steps, target_count, members = targets.shape
    tables = steps * target_count * ((1 << members) - 1) * (sources.shape[1] + 1.0 + members)
    by_edge = 0.0
    for step in range(steps):
        source_edges = target_edges = 0.0
        for run in sources[step]:
            source_edges += offsets[run + 1] - offsets[run]
        for target in range(target_count):
            for run in targets[step, target]:
                target_edges += offsets[run + 1] - offsets[run]
        by_edge += _PER_EDGE * (source_edges + target_edges)
        by_edge += _PER_SHARED_EDGE * source_edges * target_edges / pairs
    return bool(_PER_POPCOUNT * tables * (pairs / 64 + 32) < by_edge)


@kernel
def _count_by_edge(
    pair_ids: Ints, pairs: int, offsets: Ints, sources: Ints, targets: Ints, counts: Ints
) -> None:
    """List the sources at each pair, then walk each target's edges. Suits many sparse layers."""
    all_pairs = sources.shape[1]
    states = np.zeros(pairs, np.int64)
    heads = np.zeros(pairs, np.int64)
    links = np.empty((len(pair_ids) + 1, 2), np.int32)
    for step in range(len(counts)):
        for source in range(all_pairs):
            run = sources[step, source]
            for edge in range(offsets[run], offsets[run + 1]):
                pair = unsigned(pair_ids[edge])
                links[edge + 1, 0], links[edge + 1, 1] = heads[pair], source
                heads[pair] = edge + 1
        for target in range(targets.shape[1]):
            members, table = targets[step, target], counts[step, target]
            for member in range(len(members)):
                run = members[member]
                for edge in range(offsets[run], offsets[run + 1]):
                    states[unsigned(pair_ids[edge])] |= 1 << member
            for run in members:
                for edge in range(offsets[run], offsets[run + 1]):
                    pair = unsigned(pair_ids[edge])
                    state, link = unsigned(states[pair]), heads[pair]
                    if state == 0:  # Counted under an earlier member.
                        continue
                    states[pair] = 0
                    table[state, all_pairs] += 1
                    while link:
                        table[state, unsigned(links[unsigned(link), 1])] += 1
                        link = links[unsigned(link), 0]
        for run in sources[step]:
            for edge in range(offsets[run], offsets[run + 1]):
                heads[unsigned(pair_ids[edge])] = 0
