"""Mutual information, influence, and what is built on them."""

from functools import partial
from typing import Any

import numpy as np

import mxdask as mx
from benchmarks.baselines import Run, influence, nulls, timing
from benchmarks.baselines import information as scripts
from benchmarks.breadth.contest import (
    EVERY,
    EVERY_SERIES,
    Contest,
    Outputs,
    case,
    same_means,
    same_values,
)
from benchmarks.breadth.inputs import ENLARGED, Input

_TEST = "gamma_log10_p", "gamma_q_value"
_ENLARGED = " ".join(ENLARGED)


def _only(*names: str) -> Any:
    """The outputs to compare. Signs and shares of a value near 0 hang on rounding."""

    def outputs(result: Any) -> Outputs:
        if isinstance(result, list):
            return {name: np.array([step[name] for step in result]) for name in names}
        return {name: result[name] for name in names}

    return outputs


@case("mutual_information", f"{EVERY} {_ENLARGED}")
def mutual_information(data: Input) -> Contest:
    data = data.part(snapshots=1) if len(data.net.layers) > 1_000 else data
    return Contest(
        partial(mx.mutual_information, data.net),
        {"SciPy": lambda: scripts.mutual_information(data.edges)},
        _only("mutual_information", "observed", "expected", *_TEST),
        note=data.note,
    )


@case("iinf", f"{EVERY_SERIES} {_ENLARGED}")
def iinf(data: Input) -> Contest:
    def script() -> Run:
        if len(data.net.times) < 50 or len(data.net.layers) > 100:
            return influence.sparse_products(data.edges.loopless.series, data.edges.samples)
        return scripts.iinf_by_window(data.edges)

    return Contest(partial(mx.iinf, data.net), {"SciPy": script}, _only("iinf", *_TEST))


@case("iinf (from a store)", "icews large snapshots")
def iinf_from_a_store(data: Input) -> Contest:
    return Contest(partial(mx.iinf, mx.read(data.store)), outputs=_only("iinf"))


def _null(null: str, tool: str, work: int, data: Input) -> Contest:
    data = data.part(layers=2, snapshots=1)
    draws = int(np.clip(work // len(data.table), 6, 199))

    def check(ours: Outputs, theirs: Outputs) -> None:
        overlaps = theirs["overlaps"]
        spread = max(overlaps.std(ddof=1), np.sqrt(overlaps.mean()), 1)
        same_means(ours["null_expected"][0, 1], overlaps.mean(), spread, draws)

    return Contest(
        partial(mx.mutual_information, data.net, null=null, permutations=draws, stop_early=False),
        {tool: lambda: nulls.null_overlaps(data.edges, null, draws)},
        check=check,
        note=f"{data.note}, {draws} draws",
    )


case("mutual_information (degree null)", "aarhus icews layers")(
    partial(_null, "degree", "igraph", 300_000)
)
case("mutual_information (relabel null)", "aarhus star bipartite")(
    partial(_null, "relabel", "NumPy", 10_000_000)
)


@case("decompose_influence", "icews large snapshots")
def decompose_influence(data: Input) -> Contest:
    script = {"SciPy": lambda: scripts.decomposition(data.edges)}
    return Contest(partial(mx.decompose_influence, data.net), script)


@case("lead_lag", "icews snapshots")
def lead_lag(data: Input) -> Contest:
    data = data.part(layers=10)
    whole = np.flatnonzero(~data.net.layout.timeline.partial)
    script = {"NumPy": lambda: timing.lead_lag(data.edges, whole)}
    return Contest(partial(mx.lead_lag, data.net), script, note=data.note)


@case("explain_influence", "icews large text")
def explain_influence(data: Input) -> Contest:
    data = data.part(layers=4)
    net = data.net

    def outputs(result: Any) -> Outputs:
        listed = len(result["source_node"])
        return {"observed": result["observed"], "iinf": result["iinf"], "listed": listed}

    return Contest(
        partial(mx.explain_influence, net, *net.layers[:2], net.times[1]),
        {"NumPy": lambda: scripts.explanation(data.edges)},
        outputs,
        note=data.note,
    )


def clustering_outputs(result: Any) -> Outputs:
    if isinstance(result, dict):
        return result
    found = {"closeness": 1 - result.linkage[:, 2], "threshold": result.threshold}
    return found | ({"iinf": result.iinf} if isinstance(result, mx.InfluenceGroups) else {})


@case("influence_groups", "icews large snapshots", also="InfluenceGroups")
def influence_groups(data: Input) -> Contest:
    def check(ours: Outputs, theirs: Outputs) -> None:
        # Equal distances may be joined in either order, so only the first join is compared.
        same_values(*({**side, "closeness": side["closeness"][0]} for side in (ours, theirs)))

    script = {"SciPy": lambda: scripts.influence_groups(data.edges)}
    return Contest(partial(mx.influence_groups, data.net), script, clustering_outputs, check)


@case("shocks", "icews snapshots")
def shocks(data: Input) -> Contest:
    result = mx.iinf(data.net)
    arrays = {name: values.to_numpy() for name, values in result.items()}

    def outputs(events: Any) -> Outputs:
        if isinstance(events, dict):
            return events
        return {"score": np.sort(events.score[events.kind.isin(["spike", "dip"])])}

    script = {"NumPy": lambda: partial(scripts.spikes, arrays, "period" in result.attrs)}
    return Contest(partial(mx.shocks, result), script, outputs)


@case("change_points", "icews snapshots")
def change_points(data: Input) -> Contest:
    run = partial(mx.change_points, data.net, threshold=0)
    return Contest(run, outputs=_only("score"), note="every peak")


@case("pair_states", "aarhus genetic large snapshots")
def pair_states(data: Input) -> Contest:
    script = {"SciPy": lambda: scripts.pair_states(data.edges)}
    return Contest(partial(mx.pair_states, data.net), script)
