"""One pair's influence over time, and the influence into and out of one layer."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from mxdask.errors import InputError
from mxdask.measures.information.shocks import LEAST_TRANSITIONS, judged_times, shocks
from mxdask.plot import selection, style
from mxdask.plot.selection import INFLUENCE

_MOST_MARKERS = 60
_PAIR = "pair"  # The id of the lines that show a pair, by which a later call counts them.


def pair_history(
    result: xr.Dataset,
    source: Any,
    target: Any,
    *,
    both_ways: bool = False,
    level: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The influence of one layer on another over time, with its shocks.

    Spikes and dips that ``shocks`` finds are ringed, and partial periods are hollow. Pass the same
    ``ax`` again to add a pair.

    Args:
        result: What ``iinf`` gave.
        source: The layer that predicts.
        target: The layer that is predicted.
        both_ways: Whether to draw the reverse influence too.
        level: Draw a line where the gamma test gives this p-value, as the paper does at 0.001.
            Shared hubs alone lift a pair above it.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> net = mx.read({(1, "talk"): path, (2, "work"): path, (3, "talk"): path})
    >>> mx.plot.pair_history(mx.iinf(net), "talk", "work").get_ylabel()
    'IINF (bits)'
    """
    selection.pair_kind(result, [INFLUENCE])
    selection.check_dimensions(result.iinf, ["time", "source_layer", "target_layer"])
    directions = [(source, target), (target, source)][: 1 + both_ways]
    pairs = [selection.one_pair(result, *direction) for direction in directions]
    ax = style.axes_for(ax, 7, 4.2)
    for pair in pairs:
        _draw_history(ax, pair, level)
    style.label_times(ax, result.time.values)
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(_bits_text)
    style.set_text(ax, x="time", y="IINF (bits)")
    lines = sorted(ax.get_lines(), key=lambda line: line.get_gid() != _PAIR)
    named = {str(line.get_label()): line for line in lines if line.get_gid()}
    style.add_legend(ax, list(named.values()), list(named))
    return ax


def _bits_text(bits: float, position: float) -> str:
    """A tick's whole value, as a shared exponent in the corner would lie under the legend."""
    return f"{bits:.3g}".replace("e-0", "e-")


def _draw_history(ax: Axes, pair: xr.Dataset, level: float | None) -> None:
    series = pair.squeeze([INFLUENCE.first, INFLUENCE.second])
    times, bits = series.time.to_numpy(), series.iinf.to_numpy()
    look = style.series_style(sum(line.get_gid() == _PAIR for line in ax.get_lines()))
    name = style.joined(
        [selection.label_text(series[role].item()) for role in INFLUENCE[2:]], " → "
    )
    size = 4 if len(times) <= _MOST_MARKERS else 0
    ax.plot(times, bits, ms=size, lw=1.3, label=name, gid=_PAIR, clip_on=False, **look)
    if level is not None:
        line = selection.gamma_line(series, level)
        ax.plot(times, line, "--", c=style.GREY, lw=1, label=f"gamma p = {level:g}", gid="line")
    partial = np.array(selection.partial_times(series))
    shocked = np.zeros(len(times), bool)
    if judged_times(series).sum() >= LEAST_TRANSITIONS:
        shocked = np.isin(times, shocks(pair).dropna(subset="source_layer").time)
    marks: list[tuple[Any, str, dict[str, Any]]] = [
        (partial, "partial period", {"ms": 5, "mfc": "white", "mec": style.GREY}),
        (shocked, "shock", {"ms": 11, "mfc": "none", "mec": "black"}),
    ]
    for where, label, ink in marks:
        if where.any():
            ax.plot(times[where], bits[where], "o", label=label, gid=label, clip_on=False, **ink)


def influence_spread(
    result: xr.Dataset, layer: Any, *, time: Any = None, ax: Axes | None = None
) -> Axes:
    """Histograms of the influence that one layer has on each other layer, and they on it.

    Args:
        result: What ``iinf`` gave.
        layer: The layer.
        time: One snapshot. By default, all that are not partial are counted together.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> result = mx.iinf(mx.read({(1, "talk"): path, (2, "work"): path}))
    >>> [text.get_text() for text in mx.plot.influence_spread(result, "talk").legend_.texts]
    ['out of talk', 'into talk']
    """
    selection.pair_kind(result, [INFLUENCE])
    selection.check_dimensions(result.iinf, INFLUENCE[2:], ["time"])
    if time is not None:
        result = selection.at_time(result, time)
    elif "time" in result.dims and not all(partial := selection.partial_times(result)):
        result = result.isel(time=~np.array(partial))
    between = result.iinf.where(result.source_layer != result.target_layer)
    spreads = []
    for role in INFLUENCE[2:]:
        bits = between.isel({role: selection.layer_position(result, role, layer)}).to_numpy()
        spreads.append(bits[np.isfinite(bits)])
    together = np.concatenate(spreads)
    if not len(together):
        raise InputError("influence_spread needs at least two layers.")
    bins = np.linspace(0, together.max() or 1, 31)
    ax = style.axes_for(ax)
    counts = [np.histogram(bits, bins)[0] for bits in spreads]
    steps = [
        ax.stairs(counts[0], bins, fill=True, color=style.COLOURS[0], alpha=0.55),
        ax.stairs(counts[1], bins, color=style.COLOURS[1], linewidth=1.6),
    ]
    if np.max(counts) > 100:  # Nearly all values of a sparse network are near 0.
        ax.set_yscale("log")
        ax.set_ylim(bottom=0.7)
    else:
        ax.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.locator_params("x", nbins=6)
    ax.xaxis.set_major_formatter(_bits_text)
    name = selection.label_text(layer)
    style.add_legend(ax, steps, [f"out of {name}", f"into {name}"])
    several = result.sizes.get("time", 1) > 1
    style.set_text(ax, x="IINF (bits)", y="layers × snapshots" if several else "layers")
    return ax
