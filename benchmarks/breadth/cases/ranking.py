"""PageRank, its chains, and the calls that run it."""

import contextlib
import io
import shutil
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import mxdask as mx
from benchmarks.baselines import Run, multiplex_rankings, structure
from benchmarks.baselines import ranking as scripts
from benchmarks.baselines import ranking_peers as peers
from benchmarks.breadth.contest import EVERY, Contest, Outputs, case, same_values
from benchmarks.breadth.inputs import Input

_LONG_CHAIN = 10
_MOST_GRAPHS = 20
_SMALL_LAYER = 500  # Edges. The factors of a larger one cost more than iterating.
_STATIC = "aarhus genetic"


def _on_one_thread(matrix: Any) -> Any:
    return matrix.__matmul__


def _scores(result: Any) -> Outputs:
    return {"score": result["score"]}


def _within(distance: float, ours: Outputs, theirs: Outputs) -> None:
    found = np.asarray(ours["score"])
    worst = np.abs(found - np.asarray(theirs["score"]).reshape(found.shape)).sum(axis=-1).max()
    assert worst < distance, f"The scores are {worst:.1e} apart in L1."


def _scripts(data: Input, kind: str | None) -> dict[str, Any]:
    # On a large undirected input, even a star or a path, conjugate gradients are far ahead.
    is_open = data.directed or len(data.table) < 150_000

    def scipy(solver: scripts.Solver) -> Run | None:
        applies = {
            scripts.direct: np.diff(data.edges.offsets).max() < _SMALL_LAYER,
            scripts.gradients: not data.directed,
            scripts.power: is_open and data.edges.cells < 100,
        }[solver]
        return (
            scripts.with_scipy(data.edges, data.source.damping, kind, solver) if applies else None
        )

    def igraph() -> Run | None:
        applies = is_open and data.edges.cells <= _MOST_GRAPHS
        return peers.with_igraph(data.edges, data.source.damping, kind) if applies else None

    def networkit() -> Run | None:
        applies = kind is None and data.directed
        return peers.with_networkit(data.edges, data.source.damping, kind) if applies else None

    return {
        "SciPy, direct": partial(scipy, scripts.direct),
        "SciPy, CG": partial(scipy, scripts.gradients),
        "SciPy, power": partial(scipy, scripts.power),
        "igraph": igraph,
        "NetworKit": networkit,
    }


@case("pagerank", EVERY)
def pagerank(data: Input) -> Contest:
    ours = partial(mx.pagerank, data.net, damping=data.source.damping)
    return Contest(ours, _scripts(data, None), _scores, partial(_within, 1e-8))


@case("multiplex_pagerank", EVERY)
def multiplex_pagerank(data: Input) -> Contest:
    # Biased jumps drive the scores of a long chain to underflow, where no two solvers agree.
    kind = "multiplicative" if len(data.net.layers) > _LONG_CHAIN else "combined"
    ours = partial(mx.multiplex_pagerank, data.net, kind=kind, damping=data.source.damping)
    note = "" if kind == "combined" else kind
    return Contest(ours, _scripts(data, kind), _scores, partial(_within, 1e-6), note=note)


def _layers(data: Input) -> tuple[mx.Multiplex, list[Any]]:
    net = data.net.aggregate("time").persist()
    return net, list(net.to_scipy().values())


@case("versatility", _STATIC)
def versatility(data: Input) -> Contest:
    net, layers = _layers(data)
    script = {"SciPy": partial(multiplex_rankings.versatility, layers, _on_one_thread)}
    return Contest(partial(mx.versatility, net), script, _scores, partial(_within, 1e-8))


@case("multirank", _STATIC)
def multirank(data: Input) -> Contest:
    net, layers = _layers(data)
    script = {"SciPy": partial(multiplex_rankings.multirank, layers, _on_one_thread)}
    return Contest(partial(mx.multirank, net), script, _scores, partial(_within, 1e-8))


@case("random_walk", _STATIC)
def random_walk(data: Input) -> Contest:
    (net, layers), seeds = _layers(data), np.eye(len(data.net.nodes), 10)
    ours = partial(mx.random_walk, net, [[node] for node in net.nodes[:10]])
    script = {"SciPy": partial(multiplex_rankings.random_walks, layers, seeds)}
    return Contest(ours, script, _scores, partial(_within, 1e-8), note="10 seed sets")


@case("functional_pagerank", _STATIC)
def functional_pagerank(data: Input) -> Contest:
    net, layers = _layers(data)
    script = {"SciPy": partial(multiplex_rankings.functional_pagerank, layers, 2)}
    ours = partial(mx.functional_pagerank, net, overlap=2)
    return Contest(ours, script, _scores, partial(_within, 1e-8))


@case("pagerank (personalized)", _STATIC)
def personalized_pagerank(data: Input) -> Contest:
    (net, layers), jumps = _layers(data), (np.arange(len(data.net.nodes)) < 10) / 10
    ours = partial(mx.pagerank, net, personalization=net.nodes[:10].tolist())
    script = {"SciPy": partial(multiplex_rankings.personalized, layers, jumps)}
    return Contest(ours, script, _scores, partial(_within, 1e-8), note="10 seeds")


@case("participation", _STATIC)
def participation(data: Input) -> Contest:
    script = {"NumPy": lambda: structure.participation(data.edges)}
    return Contest(partial(mx.participation, data.net), script)


@case("compare_rankings", "aarhus genetic large")
def compare_rankings(data: Input) -> Contest:
    data = data.part(snapshots=1)
    ranks = mx.pagerank(data.net)
    ranks["score"] = ranks.score.round(9)  # So that equal scores are ties for both sides.

    def check(ours: Outputs, theirs: Outputs) -> None:
        def comparable(side: Outputs) -> Outputs:
            return {
                "tau": np.triu(side["tau"], 1),
                "top_overlap": side["top_overlap"],
                "rank": np.sort(side["rank"]),
                "places_gained": np.abs(np.asarray(side["places_gained"])),
            }

        same_values(comparable(ours), comparable(theirs))

    script = {"NumPy": lambda: partial(scripts.comparison, ranks.score.to_numpy())}
    return Contest(partial(mx.compare_rankings, ranks), script, check=check, note=data.note)


@case("sweep", "aarhus genetic weights")
def sweep(data: Input) -> Contest:
    dampings, folder = [0.5, 0.7, 0.85], data.folder()
    run = {"name": "ranks", "measure": "pagerank", "grid": {"damping": dampings}}
    plan = {"data": str(data.store), "output": str(folder / "ours"), "run": [run]}

    def script() -> Run:
        solver = scripts.power if data.directed else scripts.gradients
        runs = [scripts.with_scipy(data.edges, damping, None, solver) for damping in dampings]

        def loop() -> Outputs:
            dimensions = "damping", "cell", "link", "node"
            scores = xr.Dataset({"score": (dimensions, np.array([r()["score"] for r in runs]))})
            scores.to_zarr(folder / "theirs", mode="w", consolidated=False)
            return scores

        return loop

    def outputs(result: Any) -> Outputs:
        saved = isinstance(result, xr.Dataset)
        return _scores(result if saved else mx.open_results(plan["output"])["ranks"].compute())

    return Contest(
        partial(mx.sweep, plan),
        {"SciPy and Zarr": script},
        outputs,
        partial(_within, 1e-8),
        partial(shutil.rmtree, plan["output"], ignore_errors=True),
        "PageRank at 3 dampings",
    )


@case("progress", "aarhus genetic weights")
def progress(data: Input) -> Contest:
    net = data.net

    def ours() -> xr.Dataset:
        with contextlib.redirect_stderr(io.StringIO()), mx.progress():
            return mx.pagerank(net)

    return Contest(ours, outputs=_scores, note="around pagerank")
