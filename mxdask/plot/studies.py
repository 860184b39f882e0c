"""Results of many runs: a value against its null, and a sweep along a parameter."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mxdask.arrays import top_positions
from mxdask.checks import one_of, whole_number
from mxdask.errors import InputError
from mxdask.plot import selection, style

_TESTED = {"iinf": "IINF", "mutual_information": "mutual information", "entropy": "block entropy"}


def null_distribution(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """An observed value against the values that its null model gave.

    The draws are a histogram where the result has them. Otherwise their mean is drawn, with two
    standard deviations on either side.

    Args:
        result: One pair or layer, at one time, of a result that has ``null_mean``: ``iinf`` or
            ``mutual_information`` with ``null=``, ``layer_similarity`` or ``feature_relevance``.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx, networkx as nx
    >>> result = mx.feature_relevance(mx.read({"karate": nx.karate_club_graph()}), "club")
    >>> mx.plot.null_distribution(result).get_xlabel()
    'block entropy (nats)'
    """
    names = [name for name in _TESTED if isinstance(result, xr.Dataset) and name in result]
    if not names or "null_mean" not in result:
        raise InputError('This plot needs a result with a null, as from iinf(net, null="degree").')
    result = result.squeeze([name for name in result.null_mean.dims if result.sizes[name] == 1])
    observed = result[names[0]]
    selection.check_dimensions(observed, [])
    mean, spread = float(result.null_mean), 2 * float(result.null_std)
    if np.isnan(mean):
        raise InputError("This pair was not tested against the null. Name it in pairs=.")
    null: Artist
    if "null_draws" in result:
        ax = style.axes_for(ax)
        draws = result.null_draws.dropna("draw").to_numpy()
        bins = np.histogram_bin_edges([*draws, float(observed)], 60)
        null = ax.stairs(*np.histogram(draws, bins), fill=True, color="#9fb6c6")
        described, height = f"null: {len(draws):,} draws", "draws"
    else:
        ax = style.axes_for(ax, height=2)
        null = ax.axvspan(max(mean - spread, 0), mean + spread, color="#9fb6c6")
        ax.axvline(mean, color=style.GREY, linestyle=":")
        ax.set_yticks([])
        ax.use_sticky_edges = False
        described, height = "null: mean ± 2 standard deviations", ""
    line = ax.axvline(float(observed), color=style.COLOURS[1], linewidth=2)
    verdict = "".join(
        f", {symbol} = {float(result[name]):.3g}"
        for name, symbol in (("null_p_value", "p"), ("theta", "theta"))
        if name in result
    )
    style.add_legend(ax, [null, line], [described, f"observed{verdict}"])
    style.set_text(ax, x=_with_units(_TESTED[names[0]], observed), y=height)
    roles = ("source_layer", "target_layer", "layer_a", "layer_b", "layer")
    layers = [selection.label_text(result[name].item()) for name in roles if name in result.coords]
    style.add_note(ax, style.joined(layers, " → " if names[0] == "iinf" else " and "))
    return ax


def sweep(values: xr.DataArray, along: str, *, top: int = 7, ax: Axes | None = None) -> Axes:
    """A variable of a sweep's result along one parameter, with a line for each of the rest.

    Args:
        values: The variable, such as ``results["ranks"].score.sel(layer="work")``.
        along: The dimension for the x axis.
        top: The most lines to draw. Those that reach the largest values are kept.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx, xarray as xr
    >>> values = xr.DataArray([0.2, 0.3], {"damping": [0.5, 0.85]}, name="score")
    >>> mx.plot.sweep(values, "damping").get_xlabel()
    'damping'
    """
    if not isinstance(values, xr.DataArray):
        raise InputError("Choose one variable of the sweep's result, such as result.score.")
    one_of("along", along, [str(name) for name in values.dims])
    numeric = values[along].dtype.kind in "iufM"
    values = values.sortby(along) if numeric else values
    others = [name for name in values.dims if name != along]
    peaks = values.max(along).to_numpy()
    kept = top_positions(peaks, whole_number("top", top, least=1))
    ticks = [] if numeric else [selection.label_text(label) for label in values[along].values]
    crowded = style.text_width(ticks) * len(ticks) > 4
    ax = style.axes_for(ax, max(6.4, 0.16 * len(ticks)), 4.2 + crowded * style.text_width(ticks))
    x = values[along].to_numpy() if numeric else np.arange(values.sizes[along])
    lines, names = [], []
    for number, flat in enumerate(kept):
        series = values.isel(dict(zip(others, np.unravel_index(flat, peaks.shape), strict=True)))
        lines += ax.plot(x, series, ls="-" if numeric else "", ms=4, **style.series_style(number))
        names.append(style.joined([_coordinate_text(series[name]) for name in others], ", "))
    if not numeric:
        ax.set_xticks(x, ticks, rotation=90 * crowded, size=style.SMALL, **style.literal(*ticks))
    if others:
        style.add_legend(ax, lines, names)
    style.set_text(ax, x=along, y=_with_units(str(values.name or ""), values))
    if len(kept) < peaks.size:
        style.add_note(ax, f"The {len(kept)} of {peaks.size:,} lines that reach the highest.")
    return ax


def _coordinate_text(coordinate: xr.DataArray) -> str:
    value = coordinate.values[()]
    if coordinate.name == "time":
        return selection.time_names(xr.Dataset(coords={"time": value}))[0]
    return selection.label_text(value) if isinstance(value, str) else f"{coordinate.name} {value}"


def _with_units(name: str, values: xr.DataArray) -> str:
    units = values.attrs.get("units", "1")
    return name if units == "1" else f"{name} ({units})"
