"""What ``analyze`` can test about influence: timing if there is a series, and else shared ties."""

import numpy as np
import xarray as xr

from mxdask.arrays import Ints
from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.measures.information.iinf import iinf
from mxdask.measures.information.nulls.options import default_draws, size_limit
from mxdask.measures.information.nulls.rewiring import PROPOSALS_PER_EDGE
from mxdask.measures.information.timing.inference import LEVEL
from mxdask.multiplex import Multiplex
from mxdask.network.reblocking import edge_counts
from mxdask.network.timeline import time_text

MOST_PAIRS = 20
# In a larger family, the default draws cannot carry one finding through the correction.
LARGEST_FAMILY = 499
# The most swaps proposed, were no test to stop early. It is the same on any scheduler.
MOST_PROPOSALS = 2_000_000_000

_ROLES = "source_layer", "target_layer"
_KEPT = ["iinf", "sign", "observed", "expected", "null_expected", "null_mean", "null_std"]
_KEPT += ["null_p_value", "null_q_value", "draws"]


def check_shared_ties(net: Multiplex, influence: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """Test the likeliest pairs of layers against the degree null, along ``pair``.

    ``net`` has two whole snapshots, and ``influence`` is its IINF. The same data chooses the pairs
    and tests them, so the correction is for all pairs, and those not tested count as p = 1.
    """
    whole = np.flatnonzero(~net.layout.timeline.partial)
    if len(whole) < 2:
        raise InputError("No influence was tested, as every transition has a partial period.")
    times = net.layout.timeline.labels[whole]
    net = net.sel(time=list(times), layer=influence.source_layer.values.tolist())
    evidence = -influence.gamma_log10_p.sel(time=times[-1]).to_numpy()
    cells, counts, loops = edge_counts(net.layout)
    before, after = edges = np.zeros(net.layout.shape, np.int64)
    edges.flat[cells] = counts - loops
    candidates, layer_pairs = _candidates(before, after), len(before) * (len(before) - 1)
    family = layer_pairs if layer_pairs <= LARGEST_FAMILY else len(candidates)
    ranked = candidates[np.argsort(-evidence[tuple(candidates.T)], kind="stable")]
    pairs, too_large = _affordable(ranked, before, default_draws(family))
    return _degree_test(net, pairs, family, seed).assign_attrs(
        measure="influence_checks",
        time=time_text(times[-1]),
        period=influence.attrs.get("period", ""),
        layer_pairs=layer_pairs,
        tests=family,
        permutations=default_draws(family),
        seed=seed,
        nodes=len(net.nodes),
        too_large=[str(label) for label in net.layers[np.unique(too_large[:, 0])]],
        left_out=len(too_large),
    )


def _candidates(before: Ints, after: Ints) -> Ints:
    """The largest pairs that could pass. The null holds sizes fixed, so they bias no test."""
    possible = np.outer(before > 1, after > 0) & ~np.eye(len(before), dtype=bool)
    order = np.argsort(-np.minimum.outer(before, after)[possible], kind="stable")
    return np.argwhere(possible)[order[:LARGEST_FAMILY]]


def _affordable(ranked: Ints, edges: Ints, draws: int) -> tuple[Ints, Ints]:
    """The first pairs that can be rewired in good time, and those passed over."""
    chosen: list[Ints] = []
    too_large, total, largest = [], 0, setting(size_limit("degree"))
    for pair in ranked:
        if len(chosen) == MOST_PAIRS:
            break
        proposals = draws * PROPOSALS_PER_EDGE * (total + edges[pair[0]])
        if proposals > MOST_PROPOSALS or edges[pair].max() > largest:
            too_large.append(pair)
        else:
            chosen.append(pair)
            total += edges[pair[0]]
    return np.array(chosen, np.int64).reshape(-1, 2), np.array(too_large, np.int64).reshape(-1, 2)


def _degree_test(net: Multiplex, pairs: Ints, family: int, seed: int) -> xr.Dataset:
    labels = net.layers.to_numpy()[pairs]
    if not len(pairs):
        none = dict.fromkeys(_ROLES, ("pair", labels[:, 0]))
        return xr.Dataset({"significant": ("pair", np.zeros(0, bool))}, none)
    draws = default_draws(family)
    result = iinf(net, null="degree", pairs=labels.tolist(), permutations=draws, seed=seed)
    places = {role: xr.Variable("pair", side) for role, side in zip(_ROLES, pairs.T, strict=True)}
    checks = result[_KEPT].isel(places).isel(time=0, drop=True).drop_attrs(deep=False)
    checks.null_q_value[:] = np.minimum(checks.null_q_value * family / len(pairs), 1)
    return checks.assign(significant=checks.null_q_value <= LEVEL)
