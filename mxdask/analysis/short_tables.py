"""Of each result of ``analyze``, the rows and columns that a person would open in a spreadsheet."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis import verdicts
from mxdask.analysis.neighbours import node_places
from mxdask.analysis.verdicts import Results
from mxdask.arrays import Array, Ints, top_positions
from mxdask.measures.structure.communities import NO_COMMUNITY

MOST_ROWS = 10_000
_LEAST_PAIRS = 1_000  # Of lead and lag, whether or not so many are significant.
INFLUENCES = "multirank_influence"
_OVERLAP = ["sign", "observed", "expected"]
_MEANINGS = {
    "rank": "place, from the strongest",
    "open": "whether more data may yet come for the period",
    "partial": "whether the data covers only a part of the period",
    "alike": "whether the similarity is beyond chance",
}


class ShortTable(NamedTuple):
    rows: pd.DataFrame
    rule: str  # Which rows these are, and their order.
    total: int  # The rows of the full table.
    meanings: dict[str, str]  # Of the columns that need one.
    omitted: list[str]  # Columns of the full table.


def full_tables(results: Results) -> dict[str, xr.Dataset]:
    """MultiRank's influences are by layer, and so do not fit in the table of its scores."""
    tables = dict(results)
    if (ranks := results.get("multirank")) is not None:
        tables |= {"multirank": ranks.drop_dims("layer"), INFLUENCES: ranks[["influence"]]}
    return tables


def short_tables(results: Results) -> Iterator[tuple[str, ShortTable]]:
    for name, result in full_tables(results).items():
        rows, rule = _CHOICES.get(name, _as_it_is)(result, results)
        described = {key: each.attrs.get("long_name") for key, each in result.variables.items()}
        meanings = {key: described.get(key) or _MEANINGS.get(key, "") for key in rows}
        omitted = [str(key) for key in result.data_vars if key not in rows]
        total = math.prod(result.sizes.values())
        yield name, ShortTable(rows, rule, total, {k: v for k, v in meanings.items() if v}, omitted)


_Choice = tuple[pd.DataFrame, str]


def _cells(result: xr.Dataset, variables: list[str], cells: Ints) -> pd.DataFrame:
    """A row for each flat position in the first variable, with no table of all rows in between."""
    first = result[variables[0]]
    along = dict(zip(first.dims, np.unravel_index(cells, first.shape), strict=True))
    labels = [name for name in (*first.dims, *result.coords) if name in result.coords]
    flags = [name for name in labels if result[name].dtype == bool]
    names = [*(n for n in labels if n not in flags and result[n].ndim), *variables, *flags]
    held = {name: result[name] for name in names}
    return pd.DataFrame({n: v.to_numpy()[tuple(map(along.get, v.dims))] for n, v in held.items()})


def _largest(values: Array) -> Ints:
    """Flat positions of the largest values above 0."""
    cells = top_positions(values, MOST_ROWS)
    return cells[values.ravel()[cells] > 0]


def _as_it_is(result: xr.Dataset, _: Results) -> _Choice:
    variables = sorted(map(str, result.data_vars), key=lambda name: -result[name].ndim)
    rows = _cells(result, variables, np.arange(min(result[variables[0]].size, MOST_ROWS)))
    return rows, "In the result's own order."


def _network(result: xr.Dataset, _: Results) -> _Choice:
    cells = np.sort(_largest(result.edges.to_numpy()))
    return _cells(
        result, ["edges", "directed"], cells
    ), "Each layer and snapshot that has edges, or the largest."


def _overlap(result: xr.Dataset, _: Results) -> _Choice:
    cells = _largest(np.triu(result.mutual_information.to_numpy(), 1))
    rows = _cells(result, ["mutual_information", *_OVERLAP], cells)
    return rows, "Each pair of layers once, where its value is above 0, largest first."


def _iinf(result: xr.Dataset, _: Results) -> _Choice:
    variables = ["iinf", "normalized", "entropy_share", *_OVERLAP]
    return _cells(result, variables, _largest(result.iinf.values)), "Values above 0, largest first."


def _lead_lag(result: xr.Dataset, _: Results) -> _Choice:
    leads, significant, p = (result[x].values.ravel() for x in ("leads", "significant", "p_value"))
    order = np.lexsort([-result.lift.values.ravel(), p, ~significant, ~leads])
    cells = order[~np.isnan(p[order])][: min(max(significant.sum(), _LEAST_PAIRS), MOST_ROWS)]
    variables = ["leads", "significant", "lift", "lift_error", "effect", "effect_low"]
    variables += ["effect_high", "changes", "p_value", "q_value", "reversed_lift"]
    rule = "Tested pairs: those that lead, the other significant ones, then the nearest misses."
    return _cells(result, variables, cells), rule


def _ranking(result: xr.Dataset, _: Results) -> _Choice:
    scores = np.atleast_2d(result.score.to_numpy())
    each, parts, ranks = max(MOST_ROWS // len(scores), 1), [], []
    for number, row in enumerate(scores):
        leaders = top_positions(row, each)
        if each < len(row):  # The nodes that nothing leads to would fill the list by their names.
            leaders = leaders[row[leaders] > row.min()]
        parts.append(number * len(row) + leaders)
        ranks.append(verdicts.ranks_of(row[leaders], row[leaders]))
    rows = _cells(result, ["score"], np.concatenate(parts))
    rows.insert(rows.columns.get_loc("node"), "rank", np.concatenate(ranks))
    whose = " of each layer" * (len(scores) > 1)
    if each < scores.shape[1]:
        return rows, f"The {each:,} leading nodes{whose}, but none with the lowest score."
    return rows, f"The nodes{whose}, highest score first."


def _layer_influence(result: xr.Dataset, _: Results) -> _Choice:
    cells = top_positions(result.influence.to_numpy(), MOST_ROWS)
    return _cells(result, ["influence"], cells), "The layers, most influential first."


def _leaders(result: xr.Dataset, results: Results) -> Ints:
    return top_positions(-node_places(results, result.sizes["node"]), MOST_ROWS)


def _participation(result: xr.Dataset, results: Results) -> _Choice:
    rows = _cells(result, ["participation", "total_degree"], _leaders(result, results))
    return rows, "The nodes in the order of the main ranking."


def _communities(result: xr.Dataset, results: Results) -> _Choice:
    leaders = _leaders(result, results)
    result = result.isel(node=leaders).transpose("node", "layer")
    cells = np.flatnonzero(result.community.to_numpy() != NO_COMMUNITY)
    if len(cells) > MOST_ROWS:  # A node is listed whole or not at all.
        cells = cells[cells < cells[MOST_ROWS] - cells[MOST_ROWS] % result.sizes["layer"]]
    rows = _cells(result, ["community"], cells).sort_values("community", kind="stable")
    return rows, "The leading nodes in the layers where they have an edge, by community."


def _similarity(result: xr.Dataset, _: Results) -> _Choice:
    columns = ["layer_a", "layer_b", "alike", "similarity", "similarity_error"]
    rows = verdicts.compared_pairs(result).reset_index(drop=True)[columns].head(MOST_ROWS)
    return rows, "Each pair of layers that have communities to compare, the most alike first."


def _node_ties(result: xr.Dataset, _: Results) -> _Choice:
    variables = ["layer", "source", "target", "weight"]
    return _cells(result, variables, _largest(result.weight.to_numpy())), "The heaviest first."


_CHOICES: dict[str, Callable[[xr.Dataset, Results], _Choice]] = {
    "network": _network,
    "mutual_information": _overlap,
    "iinf": _iinf,
    "lead_lag": _lead_lag,
    **dict.fromkeys(["multirank", "multiplex_pagerank", "pagerank"], _ranking),
    "aggregate_pagerank": _ranking,
    INFLUENCES: _layer_influence,
    "participation": _participation,
    "communities": _communities,
    "layer_similarity": _similarity,
    "node_ties": _node_ties,
}
