"""Sorting every lane of some vectors at once, with Batcher's bitonic network.

A network's comparisons do not depend on the data, so all lanes take the same steps. Each pass
takes eight vectors through three of its stages, in registers.
"""

from typing import TypeAlias

from mxdask.kernels.compiler.jit import borrowing_helper, kernel, signed
from mxdask.kernels.compiler.simd import Vector, Vectors

_Four: TypeAlias = tuple[Vector, Vector, Vector, Vector]
_CACHED = 512  # Vectors that stay in the first-level cache.


@kernel
def room_to_sort(count: int) -> int:
    """The vectors that sorting this many needs: a power of two."""
    room = 4
    while room < count:
        room *= 2
    return room


@borrowing_helper
def sort_lanes(vectors: Vectors, count: int) -> None:
    room = room_to_sort(count)
    for spare in range(count, room):
        vectors[spare] = -1  # The largest number.
    for first in range(0, count, 4):
        a, b, c, d = _load(vectors, first, signed(1))
        _store(vectors, first, signed(1), _merged((min(a, b), max(a, b), max(c, d), min(c, d))))
    # Each part is sorted while it is in the cache, and then merged with all that it completes.
    part = min(room, _CACHED)
    for start in range(0, room, part):
        stop, size = start + part, signed(8)
        while size <= room and stop % size == 0:
            _merge_halves(vectors, min(start, stop - size), min(stop, count), size)
            size *= 2


@borrowing_helper
def _merge_halves(vectors: Vectors, start: int, stop: int, size: int) -> None:
    """Sort each ``size`` vectors whose halves are sorted. From ``stop`` on, all are padding."""
    # Three calls and not one loop, so that each is compiled with its own constants.
    step = size // 8
    _pass(vectors, start, stop, step, True)
    while step > 8:
        step //= 8
        _pass(vectors, start, stop, step, False)
    if step > 1:
        _pass(vectors, start, stop, signed(1), False)  # May repeat a stage, which is harmless.


@borrowing_helper
def _pass(vectors: Vectors, start: int, stop: int, step: int, mirrored: bool) -> None:
    for first in range(start, stop, 8 * step):
        for i in range(step):
            upper = first + 4 * step + (step - 1 - i if mirrored else i)
            a, b, c, d = _load(vectors, first + i, step)
            e, f, g, h = _load(vectors, upper + 3 * step * mirrored, -step if mirrored else step)
            _store(vectors, first + i, step, _merged((min(a, e), min(b, f), min(c, g), min(d, h))))
            _store(vectors, upper, step, _merged((max(a, e), max(b, f), max(c, g), max(d, h))))


@borrowing_helper
def _merged(four: _Four) -> _Four:
    """Sort a bitonic sequence of four: one that rises and then falls."""
    a, b, c, d = four
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    return min(a, b), max(a, b), min(c, d), max(c, d)


@borrowing_helper
def _load(vectors: Vectors, first: int, step: int) -> _Four:
    return (
        vectors[first],
        vectors[first + step],
        vectors[first + 2 * step],
        vectors[first + 3 * step],
    )


@borrowing_helper
def _store(vectors: Vectors, first: int, step: int, four: _Four) -> None:
    vectors[first], vectors[first + step], vectors[first + 2 * step], vectors[first + 3 * step] = (
        four
    )
