"""Edge swaps that keep degrees, and keep each edge among the pairs of its own kind.

A pair's kind is its state (0 unless it is listed among the marked pairs) and its stratum (the
group that both its nodes are in, if any). Every proposal is its own inverse and as likely, so the
swaps leave the uniform distribution as it is.

Edges and marked pairs are found through chained hash tables: ``heads[slot]`` and ``links[entry]``
hold an entry's position plus one, or 0. Unlike probing, chains make removal cheap.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.jit import inlined_kernel, kernel, unsigned
from mxdask.kernels.keys import arc_ends
from mxdask.kernels.random import random_below, random_bits

_GOLDEN_RATIO = -0x61C8864680B583EB
# Nearly every slot is empty, so the processor guesses right and overlaps the look-ups.
_SLOTS_PER_ENTRY = 16
_MOST_SLOTS = 1 << 27


class Marks(NamedTuple):
    """The pairs whose state is not 0."""

    keys: Ints
    states: Ints
    heads: Ints
    links: Ints


def empty_table(entries: int) -> tuple[Ints, Ints]:
    slots = min(1 << (_SLOTS_PER_ENTRY * entries // 2).bit_length(), _MOST_SLOTS)
    return np.zeros(slots, np.int32), np.zeros(entries, np.int32)


def marks_of(keys: Ints, states: Ints) -> Marks:
    heads, links = empty_table(len(keys))
    _fill(keys, heads, links)
    return Marks(keys, states, heads, links)


@inlined_kernel
def _slot(key: int, heads: Ints) -> int:
    return unsigned(((key ^ key >> 29) * _GOLDEN_RATIO >> 33 & 0x7FFFFFFF) * len(heads) >> 31)


@inlined_kernel
def _find(key: int, keys: Ints, heads: Ints, links: Ints) -> int:
    entry: int = heads[_slot(key, heads)]
    while entry and keys[unsigned(entry - 1)] != key:
        entry = links[unsigned(entry - 1)]
    return entry


@kernel
def _fill(keys: Ints, heads: Ints, links: Ints) -> None:
    for entry in range(len(keys)):
        slot = _slot(keys[entry], heads)
        links[entry], heads[slot] = heads[slot], entry + 1


@inlined_kernel
def _replace(entry: int, key: int, keys: Ints, heads: Ints, links: Ints) -> None:
    place = unsigned(entry)
    slot = _slot(keys[place], heads)
    before = heads[slot]
    if before == entry + 1:
        heads[slot] = links[place]
    else:
        while links[unsigned(before - 1)] != entry + 1:
            before = links[unsigned(before - 1)]
        links[unsigned(before - 1)] = links[place]
    slot = _slot(key, heads)
    keys[place], links[place], heads[slot] = key, heads[slot], entry + 1


@kernel
def rewire(
    draws: Ints,
    streams: Ints,
    bounds: Ints,
    sweeps: Ints,
    kinds: Ints,
    directed: int,
    groups: Ints,
    marks: Marks,
    heads: Ints,
    links: Ints,
) -> None:
    """Rewire each row of keys in place, with its own stream.

    The edges of class c are ``bounds[c]:bounds[c + 1]``. In each of its ``sweeps[c]``, every one is
    offered a swap with a random one of the class. ``kinds[c]`` is the state that the new pairs
    must have, and whether they must join two ``groups``.
    """
    marked, states, mark_heads, mark_links = marks
    for draw in range(len(draws)):
        keys, stream, counter = draws[draw], streams[draw], 0
        heads[:] = 0
        _fill(keys, heads, links)
        for kind in range(len(kinds)):
            start, size = bounds[kind], bounds[kind + 1] - bounds[kind]
            state, between = kinds[kind, 0], kinds[kind, 1]
            for _ in range(sweeps[kind]):
                for first in range(start, start + size):
                    choice = random_below(stream, counter, 2 * size)
                    counter += 1
                    second = start + (choice >> 1)
                    a, b = arc_ends(keys[unsigned(first)])
                    # An undirected edge is taken either way round.
                    c, d = arc_ends(keys[unsigned(second)] | choice & 1 & ~directed)
                    if a == d or c == b or (between and _same_group(groups, a, d, c, b)):
                        continue
                    one = max(a, d) << 32 | min(a, d) << 1 | (a > d) & directed
                    other = max(c, b) << 32 | min(c, b) << 1 | (c > b) & directed
                    if len(marked) and not (
                        _state(one, marked, states, mark_heads, mark_links) == state
                        and _state(other, marked, states, mark_heads, mark_links) == state
                    ):
                        continue
                    # An edge offered to itself fails here, or above as two self-loops.
                    if _find(one, keys, heads, links) or _find(other, keys, heads, links):
                        continue
                    _replace(first, one, keys, heads, links)
                    _replace(second, other, keys, heads, links)


@inlined_kernel
def _same_group(groups: Ints, a: int, b: int, c: int, d: int) -> bool:
    return bool(groups[a] == groups[b] or groups[c] == groups[d])


@inlined_kernel
def _state(key: int, marked: Ints, states: Ints, heads: Ints, links: Ints) -> int:
    entry = _find(key, marked, heads, links)
    return states[unsigned(entry - 1)] if entry else 0


@kernel
def draw_streams(stream: int, first: int, count: int) -> Ints:
    """A stream for each draw, which depends on the draw's number alone."""
    streams = np.empty(count, np.int64)
    for draw in range(count):
        streams[draw] = random_bits(stream, first + draw)
    return streams


@kernel
def relabel(
    draws: Ints, streams: Ints, nodes: Ints, bounds: Ints, directed: int, names: Ints
) -> None:
    """Rename the nodes in each row of keys, permuting ``nodes[bounds[g]:bounds[g + 1]]``."""
    for draw in range(len(draws)):
        for group in range(len(bounds) - 1):
            start = bounds[group]
            for i in range(start, bounds[group + 1]):
                other = nodes[start + random_below(streams[draw], i, i - start + 1)]
                names[nodes[i]] = names[other]
                names[other] = nodes[i]
        keys = draws[draw]
        for i in range(len(keys)):
            source, target = arc_ends(keys[i])
            a, b = np.int64(names[source]), np.int64(names[target])
            keys[i] = max(a, b) << 32 | min(a, b) << 1 | (a > b) & directed
