"""Anderson acceleration: the mix of the last few results whose changes cancel best."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats
from mxdask.kernels.jit import kernel, summing_kernel

REMEMBERED = 3
_TILE = 2048  # Nodes whose vectors stay in the first-level cache.


class History(NamedTuple):
    """Round r has slot r modulo ``REMEMBERED``."""

    results: Floats  # [slot, node]
    changes: Floats  # [slot, node], times the emphasis.
    emphasis: Floats
    products: Floats  # [slot, slot], of the changes.


@kernel
def weigh_nodes(flows: Floats, exits: Floats, typical: float, emphasis: Floats) -> None:
    """Factors that turn a change of flow into one of score, over the root of the score.

    Without them, a few hubs would decide the mix.
    """
    for node in range(len(flows)):
        emphasis[node] = exits[node] / math.sqrt(abs(flows[node] * exits[node]) + typical)


@summing_kernel
def _record_change(history: History, guess: Floats, slot: int, count: int) -> None:
    results, changes, emphasis, products = history
    for other in range(count):
        products[slot, other] = 0
    for start in range(0, len(guess), _TILE):
        old, new, weights = guess[start : start + _TILE], results[slot, start:], emphasis[start:]
        change = changes[slot, start:]
        for node in range(len(old)):
            change[node] = (new[node] - old[node]) * weights[node]
        for other in range(count):
            earlier, product = changes[other, start:], guess.dtype.type(0)
            for node in range(len(old)):
                product += change[node] * earlier[node]
            products[slot, other] += product
    for other in range(count):
        products[other, slot] = products[slot, other]


@kernel
def _best_mix(products: Floats, count: int, ridge: float) -> Floats:
    """Amounts that sum to 1, from products · amounts ∝ 1 by Gauss–Jordan elimination."""
    equations, mix = np.empty((count, count + 1)), np.empty(count)
    for i in range(count):
        for j in range(count):
            equations[i, j] = products[i, j]
        equations[i, i], equations[i, count] = products[i, i] * (1 + ridge) + 1e-200, 1
    for pivot in range(count):
        for i in range(count):
            factor = 0 if i == pivot else equations[i, pivot] / equations[pivot, pivot]
            for j in range(count + 1):
                equations[i, j] -= factor * equations[pivot, j]
    total = 0.0
    for i in range(count):
        mix[i] = equations[i, count] / equations[i, i]
        total += mix[i]
    for i in range(count):
        mix[i] /= total
    return mix


@kernel
def extrapolate(history: History, rounds: int, ridge: float, guess: Floats) -> None:
    """Replace the guess from which the last of these rounds began by a better one."""
    slot, count = (rounds - 1) % REMEMBERED, min(rounds, REMEMBERED)
    _record_change(history, guess, slot, count)
    mix = _best_mix(history.products, count, ridge)
    for start in range(0, len(guess), _TILE):
        part, newest = guess[start : start + _TILE], history.results[slot, start:]
        for node in range(len(part)):
            part[node] = 0.0
        for other in range(count):
            result, amount = history.results[other, start:], guess.dtype.type(mix[other])
            for node in range(len(part) if other != slot else 0):
                part[node] += amount * (result[node] - newest[node])
        for node in range(len(part)):
            part[node] += newest[node]
