"""A forecast's skill over time, beside its baselines."""

from typing import Any, Literal

import xarray as xr
from matplotlib.axes import Axes

from mxdask.checks import one_of
from mxdask.errors import InputError
from mxdask.plot import selection, style

_SCORES = {"mrr": "mean reciprocal rank", "average_precision": "average precision"}
_NAMES = {"model": "all layers", "own_layer": "own layer only", "persistence": "persistence"}
_MOST_MARKERS = 60


def skill(
    result: xr.Dataset,
    layer: Any = None,
    *,
    score: Literal["mrr", "average_precision"] = "mrr",
    ax: Axes | None = None,
) -> Axes:
    """How well each snapshot was forecast, by the model and by its two baselines.

    Args:
        result: What ``backtest`` gave.
        layer: One layer. By default, the mean of all, weighted by their ties.
        score: Which score to draw.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> ax = mx.plot.skill(mx.backtest(mx.generate(nodes=50, snapshots=6), start=4))
    >>> [text.get_text() for text in ax.legend_.texts]
    ['all layers', 'own layer only', 'persistence']
    """
    if not isinstance(result, xr.Dataset) or not {*_SCORES, "ties"} <= set(result):
        raise InputError("This plot needs the result of mx.backtest.")
    values = result[one_of("score", score, _SCORES)]
    selection.check_dimensions(values, ["time", "layer", "forecaster"])
    places = slice(None) if layer is None else [selection.layer_position(result, "layer", layer)]
    ties = result.ties.isel(layer=places).fillna(0).compute()
    means = values.isel(layer=places).compute().weighted(ties).mean("layer")
    ax, lines, names = style.axes_for(ax, 7, 4.2), [], means.forecaster.values.tolist()
    for number, name in enumerate(names):
        size = 5 if len(means.time) <= _MOST_MARKERS else 2
        look: dict[str, Any] = style.series_style(number) | {
            "ms": size,
            "lw": 1.4,
            "zorder": 5 - number,
        }
        lines += ax.plot(means.time, means.sel(forecaster=name), clip_on=False, **look)
    style.label_times(ax, result.time.values)
    ax.set_ylim(0, 1.08 * float(means.fillna(0).max()) or 1)
    where = "" if layer is None else f" in {selection.label_text(ties.layer.item())}"
    style.set_text(ax, x="time", y=_SCORES[score] + where)
    style.add_legend(ax, lines, [_NAMES[name] for name in names])
    if means.isnull().any():
        style.add_note(ax, "A missing point had no ties to forecast.")
    return ax
