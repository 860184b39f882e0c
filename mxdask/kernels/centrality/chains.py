"""Chains of PageRank solves on layers that fit one task, from their keys to their scores."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.centrality import pagerank
from mxdask.kernels.centrality.stationary import Step, Workspace, solve
from mxdask.kernels.compiler.jit import kernel, with_compiled_methods
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.sparse.csr import Arcs, Rows, count_arcs, fill_rows, order_by_degree, route

_TILE = 4096  # Edges that are renumbered at a time.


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
    rows: Rows
    trace: Floats  # By sweep, as far as it reaches: the error reported.

    def out_weights(self, bias: Floats) -> Floats:
        totals = np.zeros(len(self.nodes))
        pagerank.add_out_weights(self.rows, bias, totals)
        return totals

    def rescaled(self, log_bias: Floats) -> "_SmallWalk":
        rows = pagerank.rescaled(self.rows, log_bias, pagerank.largest_logs(self.rows, log_bias))
        return _SmallWalk(self.nodes, self.dead_ends, rows, self.trace)

    def equations(self, gains: Floats, constants: Floats) -> tuple[Floats, Floats]:
        return gains, constants

    def sweep(
        self, equations: tuple[Floats, Floats], flows: Floats, out: Floats, gauss_seidel: bool
    ) -> None:
        if gauss_seidel:
            pagerank.scale(flows, 1.0, out)
        pagerank.sweep(self.rows, equations[0], equations[1], out if gauss_seidel else flows, out)

    def report(self, sweeps: int, bound: float) -> None:
        if sweeps < len(self.trace):
            self.trace[sweeps] = bound


@kernel
def solve_chains(
    layers: Layers,
    steps: Floats,
    previous: Floats,
    room: Rows,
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


@kernel
def _walk(
    keys: Ints, weights: Floats, directed: bool, node_count: int, room: Rows, trace: Floats
) -> _SmallWalk:
    degrees = np.zeros((node_count, 2), np.int32)
    count_arcs(keys, directed, degrees)
    nodes, dead_ends, places, offsets = order_by_degree(degrees)
    cursors, arcs = np.empty(len(offsets), np.uint32), offsets[-1]
    for row in range(len(offsets)):
        room.offsets[row] = cursors[row] = offsets[row]
    own_weights = room.weights[: arcs if len(weights) else 0]
    rows = Rows(0, room.offsets[: len(offsets)], room.sources[:arcs], own_weights)
    tile = 2 * min(len(keys), _TILE)
    routed = Arcs(np.empty((tile, 2), np.uint32), np.empty(tile if len(weights) else 0))
    for start in range(0, len(keys), _TILE):
        filled, stop = np.zeros(1, np.int64), start + _TILE
        route(keys[start:stop], weights[start:stop], directed, places, offsets[:2], filled, routed)
        fill_rows(rows, cursors, Arcs(routed.ends[: filled[0]], routed.weights))
    return _SmallWalk(nodes, dead_ends, rows, trace)
