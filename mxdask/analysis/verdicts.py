"""Which pairs of layers and which nodes the results single out.

Sentences, tables, figures and the saved ties all take them from here, and so cannot disagree.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Bools, Ints
from mxdask.measures.selection import latest_whole
from mxdask.measures.structure.similarity import RELIABLE_THETA

Results = Mapping[str, xr.Dataset]

LEADS, TOGETHER, SHARE = "leads", "moves together", "shares ties"
NOT_FOUND, UNCLEAR = "no link found", "too few changes"
# With a larger error, a lift of a half would be missed more often than not.
_USEFUL_ERROR = 0.2
# A pair is alike if its similarity is past what unrelated layers give, each layer's communities
# explain the other, and the mean of those two thetas is one that chance gives once in thousands.
_LEAST_SIMILARITY, _LEAST_MEAN_THETA = 0.1, 3.5


class Ranking(NamedTuple):
    name: str  # Of its result.
    nodes: pd.Index
    scores: Array


def influence_test(results: Results) -> str:
    """The name of the result that the findings on influence rest on."""
    return "influence_checks" if "influence_checks" in results else "lead_lag"


def is_telling(lead_lag: xr.Dataset) -> xr.DataArray:
    """Whether a pair has an effect, or enough changes that a clear one would have shown."""
    is_precise = lead_lag["p_value"].notnull() & (lead_lag["lift_error"] <= _USEFUL_ERROR)
    return lead_lag["significant"] | is_precise


def tested_pairs(test: xr.Dataset) -> pd.DataFrame:
    """A row for each pair, with its ``verdict``: the ``significant`` first, then the firmest."""
    test = test.compute()
    if "pair" in test.dims:
        rows = test.to_dataframe().astype({"significant": bool})
        rows = rows.assign(q_value=rows.get("null_q_value"), strength=rows.get("iinf"))
        verdicts = {SHARE: rows.significant, NOT_FOUND: ~rows.significant}
    else:
        matrix = test.assign(telling=is_telling(test)).isel(lag=0, drop=True)
        rows = _pairs(matrix, matrix.p_value.notnull().to_numpy())
        rows = rows.assign(strength=rows.lift)
        verdicts = {LEADS: rows.leads, TOGETHER: rows.significant, NOT_FOUND: rows.telling}
    order = np.select(list(verdicts.values()), range(len(verdicts)), len(verdicts))
    rows = rows.assign(order=order, verdict=np.array([*verdicts, UNCLEAR])[order])
    return rows.sort_values(["order", "q_value", "strength"], ascending=[True, True, False])


def significant_pairs(test: xr.Dataset) -> pd.DataFrame:
    return tested_pairs(test).query("significant")


def _pairs(matrix: xr.Dataset, chosen: Bools) -> pd.DataFrame:
    """The chosen cells, as rows."""
    roles = next(each.dims for each in matrix.data_vars.values() if each.ndim == 2)
    sides = zip(roles, np.nonzero(chosen), strict=True)
    return matrix.isel({role: xr.Variable("pair", side) for role, side in sides}).to_dataframe()


def compared_pairs(similarity: xr.Dataset) -> pd.DataFrame:
    """A row for each pair of layers that has a similarity: those that are ``alike``, then by it."""
    result = similarity[["similarity", "similarity_error", "theta", "reliable"]]
    result = result.compute().transpose("layer_a", "layer_b")
    theta = result.theta.to_numpy()
    is_firm = np.minimum(theta, theta.T) >= RELIABLE_THETA
    is_firm &= theta + theta.T >= 2 * _LEAST_MEAN_THETA
    result["alike"] = (result.similarity > _LEAST_SIMILARITY) & is_firm
    rows = _pairs(result, np.triu(result.reliable.to_numpy(), 1))
    return rows.sort_values(["alike", "similarity"], ascending=False, kind="stable")


def overlap_snapshot(results: Results) -> xr.Dataset:
    """Mutual information in the latest snapshot that has edges, and if it can be, is whole."""
    result = results["mutual_information"]
    if "time" in result.dims:
        used = results["network"].edges.sum("layer").to_numpy() > 0
        result = result.isel(time=used) if used.any() else result
        result = result.isel(time=latest_whole(result.partial.to_numpy()))
    return result.compute()


def overlapping_pairs(snapshot: xr.Dataset) -> pd.DataFrame:
    """A row for each pair of layers with some mutual information, most first."""
    rows = _pairs(snapshot, np.triu(snapshot.mutual_information.to_numpy(), 1) > 0)
    return rows.sort_values("mutual_information", ascending=False, kind="stable")


def leading_ranking(results: Results) -> Ranking | None:
    """The ranking that says who matters.

    That is MultiRank, unless the user ordered a chain, or there is only one layer.
    """
    name = "aggregate_pagerank"
    if "multiplex_pagerank" in results and results["multiplex_pagerank"].attrs.get("given_order"):
        name = "multiplex_pagerank"
    elif "multirank" in results and results["network"].sizes["layer"] > 1:
        name = "multirank"
    if name not in results:
        return None
    scores = results[name].score.isel(layer=-1, missing_dims="ignore")
    return Ranking(name, scores.get_index("node"), comparable(scores.to_numpy()))


def comparable(scores: Array) -> Array:
    """In single precision, scores that differ only by the solver's error are ties."""
    return scores.astype(np.float32)


def best_first(scores: Array) -> Ints:
    """The positions of scores, which are 0 or more, from the highest; equal ones by position."""
    # Such floats are in the order of their bits, and a plain sort is ten times as quick as argsort.
    keys = -comparable(scores).view(np.int32).astype(np.int64) << 32 | np.arange(len(scores))
    return np.asarray(np.sort(keys) & 0xFFFFFFFF)


def ranks_of(scores: Array, among: Array) -> Ints:
    """From 1. Equal scores share the best of their ranks."""
    return np.asarray(1 + np.searchsorted(np.sort(-comparable(among)), -comparable(scores)))
