"""What a block adds to the entropy, beyond the ln(n · m) that each of its edges is first given.

Its classes have n and m nodes, and its ``room`` is n · m pairs, or n(n − 1)/2 within one class.
"""

import math

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, summing_kernel, unsigned

_TABULATED = 1024
_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(_TABULATED)])
_LOGS = np.log(np.maximum(np.arange(_TABULATED), 1))


@borrowing_helper
def edge_factors(n: float, m: float, is_one_class: bool, before: float) -> tuple[float, float]:
    """One edge's part as the logarithm of a quotient, given how many edges came before it."""
    room = n * (n - 1) / 2 if is_one_class else n * m
    return room - before, n * m * (before + 1)


@kernel
def block_correction(n: float, m: float, is_one_class: bool, edges: float) -> float:
    """ln C(room, edges) − edges · ln(n · m)."""
    if not edges:
        return 0.0
    room = n * (n - 1) / 2 if is_one_class else n * m
    return _correction(room, edges) + (edges * math.log(room / (n * m)) if is_one_class else 0)


@summing_kernel
def corrections(rooms: Floats, edges: Ints) -> float:
    """The sum of the same over blocks between two classes. It overwrites its arguments."""
    total, last, unusual = 0.0, unsigned(_TABULATED - 1), 0
    for block in range(len(rooms)):  # The usual case, which is vectorised.
        count, room = edges[block], rooms[block]
        term = _crowding(room, float(count)) - _LOG_FACTORIALS[count & last]
        is_usual = (count <= last) & _is_roomy(room, float(count))
        total += term if is_usual else 0.0
        edges[block], unusual = count * (not is_usual), unusual + (not is_usual)
    left = unsigned(0)
    for block in range(len(rooms) if unusual else 0):
        rooms[left], edges[left], left = (
            rooms[block],
            edges[block],
            left + unsigned(edges[block] > 0),
        )
    for block in range(left):
        total += _correction(rooms[block], float(edges[block]))
    return total


@borrowing_helper
def _correction(room: float, edges: float) -> float:
    """ln C(room, edges) − edges · ln(room)."""
    if room < _TABULATED:
        n, k = unsigned(room), unsigned(edges)
        return _LOG_FACTORIALS[n] - _LOG_FACTORIALS[n - k] - _LOG_FACTORIALS[k] - edges * _LOGS[n]  # type: ignore[no-any-return]
    if _is_roomy(room, edges):
        return _crowding(room, edges) - math.lgamma(edges + 1)
    ways = math.lgamma(room + 1) - math.lgamma(room - edges + 1) - math.lgamma(edges + 1)
    return ways - edges * math.log(room)


@borrowing_helper
def _is_roomy(room: float, edges: float) -> bool:
    return (room >= 64) & (8 * edges <= room)


@borrowing_helper
def _crowding(room: float, edges: float) -> float:
    """Σ ln(1 − j/room) over j < edges, to 10⁻¹² an edge in a roomy block.

    It is Stirling's series, with ln(room / (room − edges)) as the series of 2 artanh(u).
    """
    left = room - edges
    scale = 1 / (room * left * (room + left))  # One division serves for three.
    u, a, b = (
        edges * room * left * scale,
        left * (room + left) * scale,
        room * (room + left) * scale,
    )
    v = u * u
    logarithm = 2 * u * (1 + v * (1 / 3 + v * (1 / 5 + v * (1 / 7 + v * (1 / 9)))))
    return (left + 0.5) * logarithm - edges + (a - b) * (1 / 12) - (a**3 - b**3) * (1 / 360)
