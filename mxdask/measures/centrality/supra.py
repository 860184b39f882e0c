"""The supra-matrix of a snapshot, which is never built: the layers, and couplings between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.errors import ConvergenceError
from mxdask.execution.arrays import dask_array
from mxdask.execution.settings import setting
from mxdask.execution.tasks import constant, task
from mxdask.kernels.centrality.replicas import Terms, add_by_node, add_coupling, coupled_constants
from mxdask.kernels.sparse.csr import CSR
from mxdask.measures.centrality.walk import relax_block
from mxdask.network.operator import Slices, SparseOperator, Stack
from mxdask.network.sharding import consecutive_groups

_COMPUTED_SHARE = 8  # Scores by layer stay lazy if they take this many times their sources' room.


def _columns(values: Floats) -> Floats:
    return values if values.ndim == 2 else values.reshape(-1, 1)


class ReplicaScores(NamedTuple):
    """Scores of all layers' replicas, in room that follows the active ones."""

    layers: Ints  # By active replica, rising.
    nodes: Ints
    active: Floats  # [active replica, vector]
    idle: Floats  # [node, vector]: the score of each of its replicas with no edge.

    def dense(self, layers: range) -> Floats:
        """By [vector, layer, node]."""
        scores = np.repeat(self.idle.T[:, None], len(layers), axis=1)
        own = slice(*np.searchsorted(self.layers, [layers.start, layers.stop]))
        scores[:, self.layers[own] - layers.start, self.nodes[own]] = self.active[own].T
        return scores


@dataclass(frozen=True)
class Supra:
    """The layers along the diagonal, and ``coupling`` between each two replicas of a node.

    A vector has a *state* for each active replica, which is one with an edge. If idle replicas take
    part too, a node's all have the same value, so one more state holds their sum.
    """

    operator: SparseOperator
    layers: Ints  # By active replica.
    nodes: Ints  # By state.
    copies: Floats  # By state: the replicas that it stands for.
    node_count: int
    coupling: float

    @classmethod
    def of(cls, stack: Stack, shape: tuple[int, int], coupling: float, idle: bool) -> "Supra":
        """``shape`` counts the layers and the nodes."""
        layer_count, node_count = shape
        layers, nodes = np.divmod(stack.replicas, node_count)
        idlers = (layer_count - np.bincount(nodes, minlength=node_count)) * idle
        copies = np.append(np.ones(len(nodes)), idlers[idlers > 0]).astype(float)
        nodes = np.append(nodes, np.flatnonzero(idlers)).astype(np.int32)
        return cls(stack.operator, layers, nodes, copies, node_count, coupling)

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def out_weights(self) -> Floats:
        """By state: the weight of the arcs and couplings that leave one of its replicas."""
        weights = self.coupling * (self.by_node(self.copies)[self.nodes] - 1)
        weights[: len(self.operator)] += self.operator.out_strengths
        return weights

    def by_node(self, values: Floats) -> Floats:
        """The sum over each node's states, for a vector or for one in each column."""
        totals = np.zeros((self.node_count, *values.shape[1:]), values.dtype)
        add_by_node(_columns(values), self.nodes, _columns(totals))
        return totals

    def product(self, values: Floats, transposed: bool = False) -> Floats:
        """Values moved along the arcs, or against them, and across the couplings."""
        active, out = len(self.operator), np.zeros_like(values)
        multiply = self.operator.transpose_product if transposed else self.operator.product
        out[:active] = multiply(values[:active])
        totals = _columns(self.by_node(values))
        add_coupling(
            _columns(values), totals, self.nodes, self.copies, self.coupling, _columns(out)
        )
        return out

    def replica_scores(self, values: Floats) -> ReplicaScores:
        active, values = len(self.operator), _columns(values)
        idle = np.zeros((self.node_count, values.shape[1]))
        idle[self.nodes[active:]] = values[active:] / self.copies[active:, None]
        return ReplicaScores(self.layers, self.nodes[:active], values[:active], idle)


@dataclass(frozen=True)
class SupraWalk:
    """A random walk on the states: see ``stationary.Walk``. It takes no bias."""

    supra: Supra

    @property
    def dead_ends(self) -> Bools:
        return np.asarray(self.supra.out_weights == 0)

    @property
    def nodes(self) -> Ints:
        return np.arange(len(self.supra))

    def out_weights(self, bias: Floats) -> Floats:
        return self.supra.out_weights

    def rescaled(self, log_bias: Floats) -> NoReturn:
        raise ConvergenceError("The weights and the coupling must lie within 1e-100 to 1e100.")

    def equations(self, gains: Floats, constants: Floats) -> tuple[list[Any], Terms]:
        """The terms of each block's states, and of the idle states, which stay here."""
        operator, copies = self.supra.operator, self.supra.copies.astype(gains.dtype, copy=False)
        terms: tuple[Any, ...] = gains, constants, self.supra.nodes, copies
        return operator.keep_slices(*terms), Terms(*(each[len(operator) :] for each in terms))

    def relax(self, equations: Any, flows: Floats, out: Floats, gauss_seidel: bool) -> None:
        """The couplings always carry the old flows."""
        (own, idle), operator = equations, self.supra.operator
        shared, active = (self.supra.by_node(flows), self.supra.coupling), len(operator)
        given = flows, *shared, gauss_seidel
        np.concatenate(
            operator.map_blocks("pagerank-step", _relax, *given, own=own), out=out[:active]
        )
        coupled_constants(idle, flows[active:], *shared, out[active:])

    def report(self, iterations: int, bound: float) -> None:
        pass


def _relax(
    block: CSR, own: Slices, flows: Floats, totals: Floats, coupling: float, gauss_seidel: bool
) -> Floats:
    terms = Terms(*own.vectors)
    constants = np.empty_like(terms.constants)
    coupled_constants(terms, flows[block.first :], totals, coupling, constants)
    return relax_block(block, own._replace(vectors=(terms.gains, constants)), flows, gauss_seidel)


def layer_scores(found: Sequence[Sequence[ReplicaScores]], layer_count: int) -> Any:
    """By [time, vector, layer, node], from scores by time and group of vectors.

    With many sparse layers that is far more than the scores themselves, and it is then left lazy.
    """
    node_count, widths = len(found[0][0].idle), [part.idle.shape[1] for part in found[0]]
    shape = len(found), sum(widths), layer_count, node_count
    held = sum(part.active.size + part.idle.size for parts in found for part in parts)
    fits = 8.0 * np.prod(shape, dtype=float) <= setting("result-size")
    if fits and np.prod(shape) <= max(_COMPUTED_SHARE * held, setting("task-counts")):
        dense = [part.dense(range(layer_count)) for parts in found for part in parts]
        return np.concatenate(dense).reshape(shape)
    groups = consecutive_groups(
        np.full(layer_count, node_count * max(widths)), setting("task-counts")
    )
    sources = [constant("replica-scores", part) for parts in found for part in parts]
    tasks = [task("layer-scores", _chunk, source, group) for source in sources for group in groups]
    chunks = (1,) * len(found), tuple(widths), tuple(map(len, groups)), (node_count,)
    return dask_array("layer-scores", tasks, chunks, float)


def _chunk(scores: ReplicaScores, layers: range) -> Floats:
    return scores.dense(layers)[None]
