"""A forecast and its backtest, in words."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.wording import in_words, quoted, when
from mxdask.checks import counted

# A gain counts from so many standard errors, and from this size: two fits differ a little anyway.
_ERRORS, _LAYER_ERRORS, _LEAST_GAIN = 3, 4, 0.005
_FEWEST_TIES = 30
_SHOWN = 5
_SCORES = {
    "overall_mrr": "Mean reciprocal rank (1 if the right partner always comes first)",
    "overall_average_precision": "Average precision over each whole layer",
}


def forecast_findings(
    ties: pd.DataFrame, tested: xr.Dataset | str, directed: pd.Series, period: Any
) -> dict[str, list[str]]:
    """Sentences by heading. ``tested`` is a backtest, or why there is none."""
    likeliest = [
        f"{quoted(tie.source)} {'to' if directed[tie.layer] else 'and'} {quoted(tie.target)} "
        f"in {quoted(tie.layer)}: {_percent(tie.probability)}."
        for tie in ties.nlargest(_SHOWN, "probability").itertuples()
    ]
    trust = [f"The forecast is untested. {tested}"] if isinstance(tested, str) else _trust(tested)
    return {
        f"The likeliest ties after {when(ties.attrs['after'], period)}": likeliest,
        "How far to trust them": trust,
    }


def other_layers_help(tested: xr.Dataset) -> bool:
    gain = tested.gain.item()
    return bool(gain > _ERRORS * tested.gain_error.item() and gain > _LEAST_GAIN)


def helped_layers(tested: xr.Dataset) -> pd.Series:
    """The gains of the layers that others clearly help, largest first."""
    least = np.maximum(_LAYER_ERRORS * tested.layer_gain_error, _LEAST_GAIN)
    is_clear = (tested.layer_gain > least) & (tested.ties.sum("time") >= _FEWEST_TIES)
    return tested.layer_gain[is_clear].to_series().sort_values(ascending=False)


def _trust(tested: xr.Dataset) -> list[str]:
    count = int(tested.ties.sum())
    scope = (
        f"A model fitted before {when(tested.attrs['start'], tested.attrs.get('period'))} forecast "
        f"{counted(tested.sizes['time'], 'later snapshot')}, with {counted(count, 'tie')}."
    )
    if count < _FEWEST_TIES:
        return [f"{scope} That is too few to judge it by."]
    scores = []
    for variable, name in _SCORES.items():
        model, own, repeated = tested[variable].values
        alone = f"{own:.3f} from each layer's own past, and " * (tested.sizes["layer"] > 1)
        last = f"{repeated:.3f} from repeating the last snapshot"
        scores.append(f"{name} was {model:.3f}, against {alone}{last}.")
    return [scope, *scores, *_gains(tested), _calibration(tested)]


def _gains(tested: xr.Dataset) -> list[str]:
    if tested.sizes["layer"] == 1:
        return []
    verdict = "help" if other_layers_help(tested) else "add nothing clear"
    error = tested.gain_error.item()
    spread = f"a standard error of {error:.3f}" if np.isfinite(error) else "too few nodes to judge"
    found = [
        f"Over all ties, the other layers {verdict}: {tested.gain.item():+.3f} in mean reciprocal "
        f"rank, with {spread}."
    ]
    names = [f"{quoted(layer)} ({gain:+.3f})" for layer, gain in helped_layers(tested).items()]
    return found + [f"They clearly help in {in_words(names)}."] * bool(names)


def _calibration(tested: xr.Dataset) -> str:
    sums = tested[["candidates", "happened"]].sel(forecaster="model").sum(["time", "layer"])
    levels = sums.to_dataframe().loc[[0.1, 0.3, 0.5, 0.7, 0.9]]
    levels = levels[levels.candidates >= _FEWEST_TIES]
    if levels.empty:
        return "Too few ties were given 10% to 90% to check those probabilities."
    given = in_words([f"{level:.0%}" for level in levels.index])
    came = in_words([f"{share:.0%}" for share in levels.happened / levels.candidates])
    return f"Of the ties given about {given}, {came} happened."


def _percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{100 * probability:.2g}%"
