"""Anderson acceleration: the mix of the last few results whose changes cancel best."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats
from mxdask.kernels.compiler.jit import compilable, kernel, summing_kernel

REMEMBERED = 3
SLOTS = 1 + REMEMBERED
_TILE = 2048  # Nodes whose vectors stay in the first-level cache.


class History(NamedTuple):
    """Slot 0 holds the difference of two early rounds, and the others the last rounds, in turn.

    That difference is mostly the error that iterations are slowest to remove. It holds for any
    constants, so later corrections need not find it again.
    """

    results: Floats  # [slot, node]
    changes: Floats  # [slot, node], times the emphasis.
    emphasis: Floats
    products: Floats  # [slot, slot], of the changes.


@compilable
def slot_of(rounds: int) -> int:
    return 1 + (rounds - 1) % REMEMBERED


@kernel
def weigh_nodes(flows: Floats, exits: Floats, typical: float, emphasis: Floats) -> None:
    """Factors that turn a change of flow into one of score, over the root of the score.

    Without them, a few hubs would decide the mix.
    """
    for node in range(len(flows)):
        emphasis[node] = exits[node] / math.sqrt(abs(flows[node] * exits[node]) + typical)


@summing_kernel
def _record_change(history: History, guess: Floats, slot: int, first: int, stop: int) -> None:
    results, changes, emphasis, products = history
    for other in range(first, stop):
        products[slot, other] = 0
    for start in range(0, len(guess), _TILE):
        old, new, weights = guess[start : start + _TILE], results[slot, start:], emphasis[start:]
        change = changes[slot, start:]
        for node in range(len(old)):
            change[node] = (new[node] - old[node]) * weights[node]
        for other in range(first, stop):
            earlier, product = changes[other, start:], guess.dtype.type(0)
            for node in range(len(old)):
                product += change[node] * earlier[node]
            products[slot, other] += product
    for other in range(first, stop):
        products[other, slot] = products[slot, other]


@kernel
def keep_difference(history: History) -> None:
    """Fill slot 0 from the second and third rounds."""
    results, changes, _, products = history
    for node in range(results.shape[1]):
        results[0, node] = results[3, node] - results[2, node]
        changes[0, node] = changes[3, node] - changes[2, node]
    products[0, 0] = abs(products[2, 2] - 2 * products[2, 3] + products[3, 3])


@kernel
def _best_mix(products: Floats, first: int, stop: int, ridge: float) -> Floats:
    """By slot, the amounts whose change is least, if those of the rounds sum to 1."""
    equations, mix = np.empty((stop, stop + 1)), np.empty(stop)
    for i in range(first, stop):
        for j in range(first, stop):
            equations[i, j] = products[i, j]
        equations[i, i], equations[i, stop] = products[i, i] * (1 + ridge) + 1e-200, i > 0
    for pivot in range(first, stop):  # Gauss–Jordan elimination.
        for i in range(first, stop):
            factor = 0 if i == pivot else equations[i, pivot] / equations[pivot, pivot]
            for j in range(first, stop + 1):
                equations[i, j] -= factor * equations[pivot, j]
    total = 0.0
    for i in range(first, stop):
        mix[i] = equations[i, stop] / equations[i, i]
        total += mix[i] * (i > 0)
    for i in range(first, stop):
        mix[i] /= total
    return mix


@kernel
def extrapolate(history: History, rounds: int, first: int, ridge: float, guess: Floats) -> None:
    """Improve the guess from which the last of these rounds began, by slots from ``first``."""
    slot, stop = slot_of(rounds), 1 + min(rounds, REMEMBERED)
    _record_change(history, guess, slot, first, stop)
    mix = _best_mix(history.products, first, stop, ridge)
    for start in range(0, len(guess), _TILE):
        part, newest = guess[start : start + _TILE], history.results[slot, start:]
        for node in range(len(part)):
            part[node] = 0.0
        for other in range(first, stop):
            result, amount = history.results[other, start:], guess.dtype.type(mix[other])
            for node in range(len(part) if other != slot else 0):
                part[node] += amount * (result[node] - newest[node] if other else result[node])
        for node in range(len(part)):
            part[node] += newest[node]
