"""Who matters, in sentences."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.ranks import LEAST_TO_TEST
from mxdask.analysis.verdicts import Ranking, Results, leading_ranking
from mxdask.analysis.wording import Finding, gap, in_words, named, percent, quoted, when
from mxdask.arrays import top_positions
from mxdask.measures.information.timing.inference import LEVEL

_SHOWN = 3
# A bridge is named only among these, as a node with two edges can be perfectly even.
_LEADERS = 100


def describe_ranks(results: Results) -> list[Finding]:
    ranking, network = leading_ranking(results), results["network"]
    if ranking is None:
        return gap("The nodes were not ranked.")
    found = _leaders(ranking, _scope(results, ranking))
    if network.sizes["layer"] > 1:
        if ranking.name == "multirank":
            found.append(_layers(results["multirank"].influence.to_series()))
        elif ranking.name == "multiplex_pagerank" and "multirank" in results:
            first = tuple(results["multirank"].score.to_series().nlargest(_SHOWN).index)
            text = f"With all layers, and in no order, the first are {named(first)}."
            found.append(Finding(text, nodes=first))
        if "participation" in results:
            found.append(_bridges(results["participation"].participation, ranking))
    if "rank_trends" in results:
        # Trends are MultiRank's, whichever ranking leads.
        scope = " with all layers and in no order," * (ranking.name == "multiplex_pagerank")
        found += _trends(results["rank_trends"].compute(), network.attrs.get("period"), scope)
    elif network.sizes.get("time", 1) > 1 and "no_rank_trends" in network.attrs:
        found += gap(network.attrs["no_rank_trends"])
    if "no_multirank" in network.attrs:
        found += gap(f"The layers could not be weighed. {network.attrs['no_multirank']}")
    if "pagerank" in results and (note := results["pagerank"].attrs.get("note")):
        found += gap(note.replace("This covers", "The ranks within a layer cover"))
    return found


def _scope(results: Results, ranking: Ranking) -> str:
    if ranking.name == "multiplex_pagerank":
        return " along " + " → ".join(map(quoted, results[ranking.name].order))
    if results["network"].sizes["layer"] == 1:
        return ""
    return " across the layers" if ranking.name == "multirank" else " with all layers taken as one"


def _leaders(ranking: Ranking, scope: str) -> list[Finding]:
    scores = ranking.scores
    top = top_positions(scores, min(_SHOWN, int(np.count_nonzero(scores))))
    sharing = int((scores == scores.max()).sum())
    if sharing == len(scores) or not len(top):
        return [Finding("No node matters more than another: all score the same.")]
    first, *others = nodes = tuple(ranking.nodes[top])
    text = f"{quoted(first)} matters most{scope}" + f", followed by {named(others)}" * bool(others)
    if sharing > 1:
        equals = [*map(quoted, nodes[:sharing]), *[""] * (sharing - _SHOWN)]
        text = f"{in_words(equals, _SHOWN)} share the first place{scope}"
    shares = in_words([f"{percent(scores[place])}%" for place in top])
    detail = (
        "A node matters if ties lead to it from nodes that matter. Of a total score of 100%, "
        f"{named(nodes)} {'hold' if others else 'holds'} {shares}."
    )
    return [Finding(f"{text}.", nodes=nodes), Finding(detail, nodes=nodes)]


def _layers(influence: pd.Series) -> Finding:
    if influence.max() - influence.min() < 0.005 / len(influence):
        return Finding("All layers count the same in this ranking.")
    most = influence[influence > 0].nlargest(_SHOWN).items()
    shares = in_words([f"{quoted(layer)} ({share:.0%})" for layer, share in most])
    return Finding(f"The layers that count most in this ranking are {shares}.")


def _bridges(participation: xr.DataArray, ranking: Ranking) -> Finding:
    count = max(min(_LEADERS, len(ranking.scores) // 4), _SHOWN)
    evenness = participation.isel(node=top_positions(ranking.scores, count)).to_series()
    best = tuple(evenness[evenness > 0].nlargest(_SHOWN).index)
    if not best:
        return Finding("Each of the leading nodes keeps to one layer.")
    text = f"Of the {len(evenness)} leading nodes, the most evenly spread over the layers"
    return Finding(f"{text} {'are' if best[1:] else 'is'} {named(best)}.", nodes=best)


def _trends(trends: xr.Dataset, period: Any, scope: str) -> list[Finding]:
    scores = trends.score.transpose("time", "node").to_pandas()
    third, is_tested = max(len(scores) // 3, 1), len(scores) >= LEAST_TO_TEST
    table = pd.DataFrame({"early": scores[:third].mean(), "late": scores[-third:].mean()})
    change = (table.late - table.early).round(7)
    if is_tested:
        is_steady = (trends.q_value <= LEVEL) & (np.sign(trends.trend) == np.sign(change.values))
        change = change[is_steady.to_numpy()]
    shown = table.map(percent).loc[change.index]
    change = change[shown.early != shown.late]  # Else it is too small to show.
    span = f"From {when(trends.attrs['first'], period)} to {when(trends.attrs['last'], period)}"
    caveat = "" if is_tested else " With so few snapshots, that may be chance."
    found = []
    for verb, moves in (("rose", change), ("fell", -change)):
        rows = table.loc[moves[moves > 0].nlargest(_SHOWN).index].round(7)
        moved = [f"{quoted(x)} ({percent(a)}% to {percent(b)}%)" for x, a, b in rows.itertuples()]
        if moved:
            text = f"{span},{scope} the score {verb} most for {in_words(moved)}.{caveat}"
            found.append(Finding(text, weak=not is_tested, nodes=tuple(rows.index)))
    if found and third > 1:
        text = (
            "A rise or fall compares the mean scores of the first and the last third of the time."
        )
        found.append(Finding(text, "method"))
    return found or [Finding(f"{span},{scope} no leading node clearly rose or fell.")]
