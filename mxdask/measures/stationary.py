"""Solving a walk for its stationary scores, to a proven error.

Walkers that jump and walkers at a dead end land alike, so the scores are the solution y of
y = jumps + damping · P y, normalised. If applying that equation moves any y by Δ, the new scores,
normalised, are within 2 · damping · ‖Δ‖₁ / ((1 − damping) · Σy) of the solution.

That check is made in double precision, and alone decides the bound. So the corrections between
checks may be found in any way: here by extrapolated Gauss–Seidel sweeps, which for a large layer
run in single precision, as half the bytes then stay in the cache or cross the network.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Floats
from mxdask.errors import ConvergenceError
from mxdask.kernels.pagerank import (
    add_correction,
    extrapolate,
    record_change,
    score_norms,
    weigh_nodes,
)
from mxdask.measures.walk import System, Walk

SCORE_FLOOR = 1e-300
MAX_SWEEPS = 100_000
_ROUNDING = 4 * np.finfo(float).eps
_REMEMBERED = 3
# A correction ends once a sweep changes it by this many rounding errors or fewer.
_NOISE = 40


class Step(NamedTuple):
    """One layer of a chain."""

    damping: float
    beta: float
    gamma: float
    tol: float
    single_above: float  # The number of nodes from which single precision pays.


class Ranks(NamedTuple):
    scores: Floats
    iterations: int
    error_bound: float


def solve(
    walk: Walk,
    node_count: int,
    previous: Floats | None,
    step: Step,
    report: Callable[[int, float], None] = lambda sweeps, bound: None,
) -> Ranks:
    """The scores in a layer, given those in the layer before."""
    log_bias, scores = None, np.full(node_count, 1 / node_count)
    if previous is not None and step.gamma:
        np.exp(_log_power(previous, step.gamma), out=scores)
        scores /= scores.sum()
    if previous is not None and step.beta and len(walk.nodes):
        log_bias = _log_power(previous[walk.nodes], step.beta)
    sweeps, bound = 0, float(_ROUNDING)
    if len(walk.nodes):
        jumps = scores[walk.nodes]
        system = walk.system(log_bias, step.damping, jumps)
        isolated = max(1 - jumps.sum(), 0)
        scores[walk.nodes], sweeps, bound = _iterate(system, isolated, step, report)
    scores /= scores.sum()
    return Ranks(scores, sweeps, bound)


def _log_power(scores: Floats, exponent: float) -> Floats:
    """The logarithms of the powers, scaled so that the largest power is 1."""
    logs: Floats = np.maximum(scores, SCORE_FLOOR)
    np.log(logs, out=logs)
    logs -= logs.max() if exponent > 0 else logs.min()
    logs *= exponent
    return logs


def _iterate(
    system: System, isolated: float, step: Step, report: Callable[[int, float], None]
) -> tuple[Floats, int, float]:
    damping = step.damping
    if _ROUNDING / (1 - damping) >= step.tol:
        raise ConvergenceError(
            f"At damping {damping}, rounding alone may exceed tol={step.tol:g}. "
            f"Give a tol above {2 * _ROUNDING / (1 - damping):.0e}, or a lower damping."
        )
    # Plain sweeps need no more than this, so they take over if extrapolation has not got there.
    patience = math.ceil(math.log(min(step.tol, 1) * (1 - damping) / 4) / math.log(damping or 0.1))
    allowed = min(3 * patience + 10, MAX_SWEEPS)
    single = system.fits_single and len(system.jumps) > step.single_above and damping <= 0.999
    kind: Any = np.float32 if single else np.float64
    exits = system.exits.astype(kind, copy=False)

    def error(moved: float, total: float) -> float:
        return float((2 * damping * moved / (total + isolated) + _ROUNDING) / (1 - damping))

    flows, residual, history = np.zeros(len(exits)), system.jumps, _History(exits)
    constants, applied = np.empty_like(exits), np.empty_like(flows)
    sweeps, total, size = 0, 0.0, max(1 - isolated, SCORE_FLOOR)
    while sweeps < allowed:
        unit = max(size / len(exits), SCORE_FLOOR)
        np.divide(residual, unit, out=constants, casting="same_kind")
        history.restart(system.relaxation(constants))
        guess = constants
        while True:
            correction, moved, extent = history.sweep_twice(guess)
            sweeps += 2
            # The check usually finds under half of what the last sweep moved.
            estimate = error(moved * unit / 2, total or extent * unit)
            noise = _NOISE * np.finfo(kind).eps * extent
            if estimate <= step.tol or moved <= noise or sweeps >= allowed:
                break
            report(sweeps, estimate)
            guess = history.best_mix() if sweeps < patience else correction.copy()
        add_correction(flows, correction, unit, system.jumps)
        residual = np.concatenate(system.apply(flows), out=applied)
        size, total = score_norms(flows, residual, system.exits)
        sweeps, bound = sweeps + 1, error(size, total)
        report(sweeps, bound)
        if bound <= step.tol:
            return np.multiply(residual, system.exits, out=applied), sweeps, bound
        residual -= flows
    raise ConvergenceError(
        f"PageRank came within {bound:.1e} after {sweeps:,} sweeps, short of tol={step.tol:g}. "
        "Raise tol, or lower the damping."
    )


class _History:
    """Anderson acceleration: the mix of the last few results whose changes cancel best.

    Mixing after every second sweep converges as fast as after each, at half the cost.
    """

    def __init__(self, exits: Floats) -> None:
        self._exits = exits
        self._middle, self._mixed, self._emphasis = np.empty((3, len(exits)), exits.dtype)
        self._results = np.empty((_REMEMBERED, len(exits)), exits.dtype)
        self._changes = np.empty_like(self._results)
        self._products = np.zeros((_REMEMBERED, _REMEMBERED))

    def restart(self, sweep: Callable[[Floats], list[Floats]]) -> None:
        self._sweep, self._rounds = sweep, 0

    def sweep_twice(self, flows: Floats) -> tuple[Floats, float, float]:
        """The new flows; and in scores, how far the second sweep moved them, and their L1 norm."""
        slot = self._rounds % _REMEMBERED
        self._rounds += 1
        middle = np.concatenate(self._sweep(flows), out=self._middle)
        self._newest = result = np.concatenate(self._sweep(middle), out=self._results[slot])
        moved, total = score_norms(middle, result, self._exits)
        if self._rounds == 1:  # Without this, a few hubs would decide the mix.
            weigh_nodes(result, self._exits, total / len(result) + 1e-30, self._emphasis)
        products = record_change(flows, result, self._emphasis, self._changes[: self._rounds], slot)
        self._products[slot, : len(products)] = self._products[: len(products), slot] = products
        return result, moved, total

    def best_mix(self) -> Floats:
        products = self._products[: self._rounds, : self._rounds]
        scales = 1 / np.sqrt(products.diagonal() + 1e-200)
        ridge = max(4 * float(np.finfo(self._exits.dtype).eps), 1e-10) * np.eye(len(scales))
        mix = np.linalg.solve(products * scales * scales[:, None] + ridge, scales) * scales
        amounts = (mix / mix.sum()).astype(self._mixed.dtype)
        extrapolate(self._results, amounts, self._newest, self._mixed)
        return self._mixed
