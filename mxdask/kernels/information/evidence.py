"""Making a table of results symmetric, in place."""

from mxdask.arrays import Floats
from mxdask.kernels.compiler.jit import kernel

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
