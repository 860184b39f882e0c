"""Products of a block of rows with vectors."""

from typing import Any

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, borrowing_kernel, kernel, unsigned
from mxdask.kernels.sparse.csr import CSR

_LONG_ROW = 32
# Unsigned, as an unsigned index plus a signed number would be signed.
_ONE, _TWO, _THREE, _FOUR, _AHEAD = map(unsigned, (1, 2, 3, 4, 512))


@kernel
def affine_product(
    matrix: CSR, gains: Floats, constants: Floats, values: Floats, out: Floats
) -> None:
    """Give each row ``constant + gain · Σ weight · value``, in the precision of the values.

    If ``out`` is the rows' own part of ``values``, later rows see the new values: Gauss–Seidel.
    The sums keep their order: vectorised, they would gather the values, which is slower.
    """
    _, offsets, sources, weights = matrix
    row, count = unsigned(0), unsigned(len(out))
    while row < count:
        start, stop = unsigned(offsets[row]), unsigned(offsets[row + _ONE])
        if len(weights):
            arriving = 0.0
            for arc in range(start, stop):
                arriving += weights[arc] * values[sources[arc]]
        elif row + _FOUR <= count and stop - start < _LONG_ROW and _are_alike(offsets, row):
            for short in _four_sums(sources, values, start, stop):
                out[row] = constants[row] + gains[row] * short
                row += _ONE
            continue
        else:
            arriving = _long_sum(sources, values, start, stop)
        out[row] = constants[row] + gains[row] * arriving
        row += _ONE


@borrowing_kernel
def _are_alike(offsets: Ints, row: int) -> bool:
    """Whether four rows have one length, as most neighbours do."""
    start, second, third = offsets[row], offsets[row + _ONE], offsets[row + _TWO]
    fourth, stop, length = offsets[row + _THREE], offsets[row + _FOUR], second - start
    return bool((third - second == length) & (fourth - third == length) & (stop - fourth == length))


@borrowing_kernel
def _four_sums(sources: Ints, values: Floats, start: int, stop: int) -> tuple[Any, ...]:
    """Of a row and of the next three, which are as long."""
    a = b = c = d = values.dtype.type(0)
    length = stop - start
    for arc in range(start, stop):
        prefetch(sources, start + _AHEAD + _FOUR * (arc - start))
        a, b = a + values[sources[arc]], b + values[sources[arc + length]]
        c, d = c + values[sources[arc + _TWO * length]], d + values[sources[arc + _THREE * length]]
    return a, b, c, d


@borrowing_kernel
def _long_sum(sources: Ints, values: Floats, arc: int, stop: int) -> float:
    """Four terms at a time, into double precision."""
    total = 0.0
    while arc + _FOUR <= stop:
        prefetch(sources, arc + _AHEAD)
        pair = values[sources[arc]] + values[sources[arc + _ONE]]
        total += pair + (values[sources[arc + _TWO]] + values[sources[arc + _THREE]])
        arc += _FOUR
    for last in range(arc, stop):
        total += values[sources[last]]
    return total


@kernel
def add_transpose_product(matrix: CSR, values: Floats, out: Floats) -> None:
    """To each column j, add ``values[i] · weight[i, j]`` over the rows i. No values are all 1."""
    first, offsets, sources, weights = matrix
    for row in range(len(offsets) - 1):
        value = values[first + row] if len(values) else 1.0
        for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            out[sources[arc]] += value * weights[arc] if len(weights) else value


@borrowing_kernel
def add_matrix_product(matrix: CSR, transposed: bool, values: Floats, out: Floats) -> None:
    """Either product for ``values[row, vector]``: one pass over the arcs serves all vectors."""
    first, offsets, sources, weights = matrix
    for row in range(len(offsets) - 1):
        start, stop = unsigned(offsets[row]), unsigned(offsets[row + 1])
        if transposed:
            for arc in range(start, stop):
                weight, sums = _weight(weights, arc, stop, values), out[sources[arc]]
                for vector in range(len(sums)):
                    sums[vector] += weight * values[first + row, vector]
            continue
        for arc in range(start, stop, _FOUR):  # Four at a time spare loads and stores of the sums.
            arcs, last = (arc, arc + _ONE, arc + _TWO, arc + _THREE), stop - _ONE
            p, q = _weight(weights, arcs[0], stop, values), _weight(weights, arcs[1], stop, values)
            r, s = _weight(weights, arcs[2], stop, values), _weight(weights, arcs[3], stop, values)
            a, b = values[sources[arc]], values[sources[min(arcs[1], last)]]
            c, d = values[sources[min(arcs[2], last)]], values[sources[min(arcs[3], last)]]
            sums = out[row]
            for i in range(len(sums)):
                sums[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i])


@borrowing_helper
def _weight(weights: Floats, arc: int, stop: int, values: Floats) -> Any:
    """In the precision of the values, and 0 past the row's end."""
    weight = weights[min(arc, stop - _ONE)] if len(weights) else 1.0
    return values.dtype.type(weight * (arc < stop))
