"""Chains of PageRank solves on layers that fit one task, from their keys to their scores.

This is the sparse operator's own CSR and products, in one compiled loop: with thousands of tiny
layers, Python between the iterations would be most of the time.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.centrality import pagerank
from mxdask.kernels.centrality.stationary import Step, Workspace, solve
from mxdask.kernels.compiler.jit import compilable, kernel, with_compiled_methods
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.edges.degrees import add_degrees
from mxdask.kernels.sparse.csr import CSR, add_edges
from mxdask.kernels.sparse.ordering import order_by_degree
from mxdask.kernels.sparse.products import add_transpose_product, affine_product


class Layers(NamedTuple):
    """Each by [chain, link]."""

    views: RunViews
    directed: Bools


class Ranks(NamedTuple):
    """Each by [chain, link]; the scores also by node."""

    scores: Floats
    iterations: Ints
    error_bounds: Floats


@with_compiled_methods
class _SmallWalk(NamedTuple):
    """A ``stationary.Walk`` in one block of rows."""

    nodes: Ints
    dead_ends: Bools
    matrix: CSR
    trace: Floats  # By iteration, as far as it reaches: the error reported.

    def out_weights(self, bias: Floats) -> Floats:
        totals = np.zeros(len(self.nodes))
        add_transpose_product(self.matrix, bias, totals)
        return totals

    def rescaled(self, log_bias: Floats) -> "_SmallWalk":
        largest = pagerank.largest_logs(self.matrix, log_bias)
        matrix = pagerank.rescaled(self.matrix, log_bias, largest)
        return _SmallWalk(self.nodes, self.dead_ends, matrix, self.trace)

    def equations(self, gains: Floats, constants: Floats) -> tuple[Floats, Floats]:
        return gains, constants

    def relax(
        self, equations: tuple[Floats, Floats], flows: Floats, out: Floats, gauss_seidel: bool
    ) -> None:
        if gauss_seidel:
            pagerank.scale(flows, 1.0, out)
        affine_product(self.matrix, equations[0], equations[1], out if gauss_seidel else flows, out)

    def report(self, iterations: int, bound: float) -> None:
        if iterations < len(self.trace):
            self.trace[iterations] = bound


@kernel
def solve_chains(
    layers: Layers,
    steps: Floats,
    previous: Floats,
    room: CSR,
    space: Workspace,
    ranks: Ranks,
    traces: Floats,
) -> None:
    """``previous[chain]`` is the scores before its first link, if any. ``room`` fits any layer."""
    chains, links, node_count = ranks.scores.shape
    for chain in range(chains):
        before = previous[chain]
        for link in range(links):
            at, run = (chain, link), chain * links + link
            keys, weights = keys_of(layers.views, run), weights_of(layers.views, run)
            walk = _walk(keys, weights, layers.directed[at], node_count, room, traces[at])
            step, scores = (
                Step(steps[at][0], steps[at][1], steps[at][2], steps[at][3]),
                ranks.scores[at],
            )
            ranks.iterations[at], ranks.error_bounds[at] = solve(walk, before, step, space, scores)
            if not ranks.error_bounds[at] <= step.tol:
                return
            before = scores


@compilable
def _walk(
    keys: Ints, weights: Floats, directed: bool, node_count: int, room: CSR, trace: Floats
) -> _SmallWalk:
    into = np.zeros(node_count, np.int32)
    out_of = np.zeros(node_count, np.int32) if directed else into
    add_degrees(keys, None, directed, into, out_of)
    nodes, dead_ends, row_of, offsets = order_by_degree(into, out_of)
    cursors, arcs = _take_offsets(offsets, room), offsets[-1]
    own_weights = room.weights[: arcs if len(weights) else 0]
    matrix = CSR(0, room.offsets[: len(offsets)], room.sources[:arcs], own_weights)
    add_edges(matrix, cursors, keys, weights, directed, row_of)
    return _SmallWalk(nodes, dead_ends, matrix, trace)


@kernel
def _take_offsets(offsets: Ints, room: CSR) -> Ints:
    """Returns a second copy, as cursors."""
    cursors = np.empty(len(offsets), np.uint32)
    for row in range(len(offsets)):
        room.offsets[row] = cursors[row] = offsets[row]
    return cursors
