"""Forecasts. No plain script grows the same trees, so these cases are only timed."""

from functools import partial

import mxdask as mx
from benchmarks.breadth.cases.commands import _command, _into
from benchmarks.breadth.cases.figures import _figure
from benchmarks.breadth.contest import Contest, case, nothing_to_compare
from benchmarks.breadth.inputs import Input

_SERIES = "icews snapshots"


@case("fit_forecast", _SERIES)
def _fit(data: Input) -> Contest:
    return Contest(partial(mx.fit_forecast, data.net), outputs=nothing_to_compare)


@case("ForecastModel (predict)", _SERIES)
def _predict(data: Input) -> Contest:
    return Contest(partial(mx.fit_forecast(data.net).predict, data.net), outputs=nothing_to_compare)


@case("open_forecast", "icews", on_cluster=False)
def _open(data: Input) -> Contest:
    path = data.folder() / "model.json"
    mx.fit_forecast(data.net).save(path)
    return Contest(partial(mx.open_forecast, path), outputs=nothing_to_compare)


@case("backtest", _SERIES)
def _backtest(data: Input) -> Contest:
    return Contest(partial(mx.backtest, data.net), outputs=nothing_to_compare)


case("plot.skill", "snapshots", on_cluster=False)(
    partial(_figure, "skill", lambda data: [mx.backtest(data.net)])
)
case("mxdask forecast", "icews")(partial(_command, "forecast", _into("forecast"), ""))
