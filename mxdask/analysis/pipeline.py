"""``mx.analyze``: which measures to run, and on how much of a large network."""

import itertools
import math
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, Literal

import numpy as np
import xarray as xr

from mxdask.analysis.all_times import held_aggregate
from mxdask.analysis.first_run import compiled_aside
from mxdask.analysis.influence import check_shared_ties
from mxdask.analysis.neighbours import node_ties
from mxdask.analysis.ranks import rank_trends
from mxdask.analysis.structure import check_attributes, sampled_similarity, summed_communities
from mxdask.analysis.ties import finding_ties
from mxdask.analysis.wording import NOT_ASKED_FOR
from mxdask.arrays import top_positions
from mxdask.checks import as_list, listing, one_of, whole_number
from mxdask.errors import ConvergenceError, InputError, LimitError, OptionError
from mxdask.measures.centrality.multirank import multirank
from mxdask.measures.centrality.pagerank import Kind, check_chain, multiplex_pagerank, pagerank
from mxdask.measures.descriptive.participation import participation
from mxdask.measures.information.change_points import change_points_dataset
from mxdask.measures.information.iinf import iinf, mutual_information
from mxdask.measures.information.shocks import shocks
from mxdask.measures.information.timing.lead_lag import lead_lag
from mxdask.measures.results import events_dataset
from mxdask.measures.structure.communities import communities
from mxdask.measures.structure.ensembles.options import check_ensemble
from mxdask.measures.structure.similarity import layer_similarity
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.reblocking import edge_counts

Results = dict[str, xr.Dataset]
Section = Literal["overlap", "influence", "changes", "ranks", "communities", "similarity"]
SECTIONS = {
    "overlap": ["mutual_information"],
    "influence": ["iinf", "lead_lag", "influence_checks", "shocks"],
    "changes": ["change_points"],
    "ranks": [
        *("multirank", "participation", "rank_trends"),
        *("multiplex_pagerank", "pagerank", "aggregate_pagerank"),
    ],
    "communities": ["communities", "community_attributes"],
    "similarity": ["layer_similarity"],
}
RESULT_NAMES = [
    "network",
    *itertools.chain.from_iterable(SECTIONS.values()),
    "finding_ties",
    "node_ties",
]
_BY_SNAPSHOT = {"overlap", "influence", "changes"}

# The most values in a result: about snapshots and layers, and about layers and nodes.
_MOST_VALUES, _MOST_NODE_VALUES = 2_000_000, 30_000_000
_LONGEST_CHAIN, _MOST_COMPARED = 5, 30
# With more edges over all times, analyze takes shortcuts, unless it is to be thorough.
_LARGE_EDGES = 3_000_000
_EXACT, _ROUGH = 1e-9, 1e-3  # Errors of all scores together.
_OTHER_RANKINGS = "multiplex_pagerank", "aggregate_pagerank"
_FEWER_DIGITS = "As the network is large, scores are solved to about three digits"
_FEWER_RANKINGS = ", and the rankings that serve only for comparison are not made"


def analyze(
    net: Multiplex,
    order: Sequence[Any] | None = None,
    *,
    sections: Sequence[Section] | None = None,
    kind: Kind = "combined",
    damping: float = 0.85,
    similarity_layers: int | None = None,
    permutations: int = 350,
    seed: int = 0,
    ties: bool = True,
    thorough: bool = False,
) -> Results:
    """The main job: information per snapshot, then ranks and similarity over all times together.

    Returns Datasets by name: ``network``, ``finding_ties`` and ``node_ties``, and by section

    - overlap: ``mutual_information``
    - influence: ``iinf``, ``shocks``, and ``lead_lag`` (``influence_checks`` for two snapshots)
    - changes: ``change_points``
    - ranks: ``multirank``, ``participation``, ``rank_trends``, ``multiplex_pagerank``,
      ``pagerank`` and ``aggregate_pagerank``
    - communities: ``communities`` across layers, and ``community_attributes`` if nodes have any
    - similarity: ``layer_similarity``

    Where a measure ran on only some layers or nodes, its attribute ``note`` says so. Where it does
    not apply it is left out, and ``network`` has the reason in an attribute such as ``no_iinf``.

    Args:
        net: The network.
        order: The layers of the Multiplex PageRank chain, which then leads the findings in place of
            MultiRank. By default the five largest at most, in the network's order.
        sections: Compute only these, of overlap, influence, changes, ranks, communities and
            similarity. By default all.
        kind: The kind of Multiplex PageRank.
        damping: PageRank's chance of following an edge.
        similarity_layers: How many of the largest layers to compare, and to find communities
            across. By default 30, or fewer if there are over a million nodes.
        permutations: The most draws of each similarity ensemble.
        seed: The same seed gives the same results, on any scheduler.
        ties: Keep a bounded sample of the ties, for the page to show: those behind each finding,
            and the leading nodes'. Without it, neither the results nor the page hold any tie.
        thorough: Take no shortcut on a large network: solve in full, and compare among all nodes.

    >>> import mxdask as mx, networkx as nx
    >>> results = mx.analyze(mx.read({"a": nx.ring_of_cliques(4, 6), "b": nx.cycle_graph(24)}))
    >>> results["multiplex_pagerank"].order
    ['a', 'b']
    """
    layout = layout_of(net)
    ensemble = check_ensemble(layout, permutations=permutations, seed=seed)
    check_chain(layout, order, kind, None, None, damping, _EXACT, None)
    if similarity_layers is not None:
        whole_number("similarity_layers", similarity_layers, least=2)
    chosen = _chosen(sections)
    static = net.aggregate("time") if chosen <= _BY_SNAPSHOT else held_aggregate(net)
    results = {"network": _description(net)}
    skipped = [name for section in SECTIONS if section not in chosen for name in SECTIONS[section]]
    results["network"].attrs |= {f"no_{name}": NOT_ASKED_FOR for name in skipped}

    def is_rough(some: Multiplex) -> bool:
        return not thorough and bool(some.summary.layers.edges.sum() > _LARGE_EDGES)

    def attempt(name: str, measure: Callable[..., Results | xr.Dataset], *arguments: Any) -> None:
        if name in skipped:
            return
        try:
            found = measure(*arguments)
            results.update({name: found} if isinstance(found, xr.Dataset) else found)
        except (ConvergenceError, InputError, LimitError) as reason:
            results["network"].attrs[f"no_{name}"] = str(reason)

    with compiled_aside(wanted="similarity" in chosen) as wait:
        attempt("mutual_information", _all_pairs, net, mutual_information, "mi")
        attempt("iinf", _influence, net)
        if "iinf" in results:
            attempt("lead_lag", _test_influence, net, results["iinf"], seed)
            attempt("shocks", _shocks, results["iinf"])
        attempt("change_points", _change_points, net)
        if "ranks" in chosen:
            rough = is_rough(static)
            tol = _ROUGH if rough else _EXACT
            attempt("multirank", partial(multirank, static, damping=damping, tol=tol))
            attempt("participation", participation, static)
            influence = results["multirank"].influence.values if "multirank" in results else None
            attempt("rank_trends", rank_trends, net, influence, damping, tol)
            _add_pageranks(results, static, order, kind, rough, damping=damping, tol=tol)
        layers = similarity_layers or _fitting_layers(static, _MOST_COMPARED, least=2)
        attempt("communities", _communities, static, layers, seed, is_rough)
        wait()
    compare = layer_similarity if thorough else partial(sampled_similarity, is_rough=is_rough)
    attempt("layer_similarity", _similarity, static, layers, partial(compare, **ensemble._asdict()))
    if ties:  # Last, as they follow from what the rest found.
        attempt("finding_ties", finding_ties, net, static, results)
        attempt("node_ties", node_ties, static, results)
    return results


def _chosen(sections: Any) -> set[str]:
    names = as_list(SECTIONS if sections is None else sections)
    if not names:
        raise OptionError(f"Choose at least one of the sections {listing(SECTIONS)}.", "sections")
    return {one_of("sections", name, SECTIONS) for name in names}


def _fitting_layers(static: Multiplex, most: int, least: int) -> int:
    """How many layers may have a value for each node."""
    return min(max(_MOST_NODE_VALUES // len(static.nodes), least), most)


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
    result = measure(net.sel(layer=_largest(net, count)))
    gap = f"This covers the {count:,} largest of the {len(net.layers):,} layers"
    if own := result.attrs.get("note"):  # A note's first sentence has all that is left out.
        return result.assign_attrs(note=f"{gap}; {own[0].lower()}{own[1:]} For more, {rest}.")
    return result.assign_attrs(note=f"{gap}. For more, {rest}.")


def _needs_two_layers(net: Multiplex) -> None:
    if len(net.layers) < 2:
        raise InputError("The network has one layer, so there are no layers to compare.")


def _all_pairs(net: Multiplex, measure: Callable[..., xr.Dataset], command: str) -> xr.Dataset:
    _needs_two_layers(net)
    count = max(math.isqrt(_MOST_VALUES // net.layout.shape[0]), 2)
    return _on_largest(net, count, measure, f"run mxdask {command}, or use a longer period")


def _influence(net: Multiplex) -> xr.Dataset:
    if net.layout.shape[0] < 2:
        raise InputError("Influence needs at least two snapshots, and the network has one.")
    return _all_pairs(net, iinf, "iinf")


def _test_influence(net: Multiplex, influence: xr.Dataset, seed: int) -> Results:
    if np.count_nonzero(~net.layout.timeline.partial) < 3:
        return {"influence_checks": check_shared_ties(net, influence, seed=seed)}
    rest = "run mxdask measure lead_lag"
    return {"lead_lag": _on_largest(net, math.isqrt(_MOST_VALUES), lead_lag, rest)}


def _shocks(influence: xr.Dataset) -> xr.Dataset:
    # A system-wide shift has no counts.
    events = shocks(influence).astype({"kind": object, "sign": float, "observed": float})
    return events_dataset(events)


def _change_points(net: Multiplex) -> xr.Dataset:
    count = max(_MOST_VALUES // net.layout.shape[0], 2)
    return _on_largest(net, count, change_points_dataset, "run mxdask changes")


def _add_pageranks(
    results: Results,
    static: Multiplex,
    order: Sequence[Any] | None,
    kind: Kind,
    rough: bool,
    **goal: Any,
) -> None:
    """On a large network, a ranking across layers is made only if it leads the findings."""
    is_led = rough and "multirank" in results and len(static.layers) > 1
    if order is not None or not is_led:
        results["multiplex_pagerank"] = _chain(static, order, kind, **goal)
    count = _fitting_layers(static, len(static.layers), least=1)
    alone = _on_largest(static, count, partial(pagerank, **goal), "run mxdask pagerank")
    results["pagerank"] = _compact(alone)
    if not is_led:
        results["aggregate_pagerank"] = pagerank(static.aggregate("layer"), **goal)
    if rough:
        note = f"{_FEWER_DIGITS}{_FEWER_RANKINGS * is_led}. To solve in full, give --thorough."
        first = "multirank" if "multirank" in results else "aggregate_pagerank"
        results[first].attrs["note"] = note
        results["network"].attrs |= {f"no_{x}": note for x in _OTHER_RANKINGS if x not in results}


def _chain(static: Multiplex, order: Sequence[Any] | None, kind: Kind, **goal: Any) -> xr.Dataset:
    chosen = _largest(static, _LONGEST_CHAIN) if order is None else order
    chain = _compact(multiplex_pagerank(static, chosen, kind=kind, **goal))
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
    return chain


def _compact(ranks: xr.Dataset) -> xr.Dataset:
    """Rough scores in single precision, which halves them and keeps every digit that is right."""
    if ranks.tol < _ROUGH:
        return ranks
    bound = ranks.error_bound.copy(data=ranks.error_bound + np.finfo(np.float32).epsneg)
    return ranks.assign(score=ranks.score.astype(np.float32), error_bound=bound)


def _communities(
    static: Multiplex, count: int, seed: int, is_rough: Callable[[Multiplex], bool]
) -> Results:
    def measure(some: Multiplex) -> xr.Dataset:
        if is_rough(some) and len(some.layers) > 1:
            return summed_communities(some, seed)
        return communities(some, across="layer", seed=seed)

    found = _on_largest(static, count, measure, "give --similarity-layers")
    attributes = static.layout.attributes
    if attributes is None or attributes.columns.empty:
        return {"communities": found}
    return {"communities": found, "community_attributes": check_attributes(found, attributes, seed)}


def _similarity(
    static: Multiplex, count: int, measure: Callable[[Multiplex], xr.Dataset]
) -> xr.Dataset:
    _needs_two_layers(static)
    return _on_largest(static, count, measure, "give --similarity-layers, or run mxdask similarity")
