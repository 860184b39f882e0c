"""Merging sorted runs of keys, and adding the weights of the keys that they share."""

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned


def merge_runs(
    keys: Ints, weights: Floats, offsets: Ints, cells: Ints
) -> tuple[Ints, Floats, Ints, Ints]:
    """Make one run of the neighbouring runs that have the same cell. All arguments are used up.

    Returns the keys, the weights, the new runs' offsets and their cells.
    """
    spare = np.empty_like(keys), np.empty_like(weights)
    while (cells[1:] == cells[:-1]).any():
        count = _merge_pairs(keys, weights, offsets, cells, *spare)
        (keys, weights), spare = spare, (keys, weights)
        offsets, cells = offsets[: count + 1], cells[:count]
    for column in (keys, weights):  # Gives back the memory of the repeats.
        column.resize(offsets[-1], refcheck=False)
    return keys, weights, offsets, cells


@kernel
def _merge_pairs(
    keys: Ints, weights: Floats, offsets: Ints, cells: Ints, out_keys: Ints, out_weights: Floats
) -> int:
    """One round. Rewrites the offsets and the cells, and returns how many runs are left."""
    run = count = 0
    stop = filled = unsigned(0)
    while run < len(cells):
        is_pair = run + 1 < len(cells) and cells[run + 1] == cells[run]
        left, middle, stop = stop, unsigned(offsets[run + 1]), unsigned(offsets[run + 1 + is_pair])
        right = middle
        while left < middle and right < stop:
            a, b = keys[left], keys[right]
            takes_left, takes_right = unsigned(a <= b), unsigned(b <= a)
            out_keys[filled] = min(a, b)
            # Products, as a branch would be mispredicted half the time.
            out_weights[filled] = weights[left] * takes_left + weights[right] * takes_right
            left, right, filled = left + takes_left, right + takes_right, filled + unsigned(1)
        for first, last in ((left, middle), (right, stop)):
            for rest in range(first, last):
                out_keys[filled], out_weights[filled] = keys[rest], weights[rest]
                filled += unsigned(1)
        cells[count], offsets[count + 1] = cells[run], filled
        run, count = run + 1 + is_pair, count + 1
    return count
