"""A large layer's random walk, as blocks of rows that stay on the workers that made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import Task, add, combine, constant, task
from mxdask.kernels.centrality import pagerank
from mxdask.kernels.sparse import csr as arcs
from mxdask.kernels.sparse.csr import Rows
from mxdask.measures.centrality.row_blocks import RowOrder, row_blocks

_LABEL_ROUNDS, _WINDOW = 7, 1 << 12


@dataclass(frozen=True)
class SpreadWalk:
    """A ``stationary.Walk`` whose passes are Dask tasks, one for each block of rows."""

    order: RowOrder
    cuts: Ints  # Block b has the rows from cuts[b] to cuts[b + 1].
    blocks: list[Task]
    report: Callable[[int, float], None] = lambda sweeps, bound: None
    _unbiased: list[Floats] = field(default_factory=list)  # The out-weights, once they are known.

    @classmethod
    def build(
        cls, parts: Sequence[Task], directed: bool, order: RowOrder, blocks: int
    ) -> "SpreadWalk":
        """Sort the arcs of a layer, given as tasks for ``Edges``, into blocks of rows."""
        return cls(order, *row_blocks(parts, directed, order, blocks))

    @property
    def nodes(self) -> Ints:
        return self.order.nodes

    @property
    def dead_ends(self) -> Bools:
        return self.order.dead_ends

    def out_weights(self, bias: Floats) -> Floats:
        if len(bias):
            return self._over_blocks(_out_weights, add, bias, len(bias))
        if not self._unbiased:
            self._unbiased.append(self._over_blocks(_out_weights, add, bias, len(self.nodes)))
        return self._unbiased[0]

    def rescaled(self, log_bias: Floats) -> "SpreadWalk":
        largest = self._over_blocks(pagerank.largest_logs, np.maximum.reduce, log_bias)
        scales = constant("vector", log_bias.copy()), constant("vector", largest)
        blocks = [task("rescale-rows", pagerank.rescaled, rows, *scales) for rows in self.blocks]
        return replace(self, blocks=persist(blocks), _unbiased=[])

    def equations(self, gains: Floats, constants: Floats) -> list[Task]:
        spans = zip(self.blocks, pairwise(self.cuts), strict=True)
        return persist(
            [
                task("pagerank-terms", _terms, rows, gains[i:j], constants[i:j])
                for rows, (i, j) in spans
            ]
        )

    def sweep(self, equations: list[Task], flows: Floats, out: Floats, gauss_seidel: bool) -> None:
        shared, pairs = constant("vector", flows), zip(self.blocks, equations, strict=True)
        swept = [task("pagerank-step", _sweep, *pair, shared, gauss_seidel) for pair in pairs]
        np.concatenate(compute(swept), out=out)

    def _over_blocks(
        self, function: Callable[..., Floats], reduce: Any, vector: Floats, *others: Any
    ) -> Floats:
        shared = constant("vector", vector)
        parts = [task("out-weights", function, rows, shared, *others) for rows in self.blocks]
        return np.asarray(compute([combine("add-weights", reduce, parts)])[0])


def by_community(walk: SpreadWalk) -> RowOrder:
    """An order with each community's rows close together, which pays over many solves.

    Most arcs then read from the nearest cache, and stay within one block, where a sweep sees the
    newest values.
    """
    labels = np.arange(len(walk.nodes), dtype=np.int32)
    for _ in range(_LABEL_ROUNDS):
        shared = constant("vector", labels)
        labels = np.concatenate(
            compute([task("order-nodes", _adopt, b, shared) for b in walk.blocks])
        )
    # Within a window the order stays by degree, which keeps the loops predictable.
    windows = np.empty_like(labels)
    windows[np.argsort(labels, kind="stable")] = np.arange(len(labels)) // _WINDOW
    return walk.order.taken(np.argsort(windows, kind="stable"))


def _adopt(rows: Rows, labels: Ints) -> Ints:
    labels = labels.copy()
    arcs.adopt_labels(rows, labels)
    return labels[rows.first : rows.first + len(rows.offsets) - 1]


def _out_weights(rows: Rows, bias: Floats, count: int) -> Floats:
    totals = np.zeros(count)
    pagerank.add_out_weights(rows, bias, totals)
    return totals


def _terms(rows: Rows, *vectors: Floats) -> tuple[Floats, ...]:
    """Takes the rows only so that Dask keeps the vectors on the worker that has them."""
    return vectors


def _sweep(rows: Rows, terms: tuple[Floats, Floats], flows: Floats, gauss_seidel: bool) -> Floats:
    if gauss_seidel:
        flows = flows.copy()
    own = (
        flows[rows.first : rows.first + len(terms[0])] if gauss_seidel else np.empty_like(terms[0])
    )
    pagerank.sweep(rows, *terms, flows, own)
    return own
