"""What the results of ``analyze`` say, in sentences."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from mxdask.analysis.influence import describe_influence
from mxdask.analysis.wording import Finding, Section, in_words, quoted
from mxdask.measures.clustering import cluster_layers
from mxdask.measures.similarity import RELIABLE_THETA
from mxdask.network.summary import counted
from mxdask.network.timeline import time_text

Results = Mapping[str, xr.Dataset]
_SHOWN = 3


def findings(results: Results) -> list[Section]:
    """A section for each topic. One that does not apply has a single line that says why."""
    topics: list[tuple[str, str, list[str], Callable[[Results], list[Finding]]]] = [
        ("network", "What was read", ["network"], _network),
        ("influence", "Which layer predicts which", ["iinf", "influence_checks"], _influence),
        ("shocks", "Sudden changes", ["iinf", "shocks"], _shocks),
        ("overlap", "Which layers share edges", ["mutual_information"], _overlap),
        ("ranks", "Who matters", ["multiplex_pagerank"], _ranks),
        ("similarity", "Which layers are organised alike", ["layer_similarity"], _similarity),
    ]
    sections = []
    for topic, title, needed, describe in topics:
        absent = [name for name in needed if name not in results]
        if absent:
            lines = [results["network"].attrs.get(f"no_{absent[0]}", "This was not computed.")]
            found = []
        else:
            lines = [
                results[name].attrs["note"] for name in needed if "note" in results[name].attrs
            ]
            found = describe(results)
        sections.append(Section(topic, title, [*found, *map(Finding, lines)]))
    return sections


def _network(results: Results) -> list[Finding]:
    about = results["network"].attrs
    sizes = about["headline"].removeprefix("Multiplex: ")
    return [Finding(text) for text in (f"{sizes}.", *about["facts"])]


def _influence(results: Results) -> list[Finding]:
    return describe_influence(results["influence_checks"].compute())


def _shocks(results: Results) -> list[Finding]:
    events = results["shocks"].to_dataframe()
    if events.empty:
        return [Finding("No influence changed suddenly.")]
    found = [_shock(event) for event in events.head(_SHOWN).itertuples()]
    if len(events) > _SHOWN:
        found.append(Finding(f"The table of shocks has {len(events) - _SHOWN:,} more."))
    return found


def _shock(event: Any) -> Finding:
    change = f"from {event.usual_iinf:.2g} to {event.iinf:.2g} bits (score {event.score:.1f})"
    if event.kind.startswith("system"):
        verb = "rose" if event.kind.endswith("rise") else "fell"
        return Finding(f"From {time_text(event.time)} on, influence {verb} throughout, {change}.")
    return Finding(
        f"In {time_text(event.time)}, the influence of {quoted(event.source_layer)} on "
        f"{quoted(event.target_layer)} {'jumped' if event.kind == 'spike' else 'dropped'} {change}, "
        f"with {counted(int(event.observed), 'tie')} in both against {_amount(event.expected)} expected."
    )


def _overlap(results: Results) -> list[Finding]:
    result, when = results["mutual_information"], ""
    if "time" in result.dims:
        edges = results["network"].edges.sum("layer").to_numpy()
        usable = np.flatnonzero(~result.partial.to_numpy() & (edges > 0))
        if not len(usable):
            return [Finding("No snapshot is both complete and has edges.")]
        result = result.isel(time=usable[-1])
        when = f" in the snapshot of {time_text(result.time.values[()])}"
    result = result.compute()
    bits = np.triu(result.mutual_information.to_numpy(), 1)
    found = []
    for a, b in zip(
        *np.unravel_index(np.argsort(-bits, axis=None)[:_SHOWN], bits.shape), strict=True
    ):
        pair = result.isel(layer_a=a, layer_b=b)
        if bits[a, b] > 0:
            found.append(
                Finding(
                    f"{quoted(pair.layer_a.item())} and {quoted(pair.layer_b.item())} share "
                    f"{counted(pair.observed.item(), 'edge')}{when}, where independent layers "
                    f"would share {_amount(pair.expected.item())} "
                    f"(mutual information {bits[a, b]:.3g} bits)."
                )
            )
    return found or [Finding(f"No layer says anything about another{when}.")]


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}"


def _leaders(ranks: xr.Dataset) -> str:
    scores = ranks.score.isel(layer=-1).to_series()
    if scores.max() - scores.min() <= ranks.tol:
        return "all nodes score the same"
    top = [f"{node} ({score:.3g})" for node, score in scores.nlargest(5).items()]
    return f"the top scores go to {in_words(top)}"


def _ranks(results: Results) -> list[Finding]:
    chain = results["multiplex_pagerank"]
    if len(chain.order) == 1:
        return [Finding(f"By PageRank in {quoted(chain.order[0])}, {_leaders(chain)}.")]
    path = " → ".join(map(quoted, chain.order))
    return [
        Finding(f"By {chain.kind} Multiplex PageRank along {path}, {_leaders(chain)}."),
        Finding(f"With all layers added into one, {_leaders(results['aggregate_pagerank'])}."),
    ]


def _closest(result: xr.Dataset) -> list[Any]:
    joins = cluster_layers(result).joins
    return joins[0][0] + joins[0][1] if joins else []


def _similarity(results: Results) -> list[Finding]:
    result = results["layer_similarity"].compute()
    clusters, found = cluster_layers(result), []
    reliable = dict(
        zip(result.layer_a.values.tolist(), result.reliable.values.diagonal(), strict=True)
    )
    if closest := _closest(result):
        pair = result.sel(layer_a=closest[0], layer_b=closest[1])
        found.append(
            Finding(
                f"{in_words([*map(quoted, closest)])} are the most alike in their communities "
                f"(similarity {pair.similarity.item():.2f} ± {pair.similarity_error.item():.2f}, "
                "where 1 is alike and 0 unrelated)."
                + ("" if pair.reliable else " This rests on a layer with faint communities."),
                weak=not pair.reliable,
            )
        )
    if len(clusters.layers) > 2:
        apart = min(clusters.joins[-1][:2], key=len)
        firm = all(reliable[layer] for layer in apart)
        text = f"Furthest from the rest: {in_words([*map(quoted, apart)])}."
        found.append(
            Finding(text + ("" if firm else " This rests on faint communities."), not firm)
        )
    if faint := [quoted(layer) for layer in clusters.layers if not reliable[layer]]:
        text = (
            f"Communities are faint in {in_words(faint)}: they explain little beyond the degrees "
            f"(theta under {RELIABLE_THETA:g}), so distances to them swing between seeds."
        )
        binned = _closest(results["layer_similarity_log2"].compute())
        if closest and binned:
            verdict = (
                "agrees on the closest pair"
                if binned == closest
                else f"disagrees, and puts {in_words([*map(quoted, binned)])} closest"
            )
            text += f" A second run, with degrees in log2 bins, {verdict}."
        found.append(Finding(text, weak=True))
    if clusters.left_out:
        names = in_words([*map(quoted, clusters.left_out)])
        found.append(Finding(f"Left out, as permuting the communities changes nothing: {names}."))
    return found
