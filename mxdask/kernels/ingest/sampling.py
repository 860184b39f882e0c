"""Choosing a table's rows by hash."""

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned


@kernel
def mark_events_below(
    nodes: Ints,
    sources: Ints,
    targets: Ints,
    times: Ints,
    time_codes: Ints,
    mask: int,
    limit: int,
    marks: Bools,
) -> None:
    """A row's event is the sum of the hashes of its two nodes and its time, under a mask."""
    for row in range(len(marks)):
        pair = nodes[unsigned(sources[row])] + nodes[unsigned(targets[row])]
        marks[row] = (pair + times[unsigned(time_codes[row])]) & mask < limit
