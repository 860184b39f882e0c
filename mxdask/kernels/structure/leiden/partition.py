"""A partition of the vertices, with the sums that the gain of a move needs."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, signed, unsigned
from mxdask.kernels.random import GOLDEN
from mxdask.kernels.sparse.csr import CSR

_FREE = -1
# In a larger clique, looking at every replica's community would cost more than the edges do.
_SMALL_CLIQUE = 16


class Vertices(NamedTuple):
    """All that modularity needs besides the edges."""

    strengths: CSR  # For each vertex, its slices and its strength in each.
    cliques: CSR  # For each vertex, the cliques that it has a part of, and its replicas in each.
    clique_sizes: Ints
    clique_offsets: Ints  # The sum of the sizes before each clique, and of all.
    penalties: Floats  # By slice: the resolution over the slice's total strength.
    coupling: float


class Partition(NamedTuple):
    labels: Ints  # By vertex. A label is below the number of vertices.
    sizes: Ints  # By label.
    # A hash table of each community's strength in each slice. With one slice there are no keys,
    # and the totals are by label.
    keys: Ints
    totals: Floats
    # Clique q has replicas in spans[q] communities. From clique_offsets[q] on, these are their
    # labels, and the number of replicas in each.
    spans: Ints
    clique_labels: Ints
    clique_counts: Floats
    stirred: Bools  # By clique: whether a replica has moved in this sweep.


@borrowing_helper
def _home(keys: Ints, key: int) -> int:
    return (key * GOLDEN >> 32) & (len(keys) - 1)


@borrowing_helper
def _slot(keys: Ints, key: int) -> int:
    """Where the key is, or else where it would go."""
    slot = _home(keys, key)
    while keys[unsigned(slot)] != key and keys[unsigned(slot)] != _FREE:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@borrowing_helper
def _add_total(keys: Ints, totals: Floats, key: int, strength: float) -> None:
    hole = _slot(keys, key)
    keys[hole] = key
    totals[hole] += strength
    if totals[hole] == 0:  # Delete the key, and move back those that it had pushed on.
        mask = len(keys) - 1
        slot = (hole + 1) & mask
        while keys[slot] != _FREE:
            if (slot - _home(keys, keys[slot])) & mask >= (slot - hole) & mask:
                keys[hole], totals[hole] = keys[slot], totals[slot]
                hole = slot
            slot = (slot + 1) & mask
        keys[hole], totals[hole] = _FREE, 0.0


@borrowing_helper
def expected_weight(vertices: Vertices, partition: Partition, vertex: int, label: int) -> float:
    """The null model's weight between a vertex and the other members of a community."""
    _, offsets, slices, strengths = vertices.strengths
    keys, totals = partition.keys, partition.totals
    is_member = partition.labels[unsigned(vertex)] == label
    if not len(keys):
        strength = strengths[unsigned(vertex)]
        return vertices.penalties[0] * strength * (totals[unsigned(label)] - is_member * strength)
    expected = 0.0
    for entry in range(offsets[unsigned(vertex)], offsets[unsigned(vertex + 1)]):
        strength, total = strengths[entry], totals[_slot(keys, signed(slices[entry]) << 32 | label)]
        expected += vertices.penalties[slices[entry]] * strength * (total - is_member * strength)
    return expected


@borrowing_helper
def clique_slot(vertices: Vertices, partition: Partition, clique: int, label: int) -> int:
    """Where a clique lists this community, or else the end of its list."""
    slot = signed(vertices.clique_offsets[clique])
    stop = slot + partition.spans[clique]
    while slot < stop and partition.clique_labels[unsigned(slot)] != label:
        slot += 1
    return slot


@borrowing_helper
def count_in(vertices: Vertices, partition: Partition, vertex: int, label: int, sign: int) -> None:
    """Add a vertex to a community's sums, or with a sign of -1 take it out."""
    _, sizes, keys, totals, spans, clique_labels, clique_counts, _ = partition
    sizes[unsigned(label)] += sign
    _, offsets, slices, strengths = vertices.strengths
    if not len(keys):
        totals[unsigned(label)] += sign * strengths[unsigned(vertex)]
        return
    for entry in range(offsets[vertex], offsets[vertex + 1]):
        _add_total(keys, totals, signed(slices[entry]) << 32 | label, sign * strengths[entry])
    _, offsets, cliques, counts = vertices.cliques
    for entry in range(offsets[vertex], offsets[vertex + 1]):
        clique = signed(cliques[entry])
        slot = clique_slot(vertices, partition, clique, label)
        stop = vertices.clique_offsets[clique] + spans[clique]
        if slot == stop:
            clique_labels[slot], clique_counts[slot] = label, 0.0
            spans[clique] += 1
        clique_counts[slot] += sign * counts[entry]
        if clique_counts[slot] == 0:
            clique_labels[slot] = clique_labels[stop - 1]
            clique_counts[slot] = clique_counts[stop - 1]
            spans[clique] -= 1


@borrowing_helper
def _first_label(vertices: Vertices, partition: Partition, vertex: int, within: Ints) -> int:
    """A replica starts alone, unless a large clique pulls harder than all its edges can."""
    _, offsets, cliques, counts = vertices.cliques
    entry = offsets[vertex]
    if entry < offsets[vertex + 1] and counts[entry] == 1:
        clique = signed(cliques[entry])
        start, size = vertices.clique_offsets[clique], vertices.clique_sizes[clique]
        strength = vertices.strengths.weights[vertex]
        if size > _SMALL_CLIQUE and vertices.coupling * (size - 1) >= strength:
            for slot in range(start, start + partition.spans[clique]):
                label = signed(partition.clique_labels[slot])
                if not len(within) or within[label] == within[vertex]:
                    return label
    return vertex


@kernel
def partition_of(vertices: Vertices, labels: Ints, within: Ints) -> Partition:
    """The partition with these labels. With none, the one to start from: it is finer than the
    communities ``within``, if there are any, and each label is that of a member."""
    count, slots = len(vertices.strengths.offsets) - 1, 0
    entries, listed = len(vertices.strengths.sources), signed(vertices.clique_offsets[-1])
    if len(vertices.penalties) > 1:
        slots = 4
        while slots < 2 * entries:
            slots *= 2
    partition = Partition(
        np.empty(count, np.uint32),
        np.zeros(count, np.uint32),
        np.empty(slots, np.int64),
        np.zeros(max(slots, count), np.float64),
        np.zeros(len(vertices.clique_sizes), np.uint32),
        np.empty(listed, np.uint32),
        np.empty(listed, np.float64),
        np.zeros(len(vertices.clique_sizes), np.bool_),
    )
    for slot in range(slots):
        partition.keys[slot] = _FREE
    for vertex in range(count):
        if len(labels):
            label = signed(labels[vertex])
        elif listed and entries == count:
            label = _first_label(vertices, partition, vertex, within)
        else:
            label = vertex
        partition.labels[vertex] = label
        count_in(vertices, partition, vertex, label, signed(1))
    return partition
