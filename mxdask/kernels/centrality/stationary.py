"""Solving a walk for its stationary scores, to a proven error.

Walkers that jump and walkers at a dead end land alike, so the scores are the solution y of
y = jumps + damping · P y, normalised. If applying that equation moves any y by Δ, the new scores,
normalised, are within 2 · damping · ‖Δ‖₁ / ((1 − damping) · Σy) of the solution.

That check is made in double precision, and alone decides the bound. So the corrections between
checks may be found in any way: here by extrapolated Gauss–Seidel iteration, which for a large layer
runs in single precision, as half the bytes then stay in the cache or cross the network.

The solver is written once. It is compiled into the task that holds a small layer, and runs as
Python on the client for a layer whose rows are spread over workers.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.centrality.anderson import (
    SLOTS,
    History,
    extrapolate,
    keep_difference,
    slot_of,
    weigh_nodes,
)
from mxdask.kernels.centrality.pagerank import (
    SCORE_FLOOR,
    System,
    add_correction,
    gather,
    place_scores,
    scale,
    scale_difference,
    score_norms,
    set_system,
    spread_of,
    take_powers,
)
from mxdask.kernels.compiler.jit import compilable

MAX_ITERATIONS = 100_000
ROUNDING = 4 * float(np.finfo(float).eps)
# Within these ranges, products and sums of weights, biases and scores keep their precision.
_SAFE, _SAFE_SINGLE = 1e100, 1e15
# A correction ends once an iteration changes it by this many rounding errors or fewer.
_NOISE = 40
_PRECISE_VECTORS, _WORKING_VECTORS = 5, 6 + 2 * SLOTS


class Walk(Protocol):
    """A layer's arcs by target. Vectors are by row."""

    @property
    def nodes(self) -> Ints:
        """The ids of the nodes that have an arc, in the order of the rows."""

    @property
    def dead_ends(self) -> Bools:
        """Whether each has no out-arc."""

    def out_weights(self, bias: Floats) -> Floats:
        """The weight of each node's out-arcs, times their targets' bias unless that is empty."""

    def rescaled(self, log_bias: Floats) -> Self:
        """With the bias in the weights, scaled so that each source's largest is 1."""

    def equations(self, gains: Floats, constants: Floats) -> Any:
        """The terms of flow = constant + gain · Σ weight · flow, ready for many iterations."""

    def relax(self, equations: Any, flows: Floats, out: Floats, gauss_seidel: bool) -> None:
        """Apply the equations to the flows."""

    def report(self, iterations: int, bound: float) -> None:
        """Note how far the solve has come."""


class Step(NamedTuple):
    """One layer of a chain."""

    damping: float
    beta: float
    gamma: float
    tol: float


class Workspace(NamedTuple):
    precise: Floats
    working: Floats  # In the precision of the iterations,
    epsilon: float  # whose rounding error this is.

    @classmethod
    def for_nodes(cls, count: int, precision: Any) -> "Workspace":
        working = np.empty(_WORKING_VECTORS * count, precision)
        return cls(np.empty(_PRECISE_VECTORS * count), working, float(np.finfo(precision).eps))


@compilable
def solve(
    walk: Walk, previous: Floats, step: Step, space: Workspace, scores: Floats
) -> tuple[int, float]:
    """Fill in a layer's scores, given those in the layer before (empty for the first).

    Returns the iterations, and the error bound: NaN if single precision cannot hold the terms.
    """
    nodes, dead_ends = walk.nodes, walk.dead_ends
    rows = _rows_of(space.precise, _PRECISE_VECTORS, len(nodes))
    gains, jumps, exits, flows, applied = rows[0], rows[1], rows[2], rows[3], rows[4]
    if len(previous) and step.gamma:
        scale(previous, 1.0, scores)
        unit = 1 / take_powers(scores, step.gamma, False)
        connected = gather(scores, nodes, jumps) * unit
    else:
        scores.fill(1.0)
        jumps.fill(1.0)
        unit, connected = 1 / len(scores), len(nodes) / len(scores)
    if not len(nodes):
        scale(scores, unit, scores)
        return 0, ROUNDING
    bias = applied[: len(nodes) if len(previous) and step.beta else 0]
    if len(bias):
        gather(previous, nodes, bias)
        take_powers(bias, step.beta, False)
    out_weights = walk.out_weights(bias)
    spread = max(spread_of(bias, dead_ends[:0]), spread_of(out_weights, dead_ends))
    if space.epsilon > ROUNDING and max(spread, spread_of(jumps, dead_ends[:0])) > _SAFE_SINGLE:
        return 0, math.nan
    if spread > _SAFE:
        applied.fill(0.0)
        if len(bias):
            gather(previous, nodes, bias)
            take_powers(bias, step.beta, True)
        walk, bias = walk.rescaled(applied), bias[:0]
        out_weights = walk.out_weights(bias)
    system, isolated = System(gains, jumps, exits), max(1 - connected, 0.0)
    set_system(system, bias, out_weights, dead_ends, step.damping, unit)
    iterations, bound, total = _iterate(walk, system, isolated, step, space, flows, applied)
    scale(scores, unit / (total + isolated), scores)
    place_scores(applied, exits, 1 / (total + isolated), nodes, scores)
    return iterations, bound


@compilable
def _rows_of(room: Floats, count: int, length: int) -> Floats:
    return room[: count * length].reshape(count, length)


@compilable
def error_bound(moved: float, total: float, damping: float) -> float:
    return (2 * damping * moved / total + ROUNDING) / (1 - damping)


@compilable
def _iterate(
    walk: Walk,
    system: System,
    isolated: float,
    step: Step,
    space: Workspace,
    flows: Floats,
    applied: Floats,
) -> tuple[int, float, float]:
    """The iterations, the bound and the sum of the scores, whose flows are left in ``applied``."""
    damping, count = step.damping, len(flows)
    # Plain iterations need no more than this, so they take over if extrapolation has not got there.
    patience = math.ceil(math.log(min(step.tol, 1) * (1 - damping) / 4) / math.log(damping or 0.1))
    allowed = min(3 * patience + 10, MAX_ITERATIONS)
    rows = _rows_of(space.working, _WORKING_VECTORS, count)
    gains, exits, constants, guess, middle = rows[0], rows[1], rows[2], rows[3], rows[4]
    emphasis, results, changes = rows[5], rows[6 : 6 + SLOTS], rows[6 + SLOTS :]
    history = History(results, changes, emphasis, np.empty((SLOTS, SLOTS)))
    scale(system.gains, 1.0, gains)
    scale(system.exits, 1.0, exits)
    flows.fill(0.0)
    check, checked = walk.equations(system.gains, system.jumps), system.jumps
    iterations, bound, total, size = 0, math.inf, 0.0, max(1 - isolated, SCORE_FLOOR)
    # On a cycle, rounding errors can circle for ever, and add up over a walker's whole stay.
    is_kept, noise = False, max(_NOISE, 1 / (1 - damping)) * space.epsilon
    while iterations < allowed and not bound <= step.tol:
        unit = max(size / count, SCORE_FLOOR)
        scale_difference(checked, flows, 1 / unit, constants)
        scale(constants, 1.0, guess)
        equations, rounds, first_slot = walk.equations(gains, constants), 0, int(not is_kept)
        while True:
            # Mixing after every second iteration converges as fast as after each, at half the cost.
            correction = results[slot_of(rounds + 1)]
            walk.relax(equations, guess, middle, True)
            walk.relax(equations, middle, correction, True)
            iterations, rounds = iterations + 2, rounds + 1
            moved, extent = score_norms(middle, correction, exits)
            # The check usually finds under half of what the last iteration moved.
            estimate = error_bound(moved * unit / 2, (total or extent * unit) + isolated, damping)
            if estimate <= step.tol or moved <= noise * extent or iterations >= allowed:
                break
            walk.report(iterations, estimate)
            if rounds == 1 and not is_kept:
                weigh_nodes(correction, exits, extent / count + 1e-30, emphasis)
            if iterations < patience:
                extrapolate(history, rounds, first_slot, max(4 * space.epsilon, 1e-10), guess)
                if rounds == 3 and not is_kept:
                    keep_difference(history)
                    is_kept = True
            else:
                scale(correction, 1.0, guess)
        add_correction(flows, correction, unit, system.jumps)
        walk.relax(check, flows, applied, False)
        size, total = score_norms(flows, applied, system.exits)
        iterations, bound, checked = (
            iterations + 1,
            error_bound(size, total + isolated, damping),
            applied,
        )
        walk.report(iterations, bound)
    return iterations, bound, total
