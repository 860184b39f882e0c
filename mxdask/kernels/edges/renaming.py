"""The nodes in keys: which occur, and the same edges between other ids."""

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.edges.keys import arc_ends, arc_key


@kernel
def flag_nodes(keys: Ints, has_edge: Bools) -> None:
    for key in keys:
        source, target = arc_ends(key)
        has_edge[unsigned(source)] = has_edge[unsigned(target)] = True


@kernel
def rename_nodes(keys: Ints, new_ids: Ints, out: Ints) -> None:
    """The new keys are in no order, and an undirected edge may get a direction bit."""
    for i in range(len(keys)):
        source, target = arc_ends(keys[i])
        out[i] = arc_key(signed(new_ids[unsigned(source)]), signed(new_ids[unsigned(target)]))


def renamed(keys: Ints, new_ids: Ints) -> Ints:
    out = np.empty_like(keys)  # NumPy asks for large pages, and numba does not.
    rename_nodes(keys, new_ids, out)
    return out
