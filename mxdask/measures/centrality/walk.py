"""PageRank's random walk on a sparse operator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.centrality import pagerank
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.sparse.products import affine_product
from mxdask.network.operator import SparseOperator


@dataclass(frozen=True)
class OperatorWalk:
    """What the solver needs of a layer: see ``stationary.Walk``."""

    operator: SparseOperator
    report: Callable[[int, float], None]

    @property
    def nodes(self) -> Ints:
        return self.operator.nodes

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
            "pagerank-step", _relax, flows, gauss_seidel, own=equations
        )
        np.concatenate(parts, out=out)


def _relax(block: CSR, terms: tuple[Floats, Floats], flows: Floats, gauss_seidel: bool) -> Floats:
    if gauss_seidel:
        flows = flows.copy()
        out = flows[block.first : block.first + len(terms[0])]
    else:
        out = np.empty_like(terms[0])
    affine_product(block, *terms, flows, out)
    return out
