"""``mx.generate``: from a description of a network to its chunks."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mxdask.arrays import Array
from mxdask.checks import whole_number
from mxdask.errors import OptionError
from mxdask.execution.settings import setting
from mxdask.kernels.edges.keys import END_OF_KEYS, MAX_NODES
from mxdask.kernels.edges.planting import Layers, Shape
from mxdask.kernels.random import stream_for
from mxdask.multiplex import Multiplex
from mxdask.network.block import BlockStatistics
from mxdask.network.layout import Chunk, Layout
from mxdask.network.reblocking import Extent, catalogue
from mxdask.network.sharding import consecutive_groups
from mxdask.network.timeline import MAX_SNAPSHOTS, Timeline
from mxdask.synthetic.model import BlockMaker, Model, slots_for
from mxdask.synthetic.planted import Coupling, Planted, checked_couplings, checked_mergers, share

MAX_EDGES = 10**12
MAX_CELLS = 10**7
_QUANTILES = 32
# Steps before the first snapshot, so that it already shows the overlap that couplings bring.
_WARM_UP = 32


class GeneratedMultiplex(Multiplex):
    """A ``Multiplex`` that knows what was ``planted`` in it."""

    def __init__(self, layout: Layout, planted: Planted) -> None:
        super().__init__(layout)
        self.planted = planted


def generate(
    *,
    nodes: int = 1000,
    edges: int | None = None,
    layers: int | Sequence[str] = 4,
    snapshots: int = 1,
    communities: int = 4,
    partitions: int | None = None,
    mixing: float = 0.2,
    turnover: float = 0.3,
    couplings: Sequence[Sequence[Any]] = (),
    mergers: Sequence[Sequence[Any]] = (),
    directed: bool = False,
    seed: int = 0,
) -> GeneratedMultiplex:
    """A random multiplex with heavy-tailed degrees, and planted communities, couplings and mergers.

    Edges are made inside the tasks that read them, every time, so nothing is stored and any size
    will do. They depend on the arguments alone, not on chunks or workers. Layers are independent
    but for what is planted, which the result holds as ``planted.communities``,
    ``planted.couplings`` and ``planted.mergers``.

    Args:
        nodes: How many nodes, labelled from 0.
        edges: About how many edges, over all layers and snapshots. By default, five a node in each.
        layers: How many layers, labelled from 0; or their names.
        snapshots: How many snapshots, labelled from 0. One gives a static network.
        communities: How many communities each layer has, all of one size.
        partitions: How many different sets of communities the layers take in turn. By default,
            each layer has its own.
        mixing: The share of edges drawn without regard to communities.
        turnover: The share of a layer's edges replaced at each step.
        couplings: Tuples (source, target, strength=0.5, delay=1): that share of the target's new
            edges copy edges that the source had that many steps before.
        mergers: Tuples (source, target, time): from then on, the target has the source's edges.
        directed: Whether each edge gets a random direction.
        seed: The same seed gives the same network.

    >>> import mxdask as mx
    >>> net = mx.generate(layers=["a", "b", "c"], snapshots=2, couplings=[("c", "a")])
    >>> mx.iinf(net).iinf.isel(time=0).to_series().idxmax()
    ('c', 'a')
    """
    communities = whole_number("communities", communities, least=1)
    nodes = whole_number("nodes", nodes, least=2 * communities, limit=MAX_NODES)
    snapshots = whole_number("snapshots", snapshots, least=1, limit=MAX_SNAPSHOTS)
    seed, labels = whole_number("seed", seed, least=0), _layer_labels(layers)
    cells = whole_number("layers × snapshots", len(labels) * snapshots, least=1, limit=MAX_CELLS)
    edges = 5 * nodes * cells if edges is None else edges
    edges = whole_number("edges", edges, least=cells, limit=MAX_EDGES)
    kinds = len(labels) if partitions is None else whole_number("partitions", partitions, least=1)
    planted = Planted(
        checked_couplings(couplings, labels),
        checked_mergers(mergers, labels, snapshots),
        labels,
        nodes,
        communities,
        np.array([stream_for(seed, "partition", layer % kinds) for layer in range(len(labels))]),
    )
    mixing, turnover = share("mixing", mixing), share("turnover", turnover)
    shape = Shape(nodes, communities, 1, mixing, turnover, bool(directed), -_WARM_UP)
    # Sized without its couplings, so that planting one leaves the other layers as they were.
    slots = slots_for(edges / cells, Model(shape, _layers(planted, (), turnover, seed)))
    model = Model(
        shape._replace(slots=slots),
        _layers(planted, planted.couplings, turnover, seed),
        tuple(
            (labels.get_loc(m.source), labels.get_loc(m.target), m.time) for m in planted.mergers
        ),
    )
    layout = Layout(
        pd.RangeIndex(nodes, name="node"),
        labels,
        np.full(len(labels), bool(directed)),
        Timeline.covering(np.arange(snapshots), None, None) if snapshots > 1 else Timeline.static(),
        *_chunks(model, snapshots, edges / cells),
        counted=False,
        notes=(f"Generated with seed {seed}.", *planted.notes()),
    )
    return GeneratedMultiplex(layout, planted)


def _layer_labels(layers: int | Sequence[str]) -> pd.Index:
    if np.ndim(layers) == 0:
        count = whole_number("layers", layers, least=1, limit=MAX_CELLS)
        return pd.Index(np.arange(count), name="layer")
    labels = pd.Index([str(name) for name in np.ravel(layers)], name="layer")
    if labels.empty or labels.has_duplicates:
        raise OptionError(f"layers must name at least one layer, and each once, not {layers!r}.")
    return labels


def _layers(planted: Planted, couplings: Sequence[Coupling], turnover: float, seed: int) -> Layers:
    place, count = planted.layers.get_loc, len(planted.layers)
    couplings = sorted(couplings, key=lambda each: (place(each.target), place(each.source)))
    return Layers(
        streams=np.array([stream_for(seed, "layer", layer) for layer in range(count)]),
        partitions=planted.partitions,
        first_coupling=np.searchsorted([place(c.target) for c in couplings], np.arange(count + 1)),
        sources=np.array([place(c.source) for c in couplings], np.int64),
        delays=np.array([c.delay for c in couplings], np.int64),
        chances=np.array([c.strength * turnover for c in couplings], float),
    )


def _chunks(model: Model, snapshots: int, layer_edges: float) -> tuple[list[Chunk], Array]:
    """Blocks of the usual size, with the same cuts in every snapshot, and estimates of edges."""
    count, size = len(model.layers.streams), setting("block-edges")
    parts = math.ceil(layer_edges * count / size)
    cuts = np.unique(model.key_at(np.arange(1, parts) / parts)).tolist()
    makers, extents, by_block = [], [], []
    for times in consecutive_groups(np.full(snapshots, layer_edges * count), size):
        cells = np.arange(times.start * count, times.stop * count)
        merged = np.bincount(model.owners(cells) - cells[0], minlength=len(cells))
        for low, high in pairwise([0, *cuts, END_OF_KEYS]):
            start, stop = model.share_before(low), model.share_before(high)
            edges = merged * math.ceil((stop - start) * layer_edges)
            quantiles = model.key_at(np.linspace(start, stop, _QUANTILES, endpoint=False))
            makers.append(BlockMaker(model, int(cells[0]), low, high))
            extents.append(Extent(cells, low, high))
            by_block.append(BlockStatistics(edges, np.zeros_like(edges), quantiles, False))
    return catalogue(makers, extents, by_block, np.full(count, model.shape.directed))
