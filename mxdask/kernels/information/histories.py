"""For each pair of nodes, the layers that ever tie it, and when.

A *history* is one layer's ties in one pair, as one integer. From the top, it has a bit that marks
the pair's last history, then the layer, and then two bits for each snapshot, one for each arc.
The lowest two bits are an empty snapshot, which stands for the time before the first.

Most pairs have ties in only one layer, and so tell nothing about another. All those of layer l
share history l, whose ties mean nothing. That keeps the histories few enough for the cache.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.compiler.intrinsics import popcount
from mxdask.kernels.compiler.jit import borrowing_helper, borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.information.tiles import TILE_PAIRS, advance_tile, identify_pairs, tile_cuts

MOST_SNAPSHOTS = 22
_TIE_BITS = 2 * (MOST_SNAPSHOTS + 1)
TIES = (1 << _TIE_BITS) - 1
_LAST = -1 << 63
DIRECTION = 1  # The bit of a key.


class Histories(NamedTuple):
    """Those of a pair are neighbours. Edges are numbered through all runs."""

    words: Ints
    run_starts: Ints  # By run: the number of its first edge.
    firsts: Array  # By edge: its pair's first history. 32 bits do for any shard.
    # Only with weights: the value of each tie, in the order of the histories and their bits.
    values: Floats
    value_starts: Ints


def find_histories(views: RunViews, snapshots: int, weighted: bool) -> Histories:
    """Runs come by layer, and within a layer by snapshot."""
    runs, run_starts = len(views.sizes), np.append(0, np.cumsum(views.sizes))
    found, edges = runs // snapshots, run_starts[-1]
    words, firsts = np.zeros(found + edges, np.int64), np.empty(edges, np.uint32)
    histories = Histories(words, run_starts, firsts, np.empty(0), np.empty(0, np.int64))
    starts, stops = np.zeros((2, runs), np.int64)
    offsets, table = np.zeros(runs + 1, np.int64), np.zeros((0, 2), np.uint64)
    for cut in tile_cuts(views, TILE_PAIRS):
        advance_tile(views, 0, cut, starts, stops, offsets)
        ids, pairs, table = identify_pairs(views, 0, starts, stops, offsets[-1], table, DIRECTION)
        by_pair = np.zeros((3, pairs), np.uint32)
        found = _add_tile(views, snapshots, starts, offsets, ids, by_pair, histories, found)
    if weighted:
        value_starts = np.append(0, np.cumsum(np.bitwise_count(words[:found] & TIES), dtype=int))
        histories = histories._replace(values=np.empty(edges), value_starts=value_starts)
        _fill_values(views, snapshots, histories)
    return histories


@borrowing_helper
def layer_of(word: int) -> int:
    return (word & ~_LAST) >> _TIE_BITS


@borrowing_helper
def is_last(word: int) -> bool:
    return word < 0


@borrowing_helper
def value_place(histories: Histories, history: int, bit: int) -> int:
    before = popcount(histories.words[history] & (1 << bit) - 1)
    return signed(histories.value_starts[history] + before)


@borrowing_helper
def tie_value(weights: Floats, edge: int) -> float:
    return math.log1p(weights[edge]) if edge < len(weights) else math.log(2)


@borrowing_helper
def _bit_of(snapshot: int, key: int) -> int:
    return 2 * (snapshot + 1) + (key & DIRECTION)


@borrowing_kernel
def _add_tile(
    views: RunViews,
    snapshots: int,
    starts: Ints,
    offsets: Ints,
    pair_ids: Ints,
    by_pair: Array,
    histories: Histories,
    found: int,
) -> int:
    """A counting sort by pair. Takes and returns how many histories there are so far."""
    layers, words = len(starts) // snapshots, histories.words
    marks, firsts, stops = by_pair[0], by_pair[1], by_pair[2]  # A mark tells the latest layer.
    for layer in range(layers):
        for pair in pair_ids[offsets[layer * snapshots] : offsets[(layer + 1) * snapshots]]:
            stops[unsigned(pair)] += marks[unsigned(pair)] != layer + 1
            marks[unsigned(pair)] = layer + 1
    for pair in range(len(stops)):
        count = signed(stops[pair])
        several = -signed(count > 1)  # A mask, as a branch would often be mispredicted.
        first = found & several | signed(marks[pair]) - 1 & ~several
        marks[pair], firsts[pair], stops[pair] = 0, first, first
        words[unsigned(first + count - 1)] |= _LAST
        found += count & several
    for run in range(len(starts)):
        layer, snapshot = run // snapshots, run % snapshots
        ids, keys = pair_ids[offsets[run] : offsets[run + 1]], keys_of(views, run)[starts[run] :]
        own_firsts = histories.firsts[histories.run_starts[run] + starts[run] :]
        for edge in range(len(ids)):
            pair = unsigned(ids[edge])
            stop = signed(stops[pair]) + (marks[pair] != layer + 1)
            marks[pair], stops[pair], own_firsts[edge] = layer + 1, stop, firsts[pair]
            words[unsigned(stop - 1)] |= layer << _TIE_BITS | 1 << _bit_of(snapshot, keys[edge])
    return found


@borrowing_kernel
def _fill_values(views: RunViews, snapshots: int, histories: Histories) -> None:
    for run in range(len(views.sizes)):
        keys, weights = keys_of(views, run), weights_of(views, run)
        for edge in range(len(keys)):
            history = signed(histories.firsts[histories.run_starts[run] + edge])
            while layer_of(histories.words[history]) != run // snapshots:
                history += 1
            place = value_place(histories, history, _bit_of(run % snapshots, keys[edge]))
            histories.values[place] = tie_value(weights, edge)
