"""Passes between replicas and their nodes. Arrays of values are by [replica or node, vector]."""

from typing import NamedTuple

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel, summing_kernel, unsigned


class Terms(NamedTuple):
    """By state, of the equations flow = constant + gain · what arrives."""

    gains: Floats
    constants: Floats
    nodes: Ints
    copies: Floats


@kernel
def add_by_node(values: Floats, nodes: Ints, totals: Floats) -> None:
    if values.shape[1] == 1:  # A loop of one turn would cost more than its work.
        for replica in range(len(nodes)):
            totals[unsigned(nodes[replica]), 0] += values[replica, 0]
        return
    for replica in range(len(nodes)):
        node = unsigned(nodes[replica])
        for vector in range(values.shape[1]):
            totals[node, vector] += values[replica, vector]


@kernel
def add_coupling(
    values: Floats, totals: Floats, nodes: Ints, copies: Floats, coupling: float, out: Floats
) -> None:
    """To each state, add the coupling times the values of its node's other replicas."""
    for state in range(len(nodes)):
        node, count = unsigned(nodes[state]), copies[state]
        for vector in range(values.shape[1]):
            out[state, vector] += coupling * (count * totals[node, vector] - values[state, vector])


@kernel
def coupled_constants(
    terms: Terms, flows: Floats, totals: Floats, coupling: float, out: Floats
) -> None:
    """Each state's constant, with what arrives across the couplings. ``totals`` are by node."""
    gains, constants, nodes, copies = terms
    for state in range(len(out)):
        others = copies[state] * totals[unsigned(nodes[state])] - flows[state]
        out[state] = constants[state] + gains[state] * coupling * others


@kernel
def copy_to_replicas(
    values: Floats, nodes: Ints, starts: Ints, factors: Floats, out: Floats
) -> None:
    """Give each replica its node's value times its layer's factor. ``starts`` bound the layers."""
    for layer in range(len(factors)):
        factor = factors[layer]
        for replica in range(unsigned(starts[layer]), unsigned(starts[layer + 1])):
            out[replica] = factor * values[unsigned(nodes[replica])]


@summing_kernel
def add_norms(before: Floats, after: Floats, moved: Floats, sums: Floats) -> None:
    """For each vector: the L1 distance between the two, and the sum of the second."""
    for state in range(len(after)):
        for vector in range(after.shape[1]):
            moved[vector] += abs(after[state, vector] - before[state, vector])
            sums[vector] += after[state, vector]
