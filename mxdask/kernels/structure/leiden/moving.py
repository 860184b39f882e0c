"""Moving a vertex to the community that raises modularity most."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, compilable, signed, unsigned
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.partition import (
    Partition,
    Vertices,
    clique_slot,
    count_in,
    expected_at_home,
    expected_weight,
)

ALONE = -1  # In place of a label: a new community.
# A gain below this share of the weights in it may be a rounding error, and moves would never end.
_ROUNDING = 1e-12
_RANKS = (1 << 32) - 1


class Scratch(NamedTuple):
    seen: Ints  # The labels that one vertex reaches, with repeats.
    links: Floats  # By label: the weight from that vertex. All 0 between vertices.


@compilable
def scratch_for(vertices: Vertices) -> Scratch:
    count = len(vertices.strengths.offsets) - 1
    seen = np.empty(count + signed(vertices.clique_offsets[-1]), np.uint32)
    return Scratch(seen, np.zeros(count, np.float64))


@borrowing_helper
def _inside_and_outside(
    rows: CSR, vertices: Vertices, partition: Partition, vertex: int, seen: Ints
) -> tuple[float, float]:
    """A vertex's weight to its own community and to all others. Notes its neighbours' labels."""
    first, offsets, neighbours, weights = rows
    labels, start = partition.labels, offsets[unsigned(vertex - first)]
    own, degree = labels[unsigned(vertex)], unsigned(offsets[unsigned(vertex - first + 1)] - start)
    members = 0
    for i in range(degree):
        seen[i] = label = labels[neighbours[start + i]]
        members += int(label == own)
    inside, total = float(members), float(degree)
    if len(weights):
        inside = total = 0.0
        for i in range(degree):
            inside += weights[start + i] * (seen[i] == own)
            total += weights[start + i]
    _, offsets, cliques, replicas = vertices.cliques
    if len(cliques):
        for entry in range(offsets[vertex], offsets[vertex + 1]):
            clique, pull = signed(cliques[entry]), vertices.coupling * replicas[entry]
            together = partition.clique_counts[
                clique_slot(vertices, partition, clique, signed(own))
            ]
            inside += pull * (together - replicas[entry])
            total += pull * (vertices.clique_sizes[clique] - replicas[entry])
    return inside, total - inside


@borrowing_helper
def _add_links(
    rows: CSR, vertices: Vertices, partition: Partition, vertex: int, scratch: Scratch
) -> int:
    """Add up a vertex's edges and couplings by label, and count the labels in ``seen``."""
    first, offsets, _, weights = rows
    seen, links = scratch
    start = offsets[unsigned(vertex - first)]
    count = signed(offsets[unsigned(vertex - first + 1)] - start)
    for i in range(unsigned(count)):
        prefetch(partition.totals, signed(seen[i]))
        links[seen[i]] += weights[start + i] if len(weights) else 1.0
    _, offsets, cliques, replicas = vertices.cliques
    if len(cliques):
        for entry in range(offsets[vertex], offsets[vertex + 1]):
            start, pull = vertices.clique_offsets[cliques[entry]], replicas[entry]
            for slot in range(start, start + partition.spans[cliques[entry]]):
                seen[unsigned(count)] = label = partition.clique_labels[slot]
                links[label] += vertices.coupling * pull * partition.clique_counts[slot]
                count += 1
    return count


@borrowing_helper
def best_move(
    rows: CSR,
    vertices: Vertices,
    partition: Partition,
    within: Ints,
    vertex: int,
    stream: int,
    scratch: Scratch,
) -> tuple[int, float]:
    """The best community for a vertex, and how much more weight joins it to that than to its own.

    With ``within``, only the parts of the vertex's own community there are considered. Ties go by a
    hash of the label, so that the order of the arcs does not matter.
    """
    seen, links = scratch
    own = signed(partition.labels[unsigned(vertex)])
    inside, outside = _inside_and_outside(rows, vertices, partition, vertex, seen)
    expected = expected_at_home(vertices, partition, vertex)
    best, best_link, best_rank = own, inside, _RANKS
    best_gain = inside - expected + _ROUNDING * (inside + expected)
    if best_gain >= outside:
        return own, 0.0
    if best_gain < 0 and not len(within):
        best, best_link, best_gain = ALONE, 0.0, 0.0
    count = _add_links(rows, vertices, partition, vertex, scratch)
    links[unsigned(own)] = 0.0
    is_one_slice, totals = not len(partition.keys), partition.totals
    share = vertices.penalties[0] * vertices.strengths.weights[unsigned(vertex)]
    for i in range(unsigned(count)):
        label = signed(seen[i])
        link, links[seen[i]] = links[seen[i]], 0.0
        if is_one_slice:  # As ``expected_weight``, without a branch that is hard to predict.
            gain = link - share * totals[unsigned(label)]
        elif link >= best_gain:
            gain = link - expected_weight(vertices, partition, vertex, label)
        else:
            continue
        if gain < best_gain or link == 0:
            continue
        if len(within) and within[unsigned(label)] != within[unsigned(vertex)]:
            continue
        rank = (label + 1) * (stream & _RANKS | 1) & _RANKS
        if gain > best_gain or rank > best_rank:
            best, best_link, best_gain, best_rank = label, link, gain, rank
    return best, best_link - inside


@borrowing_helper
def move(vertices: Vertices, partition: Partition, vertex: int, label: int) -> None:
    count_in(vertices, partition, vertex, signed(partition.labels[unsigned(vertex)]), signed(-1))
    if label == ALONE:
        label = vertex
        while partition.sizes[label]:
            label = (label + 1) % len(partition.sizes)
    count_in(vertices, partition, vertex, label, signed(1))
    partition.labels[unsigned(vertex)] = label
    _, offsets, cliques, _ = vertices.cliques
    if len(cliques):
        for entry in range(offsets[vertex], offsets[vertex + 1]):
            partition.stirred[cliques[entry]] = True


@borrowing_helper
def wake_neighbours(rows: CSR, labels: Ints, vertex: int, label: int, awake: Bools) -> None:
    """Mark those who may gain by a move of their own, now that the vertex goes to this label."""
    first, offsets, neighbours, _ = rows
    for arc in range(offsets[unsigned(vertex - first)], offsets[unsigned(vertex - first + 1)]):
        awake[neighbours[arc]] |= labels[neighbours[arc]] != label


@borrowing_helper
def wake_coupled(vertices: Vertices, partition: Partition, awake: Bools) -> None:
    """After a sweep, mark those that are coupled to a vertex that moved."""
    _, offsets, cliques, _ = vertices.cliques
    if len(cliques):
        for vertex in range(len(awake)):
            for entry in range(offsets[vertex], offsets[vertex + 1]):
                awake[vertex] |= partition.stirred[cliques[entry]]
        for clique in range(len(partition.stirred)):
            partition.stirred[clique] = False
