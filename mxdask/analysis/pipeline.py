"""``mx.analyze``: which measures to run, and on how much of a large network."""

import math
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from mxdask.analysis.influence import check_shared_ties
from mxdask.analysis.neighbours import node_ties
from mxdask.analysis.ranks import rank_trends
from mxdask.analysis.structure import affordable_layers, check_attributes
from mxdask.analysis.ties import finding_ties
from mxdask.arrays import top_positions
from mxdask.checks import whole_number
from mxdask.errors import ConvergenceError, InputError, LimitError
from mxdask.execution.settings import setting
from mxdask.measures.centrality.multirank import multirank
from mxdask.measures.centrality.pagerank import Kind, multiplex_pagerank, pagerank
from mxdask.measures.descriptive.participation import participation
from mxdask.measures.information.change_points import change_points_dataset
from mxdask.measures.information.iinf import iinf, mutual_information
from mxdask.measures.information.shocks import shocks
from mxdask.measures.information.timing.lead_lag import lead_lag
from mxdask.measures.results import events_dataset
from mxdask.measures.structure.communities import communities
from mxdask.measures.structure.ensembles.options import Ensemble, check_ensemble
from mxdask.measures.structure.similarity import layer_similarity
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.reblocking import edge_counts, persisted

Results = dict[str, xr.Dataset]
RESULT_NAMES = (
    *("network", "mutual_information", "iinf", "lead_lag", "influence_checks"),
    *("shocks", "change_points"),
    *("multirank", "participation", "rank_trends"),
    *("multiplex_pagerank", "pagerank", "aggregate_pagerank"),
    *("communities", "community_attributes", "layer_similarity"),
    *("finding_ties", "node_ties"),
)

# By default, no result has more values than a CSV file can sensibly have rows.
_MOST_VALUES = 2_000_000
_LONGEST_CHAIN = 5


def analyze(
    net: Multiplex,
    order: Sequence[Any] | None = None,
    *,
    kind: Kind = "combined",
    damping: float = 0.85,
    similarity_layers: int | None = None,
    permutations: int = 350,
    seed: int = 0,
    ties: bool = True,
) -> Results:
    """The main job: information per snapshot, then ranks and similarity over all times together.

    Returns Datasets by name: ``network``, ``mutual_information``, ``iinf``, ``lead_lag``,
    ``shocks``, ``change_points``, ``multirank``, ``participation``, ``rank_trends``,
    ``multiplex_pagerank``, ``pagerank``, ``aggregate_pagerank``,
    ``communities`` (across layers), ``community_attributes`` (if the nodes have any),
    ``layer_similarity``, ``finding_ties`` and ``node_ties``.
    Where a measure ran on only some layers, its attribute ``note`` says so.
    Where it does not apply it is left out, and ``network`` has the reason in an attribute such as
    ``no_iinf``. With only two whole snapshots, ``influence_checks`` stands in for ``lead_lag``.

    Args:
        net: The network.
        order: The layers of the Multiplex PageRank chain, which then leads the findings in place of
            MultiRank. By default the five largest at most, in the network's order.
        kind: The kind of Multiplex PageRank.
        damping: PageRank's chance of following an edge.
        similarity_layers: How many of the largest layers to compare, and to find communities
            across. By default up to 30, and down to 2 if they have millions of edges.
        permutations: The most draws of each similarity ensemble.
        seed: The same seed gives the same results, on any scheduler.
        ties: Keep a bounded sample of the ties, for the page to show: those behind each finding,
            and the leading nodes'. Without it, neither the results nor the page hold any tie.

    >>> import mxdask as mx, networkx as nx
    >>> results = mx.analyze(mx.read({"a": nx.ring_of_cliques(4, 6), "b": nx.cycle_graph(24)}))
    >>> results["multiplex_pagerank"].order
    ['a', 'b']
    """
    ensemble = check_ensemble(layout_of(net), permutations=permutations, seed=seed)
    if similarity_layers is not None:
        whole_number("similarity_layers", similarity_layers, least=2)
    static = net.aggregate("time")
    if static.layout.snapshot_edges.sum() <= 4 * setting("task-edges"):
        static = Multiplex(persisted(static.layout))  # Without preparing for many PageRanks.
    # Ranks come first, as they check the remaining options.
    ranks = _ranks(static, order, kind, damping)
    results = {"network": _description(net)}

    def attempt(name: str, measure: Callable[..., Results], *arguments: Any) -> None:
        try:
            results.update(measure(*arguments))
        except (ConvergenceError, InputError, LimitError) as reason:
            results["network"].attrs[f"no_{name}"] = str(reason)

    attempt("mutual_information", _overlap, net)
    attempt("iinf", _influence, net)
    if "iinf" in results:
        attempt("lead_lag", _test_influence, net, results["iinf"], seed)
        attempt("shocks", _shocks, results["iinf"])
    attempt("change_points", _change_points, net)
    attempt("multirank", lambda: {"multirank": multirank(static, damping=damping)})
    attempt("participation", lambda: {"participation": participation(static)})
    attempt("rank_trends", lambda: {"rank_trends": rank_trends(net, damping)})
    results.update(ranks)
    attempt("communities", _communities, static, similarity_layers, seed)
    attempt("layer_similarity", _similarity, static, similarity_layers, ensemble)
    if ties:  # Last, as they follow from what the rest found.
        attempt("finding_ties", lambda: {"finding_ties": finding_ties(net, static, results)})
        attempt("node_ties", lambda: {"node_ties": node_ties(static, results)})
    return results


def _description(net: Multiplex) -> xr.Dataset:
    layout, summary = net.layout, net.summary
    cells, counts, _ = edge_counts(layout)
    edges = np.zeros_like(layout.cells())
    edges.flat[cells] = counts
    variables = {"edges": (("time", "layer"), edges), "directed": ("layer", layout.directed)}
    versions = [f"{name} {version(name)}" for name in ("numpy", "numba", "dask")]
    parameters = {
        "headline": summary.headline,
        "facts": summary.facts,
        "versions": ", ".join([f"Python {platform.python_version()}", *versions]),
    }
    return labelled(layout, variables, {"layer": layout.layers}, parameters)


def _largest(net: Multiplex, count: int) -> list[Any]:
    """The layers with most edges, in the network's order."""
    kept = np.sort(top_positions(net.summary.layers.edges.to_numpy(), count))
    return list(net.layers[kept].tolist())


def _on_largest(
    net: Multiplex, count: int, measure: Callable[[Multiplex], xr.Dataset], rest: str
) -> xr.Dataset:
    if count >= len(net.layers):
        return measure(net)
    note = f"This covers the {count:,} largest of the {len(net.layers):,} layers. For more, {rest}."
    return measure(net.sel(layer=_largest(net, count))).assign_attrs(note=note)


def _needs_two_layers(net: Multiplex) -> None:
    if len(net.layers) < 2:
        raise InputError("The network has one layer, so there are no layers to compare.")


def _all_pairs(net: Multiplex, measure: Callable[..., xr.Dataset], command: str) -> xr.Dataset:
    _needs_two_layers(net)
    count = max(math.isqrt(_MOST_VALUES // net.layout.shape[0]), 2)
    return _on_largest(net, count, measure, f"run mxdask {command}, or use a longer period")


def _overlap(net: Multiplex) -> Results:
    return {"mutual_information": _all_pairs(net, mutual_information, "mi")}


def _influence(net: Multiplex) -> Results:
    if net.layout.shape[0] < 2:
        raise InputError("Influence needs at least two snapshots, and the network has one.")
    return {"iinf": _all_pairs(net, iinf, "iinf")}


def _test_influence(net: Multiplex, influence: xr.Dataset, seed: int) -> Results:
    if np.count_nonzero(~net.layout.timeline.partial) < 3:
        return {"influence_checks": check_shared_ties(net, influence, seed=seed)}
    rest = "run mxdask measure lead_lag"
    return {"lead_lag": _on_largest(net, math.isqrt(_MOST_VALUES), lead_lag, rest)}


def _shocks(influence: xr.Dataset) -> Results:
    # A system-wide shift has no counts.
    events = shocks(influence).astype({"kind": object, "sign": float, "observed": float})
    return {"shocks": events_dataset(events)}


def _change_points(net: Multiplex) -> Results:
    count = max(_MOST_VALUES // net.layout.shape[0], 2)
    return {"change_points": _on_largest(net, count, change_points_dataset, "run mxdask changes")}


def _ranks(static: Multiplex, order: Sequence[Any] | None, kind: Kind, damping: float) -> Results:
    chosen = _largest(static, _LONGEST_CHAIN) if order is None else order
    chain = multiplex_pagerank(static, chosen, kind=kind, damping=damping)
    chain.attrs["given_order"] = int(order is not None)
    if order is None and len(static.layers) > 1:
        some = (
            "all layers"
            if len(chosen) == len(static.layers)
            else f"the {len(chosen)} largest layers"
        )
        chain.attrs["note"] = (
            f"The chain is {some} in the network's order, and another order gives other ranks. "
            "Choose one with --order."
        )
    count = max(_MOST_VALUES // len(static.nodes), 1)
    return {
        "multiplex_pagerank": chain,
        "pagerank": _on_largest(
            static, count, lambda some: pagerank(some, damping=damping), "run mxdask pagerank"
        ),
        "aggregate_pagerank": pagerank(static.aggregate("layer"), damping=damping),
    }


def _communities(static: Multiplex, count: int | None, seed: int) -> Results:
    count = count or min(affordable_layers(static), max(_MOST_VALUES // len(static.nodes), 2))
    measure = partial(communities, across="layer", seed=seed)
    found = _on_largest(static, count, measure, "give --similarity-layers")
    attributes = static.layout.attributes
    if attributes is None or attributes.columns.empty:
        return {"communities": found}
    return {"communities": found, "community_attributes": check_attributes(found, attributes, seed)}


def _similarity(static: Multiplex, count: int | None, ensemble: Ensemble) -> Results:
    _needs_two_layers(static)
    measure = partial(layer_similarity, **ensemble._asdict())
    rest = "give --similarity-layers, or run mxdask similarity"
    return {
        "layer_similarity": _on_largest(static, count or affordable_layers(static), measure, rest)
    }
