"""Communities in each layer, or across layers and time."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import as_list, finite_number, one_of, whole_number
from mxdask.errors import OptionError
from mxdask.kernels.random import stream_for
from mxdask.measures.results import Variable, check_node_values
from mxdask.measures.structure.infomap_partitions import check_installed, infomap_partitions
from mxdask.measures.structure.leiden.multislice import Objective
from mxdask.measures.structure.leiden.partitions import leiden_partitions
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

Method: TypeAlias = Literal["leiden", "infomap"]
Axis: TypeAlias = Literal["layer", "time"]

NO_COMMUNITY = -1
_AXES = ("time", "layer")
_MOST_RESOLUTION = 10**12
_COMMUNITY = Variable("community, or -1 for a node with no edge")
_MODULARITY = Variable("modularity")


class _Options(NamedTuple):
    across: list[str]
    objective: Objective
    seed: int


def communities(
    net: Multiplex,
    *,
    method: Method = "leiden",
    across: Axis | Sequence[Axis] = (),
    coupling: float = 1,
    resolution: float = 1,
    weighted: bool = False,
    seed: int = 0,
) -> xr.Dataset:
    """Each node's community in each layer and snapshot, and the partition's modularity.

    By default each layer of each snapshot is partitioned alone, by the Leiden algorithm. With
    ``across``, they are partitioned together by multislice modularity (Mucha and others 2010), so
    a label means one community in all of them, and ``modularity`` lacks those dimensions.

    Layers are read as undirected, without self-loops. A node gets -1 where it has no edge.
    Communities are connected, and numbered from 0 in order of appearance by time, layer and node.

    Args:
        net: The network.
        method: leiden; or infomap, for the two-level map equation of each unweighted layer alone.
            That needs the extra ``mxdask[infomap]``.
        across: layer couples a node to itself in all layers of a snapshot, and time to itself in
            the next snapshot. Give either or both.
        coupling: The weight of each such link, in the unit of the edges' weights. More keeps a
            node in one community.
        resolution: More gives smaller communities.
        weighted: Whether to use the weights. Those of a pair's two arcs are added.
        seed: The same seed gives the same partition, for any row order, scheduler and workers.

    >>> import mxdask as mx
    >>> triangles = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)]
    >>> net = mx.read({"talk": triangles, "work": [(3, 4), (4, 6)]})
    >>> mx.communities(net).community.values.tolist()
    [[0, 0, 0, 1, 1, 1, -1], [-1, -1, -1, 0, 0, -1, 0]]
    >>> mx.communities(net.sel(layer=["talk"])).modularity.item()
    0.5
    >>> mx.communities(net, across="layer", resolution=0.5).community.values.tolist()
    [[0, 0, 0, 1, 1, 1, -1], [-1, -1, -1, 1, 1, -1, 1]]
    """
    layout = layout_of(net)
    options = check_communities(layout, method, across, coupling, resolution, weighted, seed)
    return _partitioned(layout, method, options)


def rough_communities(net: Multiplex, seed: int) -> xr.Dataset:
    """Each layer's, by one pass of Louvain's algorithm, whose modularity is up to 0.02 lower."""
    return _partitioned(net.layout, "louvain", _Options([], Objective(1.0, 1.0, False), seed))


def _partitioned(layout: Layout, method: str, options: _Options) -> xr.Dataset:
    shape = (*layout.shape, len(layout.nodes))
    check_node_values(layout, itemsize=4)
    labels = np.full(shape, NO_COMMUNITY, np.int32)
    by_cell = labels.reshape(shape[0] * shape[1], shape[2])
    groups, streams = _groups(layout, options.across, options.seed)
    parameters: dict[str, Any] = {"measure": "communities", "method": method, "seed": options.seed}
    if method == "infomap":
        modularity = infomap_partitions(layout, streams, by_cell)
    else:
        rough = method == "louvain"
        modularity = leiden_partitions(layout, groups, streams, options.objective, rough, by_cell)
        parameters |= {"across": ", ".join(options.across) or None, **options.objective._asdict()}
    apart = {
        a: size for a, size in zip(_AXES, layout.shape, strict=True) if a not in options.across
    }
    variables = {
        "community": ((*_AXES, "node"), labels, _COMMUNITY.attrs),
        "modularity": (tuple(apart), modularity.reshape([*apart.values()]), _MODULARITY.attrs),
    }
    return labelled(layout, variables, {"layer": layout.layers, "node": layout.nodes}, parameters)


def check_communities(
    layout: Layout,
    method: str,
    across: Any,
    coupling: float,
    resolution: float,
    weighted: bool,
    seed: int,
) -> _Options:
    method = one_of("method", method, get_args(Method))
    axes = sorted({one_of("across", axis, get_args(Axis)) for axis in _listed(across)})
    objective = Objective(
        finite_number("coupling", coupling, least=0),
        finite_number("resolution", resolution, least=0, most=_MOST_RESOLUTION),
        bool(weighted),
    )
    if method == "infomap":
        changed = {"across": axes, "coupling": coupling != 1, "resolution": resolution != 1}
        for name, is_given in {**changed, "weighted": weighted}.items():
            if is_given:
                raise OptionError(
                    f"method='infomap' partitions each unweighted layer alone, and takes no "
                    f"{name}. Leave that out, or use method='leiden'.",
                    "method",
                    name,
                )
        check_installed()
    return _Options(axes, objective, whole_number("seed", seed, least=0))


def couples_snapshots(across: Any, **_: Any) -> bool:
    return "time" in _listed(across)


def _listed(across: Any) -> list[Any]:
    return [] if across is None else as_list(across)


def _groups(layout: Layout, across: list[str], seed: int) -> tuple[Ints, list[int]]:
    """The cells that are partitioned together, as [group, time, layer], and each group's random
    stream, which depends on its own labels alone."""
    cells, times, layers = layout.cells(), [""], [""]
    if "time" not in across:
        times = [layout.timeline.seed_label(time) for time in range(layout.shape[0])]
    if "layer" not in across:
        layers = list(layout.layers)
    by_group = cells.reshape(len(times), -1, len(layers), layout.shape[1] // len(layers))
    groups = by_group.swapaxes(1, 2).reshape(-1, by_group.shape[1], by_group.shape[3])
    return groups, [stream_for(seed, layer, time) for time in times for layer in layers]
