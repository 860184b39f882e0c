"""Hashes of labels and edges. Stores keep them, so none of these may ever change."""

import math

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned
from mxdask.kernels.edges.keys import arc_ends

_STEP = 0x2545F4914F6CDD1D
_ONE = 0x3FF0000000000000  # The bits of 1.0.


@kernel
def _scrambled(word: int) -> int:
    """A one-to-one mixing of 64 bits."""
    word = (word ^ (word >> 32 & 0xFFFFFFFF)) * _STEP
    word = (word ^ (word >> 29 & 0x7FFFFFFFF)) * 0x5851F42D4C957F2D
    return word ^ (word >> 32 & 0xFFFFFFFF)


@kernel
def text_hashes(characters: Array, offsets: Ints, out: Ints) -> None:
    for label in range(len(out)):
        state = _STEP
        for i in range(offsets[label], offsets[label + 1]):
            state = _scrambled(state + characters[i] + 1)
        out[label] = state


@kernel
def checksums(words: Ints, group: int) -> Ints:
    """One for each ``group`` words. It changes for certain if just one word does."""
    sums = np.zeros((len(words) + group - 1) // group, np.int64)
    for index in range(len(sums)):
        own, total = words[index * group : (index + 1) * group], 0
        for i in range(len(own)):
            word = own[i] + i * _STEP
            word = (word ^ (word >> 32 & 0xFFFFFFFF)) * _STEP
            total += word ^ (word >> 29 & 0x7FFFFFFFF)
        sums[index] = total
    return sums


@kernel
def run_digests(
    keys: Ints, weights: Floats, starts: Ints, stops: Ints, directed: Bools, nodes: Ints
) -> tuple[Ints, Ints, Floats]:
    """Three sums over each run's edges, which no order, chunking or numbering of nodes changes.

    They are a hash with the weights, a hash without, and a random projection of the weights'
    logarithms, which rounding barely moves. ``nodes`` holds the hash of each id's label, and
    ``weights`` is empty if all are 1.
    """
    exact, shapes = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    projections, bits = np.zeros(len(starts)), weights.view(np.int64)
    for run in range(len(starts)):
        for i in range(starts[run], stops[run]):
            source, target = arc_ends(keys[i])
            first, second = nodes[unsigned(source)], nodes[unsigned(target)]
            edge = _scrambled(first * _STEP + second if directed[run] else first + second)
            shapes[run] += edge
            exact[run] += _scrambled(edge + (bits[i] if len(bits) else _ONE))
            if len(bits):
                projections[run] += edge / 2.0**63 * math.log(weights[i])
    return exact, shapes, projections
