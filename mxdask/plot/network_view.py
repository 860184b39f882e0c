"""Which nodes, edges and layers a picture of a network shows, and where. Nothing here draws."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mxdask.arrays import Bools, Floats, Ints, top_positions
from mxdask.checks import as_list, counted, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import add, combine, constant, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.measures.selection import latest_whole
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.edge_rows import all_rows
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards

MOST_NODES, MOST_EDGES, MOST_LAYERS = 2_000, 50_000, 60
_GRAVITY = 0.5  # The pull to the centre, in edges. It keeps loose pieces from flying off.


class Panel(NamedTuple):
    """One layer's drawn edges. Their ends are positions among the view's nodes."""

    layer: Any
    directed: bool
    sources: Ints
    targets: Ints
    weights: Floats
    active: Bools  # By node: whether it has an edge to another node in this layer, drawn or not.
    left_out: int  # Edges between the view's nodes.


class View(NamedTuple):
    """The nodes, leaders first, with their places in the square from -1 to 1."""

    nodes: pd.Index
    degrees: Ints  # In the drawn layers together, to nodes that are drawn or not.
    places: Floats
    panels: list[Panel]
    notes: list[str]  # What is left out, in sentences.


def one_snapshot(net: Multiplex, time: Any = None) -> Multiplex:
    """By default the latest that is whole and has edges. A static network stays as it is."""
    layout = layout_of(net)
    if time is None and net.times is not None:
        filled = np.flatnonzero(layout.snapshot_edges)
        time = net.times[
            filled[latest_whole(layout.timeline.partial[filled])] if len(filled) else 0
        ]
    chosen = net if time is None else net.sel(time=time)
    if chosen.layout.shape[0] > 1:
        raise OptionError(
            f"time must name one snapshot, and {time!r} names {chosen.layout.shape[0]:,}. To draw "
            "several as one, pass net.sel(time=...).aggregate('time').",
            "time",
        )
    return chosen


def view_of(
    net: Multiplex,
    *,
    scores: Floats | None = None,
    layers: Any = None,
    most_layers: int = 12,
    top: int = 300,
    edges: int = 1_000,
    seed: int = 0,
) -> View:
    """What to draw of one snapshot. ``scores`` ranks ``net.nodes``; by default, degrees do.

    The rule is that of ``mx.plot.network``. Only edges among chosen nodes leave the workers.
    """
    top = whole_number("top", top, least=2, limit=MOST_NODES)
    edges = whole_number("edges", edges, least=1, limit=MOST_EDGES)
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    net, notes = _chosen_layers(net, layers, most_layers)
    degrees = _summed(net.layout, _edges_to, np.ones(len(net.nodes), bool))
    if not degrees.any():
        raise InputError("No edge joins two nodes in these layers, so there is nothing to draw.")
    merit = degrees if scores is None else np.nan_to_num(scores, nan=-np.inf)
    chosen, active = _chosen_nodes(net.layout, degrees, merit, top), np.count_nonzero(degrees)
    if len(chosen) < active:
        leading = "most edges" if scores is None else "highest scores"
        notes.append(
            f"Of {active:,} nodes with edges: the {top // 2:,} with the {leading}, and the "
            f"{top - top // 2:,} with the most edges to those."
        )
    if idle := len(net.nodes) - active:
        notes.append(f"Left out, with no edge to another here: {counted(int(idle), 'node')}.")
    panels = _panels(net, chosen, edges, rng)
    if any(panel.left_out for panel in panels):
        notes.append(f"Of a layer's edges among these nodes, the {edges:,} heaviest at most.")
    # In the order of their labels, so that the same nodes get the same places under any score.
    row = np.argsort(np.argsort(chosen))
    by_label = [p._replace(sources=row[p.sources], targets=row[p.targets]) for p in panels]
    places = places_of(len(chosen), by_label, seed)[row]
    return View(net.nodes[chosen], degrees[chosen], places, panels, notes)


def places_of(count: int, panels: list[Panel], seed: int) -> Floats:
    """Fruchterman and Reingold's layout of all panels together, by networkx."""
    import networkx as nx

    pull = np.zeros((count + 1, count + 1))
    for panel in panels:
        pull[panel.sources, panel.targets] += 1
    pull = np.sqrt(pull + pull.T)
    # Hubs pull less on each neighbour, or a dense core would collapse to a point.
    roots = np.sqrt(np.maximum(pull.sum(axis=1), 1))
    pull /= np.outer(roots, roots)
    pull[-1, :-1] = pull[:-1, -1] = _GRAVITY / np.sqrt(count)
    found = nx.spring_layout(nx.from_numpy_array(pull), iterations=100, seed=seed % 2**32)
    places = np.array([found[node] for node in range(count)])
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0)
    # Halfway to even spacing along each axis, which opens up a crowded middle.
    return np.asarray(places + places.argsort(axis=0).argsort(axis=0) / (count - 1) - 1)


def _chosen_layers(net: Multiplex, layers: Any, most: int) -> tuple[Multiplex, list[str]]:
    if layers is not None:
        whole_number("The number of layers", len(as_list(layers)), least=1, limit=MOST_LAYERS)
        return net.sel(layer=as_list(layers)), []
    if len(net.layers) <= most:
        return net, []
    kept = np.sort(top_positions(net.summary.layers.edges.to_numpy(), most))
    note = f"The {most} of {len(net.layers):,} layers with the most edges."
    return net.sel(layer=list(net.layers[kept])), [note]


def _chosen_nodes(layout: Layout, degrees: Ints, merit: Floats | Ints, top: int) -> Ints:
    """Leaders alone may have no edge among them, so half the room goes to their neighbours."""
    active = np.flatnonzero(degrees)
    ranked = active[np.argsort(-merit[active], kind="stable")]
    if len(ranked) <= top:
        return ranked
    leaders, others = np.split(ranked, [top // 2])
    nearness = _summed(layout, _edges_to, np.bincount(leaders, minlength=len(degrees)) > 0)
    return np.append(leaders, others[np.sort(top_positions(nearness[others], top - len(leaders)))])


def _summed(layout: Layout, count: Callable[[Shard, Bools], Ints], is_wanted: Bools) -> Ints:
    """Add up a count over all edges but self-loops."""
    budget, wanted = edges_per_task(layout.snapshot_edges.sum()), constant("wanted", is_wanted)
    parts = shards(layout, layout.cells().ravel(), budget, self_loops=False)
    counts = [task("count-neighbours", count, shard, wanted) for shard in parts]
    return np.asarray(compute([combine("add-neighbours", add, counts)], "Choosing nodes")[0])


def _edges_to(shard: Shard, is_wanted: Bools) -> Ints:
    """By node, its edges to or from the wanted nodes, in all layers together."""
    sources, targets = endpoints(shard.as_block().keys)
    ends = np.append(sources[is_wanted[targets]], targets[is_wanted[sources]])
    return np.bincount(ends, minlength=len(is_wanted))


def _layer_degrees(shard: Shard, is_wanted: Bools) -> Ints:
    """By [layer, wanted node]."""
    ends = (np.concatenate(endpoints(shard[layer].keys)) for layer in range(len(shard)))
    return np.array([np.bincount(own, minlength=len(is_wanted))[is_wanted] for own in ends])


def _panels(net: Multiplex, chosen: Ints, most: int, rng: np.random.Generator) -> list[Panel]:
    is_chosen = np.bincount(chosen, minlength=len(net.nodes)) > 0
    rows = all_rows(net.sel(node=is_chosen).layout)
    degrees = _summed(net.layout, _layer_degrees, is_chosen)
    place, panels = np.argsort(chosen), []
    for number, (layer, directed) in enumerate(net.directed.items()):
        own = rows.take((rows.layers == number) & (rows.sources != rows.targets))
        active = degrees[number, np.argsort(place)] > 0
        # Edges of equal weight are chosen by lot, as their order would favour the first labels.
        lots = rng.permutation(len(own.weights))
        kept = own.take(np.sort(lots[top_positions(own.weights[lots], most)]))
        ends, left_out = (place[kept.sources], place[kept.targets]), max(len(lots) - most, 0)
        panels.append(Panel(layer, bool(directed), *ends, kept.weights, active, left_out))
    return panels
