"""Which pairs of layers and which nodes the results single out.

Sentences, tables, figures and the saved ties all take them from here, and so cannot disagree.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.measures.selection import latest_whole
from mxdask.measures.structure.similarity import RELIABLE_THETA

Results = Mapping[str, xr.Dataset]

LEADS, TOGETHER, SHARE = "leads", "moves together", "shares ties"
# A pair is alike if its similarity is past what unrelated layers give, each layer's communities
# explain the other, and the mean of those two thetas is one that chance gives once in thousands.
_LEAST_SIMILARITY, _LEAST_MEAN_THETA = 0.1, 3.5


def influence_test(results: Results) -> str:
    """The name of the result that the findings on influence rest on."""
    return "influence_checks" if "influence_checks" in results else "lead_lag"


def significant_pairs(test: xr.Dataset) -> pd.DataFrame:
    """A row for each finding, firmest first, with its ``verdict`` and ``q_value``."""
    if "pair" in test.dims:
        rows = test.isel(pair=test.significant.to_numpy().astype(bool)).to_dataframe()
        rows = rows.assign(
            verdict=SHARE, q_value=rows.get("null_q_value"), strength=rows.get("iinf")
        )
    else:
        matrix = test.isel(lag=0, drop=True)
        rows = _pairs(matrix, matrix.significant.to_numpy())
        rows = rows.assign(verdict=np.where(rows.leads, LEADS, TOGETHER), strength=rows.lift)
    return rows.sort_values(["verdict", "q_value", "strength"], ascending=[True, True, False])


def _pairs(matrix: xr.Dataset, chosen: np.ndarray) -> pd.DataFrame:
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


def leading_ranking(results: Results) -> tuple[str, xr.DataArray] | None:
    """The result that says who matters, and its score by node.

    That is MultiRank, unless the user ordered a chain, or there is only one layer.
    """
    chain = results.get("multiplex_pagerank")
    is_ordered = chain is not None and chain.attrs.get("given_order")
    if not is_ordered and "multirank" in results and results["multirank"].sizes["layer"] > 1:
        return "multirank", results["multirank"].score.compute()
    for name in ("multiplex_pagerank",) * bool(is_ordered) + ("aggregate_pagerank",):
        if name in results:
            return name, results[name].score.isel(layer=-1, drop=True).compute()
    return None
