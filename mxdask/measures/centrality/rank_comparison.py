"""How far rankings of nodes agree at the top, and who moves most between them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats, Ints, top_positions
from mxdask.checks import as_list, listing, one_of, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.measures.centrality.convergence import PAGERANK, SCORE
from mxdask.measures.centrality.pagerank import pagerank
from mxdask.measures.results import Variable
from mxdask.measures.selection import node_scores, only_along
from mxdask.multiplex import Multiplex, layout_of
from mxdask.version import __version__

REFERENCES = "product", "aggregate"
# Nodes in like positions get PageRanks that differ by the solver's error, which is not an order.
_PAGERANK_RESOLUTION = 1e-8


class _Ranking(NamedTuple):
    name: str
    scores: pd.Series
    resolution: float = _PAGERANK_RESOLUTION  # Scores this close, relatively, are tied.


def compare_rankings(
    *rankings: Any,
    net: Multiplex | None = None,
    references: Sequence[str] | None = None,
    top: int = 100,
    movers: int = 10,
) -> xr.Dataset:
    """Compare rankings over all nodes, and on the union of their top nodes.

    Kendall's τ is concordant less discordant pairs of nodes, over all pairs, so a tie counts as
    neither. ``tau_all`` takes all nodes. ``tau`` takes the union, where even unrelated rankings
    come out negative. ``top_overlap`` counts the nodes in both tops. ``score`` and ``rank`` (among
    all nodes, from 1; ties share the best) are given for the union. ``mover`` names the nodes whose
    ranks differ most, and ``places_gained`` is how much higher ``ranking_a`` has them.

    Args:
        rankings: Results that rank nodes, scores by node (a DataArray or Series; high is good), or
            a dict of these by name. A ``multiplex_pagerank`` result stands for its last layer, and
            a ``pagerank`` result for each of its layers.
        net: The network that was ranked, to add the references.
        references: Which to add, by default both: "product", of the layers' own PageRanks (scored
            as their geometric mean), and "aggregate", the PageRank of the layers added up. They
            use the layers, time, damping and weights of the first PageRank result given, or else
            of the first result with a damping.
        top: How many of each ranking's best nodes to take. A tie for last goes by node order.
        movers: How many movers to name for each pair of rankings.

    >>> import mxdask as mx
    >>> net = mx.read({"trust": [("a", "b"), ("a", "c"), ("c", "d"), ("a", "d"), ("d", "e")],
    ...                "work": [("a", "b"), ("b", "c"), ("b", "d"), ("b", "e"), ("d", "e")]})
    >>> compared = mx.compare_rankings({"chain": mx.multiplex_pagerank(net)}, net=net)
    >>> compared.tau.sel(ranking_a="chain").round(2).to_series().to_dict()
    {'chain': 1.0, 'product': 0.6, 'aggregate': 0.4}
    """
    top, movers = whole_number("top", top, least=1), whole_number("movers", movers, least=1)
    given = [pair for ranking in rankings for pair in _with_names(ranking)]
    compared = [each for name, ranking in given for each in _rankings_in(name, ranking)]
    if net is not None:
        wanted = REFERENCES if references is None else as_list(references)
        compared += _references(net, wanted, [ranking for _, ranking in given])
    elif references:
        raise OptionError("The references are made from the network, so pass net= too.")
    nodes, scores = _aligned(compared)
    ranks = np.array([_ranks(row, r.resolution) for row, r in zip(scores, compared, strict=True)])
    overall = _taus(ranks)
    tops = [top_positions(-row, top) for row in ranks]
    union = np.unique(tops)
    union = union[np.lexsort(ranks[::-1, union])]
    in_top = np.array([np.isin(union, best) for best in tops], np.int64)
    nodes, scores, ranks = nodes[union].to_numpy(), scores[:, union], ranks[:, union]
    gains = ranks[None] - ranks[:, None]
    moved = np.argsort(-abs(gains), axis=2, kind="stable")[:, :, :movers]
    pair, by_node = ("ranking_a", "ranking_b"), ("ranking", "node")
    variables = {
        "tau": (pair, _taus(ranks), Variable("Kendall's tau on the union of the tops").attrs),
        "tau_all": (pair, overall, Variable("Kendall's tau over all nodes").attrs),
        "top_overlap": (pair, in_top @ in_top.T, Variable("nodes in both tops", "nodes").attrs),
        "score": (by_node, scores, Variable("score").attrs),
        "rank": (by_node, ranks, Variable("rank among all nodes").attrs),
        "mover": ((*pair, "place"), nodes[moved], {"long_name": "node whose ranks differ most"}),
        "places_gained": (
            (*pair, "place"),
            np.take_along_axis(gains, moved, axis=2),
            Variable("the mover's rank in ranking_b less that in ranking_a").attrs,
        ),
    }
    names = dict.fromkeys(("ranking", *pair), np.array([each.name for each in compared], object))
    coordinates = {**names, "node": nodes, "place": np.arange(1, moved.shape[2] + 1)}
    attributes = {"measure": "compare_rankings", "top": top, "nodes": len(compared[0].scores)}
    return xr.Dataset(variables, coordinates, {**attributes, "mxdask_version": __version__})


def _with_names(ranking: Any) -> list[tuple[str | None, Any]]:
    if isinstance(ranking, Mapping) and not isinstance(ranking, xr.Dataset):
        return [(str(name), value) for name, value in ranking.items()]
    if isinstance(ranking, list | tuple):
        return [(None, value) for value in ranking]
    return [(None, ranking)]


def _layers_behind(result: xr.Dataset) -> list[Any]:
    """The layers of a result; for a chain, all up to the last that is selected."""
    layers, chain = as_list(result.layer.to_numpy().tolist()), result.attrs.get("order")
    if chain is None:
        return layers
    chain = as_list(chain)
    return chain[: len(chain) - chain[::-1].index(layers[-1])]


def _is_pagerank(ranking: Any) -> bool:
    """Whether it is a result with scores for each of some layers."""
    return (
        isinstance(ranking, xr.Dataset) and "score" in ranking and "layer" in ranking.score.coords
    )


def _rankings_in(name: str | None, ranking: Any) -> Iterator[_Ranking]:
    if _is_pagerank(ranking):
        scores = only_along(ranking.score, ("layer", "node"))
        if "order" in ranking.attrs:
            chain = " | ".join(map(str, reversed(_layers_behind(ranking))))
            label = f"{ranking.attrs.get('kind', 'chain')} {chain}"
            yield _Ranking(name or label, scores[-1].to_series())
            return
        layers, nodes = map(str, scores.layer.to_numpy().tolist()), scores.get_index("node")
        for layer, row in zip(layers, scores.to_numpy(), strict=True):
            label = layer if name is None else name if len(scores) == 1 else f"{name} {layer}"
            yield _Ranking(label, pd.Series(row, nodes, copy=False))
    elif isinstance(ranking, xr.Dataset) and (found := node_scores(ranking)) is not None:
        yield from _rankings_in(name or ranking.attrs.get("measure"), found)
    elif isinstance(ranking, xr.DataArray):
        label = str(ranking.layer.values if "layer" in ranking.coords else ranking.name)
        solved = ranking.attrs.get("long_name") in (PAGERANK.long_name, SCORE.long_name)
        series = only_along(ranking, ("node",)).to_series()
        yield _Ranking(name or label, series, _PAGERANK_RESOLUTION * solved)
    elif isinstance(ranking, pd.Series):
        yield _Ranking(name or str(ranking.name), ranking, 0)
    else:
        raise InputError(
            "A ranking is a result such as PageRank's, or scores by node as a DataArray or Series, "
            f"not a {type(ranking).__name__}."
        )


def _references(net: Multiplex, wanted: Sequence[str], given: list[Any]) -> Iterator[_Ranking]:
    layers = layout_of(net).layers.tolist()
    damped = [each for each in given if isinstance(each, xr.Dataset) and "damping" in each.attrs]
    model = next(iter([*filter(_is_pagerank, given), *damped]), xr.Dataset())
    layers = _layers_behind(model) if _is_pagerank(model) else layers
    if net.times is not None:
        timed = [each for each in given if "time" in getattr(each, "coords", ())]
        if not timed:
            raise InputError(
                'The network has times and the rankings have none. Pass net.aggregate("time") '
                "or net.sel(time=...), whichever was ranked."
            )
        net = net.sel(time=timed[0].time.to_numpy().ravel()[0])
    damping = set(as_list(model.attrs.get("damping", 0.85)))
    if len(damping) > 1:
        raise OptionError("The references need one damping for all layers. Pass your own instead.")
    options = {"damping": damping.pop(), "weighted": bool(model.attrs.get("weighted", True))}
    net = net.sel(layer=list(dict.fromkeys(layers)))
    for name in wanted:
        is_product = one_of("references", name, REFERENCES) == "product"
        scores = pagerank(net if is_product else net.aggregate("layer"), **options).score
        # A product of many layers' scores would underflow; its root has the same order.
        yield _Ranking(name, pd.Series(np.exp(np.log(scores.to_numpy()).mean(axis=0)), net.nodes))


def _aligned(rankings: list[_Ranking]) -> tuple[pd.Index, Floats]:
    names = [each.name for each in rankings]
    if len(names) < 2:
        raise InputError("Give at least two rankings, or net= to compare with the references.")
    if len(set(names)) < len(names):
        raise InputError(
            f"The rankings need distinct names, not {listing(names)}. Pass a dict of them by name."
        )
    nodes, rows = rankings[0].scores.index, []
    for name, scores, _ in rankings:
        if not scores.index.is_unique or len(scores) < 2:
            raise InputError(f"Ranking {name!r} needs at least two nodes, and each once.")
        if not scores.index.equals(nodes):
            if len(odd := nodes.symmetric_difference(scores.index)):
                raise InputError(
                    f"Rankings {names[0]!r} and {name!r} differ in the nodes {listing(odd)}. "
                    "Select the nodes that both have."
                )
            scores = scores.reindex(nodes)
        rows.append(pd.to_numeric(scores, errors="coerce").to_numpy(float, na_value=np.nan))
        if not np.isfinite(rows[-1]).all():
            lacking = listing(nodes[~np.isfinite(rows[-1])])
            raise InputError(f"Ranking {name!r} needs a finite number as the score of {lacking}.")
    return nodes, np.array(rows)


def _ranks(scores: Floats, resolution: float) -> Ints:
    order = np.argsort(-scores)
    falling = scores[order]
    below_previous = np.append(True, -np.diff(falling) > resolution * abs(falling[1:]))
    ranks = np.empty(len(scores), np.int64)
    ranks[order] = np.maximum.accumulate(np.arange(1, len(scores) + 1) * below_previous)
    return ranks


def _taus(ranks: Ints) -> Floats:
    """τ-a, from SciPy's τ-b, which divides by the untied pairs and not by all."""
    from scipy.stats import kendalltau

    pairs = math.comb(ranks.shape[1], 2)
    tied = [np.unique_counts(row).counts for row in ranks]
    untied = [pairs - int((sizes * (sizes - 1)).sum()) // 2 for sizes in tied]
    surplus = np.diag(untied).astype(float)
    for a, b in combinations(np.flatnonzero(untied), 2):
        tau_b = kendalltau(ranks[a], ranks[b]).statistic
        surplus[a, b] = surplus[b, a] = round(tau_b * math.sqrt(untied[a] * untied[b]))
    return np.asarray(surplus / (pairs or np.nan))
