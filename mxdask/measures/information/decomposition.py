"""What kind of influence it is: the source's alone, or the source's and the target's together."""

import xarray as xr

from mxdask.arrays import Array, Ints
from mxdask.checks import whole_number
from mxdask.execution.tasks import task
from mxdask.kernels.information.decomposition import decompose
from mxdask.measures.information.contingency import count_tables, counter_of
from mxdask.measures.information.estimands import influence_comparison
from mxdask.measures.results import Variable, check_layer_pairs, joined_over_time
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

_PARTS = {
    "redundancy": Variable("information that the source and the target's past both give", "bits"),
    "unique_source": Variable("information that only the source gives", "bits"),
    "unique_target": Variable("information that only the target's past gives", "bits"),
    "synergy": Variable("information that only the two together give", "bits"),
}


def decompose_influence(net: Multiplex, *, lag: int = 1, compute: bool = True) -> xr.Dataset:
    """Split what a source U(t) and a target's past V(t) say about V(t+1) into four parts.

    This is Williams and Beer's decomposition with the redundancy I_min, in bits. No part is
    negative, and IINF = ``unique_source`` + ``synergy``. The other two are ``unique_target`` and
    ``redundancy``. Samples and labels are as in ``iinf``.

    Args:
        net: A network with times.
        lag: As in ``iinf``.
        compute: As in ``iinf``.

    >>> import mxdask as mx
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> parts = mx.decompose_influence(mx.read({(1, "talk"): path, (2, "work"): path}))
    >>> copied = parts.sel(source_layer="talk", target_layer="work", time=2)
    >>> copied.unique_source.item(), copied.synergy.item()
    (1.0, 0.0)
    """
    layout = layout_of(net)
    lag = check_decomposition(layout, lag)
    check_layer_pairs(layout, _PARTS, layout.shape[0] - lag, lazy=not compute)
    comparison = influence_comparison(layout, lag, 1, layout.layer_positions(()))
    sizes = dict.fromkeys(("source_layer", "target_layer"), layout.shape[1])
    windows = [
        (len(steps), task("decompose", _parts, counts))
        for steps, counts in count_tables(layout, comparison, counter=counter_of(net))
    ]
    data = joined_over_time(windows, _PARTS, sizes, "Counting pairs", lazy=not compute)
    parameters = {"measure": "decompose_influence", "lag": lag}
    coordinates = dict.fromkeys(sizes, layout.layers)
    return labelled(layout, data, coordinates, parameters, spans=comparison.snapshots(layout))


def check_decomposition(layout: Layout, lag: int) -> int:
    return whole_number("lag", lag, least=1)


def _parts(counts: Ints) -> dict[str, Array]:
    return dict(zip(_PARTS, decompose(counts), strict=True))
