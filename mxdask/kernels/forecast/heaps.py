"""The best few items, in a slice of fixed size that is a heap with its worst item first.

Of equal scores the lower item is better, so what is kept does not depend on the order of offers.
"""

from typing import Any

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel

VACANT = -1  # The item in a free place, whose score is 0. Offered scores are positive.


@borrowing_helper
def _worse(score: Any, item: Any, other_score: Any, other_item: Any) -> bool:
    return bool(score < other_score or (score == other_score and item > other_item))


@borrowing_helper
def offer(scores: Array, items: Array, start: int, size: int, score: Any, item: Any) -> None:
    if size == 0 or not _worse(scores[start], items[start], score, item):
        return
    place, child = start, start + 1
    while child < start + size:
        if child + 1 < start + size:
            child += _worse(scores[child + 1], items[child + 1], scores[child], items[child])
        if not _worse(scores[child], items[child], score, item):
            break
        scores[place], items[place] = scores[child], items[child]
        place, child = child, 2 * child - start + 1
    scores[place], items[place] = score, item


@kernel
def best_first(scores: Array, items: Ints) -> Ints:
    """The items of one heap, which is used up."""
    found, count = items.copy(), 0
    for place in range(len(items) - 1, -1, -1):
        found[place] = items[0]
        count += items[0] != VACANT
        offer(scores, items, 0, len(items), np.inf, VACANT)
    return found[:count]


@kernel
def merged_heaps(
    offsets: Ints, one: tuple[Array, Array], other: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The best of two sets of heaps, each given as its scores and its items."""
    scores, items = one[0].copy(), one[1].copy()
    for heap in range(len(offsets) - 1):
        start, stop = offsets[heap], offsets[heap + 1]
        for i in range(start, stop):
            offer(scores, items, start, stop - start, other[0][i], other[1][i])
    return scores, items
