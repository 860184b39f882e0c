"""The passes over a table of results that follow the counting."""

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned

_TILE = 64


@kernel
def mirror(values: Floats) -> None:
    """Copy each ``values[step]``'s upper triangle onto its lower one."""
    size = values.shape[1]
    for step in range(len(values)):
        for first in range(0, size, _TILE):
            for row in range(first + 1, size):
                for column in range(first, min(first + _TILE, row)):
                    values[step, row, column] = values[step, column, row]


@kernel
def step_up(family: Floats, order: Ints, places: Ints, q_values: Floats) -> None:
    """Benjamini and Hochberg's adjustment of each row of p-values, whose sorting order is given.

    The q-value of ``family[row, test]`` goes to ``q_values[row, places[test]]``.
    """
    rows, tests = family.shape
    for row in range(rows):
        least = 1.0
        for rank in range(tests - 1, -1, -1):
            test = unsigned(order[row, rank])
            least = min(least, family[row, test] * (tests / (rank + 1)))
            q_values[row, unsigned(places[test])] = least
