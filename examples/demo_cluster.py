"""Generate 10⁷ edges, analyse them on a local cluster, and check that what was planted is found."""

import os
import sys

import xarray as xr

import mxdask as mx
from mxdask.execution.clusters import local_cluster
from mxdask.synthetic.planted import Planted

LAYERS = ["call", "text", "mail", "meet", "trade", "lend"]
PARTITIONS = 3  # So layers three apart share their communities.


def verdict(question: str, planted: object, found: object) -> bool:
    print(f"{'✓' if planted == found else '✗'} {question}: planted {planted}, found {found}")
    return planted == found


def finds_couplings(net: mx.Multiplex, planted: Planted) -> list[bool]:
    """The strongest influence on each coupled layer, over sources and lags."""
    lags = xr.DataArray([1, 2, 3], dims="lag")
    by_lag = [mx.iinf(net, lag=lag).iinf.median("time") for lag in lags.values.tolist()]
    influence = xr.concat(by_lag, lags)
    verdicts = []
    for source, target, _, delay in planted.couplings:
        lag, driver = influence.sel(target_layer=target).to_series().idxmax()
        question = f"What drives {target}, and how many steps late"
        verdicts.append(verdict(question, (source, delay), (driver, int(lag))))
    return verdicts


def finds_merger(net: mx.Multiplex, planted: Planted) -> bool:
    """The value of IINF that stands furthest above its pair's usual one."""
    influence = mx.iinf(net).iinf
    time, source, target = (influence - influence.median("time")).to_series().idxmax()
    return verdict(
        "Which layers merge, and when", tuple(*planted.mergers), (source, target, int(time))
    )


def finds_communities(net: mx.Multiplex, planted: Planted) -> bool:
    """The layers whose edges the first layer's communities explain."""
    feature = planted.communities.sel(layer=LAYERS[0]).to_series()
    theta = mx.feature_relevance(net.sel(time=0), feature).theta
    explained = theta.layer[theta > theta.max() / 2].values.tolist()
    return verdict(f"Which layers have {LAYERS[0]}'s communities", LAYERS[::PARTITIONS], explained)


def show_hubs(net: mx.Multiplex) -> None:
    scores = mx.multiplex_pagerank(net.aggregate("time"), LAYERS[:2]).score[-1].to_series()
    top = scores.nlargest(len(scores) // 100)
    print(
        f"The top 1% of nodes, led by {top.index[0]}, hold {top.sum():.0%} of Multiplex PageRank."
    )


def main() -> int:
    generated = mx.generate(
        nodes=50_000,
        edges=10_000_000,
        layers=LAYERS,
        snapshots=8,
        communities=10,
        partitions=PARTITIONS,
        couplings=[("call", "text", 0.3, 1), ("meet", "mail", 0.3, 2)],
        mergers=[("lend", "trade", 6)],
    )
    with local_cluster(min(os.cpu_count() or 1, 4)) as client, mx.progress():
        print(f"Dashboard: {client.dashboard_link}", file=sys.stderr)
        net, planted = generated.persist(), generated.planted
        print(net)
        verdicts = [
            *finds_couplings(net, planted),
            finds_merger(net, planted),
            finds_communities(net, planted),
        ]
        show_hubs(net)
        if sys.stdin.isatty():
            input("Press Enter to close the cluster and its dashboard. ")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
