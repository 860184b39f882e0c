"""A partition of the vertices, with the sums that the gain of a move needs."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, signed, unsigned
from mxdask.kernels.random import GOLDEN
from mxdask.kernels.sparse.csr import CSR

_FREE = (1 << 32) - 1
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
    # For each slice, a hash table of the communities' strengths in it, with labels as keys. With
    # only one slice there are no keys, and the totals are by label.
    table_offsets: Ints
    keys: Ints
    totals: Floats
    # Clique q has replicas in spans[q] communities. From clique_offsets[q] on, these are their
    # labels, and the number of replicas in each.
    spans: Ints
    clique_labels: Ints
    clique_counts: Floats
    stirred: Bools  # By clique: whether a replica has moved in this sweep.


@borrowing_helper
def _home(label: int, mask: int) -> int:
    return (label * GOLDEN >> 32) & mask


@borrowing_helper
def _find(partition: Partition, table: int, label: int) -> tuple[int, int, int]:
    """Where a slice's table starts, its size less 1, and where in it the label is or would go."""
    keys, start = partition.keys, partition.table_offsets[unsigned(table)]
    mask = partition.table_offsets[unsigned(table + 1)] - start - 1
    slot = _home(label, mask)
    while (keys[unsigned(start + slot)] != label) & (keys[unsigned(start + slot)] != _FREE):
        slot = (slot + 1) & mask
    return start, mask, slot


@borrowing_helper
def _add_total(partition: Partition, table: int, label: int, strength: float) -> None:
    keys, totals = partition.keys, partition.totals
    start, mask, hole = _find(partition, table, label)
    keys[start + hole] = label
    totals[start + hole] += strength
    if totals[start + hole] == 0:  # Delete the key, and move back those that it had pushed on.
        slot = (hole + 1) & mask
        while keys[start + slot] != _FREE:
            key = signed(keys[start + slot])
            if (slot - _home(key, mask)) & mask >= (slot - hole) & mask:
                keys[start + hole], totals[start + hole] = key, totals[start + slot]
                hole = slot
            slot = (slot + 1) & mask
        keys[start + hole], totals[start + hole] = _FREE, 0.0


@borrowing_helper
def expected_weight(vertices: Vertices, partition: Partition, vertex: int, label: int) -> float:
    """The null model's weight between a vertex and a community that it is not in."""
    _, offsets, slices, strengths = vertices.strengths
    penalties, totals = vertices.penalties, partition.totals
    if not len(partition.keys):
        return float(penalties[0] * strengths[unsigned(vertex)] * totals[unsigned(label)])
    expected = 0.0
    for entry in range(offsets[unsigned(vertex)], offsets[unsigned(vertex + 1)]):
        start, _, slot = _find(partition, signed(slices[entry]), label)
        expected += penalties[slices[entry]] * strengths[entry] * totals[unsigned(start + slot)]
    return expected


@borrowing_helper
def expected_at_home(vertices: Vertices, partition: Partition, vertex: int) -> float:
    """The same between a vertex and the other members of its own community."""
    _, offsets, slices, strengths = vertices.strengths
    expected, label = 0.0, signed(partition.labels[unsigned(vertex)])
    for entry in range(offsets[unsigned(vertex)], offsets[unsigned(vertex + 1)]):
        start, slot = 0, label
        if len(partition.keys):
            start, _, slot = _find(partition, signed(slices[entry]), label)
        others = partition.totals[unsigned(start + slot)] - strengths[entry]
        expected += vertices.penalties[slices[entry]] * strengths[entry] * others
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
    _, sizes, _, keys, totals, spans, clique_labels, clique_counts, _ = partition
    sizes[unsigned(label)] += sign
    _, offsets, slices, strengths = vertices.strengths
    if not len(keys):
        totals[unsigned(label)] += sign * strengths[unsigned(vertex)]
        return
    for entry in range(offsets[vertex], offsets[vertex + 1]):
        _add_total(partition, signed(slices[entry]), label, sign * strengths[entry])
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
    count, slices = len(vertices.strengths.offsets) - 1, vertices.strengths.sources
    listed = signed(vertices.clique_offsets[-1])
    table_offsets = np.zeros(len(vertices.penalties) + 1, np.int64)
    if len(vertices.penalties) > 1:
        for entry in range(len(slices)):
            table_offsets[slices[entry] + 1] += 1
        for table in range(len(vertices.penalties)):
            size = 1
            while size < 2 * table_offsets[table + 1]:
                size *= 2
            table_offsets[table + 1] = table_offsets[table] + size
    slots = table_offsets[-1]
    partition = Partition(
        np.empty(count, np.uint32),
        np.zeros(count, np.uint32),
        table_offsets,
        np.empty(slots, np.uint32),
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
        elif listed and len(slices) == count:
            label = _first_label(vertices, partition, vertex, within)
        else:
            label = vertex
        partition.labels[vertex] = label
        count_in(vertices, partition, vertex, label, signed(1))
    return partition
