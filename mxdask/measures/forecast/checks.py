"""What a network must be like to be forecast."""

from mxdask.checks import counted
from mxdask.errors import InputError, LimitError
from mxdask.kernels.forecast.ties import MAX_LAYERS, MAX_NODES
from mxdask.network.layout import Layout

LEAST_SNAPSHOTS = 3


def whole_snapshots(layout: Layout) -> int:
    """How many snapshots to use. In a partial last one, ties would seem to have ended."""
    if layout.shape[1] > MAX_LAYERS:
        raise LimitError(
            f"A forecast takes {MAX_LAYERS:,} layers at most, not {layout.shape[1]:,}. Select or "
            "group some layers."
        )
    if len(layout.nodes) > MAX_NODES:
        raise LimitError(
            f"A forecast takes {MAX_NODES:,} nodes at most, not {len(layout.nodes):,}. Select some."
        )
    timeline = layout.timeline
    if not timeline.is_series:
        raise InputError(
            "A forecast needs at least three snapshots, and this network has no time dimension. "
            "Read it with a time column."
        )
    count = len(timeline) - int(timeline.partial[-1])
    if count < LEAST_SNAPSHOTS:
        besides = ", besides a partial one" if timeline.partial[-1] else ""
        raise InputError(
            f"A forecast needs at least three snapshots, and this network has "
            f"{counted(count, 'snapshot')}{besides}. Give more data, or a shorter period."
        )
    return count
