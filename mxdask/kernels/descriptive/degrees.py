"""Degrees and strengths of every node."""

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.edges.degrees import add_degrees


@kernel
def fill_degrees(views: RunViews, directed: Bools, degrees: Ints, strengths: Floats) -> None:
    """Fill ``[side, run, node]``. The sides are the total and, if there are three, in and out.

    For an undirected run, those equal the total.
    """
    for run in range(len(views.sizes)):
        keys, weights = keys_of(views, run), weights_of(views, run)
        if not len(keys):
            continue
        into, out_of = (1, 2) if directed[run] else (0, 0)
        add_degrees(keys, None, directed[run], degrees[into, run], degrees[out_of, run])
        if len(weights):
            add_degrees(keys, weights, directed[run], strengths[into, run], strengths[out_of, run])
        _complete_sides(degrees, run, directed[run])
        if len(weights):
            _complete_sides(strengths, run, directed[run])
        else:
            for side in range(len(degrees)):
                for node in range(degrees.shape[2]):
                    strengths[side, run, node] = degrees[side, run, node]


@kernel
def _complete_sides(sums: Array, run: int, directed: bool) -> None:
    if directed:
        for node in range(sums.shape[2]):
            sums[0, run, node] = sums[1, run, node] + sums[2, run, node]
    else:
        for side in range(1, len(sums)):
            for node in range(sums.shape[2]):
                sums[side, run, node] = sums[0, run, node]
