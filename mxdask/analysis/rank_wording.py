"""Who matters, in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.ranks import LEAST_TO_TEST
from mxdask.analysis.wording import Finding, in_words, quoted, when

_LEVEL, _SHOWN = 0.05, 3
# A bridge is named only among these, as a node with two edges can be perfectly even.
_LEADERS = 100


def leads_with_multirank(results: Mapping[str, xr.Dataset]) -> bool:
    """Or else with the chain: the user ordered one, or it is plain PageRank in the only layer."""
    return _has_multirank(results) and not results["multiplex_pagerank"].attrs.get("given_order")


def _has_multirank(results: Mapping[str, xr.Dataset]) -> bool:
    return "multirank" in results and results["multirank"].sizes["layer"] > 1


def describe_ranks(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    found = [] if leads_with_multirank(results) else _chain(results["multiplex_pagerank"])
    if _has_multirank(results):
        ranks = results["multirank"].compute()
        text = "By MultiRank, which weighs each layer by its size and by whom it leads to"
        found += [Finding(f"{text}, {_leaders(ranks.score, ranks.tol)}."), _layers(ranks)]
        if "participation" in results:
            found += _bridges(results["participation"].participation, ranks.score)
    elif results["network"].sizes["layer"] > 1:
        added = results["aggregate_pagerank"]
        found.append(
            Finding(f"With all layers added into one, {_leaders(added.score, added.tol)}.")
        )
    if "rank_trends" in results:
        found += _trends(results["rank_trends"].compute(), results["network"].attrs.get("period"))
    return found


def _leaders(scores: xr.DataArray, tol: float) -> str:
    series = scores.isel(layer=-1, missing_dims="ignore").to_series()
    series = series[series > 0]
    if not series.max() - series.min() > tol:
        return "all nodes score the same"
    top = [f"{node} ({score:.3g})" for node, score in series.nlargest(5).items()]
    return f"the top scores go to {in_words(top)}"


def _chain(chain: xr.Dataset) -> list[Finding]:
    path = " → ".join(map(quoted, chain.order))
    name = f"{chain.kind} Multiplex PageRank along" if len(chain.order) > 1 else "PageRank in"
    notes = [chain.attrs["note"]] if "note" in chain.attrs else []
    return [Finding(f"By {name} {path}, {_leaders(chain.score, chain.tol)}."), *map(Finding, notes)]


def _layers(ranks: xr.Dataset) -> Finding:
    influence = ranks.influence.to_series()
    if influence.max() - influence.min() < 0.005 / len(influence):
        return Finding("All layers count the same.")
    most = influence[influence > 0].nlargest(_SHOWN).items()
    shares = in_words([f"{quoted(layer)} ({share:.0%})" for layer, share in most])
    return Finding(f"The layers that count most in it are {shares}.")


def _bridges(participation: xr.DataArray, scores: xr.DataArray) -> list[Finding]:
    leaders = scores.to_series().nlargest(max(min(_LEADERS, scores.size // 4), _SHOWN)).index
    evenness = participation.to_series()[leaders]
    best = evenness[evenness > 0].nlargest(_SHOWN)
    if best.empty:
        return [Finding("Each of the leading nodes keeps to one layer.")]
    named = in_words([f"{node} ({value:.2f})" for node, value in best.items()])
    return [
        Finding(
            f"Of the {len(leaders)} leading nodes, these bridge the layers most: {named}, where 1 "
            "is as many ties in every layer and 0 is all in one."
        )
    ]


def _trends(trends: xr.Dataset, period: Any) -> list[Finding]:
    scores = trends.score.transpose("time", "node").to_pandas()
    third, is_tested = max(len(scores) // 3, 1), len(scores) >= LEAST_TO_TEST
    table = pd.DataFrame({"early": scores[:third].mean(), "late": scores[-third:].mean()})
    change = (table.late - table.early).round(7)
    if is_tested:
        is_steady = (trends.q_value <= _LEVEL) & (np.sign(trends.trend) == np.sign(change.values))
        change = change[is_steady.to_numpy()]
    span = f"From {when(trends.attrs['first'], period)} to {when(trends.attrs['last'], period)}"
    means = ", as means over the first and the last third of that time" if third > 1 else ""
    caveat = "" if is_tested else " With so few snapshots, that may be chance."
    found = []
    for verb, moves in (("rose", change), ("fell", -change)):
        rows = table.loc[moves[moves > 0].nlargest(_SHOWN).index].itertuples()
        if named := [f"{node} ({early:.2g} to {late:.2g})" for node, early, late in rows]:
            text = f"{span}, the scores that {verb} most were those of {in_words(named)}{means}."
            found.append(Finding(text + caveat, weak=not is_tested))
    return found or [Finding(f"{span}, no leading node rose or fell steadily.")]
