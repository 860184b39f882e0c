"""Edge swaps that keep degrees, and keep each edge among the pairs of its own kind.

A pair's kind is its state (the conditions that have it as an edge) and its stratum (the group that
both its nodes are in, if any). Every proposal is its own inverse and as likely, so the swaps leave
the uniform distribution as it is.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, unsigned
from mxdask.kernels.edges.keys import arc_ends
from mxdask.kernels.random import GOLDEN, random_below, random_bits

# With nearly every slot empty, branches are predicted well and look-ups overlap.
_LEAST_SLOTS_PER_KEY, _MOST_SLOTS = 8, 1 << 27
# Tables that outgrow the cache are prefetched for a batch of proposals at a time.
_CACHED_SLOTS, _BATCH = 1 << 17, 32


class KeySet(NamedTuple):
    """A chained hash table. Links are a key's position plus 1, or 0.

    Each swap removes two keys, which is slow under the linear probing of ``hash_table``.
    """

    keys: Ints
    heads: Ints  # By slot.
    links: Ints  # By key.


def key_set(keys: Ints) -> KeySet:
    slots = min(1 << (_LEAST_SLOTS_PER_KEY * len(keys)).bit_length(), _MOST_SLOTS)
    table = KeySet(keys, np.empty(slots, np.int32), np.empty(len(keys), np.int32))
    _fill(table)
    return table


@borrowing_kernel
def _slot(table: KeySet, key: int) -> int:
    scrambled = (key ^ key >> 29) * GOLDEN >> 33 & 0x7FFFFFFF
    return unsigned(scrambled * len(table.heads) >> 31)


@kernel
def _fill(table: KeySet) -> None:
    keys, heads, links = table
    heads[:] = 0
    for entry in range(len(keys)):
        slot = _slot(table, keys[entry])
        links[entry], heads[slot] = heads[slot], entry + 1


@borrowing_kernel
def _find(table: KeySet, key: int) -> int:
    link: int = table.heads[_slot(table, key)]
    while link and table.keys[unsigned(link - 1)] != key:
        link = table.links[unsigned(link - 1)]
    return link


@borrowing_kernel
def _replace(table: KeySet, entry: int, key: int) -> None:
    (keys, heads, links), place = table, unsigned(entry)
    slot = _slot(table, keys[place])
    before = heads[slot]
    if before == entry + 1:
        heads[slot] = links[place]
    else:
        while links[unsigned(before - 1)] != entry + 1:
            before = links[unsigned(before - 1)]
        links[unsigned(before - 1)] = links[place]
    slot = _slot(table, key)
    keys[place], links[place], heads[slot] = key, heads[slot], entry + 1


class Rules(NamedTuple):
    """What a swap must respect."""

    directed: int
    groups: Ints  # By node; may be empty if no class joins two groups.
    conditioned: KeySet  # The pairs that are an edge of some condition.
    states: Ints  # 0, then the state of each of those.


@kernel
def rewire(
    start: Ints, classes: Ints, rules: Rules, edges: KeySet, streams: Ints, draws: Ints
) -> None:
    """Fill each row of ``draws`` with the keys ``start``, rewired with the row's own stream.

    A row of ``classes`` gives where the class's edges begin and end, their state, whether they
    join two groups, and how many times each is offered a swap with a random edge of the class.
    ``edges`` is room to work in.
    """
    choices = np.empty(_BATCH, np.int64)
    for draw in range(len(draws)):
        for i in range(len(start)):
            edges.keys[i] = start[i]
        _fill(edges)
        counter = 0
        for row in classes:
            low, high, state, joins, offers = row[0], row[1], row[2], row[3], row[4]
            for _ in range(offers):
                for first in range(low, high, _BATCH):
                    count = min(_BATCH, high - first)
                    for i in range(count):
                        offset = random_below(streams[draw], counter + i, 2 * (high - low))
                        choices[i] = 2 * low + offset
                    counter += count
                    if len(edges.heads) + len(rules.conditioned.heads) > _CACHED_SLOTS:
                        _prefetch_batch(edges, rules, first, choices, count)
                    for i in range(count):
                        _offer(edges, rules, first + i, choices[i], state, joins)
        for i in range(len(start)):
            draws[draw, i] = edges.keys[i]


@borrowing_kernel
def _key(source: int, target: int, directed: int) -> int:
    return max(source, target) << 32 | min(source, target) << 1 | (source > target) & directed


@borrowing_kernel
def _crossed(keys: Ints, first: int, choice: int, directed: int) -> tuple[int, int, int, int]:
    """The ends of the two new edges. The choice's last bit reverses an undirected edge."""
    a, b = arc_ends(keys[unsigned(first)])
    c, d = arc_ends(keys[unsigned(choice >> 1)] | choice & 1 & ~directed)
    return a, d, c, b


@borrowing_kernel
def _prefetch_batch(edges: KeySet, rules: Rules, first: int, choices: Ints, count: int) -> None:
    for i in range(count):
        prefetch(edges.keys, choices[i] >> 1)
        prefetch(edges.links, choices[i] >> 1)
    for i in range(count):
        a, b, c, d = _crossed(edges.keys, first + i, choices[i], rules.directed)
        for old in (first + i, choices[i] >> 1):
            prefetch(edges.heads, _slot(edges, edges.keys[unsigned(old)]))
        for new in (_key(a, b, rules.directed), _key(c, d, rules.directed)):
            prefetch(edges.heads, _slot(edges, new))
            prefetch(rules.conditioned.heads, _slot(rules.conditioned, new))


@borrowing_kernel
def _offer(edges: KeySet, rules: Rules, first: int, choice: int, state: int, joins: int) -> None:
    directed, groups, conditioned, states = rules
    a, b, c, d = _crossed(edges.keys, first, choice, directed)
    if a == b or c == d or (joins and (groups[a] == groups[b] or groups[c] == groups[d])):
        return
    one, other = _key(a, b, directed), _key(c, d, directed)
    if len(conditioned.keys) and (
        states[unsigned(_find(conditioned, one))] != state
        or states[unsigned(_find(conditioned, other))] != state
    ):
        return
    # An edge offered to itself fails here, or above as two self-loops.
    if not (_find(edges, one) or _find(edges, other)):
        _replace(edges, first, one)
        _replace(edges, choice >> 1, other)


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
            keys[i] = _key(names[source], names[target], directed)
