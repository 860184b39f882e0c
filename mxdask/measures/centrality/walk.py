"""PageRank's random walk on a sparse operator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.centrality import pagerank
from mxdask.kernels.centrality.stationary import Step, Walk, Workspace, solve
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.sparse.products import affine_product
from mxdask.measures.centrality.convergence import Convergence, Goal, fell_short
from mxdask.network.operator import Slices, SparseOperator

_EVEN = np.empty(0)


@dataclass(frozen=True)
class OperatorWalk:
    """What the solver needs of a layer: see ``stationary.Walk``."""

    operator: SparseOperator
    nodes: Ints  # By row: the place of its score.
    report: Callable[[int, float], None] = lambda iterations, bound: None

    @property
    def dead_ends(self) -> Bools:
        return self.operator.order.dead_ends

    def out_weights(self, bias: Floats) -> Floats:
        return self.operator.transpose_product(bias) if len(bias) else self.operator.out_strengths

    def rescaled(self, log_bias: Floats) -> "OperatorWalk":
        log_bias = log_bias.copy()  # The solver reuses its array, and a lost block is made again.
        name, operator = "rescale-rows", self.operator
        largest = operator.reduce_blocks(name, pagerank.largest_logs, np.maximum.reduce, log_bias)
        operator = operator.with_blocks(name, pagerank.rescaled, log_bias, largest)
        return replace(self, operator=operator)

    def equations(self, gains: Floats, constants: Floats) -> list[Any]:
        return self.operator.keep_slices(gains, constants)

    def relax(self, equations: list[Any], flows: Floats, out: Floats, gauss_seidel: bool) -> None:
        parts = self.operator.map_blocks(
            "pagerank-step", relax_block, flows, gauss_seidel, own=equations
        )
        np.concatenate(parts, out=out)


def relax_block(block: CSR, own: Slices, flows: Floats, gauss_seidel: bool) -> Floats:
    """The block's new flows, from its gains and constants."""
    gains, constants = own.vectors
    if gauss_seidel:
        shared, flows = flows, np.empty_like(flows)
        flows[own.columns] = shared[own.columns]
        out = flows[block.first : block.first + len(gains)]
    else:
        out = np.empty_like(gains)
    affine_product(block, gains, constants, flows, out)
    return out


def stationary_scores(walk: Walk, goal: Goal, jumps: Floats = _EVEN) -> tuple[Floats, Convergence]:
    """PageRank among the walk's own rows. Walkers jump to each in proportion to ``jumps``."""
    scores, step = np.empty(len(walk.nodes)), Step(goal.damping, 0.0, 1.0, goal.tol)
    if not len(scores):
        return scores, Convergence(0, 0.0)
    for precision in goal.precisions(len(scores)):
        space = Workspace.for_nodes(len(scores), precision)
        reached = Convergence(*solve(walk, jumps, step, space, scores))
        if reached.error <= goal.tol:
            return scores, reached
    raise fell_short("PageRank", reached, goal.tol)
