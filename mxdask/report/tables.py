"""The page's tables, as columns and rows that the page's script sorts and searches."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.rank_wording import leads_with_multirank
from mxdask.arrays import top_positions
from mxdask.plot.selection import label_text, time_names
from mxdask.report.charts import Pair, rounded

Table = dict[str, Any]

MOST_PAIRS = 50
_MOST_LAYERS = _MOST_VERDICTS = 1_000
_MOST_NODES = 8_000


class Column(NamedTuple):
    """A label may wrap and a word may not. A pair is a link to that pair's history."""

    name: str
    kind: Literal["label", "word", "number", "pair"]
    values: list[Any]


def _labels(name: str, labels: Iterable[Any]) -> Column:
    return Column(name, "label", ["" if pd.isna(x) else label_text(x) for x in labels])


def number_column(name: str, values: Any) -> Column:
    array = np.asarray(values)
    return Column(name, "number", array.tolist() if array.dtype.kind == "i" else rounded(array))


def table_of(columns: list[Column], note: str = "") -> Table:
    return {
        "columns": [{"name": column.name, "kind": column.kind} for column in columns],
        "rows": list(zip(*(column.values for column in columns), strict=True)),
        "note": note,
    }


def cut_note(shown: int, total: int, which: str) -> str:
    return (
        f"The page holds the {shown:,} {which} of {total:,}; the saved results hold all."
        if shown < total
        else ""
    )


def layers_table(network: xr.Dataset) -> Table:
    edges = network.edges.sum([name for name in network.edges.dims if name != "layer"]).to_numpy()
    order = top_positions(edges, _MOST_LAYERS)
    directions = np.where(network.directed.values[order], "directed", "undirected").tolist()
    columns = [
        _labels("Layer", network.layer.values[order]),
        number_column("Edges", edges[order]),
        Column("Direction", "word", directions),
    ]
    return table_of(columns, cut_note(len(order), len(edges), "largest layers"))


def _pair_columns(pairs: pd.DataFrame, links: Mapping[Pair, int]) -> list[Column]:
    sources, targets = pairs.source_layer.tolist(), pairs.target_layer.tolist()
    numbers = [links.get(pair) for pair in zip(sources, targets, strict=True)]
    return [_labels("From", sources), _labels("To", targets), Column("", "pair", numbers)]


def verdicts_table(found: pd.DataFrame, links: Mapping[Pair, int]) -> Table:
    total, found = len(found), found.head(_MOST_VERDICTS)
    source, target, history = _pair_columns(found, links)
    if "effect" in found:
        points = {"Effect (points)": found.effect, "At least": found.effect_low}
        evidence = {name: 100 * share for name, share in points.items()} | {"Lift": found.lift}
    else:
        evidence = {"Ties in both": found.observed, "If rewired": found.null_expected}
    columns = [
        *(source, target, Column("Finding", "word", found.verdict.tolist())),
        *(number_column(name, values) for name, values in evidence.items()),
        *(number_column("q", found.q_value), history),
    ]
    return table_of(columns, cut_note(len(found), total, "firmest findings"))


def shocks_table(shocks: pd.DataFrame, influence: xr.Dataset, links: Mapping[Pair, int]) -> Table:
    total, shocks = len(shocks), shocks.head(MOST_PAIRS)
    source, target, history = _pair_columns(shocks, links)
    columns = [
        Column("Time", "word", time_names(influence.sel(time=shocks.time.to_numpy()))),
        Column("Kind", "word", shocks.kind.tolist()),
        source,
        target,
        number_column("Score", shocks.score),
        number_column("IINF (bits)", shocks.iinf),
        number_column("Usually", shocks.usual_iinf),
        history,
    ]
    return table_of(columns, cut_note(len(shocks), total, "strongest shocks"))


def changes_table(changes: pd.DataFrame, network: xr.Dataset) -> Table:
    total, changes = len(changes), changes.head(MOST_PAIRS)
    columns = [
        Column("Time", "word", time_names(network.sel(time=changes.time.to_numpy()))),
        _labels("Layer", changes.layer.replace("", "(whole network)")),
        number_column("Score", changes.score),
        number_column("Lasted (%)", 100 * changes.kept),
        number_column("Usually (%)", 100 * changes.usual_kept),
    ]
    return table_of(columns, cut_note(len(changes), total, "strongest change points"))


def ranks_table(results: Mapping[str, xr.Dataset]) -> Table:
    """The leading ranking, beside the plain PageRanks that it is meant to improve on."""
    chain = results["multiplex_pagerank"].score
    last, scores = chain.layer.values[-1], {}
    if leads_with_multirank(results):
        scores["MultiRank"] = results["multirank"].score
    elif chain.sizes["layer"] == 1:
        scores["PageRank"] = chain.isel(layer=0)
    else:
        scores["Multiplex"] = chain.isel(layer=-1)
        if "pagerank" in results and last in results["pagerank"].get_index("layer"):
            scores["Last layer"] = results["pagerank"].score.sel(layer=last)
    if "aggregate_pagerank" in results and results["network"].sizes["layer"] > 1:
        scores["All layers"] = results["aggregate_pagerank"].score.isel(layer=0)
    # In single precision, scores that differ only by the solver's error are ties.
    columns = {name: score.to_numpy().astype(np.float32) for name, score in scores.items()}
    main, total = next(iter(columns.values())), chain.sizes["node"]
    each = total if total <= _MOST_NODES else _MOST_NODES // len(columns)
    kept = np.unique(np.concatenate([top_positions(values, each) for values in columns.values()]))
    kept = kept[np.argsort(-main[kept], kind="stable")]
    ranks = 1 + np.searchsorted(np.sort(-main), -main[kept])
    if "participation" in results:
        columns["Participation"] = results["participation"].participation.fillna(0).to_numpy()
    return table_of(
        [
            number_column("Rank", ranks),
            _labels("Node", chain.node.values[kept]),
            *(number_column(name, values[kept]) for name, values in columns.items()),
        ],
        cut_note(len(kept), total, "leading nodes"),
    )
