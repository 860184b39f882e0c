"""Solving a walk for its stationary scores, to a proven error.

Walkers that jump and walkers at a dead end land alike, so the scores are the solution y of
y = jumps + damping · P y, normalised. After a Gauss–Seidel sweep that moved y by Δ, the residual
is at most damping · ‖Δ‖₁, whatever y was before. So y may be extrapolated freely between sweeps,
and the normalised scores are within 2 · damping · ‖Δ‖₁ / ((1 − damping) · Σy) of the solution.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats
from mxdask.errors import ConvergenceError
from mxdask.kernels.pagerank import extrapolate, measure_round, overlaps
from mxdask.measures.walk import System, Walk

SCORE_FLOOR = 1e-300
MAX_SWEEPS = 100_000
_ROUNDING = 4 * np.finfo(float).eps
_REMEMBERED = 5


class Step(NamedTuple):
    """One layer of a chain."""

    damping: float
    beta: float
    gamma: float
    tol: float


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
    log_bias, scores = None, np.ones(node_count)
    if previous is not None:
        logs = np.log(np.maximum(previous, SCORE_FLOOR))
        if step.gamma:
            scores = np.exp(_log_power(logs, step.gamma))
        if step.beta and len(walk.nodes):
            log_bias = _log_power(logs[walk.nodes], step.beta)
    scores /= scores.sum()
    sweeps, bound = 0, float(_ROUNDING)
    if len(walk.nodes):
        jumps = scores[walk.nodes]
        system = walk.system(log_bias, step.damping, jumps)
        isolated = max(1 - jumps.sum(), 0)
        scores[walk.nodes], sweeps, bound = _iterate(system, isolated, step, report)
    scores /= scores.sum()
    return Ranks(scores, sweeps, bound)


def _log_power(logs: Floats, exponent: float) -> Floats:
    """The logarithms of the powers, scaled so that the largest power is 1."""
    return np.asarray(exponent * (logs - (logs.max() if exponent > 0 else logs.min())))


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
    flows, history = system.jumps, _History(system)
    for sweeps in range(2, min(3 * patience + 10, MAX_SWEEPS) + 1, 2):
        result, moved, total = history.sweep_twice(flows)
        bound = (2 * damping * moved / (total + isolated) + _ROUNDING) / (1 - damping)
        report(sweeps, bound)
        if bound <= step.tol:
            return result * system.exits, sweeps, bound
        flows = history.best_mix() if sweeps < patience else result.copy()
    raise ConvergenceError(
        f"PageRank came within {bound:.1e} after {sweeps:,} sweeps, short of tol={step.tol:g}. "
        "Raise tol, or lower the damping."
    )


class _History:
    """Anderson acceleration: the mix of the last few results whose changes cancel best.

    Mixing after every second sweep converges as fast as after each, at half the cost.
    """

    def __init__(self, system: System) -> None:
        self._system, nodes = system, len(system.jumps)
        self._results = np.empty((_REMEMBERED, nodes))
        self._changes = np.empty((_REMEMBERED, nodes), np.float32)  # They only choose the mix.
        self._products = np.zeros((_REMEMBERED, _REMEMBERED))
        self._rounds = 0

    def sweep_twice(self, flows: Floats) -> tuple[Floats, float, float]:
        """The new flows, how far the second sweep moved the scores, and their sum."""
        system, slot = self._system, self._rounds % _REMEMBERED
        self._rounds += 1
        middle = np.concatenate(system.sweep(flows))
        self._newest = result = np.concatenate(system.sweep(middle), out=self._results[slot])
        if self._rounds == 1:  # Without this, a few hubs would decide the mix.
            scores = (result * system.exits).astype(np.float32)
            self._emphasis = 1 / np.sqrt(scores + np.float32(0.1 * scores.mean() + 1e-30))
        change = self._changes[slot]
        moved, total = measure_round(flows, middle, result, system.exits, self._emphasis, change)
        products = overlaps(self._changes[: self._rounds], change)
        self._products[slot, : len(products)] = self._products[: len(products), slot] = products
        return result, moved, total

    def best_mix(self) -> Floats:
        products = self._products[: self._rounds, : self._rounds]
        scales = 1 / np.sqrt(products.diagonal() + 1e-200)
        cosines = products * scales * scales[:, None] + 1e-10 * np.eye(len(scales))
        mix = np.linalg.solve(cosines, scales) * scales
        flows = np.empty_like(self._newest)
        extrapolate(self._results, mix / mix.sum(), self._newest, self._system.jumps, flows)
        return flows
