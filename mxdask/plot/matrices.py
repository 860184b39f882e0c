"""Heatmaps of influence, lift and mutual information."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from mxdask.arrays import Bools, Floats
from mxdask.checks import LabelFinder, as_list, listing, one_of, whole_number
from mxdask.errors import OptionError
from mxdask.plot import selection, style
from mxdask.plot.masking import mask_of
from mxdask.plot.selection import INFLUENCE, LEAD_LAG, MUTUAL, PairKind

_MOST_PANELS = 36
_KINDS = INFLUENCE, MUTUAL, LEAD_LAG


class _Cells(NamedTuple):
    """The values to draw, as [time, row, column] with NaN where masked, and their description."""

    kind: PairKind
    layers: list[Any]
    values: Floats
    untested: Bools
    quantity: str
    notes: list[str]
    if_empty: str

    @property
    def norm(self) -> LogNorm:
        shown = self.values[np.isfinite(self.values)]
        low, high = (shown.min(), shown.max()) if len(shown) else (1, 1)
        # With under a decade, small differences would look large.
        return LogNorm(min(max(low, high / selection.WIDEST_RANGE), high / 10), high)

    @property
    def axis_names(self) -> tuple[str, str]:
        return ("", "") if self.kind is MUTUAL else ("from", "to")

    @property
    def names(self) -> list[str]:
        return [selection.label_text(layer) for layer in self.layers]


def heatmap(
    result: xr.Dataset,
    *,
    time: Any = None,
    lag: int | None = None,
    variable: str | None = None,
    test: str | None = None,
    level: float | None = None,
    layers: Sequence[Any] | None = None,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """One snapshot of influence or mutual information, or one lag of lift, on a log scale.

    Influence runs from the column to the row. If the result has a calibrated test (a ``null``, or
    that of ``lead_lag``), cells that fail it are blank, and those not tested are crossed. Otherwise
    all values are shown, and none is called significant. A minus sign marks layers that share
    fewer edges than expected.

    Args:
        result: What ``iinf``, ``mutual_information`` or ``lead_lag`` gave.
        time: The snapshot. By default, the latest that is not partial.
        lag: The lag of a ``lead_lag`` result. By default, its first.
        variable: Another variable to colour by, such as normalized.
        test: The variable that masks cells, in place of the result's own test. "gamma_p_value"
            gives the paper's mask.
        level: Cells whose test is above this are masked: by default 0.05, or the paper's 0.001 for
            the gamma test. On a result with no test of its own, a level asks for the gamma test.
        layers: The layers to show, in order. By default, those of the strongest pairs.
        top: The most layers to show by default.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> path = [(node, node + 1) for node in range(30)]
    >>> ax = mx.plot.heatmap(mx.iinf(mx.read({(1, "talk"): path, (2, "work"): path})))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('from', 'to')
    """
    selection.pair_kind(result, _KINDS)
    snapshot = _at_lag(selection.at_time(result, time), lag)
    cells = _cells(snapshot, variable, test, level, layers, top)
    kind, side = cells.kind, max(3.2, 0.17 * len(cells.layers))
    ax = style.axes_for(ax, side + style.text_width(cells.names) + 1.6, side + 1.3)
    image = _draw(ax, cells, 0)
    style.label_matrix(ax, cells.names)
    shown = np.isfinite(cells.values[0])
    if shown.any():
        style.figure_of(ax).colorbar(image, ax=ax, label=cells.quantity, aspect=30, pad=0.03)
    else:
        paper = {"facecolor": "white", "edgecolor": "none"}
        ax.text(0.5, 0.5, cells.if_empty, ha="center", transform=ax.transAxes, bbox=paper)
    signs = _square(snapshot.sign, kind, cells.layers)[0] if "sign" in snapshot else shown * 0
    rows, columns = np.nonzero(shown & (signs < 0))
    if len(rows):
        ax.scatter(columns, rows, s=30, marker="_", c="white", linewidths=3.5)
        ax.scatter(columns, rows, s=20, marker="_", c="black", linewidths=1.2)
    title = kind.name
    if kind is LEAD_LAG and "lag" in snapshot.coords:
        title += f" at lag {snapshot.lag.item()}"
    elif "time" in snapshot.coords:
        title += f" {'into' if kind is INFLUENCE else 'in'} {selection.time_titles(snapshot)[0]}"
    style.set_text(ax, title=title, x=cells.axis_names[0], y=cells.axis_names[1])
    style.add_note(
        ax, *cells.notes, "− marks fewer shared edges than expected." if len(rows) else ""
    )
    return ax


def heatmaps_over_time(
    result: xr.Dataset,
    *,
    variable: str | None = None,
    test: str | None = None,
    level: float | None = None,
    layers: Sequence[Any] | None = None,
    top: int = 12,
    columns: int = 4,
    figure: Figure | None = None,
) -> Figure:
    """A small ``heatmap`` for each snapshot, all on one colour scale.

    Past 36 snapshots, evenly spaced ones are drawn.

    Args:
        result: What ``iinf`` or ``mutual_information`` gave, with times.
        variable: As in ``heatmap``.
        test: As in ``heatmap``.
        level: As in ``heatmap``.
        layers: As in ``heatmap``.
        top: As in ``heatmap``.
        columns: How many panels go in a row.
        figure: An empty figure or subfigure to draw on. By default, a new one.

    >>> import mxdask as mx
    >>> net = mx.read({(year, "talk"): [(0, 1), (1, 2)] for year in (2020, 2021)})
    >>> figure = mx.plot.heatmaps_over_time(mx.mutual_information(net))
    >>> [ax.get_title() for ax in figure.axes[:2]]
    ['2020', '2021']
    """
    kind = selection.pair_kind(result)
    selection.check_dimensions(result[kind.variable], ["time", kind.first, kind.second])
    step = math.ceil(result.time.size / _MOST_PANELS)
    drawn = result.isel(time=slice((result.time.size - 1) % step, None, step))
    cells = _cells(drawn, variable, test, level, layers, top)
    if step > 1:
        cells.notes.append(f"One snapshot in every {step} of {result.time.size:,} is drawn.")
    count, side = len(cells.values), max(1.7, 0.14 * len(cells.layers))
    columns = min(whole_number("columns", columns, least=1), count)
    rows = math.ceil(count / columns)
    if figure is None:
        width = columns * side + style.text_width(cells.names) + 1.8
        figure = style.new_figure(max(width, 5), rows * (side + 0.3) + 1.2)
    grid = figure.add_gridspec(rows, columns)
    panels = [figure.add_subplot(grid[place]) for place in range(count)]
    for place, (ax, title) in enumerate(zip(panels, selection.time_titles(drawn), strict=True)):
        image = _draw(ax, cells, place)
        style.label_matrix(ax, cells.names, room=9, size=6.5)
        leftmost, lowest = place % columns == 0, place + columns >= count
        ax.tick_params(labelleft=leftmost, labelbottom=lowest)
        x, y = cells.axis_names
        style.set_text(ax, title=title, x=x if lowest else "", y=y if leftmost else "")
    if np.isfinite(cells.values).any():
        figure.colorbar(image, ax=panels, label=cells.quantity, shrink=min(1, 2 / rows))
    figure.supxlabel("\n".join(cells.notes), fontsize=style.SMALL, color=style.GREY)
    return figure


def _at_lag(result: xr.Dataset, lag: int | None) -> xr.Dataset:
    if LEAD_LAG.variable not in result or "lag" not in result.dims:
        if lag is not None:
            raise OptionError("lag chooses among the lags of a lead_lag result. Leave it out.")
        return result
    lags = result.lag.values.tolist()
    if lag is not None and lag not in lags:
        raise OptionError(f"The result has no lag {lag!r}. Choose from {listing(lags)}.")
    return result.sel(lag=lags[0] if lag is None else lag)


def _cells(
    result: xr.Dataset,
    variable: str | None,
    test: str | None,
    level: float | None,
    layers: Sequence[Any] | None,
    top: int,
) -> _Cells:
    kind = selection.pair_kind(result, _KINDS)
    variable = one_of("variable", variable or kind.variable, list(map(str, result.data_vars)))
    selection.check_dimensions(result[variable], [kind.first, kind.second], ["time"])
    mask, itself = mask_of(result, test, level), result[kind.first] == result[kind.second]
    # The diagonal of mutual information is an entropy, and is no test.
    shown = mask.shown | itself if kind is MUTUAL else mask.shown
    values = result[variable].where(shown & (result[variable] > 0))
    known = result.get_index(kind.first).union(result.get_index(kind.second), sort=False)
    notes = [mask.note]
    if len(known) > min(result.sizes[role] for role in kind[2:]):
        notes.append("Pairs that the result lacks are blank too.")
    if kind is MUTUAL and variable == kind.variable:
        given = " given the conditions" if len(result.attrs.get("condition_on", ())) else ""
        notes.append(f"The diagonal is each layer's entropy{given}.")
    if layers is None:
        chosen = selection.strongest_layers(values, kind, top)
    else:
        finder = LabelFinder("layer", known.tolist())
        chosen = known[[finder.position(layer) for layer in as_list(layers)]].tolist()
    if not chosen:
        raise OptionError("layers must name at least one layer.")
    if layers is None and len(chosen) < len(known):
        notes.append(f"The {len(chosen)} of {len(known):,} layers with the strongest pairs.")
    quantity = kind.name if variable == kind.variable else variable
    if result[variable].attrs.get("units", "1") != "1":
        quantity += f" ({result[variable].units})"
    untested = _square(mask.untested & ~itself & values.isnull(), kind, chosen) == 1
    if untested.any():
        notes.append("× marks pairs that were not tested.")
    return _Cells(
        kind, chosen, _square(values, kind, chosen), untested, quantity, notes, mask.if_empty
    )


def _square(values: xr.DataArray, kind: PairKind, layers: list[Any]) -> Floats:
    square = values.reindex({kind.first: layers, kind.second: layers})
    ordered = square.transpose(..., kind.second, kind.first)
    return np.asarray(ordered, float).reshape(-1, len(layers), len(layers))


def _draw(ax: Axes, cells: _Cells, time: int) -> AxesImage:
    # Darker is stronger, so that the weakest cells lie closest to the blank ones, also in grey.
    image = style.draw_matrix(ax, cells.values[time], cmap="viridis_r", norm=cells.norm)
    rows, columns = np.nonzero(cells.untested[time])
    if len(rows):
        ax.scatter(columns, rows, s=14, marker="x", c=style.GREY, linewidths=0.6, gid="untested")
    return image
