"""Forecasts: accuracy on public data, placebos, and runs at scale.

python -m benchmarks.forecast --help
"""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx
from benchmarks.scale import COUPLED, Inputs, watched_cluster
from mxdask.analysis.forecast_wording import helped_layers, other_layers_help

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
FIRST_VALIDATION_DAY = 305


def icews14_events() -> pd.DataFrame:
    """The training and validation days."""
    columns = ["source", "layer", "target", "time"]
    files = (SHARED / "icews14" / f"{name}.txt" for name in ("train", "valid"))
    return pd.concat(pd.read_csv(file, sep="\t", names=columns) for file in files)


def _countries() -> mx.Multiplex:
    layers = ["verbCoop", "matlCoop", "verbConf", "matlConf"]
    file = SHARED / "icews-countries" / "icews_countries.csv.gz"
    return mx.read(file, source="i", target="j", time="year", layer_columns=layers, directed=True)


def _alliances() -> mx.Multiplex:
    layers = [f"atop_{kind}" for kind in ("defense", "offense", "neutral", "nonagg", "consul")]
    columns = {"source": "ccode1", "target": "ccode2", "time": "year", "layer_columns": layers}
    return mx.read(SHARED / "alliances" / "atop_alliance.csv", **columns, directed=True)


# Each network, and the first time that is forecast.
PUBLIC = {
    "icews14": (lambda: mx.read(icews14_events(), directed=True), FIRST_VALIDATION_DAY),
    "icews-countries": (_countries, 2012),
    "keds-balkans": (lambda: mx.read(SHARED / "keds-balkans/BalkanMonths.zip", directed=True), 140),
    "alliances": (_alliances, 2000),
}


def reciprocal_ranks(
    ties: pd.DataFrame, forecast: pd.DataFrame, given: str, asked: str
) -> list[float]:
    """The field's protocol, written apart from ``backtest``: filtered, with middle ranks."""
    scores: dict[tuple[int, int], dict[int, float]] = {}
    for layer, node, other, score in forecast[
        ["layer", given, asked, "probability"]
    ].values.tolist():
        scores.setdefault((layer, node), {})[other] = score
    found = []
    for query, answers in ties.groupby(["layer", given])[asked].agg(set).items():
        own = scores.get(query, {})
        wrong = np.array([score for other, score in own.items() if other not in answers])
        found += [
            1 / (1 + (wrong > own[a]).sum() + (wrong == own[a]).sum() / 2) if a in own else 0
            for a in answers
        ]
    return found


@click.group(help=__doc__.splitlines()[0])
def main() -> None:
    pass


@main.command()
def icews14() -> None:
    """Validation MRR through predict, day after day; then backtest, which must agree."""
    events = icews14_events()
    net = mx.read(events, directed=True)
    clock, ranks = time.perf_counter(), []
    model = mx.fit_forecast(net.sel(time=slice(None, FIRST_VALIDATION_DAY - 1)))
    fitting = time.perf_counter() - clock
    for day, ties in events[events.time >= FIRST_VALIDATION_DAY].groupby("time"):
        before = net.sel(time=slice(None, day - 1))
        for given, asked in ("source", "target"), ("target", "source"):
            queries = list(ties[["layer", given]].itertuples(index=False))
            forecast = model.predict(before, top=len(net.nodes), **{f"{given}s": queries})
            ranks += reciprocal_ranks(ties, forecast, given, asked)
    seconds, clock = time.perf_counter() - clock, time.perf_counter()
    print(
        f"predict: MRR {100 * np.mean(ranks):.2f} over {len(ranks):,} queries, in {seconds:.0f} s"
    )
    print(f"Of that, fitting took {fitting:.0f} s.")
    tested = mx.backtest(net, start=FIRST_VALIDATION_DAY).overall_mrr.sel(forecaster="model").item()
    print(f"backtest: MRR {100 * tested:.2f}, in {time.perf_counter() - clock:.0f} s")
    np.testing.assert_allclose(tested, np.mean(ranks), rtol=1e-9)


def _three(scores: xr.DataArray) -> str:
    return ", ".join(f"{score:.3f}" for score in scores.values)


@main.command()
def accuracy() -> None:
    """Each public data set: the model, own layer only, and persistence."""
    print("| Data | From | MRR | Average precision | Of those given about 30% |")
    print("|---|---|---|---|---|")
    for name, (load, start) in PUBLIC.items():
        result = mx.backtest(load(), start=start)
        level = result[["happened", "candidates"]].sel(forecaster="model", probability=0.3).sum()
        came = f"{level.happened / level.candidates:.0%} of {level.candidates:,.0f}"
        came = came if level.candidates else "none"
        scores = _three(result.overall_mrr), _three(result.overall_average_precision)
        print(f"| {name} | {start} | {' | '.join(scores)} | {came} |", flush=True)
        assert result.overall_mrr.idxmax() == result.overall_average_precision.idxmax() == "model"
    conflict = mx.backtest(_countries(), start=2014).sel(layer="matlConf", time=2014)
    print(f"\nAverage precision for matlConf in 2014: {_three(conflict.average_precision)}")


@main.command()
@click.option("--runs", default=10)
def placebo(runs: int) -> None:
    """How often the other layers are said to help, without a coupling and with one."""
    for name, couplings in ("uncoupled", []), ("coupled", [COUPLED]):
        shape = {"nodes": 400, "layers": 3, "snapshots": 10, "couplings": couplings}
        results = [mx.backtest(mx.generate(**shape, directed=i % 2, seed=i)) for i in range(runs)]
        gains = [result.gain.item() for result in results]
        helped = [layer for result in results for layer in helped_layers(result).index]
        print(
            f"{name}: gain {np.mean(gains):+.4f}, from {min(gains):+.4f} to {max(gains):+.4f}; "
            f"said to help in {sum(map(other_layers_help, results))} of {runs} runs; "
            f"by layer, {np.bincount(helped, minlength=3).tolist()}"
        )


@main.command()
@click.argument("edges", type=float, nargs=-1, required=True)
@click.option("--scratch", type=Path, default=Path(tempfile.gettempdir()) / "mxdask-scale")
@click.option("--nodes", type=float, help="By default, one for every hundred edges.")
@click.option("--layers", default=4)
@click.option("--snapshots", default=10)
def scale(edges: list[float], scratch: Path, nodes: float | None, **shape: int) -> None:
    """So many stored EDGES, such as 1e7 1e8, on two 2 GB workers."""
    scratch.mkdir(parents=True, exist_ok=True)
    for count in edges:
        print(f"\n{count:,.0f} edges\n")
        _at_scale(mx.read(Inputs(scratch, 1).store(nodes or count / 100, count, **shape)))


def _at_scale(net: mx.Multiplex) -> None:
    asked = [(0, node) for node in net.nodes[:: len(net.nodes) // 1000]]
    with watched_cluster() as step:
        step("warm up", lambda: mx.backtest(mx.generate(snapshots=4)))
        model = step("fit_forecast", lambda: mx.fit_forecast(net))
        step("predict, each layer's top 100", lambda: model.predict(net))
        step("predict, 1,000 sources", lambda: model.predict(net, sources=asked))
        result = step("backtest, last snapshot", lambda: mx.backtest(net, start=net.times[-1]))
    precision = result.average_precision.isel(time=0)
    gains = precision.sel(forecaster="model") - precision.sel(forecaster="own_layer")
    print(f"\nMRR: {_three(result.overall_mrr)}. Gain by layer: {_three(result.layer_gain)}.")
    print(f"Gain in average precision by layer: {_three(gains)}.")
    assert gains.idxmax() == COUPLED[1], "The planted target should gain most."


if __name__ == "__main__":
    main()
