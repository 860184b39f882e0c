"""Making each part of a partition one vertex."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import kernel
from mxdask.kernels.sparse.contraction import add_rows
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.partition import Vertices


@kernel
def renumber(labels: Ints) -> int:
    """Number the labels from 0 in order of appearance, in place, and count them."""
    numbers, count = np.zeros(len(labels), np.uint32), 0
    for vertex in range(len(labels)):
        label = labels[vertex]
        if not numbers[label]:
            count += 1
            numbers[label] = count
        labels[vertex] = numbers[label] - 1
    return count


@kernel
def coarse_vertices(vertices: Vertices, parts: Ints, count: int) -> Vertices:
    """A clique that lies inside one part no longer bears on any move, and is dropped."""
    strengths, cliques, sizes, offsets, penalties, coupling = vertices
    none = parts[:0]
    if len(penalties) == 1:  # With one slice, a vertex has one strength and no clique.
        sums = np.zeros(count)
        for vertex in range(len(parts)):
            sums[parts[vertex]] += strengths.weights[vertex]
        summed = CSR(
            strengths.first, strengths.offsets[: count + 1], strengths.sources[:count], sums
        )
        lone = CSR(cliques.first, cliques.offsets[: count + 1], cliques.sources, cliques.weights)
        return Vertices(summed, lone, sizes, offsets, penalties, coupling)
    return Vertices(
        add_rows(strengths, parts, count, none, len(penalties), none),
        add_rows(cliques, parts, count, none, len(sizes), sizes),
        sizes,
        offsets,
        penalties,
        coupling,
    )


@kernel
def loss(communities: Vertices, cut: float) -> float:
    """2μ (1 − Q), given the communities as vertices, and the weight of the arcs between them."""
    _, _, slices, strengths = communities.strengths
    for entry in range(len(slices)):
        cut += communities.penalties[slices[entry]] * strengths[entry] * strengths[entry]
    _, _, cliques, replicas = communities.cliques
    for entry in range(len(cliques)):
        elsewhere = communities.clique_sizes[cliques[entry]] - replicas[entry]
        cut += communities.coupling * replicas[entry] * elsewhere
    return cut
