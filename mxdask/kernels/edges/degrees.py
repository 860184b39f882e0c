"""Counting degrees, for every kernel that needs them."""

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned
from mxdask.kernels.edges.keys import arc_ends


@kernel
def add_degrees(
    keys: Ints, weights: Floats | None, directed: bool, into: Array, out_of: Array
) -> None:
    """Add each edge's weight, or 1, at its target in ``into`` and at its source in ``out_of``.

    For totals, give the same array twice. An undirected self-loop counts once.
    """
    for edge in range(len(keys)):
        source, target = arc_ends(keys[edge])
        amount = 1 if weights is None else weights[edge]
        into[unsigned(target)] += amount
        if directed or source != target:
            out_of[unsigned(source)] += amount
