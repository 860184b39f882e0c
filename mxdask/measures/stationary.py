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
from mxdask.kernels.pagerank import extrapolate, overlaps, record_sweep
from mxdask.measures.walk import Walk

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
        sweep, shares = walk.sweeper(log_bias, step.damping, jumps)
        scores[walk.nodes], sweeps, bound = _iterate(sweep, shares, jumps, step, report)
    return Ranks(scores / scores.sum(), sweeps, bound)


def _log_power(logs: Floats, exponent: float) -> Floats:
    """The logarithms of the powers, scaled so that the largest power is 1."""
    return np.asarray(exponent * (logs - (logs.max() if exponent > 0 else logs.min())))


def _iterate(
    sweep: Callable[[Floats], Floats],
    shares: Floats,
    jumps: Floats,
    step: Step,
    report: Callable[[int, float], None],
) -> tuple[Floats, int, float]:
    damping, isolated = step.damping, max(1 - jumps.sum(), 0)
    if _ROUNDING / (1 - damping) >= step.tol:
        raise ConvergenceError(
            f"At damping {damping}, rounding alone may exceed tol={step.tol:g}. "
            f"Give a tol above {2 * _ROUNDING / (1 - damping):.0e}, or a lower damping."
        )
    # Plain sweeps need no more than this, so they take over if extrapolation has not got there.
    patience = math.ceil(math.log(min(step.tol, 1) * (1 - damping) / 4) / math.log(damping or 0.1))
    scores, flows = jumps.copy(), jumps * shares
    history = _History(jumps, shares)
    for sweeps in range(1, min(3 * patience + 10, MAX_SWEEPS) + 1):
        moved, total = history.record(scores, sweep(flows))
        bound = (2 * damping * moved / (total + isolated) + _ROUNDING) / (1 - damping)
        report(sweeps, bound)
        if bound <= step.tol:
            return scores, sweeps, bound
        flows = history.extrapolate(scores, depth=_REMEMBERED if sweeps < patience else 1)
    raise ConvergenceError(
        f"PageRank came within {bound:.1e} after {sweeps:,} sweeps, short of tol={step.tol:g}. "
        "Raise tol, or lower the damping."
    )


class _History:
    """Anderson acceleration: the mix of the last few sweeps whose changes cancel best.

    The mix only has to be good, not exact, so single precision holds the history.
    """

    def __init__(self, jumps: Floats, shares: Floats) -> None:
        self._jumps, self._shares = jumps, shares
        self._changes = np.empty((_REMEMBERED, len(jumps)), np.float32)  # Made by each sweep.
        self._steps = np.zeros((_REMEMBERED, len(jumps)), np.float32)  # From result to result.
        self._products = np.zeros((_REMEMBERED, _REMEMBERED))
        self._count = 0

    def record(self, scores: Floats, swept: Floats) -> tuple[float, float]:
        """Move the scores to the sweep's result. Returns how far that is, and their sum."""
        slot = self._count % _REMEMBERED
        self._count += 1
        moved, total = record_sweep(scores, swept, self._steps[slot], self._changes[slot])
        if self._count == 1:  # Without this, a few hubs would decide the mix.
            self._emphasis = (1 / (swept + 0.1 * total / len(swept) + 1e-30)).astype(np.float32)
        known = min(self._count, _REMEMBERED)
        products = overlaps(self._changes[:known], self._changes[slot], self._emphasis)
        self._products[slot, :known] = self._products[:known, slot] = products
        return moved, total

    def extrapolate(self, scores: Floats, depth: int) -> Floats:
        """Move the scores to the best mix of the last ``depth`` results; returns the flows."""
        slots = np.arange(max(self._count - depth, 0), self._count) % _REMEMBERED
        products = self._products[slots[:, None], slots]
        scales = 1 / np.sqrt(products.diagonal() + 1e-300)
        system = products * scales * scales[:, None] + 1e-10 * np.eye(len(slots))
        mix = np.linalg.solve(system, scales) * scales
        amounts = np.zeros(min(self._count, _REMEMBERED))
        amounts[slots[1:]] = np.cumsum(mix[:-1]) / mix.sum()
        flows, next_step = np.empty_like(scores), self._steps[self._count % _REMEMBERED]
        extrapolate(scores, self._steps, amounts, self._jumps, self._shares, next_step, flows)
        return flows
