"""Sums by code, for arrays that are mostly empty."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, unsigned


class Table(NamedTuple):
    """The rows of a mostly empty array, with their positions in it."""

    codes: Ints
    sums: Floats


def add_tables(tables: list[Table]) -> Table:
    return added(*(np.concatenate(column) for column in zip(*tables, strict=True)))


def added(codes: Ints, sums: Floats) -> Table:
    """The table in which each of these codes comes once, and in order."""
    distinct, rows = np.unique(codes, return_inverse=True)
    totals, width = np.zeros((len(distinct), *sums.shape[1:])), math.prod(sums.shape[1:])
    _add_rows(totals.reshape(-1, width), rows, np.ascontiguousarray(sums).reshape(-1, width))
    return Table(distinct, totals)


@borrowing_kernel
def _add_rows(totals: Floats, rows: Ints, sums: Floats) -> None:
    for place in range(len(rows)):
        for column in range(sums.shape[1]):
            totals[unsigned(rows[place]), column] += sums[place, column]
