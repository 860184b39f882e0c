"""One layer's random walk, as blocks of rows that stay where they were made.

The same steps serve a layer inside one task and a layer spread over a cluster. Only the
``Placement`` differs: it makes each call on the spot, or as a Dask task.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution import jobs, scheduler
from mxdask.kernels import arcs, pagerank
from mxdask.kernels.arcs import NO_WEIGHTS, Arcs, Rows
from mxdask.network.block import Edges

# Within this range, products and sums of weights, biases and scores keep their precision.
_SAFE, _SAFE_SINGLE = 1e100, 1e15
# Sweeping a row costs about as much as this many more arcs.
_ROW_COST = 9
_DIRECT_BLOCKS = 32
_LABEL_ROUNDS, _WINDOW = 5, 1 << 12


class Placement(NamedTuple):
    call: Callable[..., Any]
    share: Callable[[str, Any], Any]
    combine: Callable[[str, Callable[[list[Any]], Any], Any], Any]
    keep: Callable[[Any], list[Any]]
    fetch: Callable[[Any], list[Any]]


HERE = Placement(
    call=lambda name, function, *arguments: function(*arguments),
    share=lambda name, value: value,
    combine=lambda name, function, values: function(values),
    keep=list,
    fetch=list,
)
ON_DASK = Placement(jobs.job, jobs.constant, jobs.combine, scheduler.persist, scheduler.compute)


class System(NamedTuple):
    """The equations flows = jumps + A · flows. A node's score is its flow times its ``exits``."""

    jumps: Floats
    exits: Floats
    # The right-hand side, in double precision, block by block.
    apply: Callable[[Floats], list[Floats]]
    # For other constants in place of the jumps: a Gauss–Seidel sweep, in their precision.
    relaxation: Callable[[Floats], Callable[[Floats], list[Floats]]]
    fits_single: bool  # Whether the coefficients lie well within the range of single precision.


@dataclass(frozen=True)
class Walk:
    nodes: Ints  # The ids of the nodes that have an arc, in the order of the rows.
    dead_ends: Bools  # By row: whether the node has no out-arc.
    cuts: Ints  # Block b has the rows from cuts[b] to cuts[b + 1].
    blocks: list[Any]
    placement: Placement

    @classmethod
    def build(
        cls, parts: Sequence[Any], directed: bool, node_count: int, blocks: int, at: Placement
    ) -> "Walk":
        """Sort the arcs of a layer, given as parts that are ``Edges``, into blocks of rows."""
        counted = [at.call("count-degrees", _degrees, part, directed, node_count) for part in parts]
        (degrees,) = at.fetch([at.combine("add-degrees", jobs.add, counted)])
        nodes, places, offsets = arcs.order_by_degree(degrees)
        dead_ends = (degrees[:, 1] == 0)[nodes]
        return cls._arranged(parts, directed, nodes, places, offsets, dead_ends, blocks, at)

    def localised(self, parts: Sequence[Any], directed: bool, node_count: int) -> "Walk":
        """The same walk with each community's rows close together, which pays over many solves.

        Most arcs then read from the nearest cache, and stay within one block, where a sweep sees
        the newest values.
        """
        at, labels = self.placement, np.arange(len(self.nodes), dtype=np.int32)
        for _ in range(_LABEL_ROUNDS):
            shared = at.share("vector", labels)
            adopted = [at.call("order-nodes", _adopt, rows, shared) for rows in self.blocks]
            labels = np.concatenate(at.fetch(adopted))
        # Within a window the order stays by degree, which keeps the loops predictable.
        windows = np.empty_like(labels)
        windows[np.argsort(labels, kind="stable")] = np.arange(len(labels)) // _WINDOW
        order = np.argsort(windows, kind="stable")
        nodes, places = self.nodes[order], np.zeros(node_count, np.uint32)
        places[nodes] = np.arange(len(nodes))
        degrees = at.fetch([at.call("count-degrees", _row_lengths, rows) for rows in self.blocks])
        offsets = np.append(0, np.cumsum(np.concatenate(degrees)[order], dtype=np.int64))
        dead_ends, blocks = self.dead_ends[order], len(self.blocks)
        return self._arranged(parts, directed, nodes, places, offsets, dead_ends, blocks, at)

    @classmethod
    def _arranged(
        cls,
        parts: Sequence[Any],
        directed: bool,
        nodes: Ints,
        places: Ints,
        offsets: Ints,
        dead_ends: Bools,
        blocks: int,
        at: Placement,
    ) -> "Walk":
        cuts = np.array([0, len(nodes)])
        if blocks > 1 and len(nodes):
            cost = offsets + _ROW_COST * np.arange(len(offsets))
            cuts = np.unique(np.searchsorted(cost, np.arange(blocks + 1) * cost[-1] // blocks))
        shared = at.share("node-order", places)
        routed = [at.call("route-arcs", _route, part, directed, shared, cuts) for part in parts]
        incoming = _exchange(routed, len(cuts) - 1, at)
        rows = [
            at.call(
                "make-rows",
                _make_rows,
                pieces,
                first,
                (offsets[first : stop + 1] - offsets[first]).astype(np.uint32),
            )
            for pieces, (first, stop) in zip(incoming, pairwise(cuts.tolist()), strict=True)
        ]
        return cls(nodes, dead_ends, cuts, at.keep(rows), at)

    def system(self, log_bias: Floats | None, damping: float, jumps: Floats) -> System:
        """For a walker that leaves j for i with probability ∝ bias[i] · weight[i, j]."""
        at, blocks = self.placement, self.blocks
        bias = np.ones(1) if log_bias is None else np.exp(log_bias)
        exits = self._unbiased_exits if log_bias is None else self._exits(blocks, bias)
        extent = max(1 / max(min(bias.min(), exits.min()), 1e-300), exits.max())
        if extent > _SAFE:
            # Put the bias into the weights, in logs, scaled so that each source's largest is 1.
            log_bias = np.zeros(len(exits)) if log_bias is None else log_bias
            largest = self._over_blocks(_largest_logs, np.maximum.reduce, blocks, log_bias)
            scales = at.share("vector", (log_bias, largest))
            blocks = at.keep([at.call("rescale-rows", _rescaled, rows, scales) for rows in blocks])
            bias, exits = np.ones(1), self._exits(blocks, np.ones(len(exits)))
        fits_single = max(extent, 1 / max(jumps.min(), 1e-300)) < _SAFE_SINGLE
        gains, jumps = bias / exits, jumps / exits
        gains *= damping

        def bound(
            function: Callable[..., Floats], constants: Floats
        ) -> Callable[[Floats], list[Floats]]:
            own_gains = gains.astype(constants.dtype, copy=False)
            terms = at.keep(
                [
                    at.call("pagerank-terms", _terms, rows, own_gains[i:j], constants[i:j])
                    for rows, (i, j) in zip(blocks, pairwise(self.cuts), strict=True)
                ]
            )

            def run(flows: Floats) -> list[Floats]:
                shared, pairs = at.share("vector", flows), zip(blocks, terms, strict=True)
                return at.fetch([at.call("pagerank-step", function, *p, shared) for p in pairs])

            return run

        return System(jumps, exits, bound(_apply, jumps), partial(bound, _relax), fits_single)

    @cached_property
    def _unbiased_exits(self) -> Floats:
        return self._exits(self.blocks, np.ones(len(self.nodes)))

    def _exits(self, blocks: list[Any], bias: Floats) -> Floats:
        """Each node's biased out-weight; 1 for a dead end, whose flow goes nowhere."""
        return self._over_blocks(_out_weights, jobs.add, blocks, bias) + self.dead_ends

    def _over_blocks(
        self, function: Callable[..., Floats], reduce: Any, blocks: list[Any], vector: Floats
    ) -> Floats:
        at = self.placement
        shared = at.share("vector", vector)
        parts = [at.call("out-weights", function, rows, shared) for rows in blocks]
        return np.asarray(at.fetch([at.combine("add-weights", reduce, parts)])[0])


def _degrees(edges: Edges, directed: bool, node_count: int) -> Ints:
    degrees = np.zeros((node_count, 2), np.int32)
    arcs.count_arcs(edges.keys, directed, degrees)
    return degrees


def _route(edges: Edges, directed: bool, places: Ints, cuts: Ints) -> list[Arcs]:
    """The arcs in the new numbering, for each block of rows."""
    weights = NO_WEIGHTS if edges.weights is None else edges.weights
    sizes = np.array([len(edges.keys) * (2 - directed)])
    if len(cuts) > 2:
        sizes = np.zeros(len(cuts) - 1, np.int64)
        arcs.count_by_block(edges.keys, directed, places, cuts, sizes)
    starts, room = np.cumsum(sizes) - sizes, sizes.sum()
    routed = Arcs(np.empty((room, 2), np.uint32), np.empty(room if len(weights) else 0))
    stops = starts.copy()
    arcs.route(edges.keys, weights, directed, places, cuts, stops, routed)
    spans = zip(starts, stops, strict=True)
    return [Arcs(routed.ends[start:stop], routed.weights[start:stop]) for start, stop in spans]


def _exchange(routed: list[Any], blocks: int, at: Placement) -> list[list[Any]]:
    """From each part's arcs by block, to each block's arcs by part.

    Many blocks are reached through groups, so that P parts take P·√blocks tasks, not P·blocks.
    """
    if blocks <= _DIRECT_BLOCKS:
        return [[at.call("select-arcs", itemgetter(b), r) for r in routed] for b in range(blocks)]
    size, incoming = math.isqrt(blocks), []
    for first in range(0, blocks, size):
        group = [at.call("select-arcs", itemgetter(slice(first, first + size)), r) for r in routed]
        joined = [
            at.call("join-arcs", _joined, group[i : i + size]) for i in range(0, len(group), size)
        ]
        incoming += _exchange(joined, min(size, blocks - first), at)
    return incoming


def _joined(parts: list[list[Arcs]]) -> list[Arcs]:
    def join(pieces: tuple[Arcs, ...]) -> Arcs:
        weights = NO_WEIGHTS
        if any(len(piece.weights) for piece in pieces):
            weights = np.concatenate([w if len(w) else np.ones(len(ends)) for ends, w in pieces])
        return Arcs(np.concatenate([piece.ends for piece in pieces]), weights)

    return [join(pieces) for pieces in zip(*parts, strict=True)]


def _row_lengths(rows: Rows) -> Ints:
    return np.diff(rows.offsets)


def _adopt(rows: Rows, labels: Ints) -> Ints:
    labels = labels.copy()
    arcs.adopt_labels(rows, labels)
    return labels[rows.first : rows.first + len(rows.offsets) - 1]


def _out_weights(rows: Rows, bias: Floats) -> Floats:
    totals = np.zeros(len(bias))
    pagerank.add_out_weights(rows, bias, totals)
    return totals


def _make_rows(pieces: list[Arcs], first: int, offsets: Ints) -> Rows:
    weighted = any(len(piece.weights) for piece in pieces)
    rows = Rows(first, offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1] * weighted))
    cursors = offsets.copy()
    for piece in pieces:
        arcs.fill_rows(rows, cursors, piece)
    return rows


def _largest_logs(rows: Rows, log_bias: Floats) -> Floats:
    largest = np.full(len(log_bias), -np.inf)
    np.maximum.at(largest, rows.sources, pagerank.log_weights(rows, log_bias))
    return largest


def _rescaled(rows: Rows, scales: tuple[Floats, Floats]) -> Rows:
    log_bias, largest = scales
    return rows._replace(
        weights=np.exp(pagerank.log_weights(rows, log_bias) - largest[rows.sources])
    )


def _terms(rows: Rows, *vectors: Floats) -> tuple[Floats, ...]:
    """Takes the rows only so that Dask keeps the vectors on the worker that has them."""
    return vectors


def _apply(rows: Rows, terms: tuple[Floats, Floats], flows: Floats) -> Floats:
    own = np.empty_like(terms[0])
    pagerank.sweep(rows, *terms, flows, own)
    return own


def _relax(rows: Rows, terms: tuple[Floats, Floats], flows: Floats) -> Floats:
    flows = flows.copy()
    own = flows[rows.first : rows.first + len(terms[0])]
    pagerank.sweep(rows, *terms, flows, own)
    return own
