"""Heatmaps of influence and mutual information."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from mxdask.arrays import Floats
from mxdask.checks import LabelFinder, as_list, whole_number
from mxdask.errors import OptionError
from mxdask.plot import selection, style
from mxdask.plot.selection import INFLUENCE, PairKind

_MOST_PANELS = 36


class _Cells(NamedTuple):
    """The values to draw, as [time, row, column] with NaN where masked, and their description."""

    kind: PairKind
    layers: list[Any]
    values: Floats
    quantity: str
    notes: list[str]

    @property
    def norm(self) -> LogNorm:
        shown = self.values[np.isfinite(self.values)]
        low, high = (shown.min(), shown.max()) if len(shown) else (1, 1)
        # With under a decade, small differences would look large.
        return LogNorm(min(low, high / 10), high)

    @property
    def axis_names(self) -> tuple[str, str]:
        return ("from", "to") if self.kind is INFLUENCE else ("", "")

    @property
    def names(self) -> list[str]:
        return [selection.label_text(layer) for layer in self.layers]


def heatmap(
    result: xr.Dataset,
    *,
    time: Any = None,
    variable: str | None = None,
    test: str = "p_value",
    level: float = 0.001,
    layers: Sequence[Any] | None = None,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """One snapshot of influence or mutual information, on a log scale.

    Influence runs from the column to the row. Cells that fail the test are blank, and a minus sign
    marks layers whose edges avoid each other.

    Args:
        result: What ``iinf`` or ``mutual_information`` gave.
        time: The snapshot. By default, the latest that is not partial.
        variable: Another variable to colour by, such as normalized.
        test: What masks cells: p_value, q_value, null_p_value or null_q_value.
        level: Cells whose test is above this are masked. 1 masks none that was tested.
        layers: The layers to show, in order. By default, those of the strongest pairs.
        top: The most layers to show by default.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> path = [(node, node + 1) for node in range(30)]
    >>> ax = mx.plot.heatmap(mx.iinf(mx.read({(1, "talk"): path, (2, "work"): path})))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('from', 'to')
    """
    selection.pair_kind(result)
    snapshot = selection.at_time(result, time)
    cells = _cells(snapshot, variable, test, level, layers, top)
    kind, side = cells.kind, max(3.2, 0.17 * len(cells.layers))
    ax = style.axes_for(ax, side + style.text_width(cells.names) + 1.6, side + 1.3)
    image = _draw(ax, cells.values[0], cells.norm)
    style.label_matrix(ax, cells.names)
    shown = np.isfinite(cells.values[0])
    if shown.any():
        style.figure_of(ax).colorbar(image, ax=ax, label=cells.quantity, aspect=30, pad=0.03)
    else:
        ax.text(0.5, 0.5, "Nothing is significant", ha="center", transform=ax.transAxes)
    signs = _square(snapshot.sign, kind, cells.layers)[0] if "sign" in snapshot else shown * 0
    rows, columns = np.nonzero(shown & (signs < 0))
    if len(rows):
        ax.scatter(columns, rows, s=30, marker="_", c="white", linewidths=3.5)
        ax.scatter(columns, rows, s=20, marker="_", c="black", linewidths=1.2)
    title = kind.name
    if "time" in snapshot.coords:
        title += f" {'into' if kind is INFLUENCE else 'in'} {selection.time_titles(snapshot)[0]}"
    style.set_text(ax, title=title, x=cells.axis_names[0], y=cells.axis_names[1])
    style.add_note(ax, *cells.notes, "− marks layers that avoid each other." if len(rows) else "")
    return ax


def heatmaps_over_time(
    result: xr.Dataset,
    *,
    variable: str | None = None,
    test: str = "p_value",
    level: float = 0.001,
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
        image = _draw(ax, cells.values[place], cells.norm)
        style.label_matrix(ax, cells.names, room=9, size=6.5)
        leftmost, lowest = place % columns == 0, place + columns >= count
        ax.tick_params(labelleft=leftmost, labelbottom=lowest)
        x, y = cells.axis_names
        style.set_text(ax, title=title, x=x if lowest else "", y=y if leftmost else "")
    if np.isfinite(cells.values).any():
        figure.colorbar(image, ax=panels, label=cells.quantity, shrink=min(1, 2 / rows))
    figure.supxlabel("\n".join(cells.notes), fontsize=style.SMALL, color=style.GREY)
    return figure


def _cells(
    result: xr.Dataset,
    variable: str | None,
    test: str,
    level: float,
    layers: Sequence[Any] | None,
    top: int,
) -> _Cells:
    kind = selection.pair_kind(result)
    variable = variable or kind.variable
    values = selection.significant(result, variable, test, level)
    selection.check_dimensions(values, [kind.first, kind.second], ["time"])
    known = result.get_index(kind.first).union(result.get_index(kind.second), sort=False)
    gaps = test.startswith("null") or len(known) > min(result.sizes[role] for role in kind[2:])
    blank = "zero, untested," if gaps else "zero,"
    notes = [f"Blank: {blank} or not significant at {selection.TESTS[test]} ≤ {level:g}."]
    if kind is not INFLUENCE and variable == kind.variable:
        notes.append("The diagonal is each layer's entropy.")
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
    return _Cells(kind, chosen, _square(values, kind, chosen), quantity, notes)


def _square(values: xr.DataArray, kind: PairKind, layers: list[Any]) -> Floats:
    square = values.reindex({kind.first: layers, kind.second: layers})
    ordered = square.transpose(..., kind.second, kind.first)
    return np.asarray(ordered, float).reshape(-1, len(layers), len(layers))


def _draw(ax: Axes, values: Floats, norm: LogNorm) -> AxesImage:
    # Darker is stronger, so that the weakest cells lie closest to the blank ones, also in grey.
    return style.draw_matrix(ax, values, cmap="viridis_r", norm=norm)
