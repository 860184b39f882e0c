"""From counts of successions to chances, and a first guess at each tie of a pair with a past."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats
from mxdask.kernels.compiler.jit import borrowing_helper, kernel
from mxdask.kernels.forecast.histories import RATE, SCALES, PairState, seen_from

# A chance starts from so many imagined ties, which keeps rare layers from giving 0 or 1.
_IMAGINED, _IMAGINED_SUCCESSORS = 3.0, 0.1


class Succession(NamedTuple):
    directed: Bools
    across_layers: bool  # Whether a layer's forecast may draw on the others.
    # By [layer, channel as seen from the tie, half-life]: of a tie, after one in the channel.
    chances: Array
    totals: Floats  # By [layer of the channel]: those chances, added over all ties that may follow.
    # By [channel, channel of the tie]. Times a pair's rates, it gives the first guess. In each
    # layer the guesses add up to the layer's usual number of ties.
    guesses: Array


@kernel
def succession_of(
    counts: Floats, spans: Floats, volumes: Floats, directed: Bools, across_layers: bool
) -> Succession:
    """``spans`` has a tie's whole recency at each half-life, and ``volumes`` each layer's rate."""
    layers = len(directed)
    chances = np.zeros((layers, 2 * layers, SCALES), np.float32)
    guesses, totals = np.zeros((2 * layers, 2 * layers), np.float32), np.zeros(layers)
    trials = counts[layers, ::2] + counts[layers, 1::2]
    all_trials, usual = trials.sum(axis=0), np.zeros(SCALES)
    for layer in np.flatnonzero(volumes):
        for scale in range(SCALES):
            hits = counts[layer, :, scale].sum() + _IMAGINED_SUCCESSORS
            usual[scale] = hits / (2 * all_trials[scale] + _IMAGINED * spans[scale])
        mass = 0.0
        for other in range(layers):
            if volumes[other] == 0 or not (across_layers or other == layer):
                continue
            ways = 2 if directed[layer] and not directed[other] else 1
            for seen in range(2 * other, 2 * other + 1 + (directed[layer] and directed[other])):
                for scale in range(SCALES):
                    imagined = _IMAGINED * spans[scale]
                    hits = _IMAGINED_SUCCESSORS if other == layer else imagined * usual[scale]
                    hits += counts[layer, seen, scale]
                    chances[layer, seen, scale] = hits / (ways * trials[other, scale] + imagined)
                mass += ways * volumes[other] * chances[layer, seen, 1]
                totals[other] += ways * chances[layer, seen, SCALES - 1]
        for target in range(2 * layer, 2 * layer + 1 + directed[layer]):
            for channel in range(2 * layers):
                chance = chances[layer, seen_from(target, channel, directed), 1]
                guesses[channel, target] = chance * volumes[layer] / mass
    return Succession(directed, across_layers, chances, totals, guesses)


@borrowing_helper
def guess(state: PairState, count: int, guesses: Array, target: int) -> float:
    """The first guess at one tie of a loaded pair. It is positive if the tie is a candidate."""
    total = 0.0
    for place in range(count):
        total += state.values[place, RATE] * guesses[state.channels[place], target]
    return total


@borrowing_helper
def guess_all(state: PairState, count: int, guesses: Array, out: Floats) -> None:
    """The same for every channel."""
    for target in range(len(out)):
        out[target] = 0
    for place in range(count):
        rate, channel = state.values[place, RATE], state.channels[place]
        for target in range(len(out)):
            out[target] += rate * guesses[channel, target]
