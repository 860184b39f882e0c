"""``mx.backtest``: how well the past would have been forecast."""

from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.checks import counted
from mxdask.errors import InputError, OptionError
from mxdask.execution.scheduler import compute
from mxdask.measures.forecast.checks import LEAST_SNAPSHOTS, whole_snapshots
from mxdask.measures.forecast.outcomes import Outcome, codes_of
from mxdask.measures.forecast.past import Past
from mxdask.measures.forecast.scores import LEVELS
from mxdask.measures.forecast.training import batches, fitted
from mxdask.measures.forecast.trials import FOLDS, FORECASTERS, Trial, trial
from mxdask.measures.results import Variable, check_result_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.timeline import Timeline, time_text

_MOST_BY_DEFAULT = 30
_BYTES_PER_CELL = 2 * 8 * (len(FORECASTERS) * (3 * len(LEVELS) + FOLDS) + FOLDS)
_CELL = "time", "layer", "forecaster"
_BY_LEVEL = (*_CELL, "probability")
_VARIABLES = {
    "mrr": (_CELL, Variable("mean reciprocal rank")),
    "average_precision": (_CELL, Variable("average precision")),
    "ties": (_CELL[:2], Variable("ties in the snapshot", "edges")),
    "candidates": (_BY_LEVEL, Variable("candidates given about this probability", "edges")),
    "expected": (_BY_LEVEL, Variable("the sum of their probabilities", "edges")),
    "happened": (_BY_LEVEL, Variable("those of them that happened", "edges")),
    "overall_mrr": (_CELL[2:], Variable("mean reciprocal rank of all ties")),
    "overall_average_precision": (_CELL[2:], Variable("average precision, weighted by ties")),
    "gain": ((), Variable("what the other layers add to the mean reciprocal rank")),
    "gain_error": ((), Variable("standard error of the gain")),
    "layer_gain": (("layer",), Variable("the gain in this layer")),
    "layer_gain_error": (("layer",), Variable("standard error of the layer's gain")),
}


def backtest(net: Multiplex, *, start: Any = None) -> xr.Dataset:
    """Fit a forecast before a time, then forecast each later snapshot from all that came before it.

    Three forecasters are scored: the ``model`` of ``fit_forecast``; the same with the target's
    ``own_layer`` only; and ``persistence``, which says that the last snapshot repeats, heaviest
    ties first. ``gain`` is what the other layers add to the mean reciprocal rank.

    For ``mrr``, each tie is asked both ways and ranked among its node's candidates, less the other
    true ones. Equal scores take their middle rank. ``average_precision`` ranks the whole layer.
    In both, a tie that was no candidate counts as missed. Of the ``candidates`` given about each
    ``probability``, so many were ``expected`` and so many ``happened``.

    Args:
        net: The network.
        start: The first time to forecast. It needs three snapshots before it. By default, the last
            fifth of the snapshots are forecast, and 30 at most.

    >>> import mxdask as mx
    >>> net = mx.generate(nodes=200, layers=["a", "b"], snapshots=8, couplings=[("a", "b", 0.9)])
    >>> mx.backtest(net, start=6).layer_gain.idxmax().item()
    'b'
    """
    layout = layout_of(net)
    times, codes = check_backtest(layout, start), codes_of(layout)
    memory, trees = fitted(layout, int(times[0]), codes, baseline=True)
    trials = []
    for batch in batches(layout, times):
        steps = [(Past(layout, time, memory), Outcome(layout, time, codes)) for time in batch]
        trials += compute([trial(*step, codes, trees) for step in steps], "Forecasting the past")
    values = _summary(Trial(*map(np.stack, zip(*trials, strict=True))))
    variables = {name: (dims, values[name], v.attrs) for name, (dims, v) in _VARIABLES.items()}
    labels = {"layer": layout.layers, "forecaster": list(FORECASTERS), "probability": LEVELS}
    parameters = {"measure": "backtest", "start": time_text(layout.timeline.labels[times[0]])}
    return labelled(layout, variables, labels, parameters, spans=times[:, None])


def check_backtest(layout: Layout, start: Any, **_: Any) -> Ints:
    """The positions of the snapshots to forecast."""
    stop, timeline = whole_snapshots(layout), layout.timeline
    if start is None:
        if stop == LEAST_SNAPSHOTS:
            raise InputError(
                "A backtest needs three snapshots to fit on and one to forecast, and this network "
                "has only three whole ones. Give more data, or a shorter period."
            )
        first = stop - min(max(stop // 5, 1), _MOST_BY_DEFAULT)
    else:
        first = _first_from(timeline, start)
        if first == stop:
            raise OptionError(
                f"From start={start!r} on there is only a partial period, which cannot be scored. "
                "Start earlier.",
                "start",
            )
        if first < LEAST_SNAPSHOTS:
            raise OptionError(
                f"A backtest needs at least three snapshots to fit on, and start={start!r} leaves "
                f"{counted(first, 'snapshot')}. Start later.",
                "start",
            )
    size = (stop - first) * layout.shape[1] * _BYTES_PER_CELL
    check_result_size(size, "Start later, or group some layers.")
    return np.arange(first, stop)


def _first_from(timeline: Timeline, start: Any) -> int:
    """The first snapshot that begins at ``start`` or later."""
    if np.ndim(start) == 0 and not isinstance(start, slice | bool):
        with suppress(OptionError):
            return int(timeline.positions(slice(start, None))[0])
    first, last = (time_text(timeline.labels[end]) for end in (0, -1))
    raise OptionError(f"start must be a time from {first} to {last}, not {start!r}.", "start")


def _summary(found: Trial) -> dict[str, Any]:
    """The variables, from trials stacked by time."""
    asked = found.asked.sum(axis=2)
    scales = _ratio(found.ties, asked, 0)[..., None]  # Undoes the sampling of large snapshots.
    weights = (found.asked * scales).sum(axis=0)  # By [layer, fold]
    ranks = (found.ranks * scales[..., None]).sum(axis=0)
    gains = ranks[..., FORECASTERS.index("model")] - ranks[..., FORECASTERS.index("own_layer")]
    values = {
        "mrr": _ratio(found.ranks.sum(axis=2), asked[..., None]),
        "average_precision": _ratio(found.precision, found.ties[..., None]),
        "ties": found.ties,
        "overall_mrr": _ratio(ranks.sum(axis=(0, 1)), weights.sum()),
        "overall_average_precision": _ratio(found.precision.sum(axis=(0, 1)), found.ties.sum()),
    }
    values["gain"], values["gain_error"] = _mean_and_error(gains.sum(axis=0), weights.sum(axis=0))
    values["layer_gain"], values["layer_gain_error"] = _mean_and_error(gains, weights)
    kinds = found.calibration.swapaxes(0, 1)
    return values | dict(zip(("candidates", "expected", "happened"), kinds, strict=True))


def _mean_and_error(sums: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Over folds, the last axis. A node's ties are alike, so a fold has all of a source's."""
    total, folds = weights.sum(axis=-1), np.count_nonzero(weights, axis=-1)
    mean = _ratio(sums.sum(axis=-1), total)
    squares = ((sums - mean[..., None] * weights) ** 2).sum(axis=-1)
    return mean, _ratio(np.sqrt(squares * _ratio(folds, folds - 1)), total)


def _ratio(part: Any, whole: Any, otherwise: float = np.nan) -> Floats:
    found = np.full(np.broadcast(part, whole).shape, otherwise, np.float64)
    return np.asarray(np.divide(part, whole, out=found, where=np.greater(whole, 0)))
