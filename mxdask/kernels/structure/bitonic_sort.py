"""Sorting every lane of some rows at once, with Batcher's bitonic network.

A network's comparisons do not depend on the data, so all lanes take the same steps. Each pass
takes eight rows through three of its stages, in registers.
"""

from typing import TypeAlias

from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed
from mxdask.kernels.compiler.simd import LaneRows, Lanes

_Four: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]
_CACHED = 512  # Rows that stay in the first-level cache.


@kernel
def room_to_sort(count: int) -> int:
    """The rows that sorting this many needs: a power of two."""
    room = 4
    while room < count:
        room *= 2
    return room


@borrowing_kernel
def sort_lanes(rows: LaneRows, count: int) -> None:
    room = room_to_sort(count)
    for row in range(count, room):
        rows[row] = -1  # The largest number.
    for first in range(0, count, 4):
        a, b, c, d = _load(rows, first, signed(1))
        _store(rows, first, signed(1), _merged((min(a, b), max(a, b), max(c, d), min(c, d))))
    # Each part is sorted while it is in the cache, and then merged with all that it completes.
    part = min(room, _CACHED)
    for start in range(0, room, part):
        stop, size = start + part, signed(8)
        while size <= room and stop % size == 0:
            _merge_halves(rows, min(start, stop - size), min(stop, count), size)
            size *= 2


@borrowing_kernel
def _merge_halves(rows: LaneRows, start: int, stop: int, size: int) -> None:
    """Sort each ``size`` rows whose halves are sorted. Rows from ``stop`` on are the largest."""
    # Three calls, as the compiler then knows enough of each to simplify its addresses.
    step = size // 8
    _pass(rows, start, stop, step, True)
    while step > 8:
        step //= 8
        _pass(rows, start, stop, step, False)
    if step > 1:
        _pass(rows, start, stop, signed(1), False)  # To repeat a stage does no harm.


@borrowing_kernel
def _pass(rows: LaneRows, start: int, stop: int, step: int, mirrored: bool) -> None:
    for first in range(start, stop, 8 * step):
        for i in range(step):
            upper = first + 4 * step + (step - 1 - i if mirrored else i)
            a, b, c, d = _load(rows, first + i, step)
            e, f, g, h = _load(rows, upper + 3 * step * mirrored, -step if mirrored else step)
            _store(rows, first + i, step, _merged((min(a, e), min(b, f), min(c, g), min(d, h))))
            _store(rows, upper, step, _merged((max(a, e), max(b, f), max(c, g), max(d, h))))


@borrowing_kernel
def _merged(four: _Four) -> _Four:
    """Four that rise and then fall, in order."""
    a, b, c, d = four
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    return min(a, b), max(a, b), min(c, d), max(c, d)


@borrowing_kernel
def _load(rows: LaneRows, first: int, step: int) -> _Four:
    return rows[first], rows[first + step], rows[first + 2 * step], rows[first + 3 * step]


@borrowing_kernel
def _store(rows: LaneRows, first: int, step: int, four: _Four) -> None:
    rows[first], rows[first + step], rows[first + 2 * step], rows[first + 3 * step] = four
