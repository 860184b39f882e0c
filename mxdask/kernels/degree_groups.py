"""Nodes grouped by degree class, and edges by the degree classes of their ends."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.jit import kernel, unsigned


class GroupedLayers(NamedTuple):
    """Several layers end to end. Each of the other arrays divides the one named before it."""

    nodes: Ints
    class_offsets: Ints
    layer_classes: Ints
    ends: Ints  # [edge, 2], with the lower degree class first.
    group_offsets: Ints
    layer_groups: Ints
    within_class: Bools  # By group: whether both ends have the same degree class.


def group_layers(layers: list[tuple[Ints, Ints]], node_count: int, binning: str) -> GroupedLayers:
    """Prepare simple undirected layers, each given as its edges' two ends."""
    nodes, class_sizes, ends, group_sizes, within_class = zip(
        *(_group_layer(*layer, node_count, binning) for layer in layers), strict=True
    )

    def offsets(sizes: Ints | list[int]) -> Ints:
        return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)

    return GroupedLayers(
        np.concatenate(nodes).astype(np.uint32),
        offsets(np.concatenate(class_sizes)),
        offsets([len(sizes) for sizes in class_sizes]),
        np.concatenate(ends),
        offsets(np.concatenate(group_sizes)),
        offsets([len(sizes) for sizes in group_sizes]),
        np.concatenate(within_class),
    )


def _group_layer(first: Ints, second: Ints, node_count: int, binning: str) -> tuple[Ints, ...]:
    degrees = np.bincount(first, minlength=node_count) + np.bincount(second, minlength=node_count)
    # With degrees in the classes, nodes without an edge share no class with those that have one.
    nodes = np.arange(node_count) if binning == "none" else np.flatnonzero(degrees)
    bins = degrees[nodes]
    if binning != "exact":
        bins = np.frexp(bins)[1] * (binning == "log2")
    bin_sizes = np.bincount(bins)
    class_sizes = bin_sizes[bin_sizes > 0]
    classes = np.empty(node_count, np.int32)
    classes[nodes] = (np.cumsum(bin_sizes > 0) - 1)[bins]
    group_sizes = np.zeros((len(class_sizes),) * 2, np.int64)
    ends = np.empty((len(first), 2), np.uint32)
    _place_edges(first, second, classes, group_sizes, ends)
    lower, higher = np.nonzero(group_sizes)
    by_class = nodes[np.argsort(classes[nodes].astype(np.uint16), kind="stable")]
    return by_class, class_sizes, ends, group_sizes[lower, higher], lower == higher


@kernel
def _place_edges(first: Ints, second: Ints, classes: Ints, sizes: Ints, ends: Ints) -> None:
    """Sort the edges into ``ends`` by group, and count the groups in ``sizes[lower, higher]``."""
    for edge in range(len(first)):
        p, q = classes[unsigned(first[edge])], classes[unsigned(second[edge])]
        sizes[unsigned(min(p, q)), unsigned(max(p, q))] += 1
    cursors, placed = np.empty(sizes.shape, np.int64), 0
    for p in range(len(sizes)):
        for q in range(p, len(sizes)):
            cursors[p, q], placed = placed, placed + sizes[p, q]
    for edge in range(len(first)):
        u, v = first[edge], second[edge]
        p, q = classes[unsigned(u)], classes[unsigned(v)]
        group = unsigned(min(p, q)), unsigned(max(p, q))
        place, swapped = unsigned(cursors[group]), unsigned(q < p)
        ends[place, swapped], ends[place, swapped ^ unsigned(1)] = u, v
        cursors[group] += 1
