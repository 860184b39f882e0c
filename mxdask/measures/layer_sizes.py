"""The limits on steps that need a whole layer in one task."""

from mxdask.errors import LimitError
from mxdask.execution.settings import setting
from mxdask.network.layout import Layout
from mxdask.network.reblocking import edge_counts


def check_layer_sizes(layout: Layout, limit: str, task: str, cure: str) -> None:
    """Refuse layers with more edges than the setting named ``limit``."""
    most = setting(limit)
    if layout.planned_edges(layout.cells().ravel()).max() <= most:
        return
    cells, edges, _ = edge_counts(layout)
    if edges.max() > most:
        layer = layout.layers.tolist()[layout.layers_of(cells[edges.argmax()])]
        raise LimitError(
            f"{task} needs a whole layer in one task. Layer {layer!r} has {edges.max():,} edges, "
            f"and the limit is {most:,} (the Dask setting mxdask.{limit}). {cure}"
        )
