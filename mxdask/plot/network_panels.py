"""The network itself: a panel for each layer, with every node in the same place in all."""

import math
import textwrap
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from mxdask.arrays import Floats
from mxdask.checks import counted, whole_number
from mxdask.multiplex import Multiplex
from mxdask.network.labelling import labelled
from mxdask.plot import network_marks as marks
from mxdask.plot import selection, style
from mxdask.plot.network_view import Panel, View, one_snapshot, view_of

_PALETTE = *style.COLOURS[:6], "#f0e442", "#8c564b", "#6a3d9a", "#000000"
_OTHER, _MISSING, _IDLE = "#b0b0b0", "#ffffff", "#c4c4c4"
_SIDE_BY_SIDE, _STACKED = 12, 6  # The most layers, by default.
_SHEAR = np.array([[1, 0], [0.35, 0.42]])
_FRAME = np.array([[-1.1, -1.1], [1.1, -1.1], [1.1, 1.2], [-1.1, 1.2]])  # Names need headroom.
_SMALLEST = 7  # A node's area, in square points.
_LINE = 0.14  # The height of a name, in inches.


class _Legend(NamedTuple):
    title: str
    entries: list[tuple[str, Any, float]]  # A label, a colour and an area.


def network(
    net: Multiplex,
    *,
    color: Any = None,
    size: Any = None,
    layers: Any = None,
    time: Any = None,
    stacked: bool = False,
    top: int = 300,
    edges: int = 1_000,
    labels: int = 20,
    seed: int = 0,
    figure: Figure | None = None,
) -> Figure:
    """A panel for each layer, on one force-directed layout. Directed layers have arrows.

    Of more than ``top`` nodes, it draws the leading half by ``size``, and fills up with those that
    have the most edges to them. Self-loops are not drawn. The caption says what is left out.

    Args:
        net: The network.
        color: The result of ``mx.communities``, a node attribute's name, or a Series or mapping by
            node. The ten commonest values get colours; many numbers are cut into five ranges.
        size: What a node's area shows: a ranking's result, an attribute's name, or a Series or
            mapping by node. Values by layer vary between panels. By default, the node's edges.
        layers: The layers to draw. By default the 12 with the most edges, or 6 if stacked.
        time: The snapshot: by default the latest whole one. ``net.aggregate("time")`` gives all.
        stacked: Draw the layers as planes above one another, and not side by side.
        top: The most nodes to draw.
        edges: The most edges in a panel. The heaviest are kept, and equals are chosen by lot.
        labels: The most nodes to name in a panel: the largest, where there is room.
        seed: The same seed gives the same picture.
        figure: An empty figure to draw on. By default, a new one.

    >>> import mxdask as mx, networkx as nx
    >>> net = mx.read({"talk": nx.barbell_graph(5, 0), "work": nx.cycle_graph(10)})
    >>> groups = mx.communities(net, across="layer")
    >>> figure = mx.plot.network(net, color=groups, size=mx.multirank(net))
    >>> [ax.get_title() for ax in figure.axes]
    ['talk', 'work']
    """
    labels, shown = whole_number("labels", labels, least=0), one_snapshot(net, time)
    colours = None if color is None else marks.colour_values(shown, color)
    sizes = None if size is None else marks.size_values(shown, size)
    scores = sizes and sizes.table.max(axis=1).reindex(range(len(net.nodes))).to_numpy()
    most = _STACKED if stacked else _SIDE_BY_SIDE
    view = view_of(
        shown, scores=scores, layers=layers, most_layers=most, top=top, edges=edges, seed=seed
    )
    is_community = isinstance(color, xr.Dataset) or getattr(color, "name", "") == "community"
    fills, colour_legend = _fills(shown, view, colours, as_ranges=not is_community)
    columns = 1 if stacked else _columns(len(view.panels))
    width = 7.0 if stacked else {1: 6.0, 2: 4.6, 3: 3.8}.get(columns, 3.3)
    areas, size_legend = _areas(shown, view, sizes, width * (0.6 if stacked else 1))
    legends = [each for each in (colour_legend, size_legend) if each.entries]
    margin = 0.9 + style.text_width(x for t, own in legends for x in (t, *(e[0] for e in own)))
    notes = _notes(net, shown, view, color)
    caption = textwrap.fill(" ".join(notes), int(15 * (columns * width + margin)))
    rows = math.ceil(len(view.panels) / columns)
    height = rows * (0.33 * width + 0.1 if stacked else width + 0.1) + 0.4
    figure = figure or style.new_figure(columns * width + margin, max(height, 4.4))
    for number, panel in enumerate(view.panels):
        ax = figure.add_subplot(rows, columns, number + 1)
        places, frame = (each @ _SHEAR if stacked else each for each in (view.places, _FRAME))
        _draw_frame(ax, frame, panel)
        _draw_edges(ax, places, panel)
        _draw_nodes(ax, places, panel, fills[:, number], areas[:, number])
        inches = places * width / np.ptp(frame[:, 0])
        _name_nodes(ax, view, places, inches, np.where(panel.active, areas[:, number], 0), labels)
    _add_legend(figure, legends)
    figure.supxlabel(caption, size=style.SMALL, color=style.GREY, **style.literal(caption))
    return figure


def _columns(panels: int) -> int:
    return {4: 2, 5: 3, 6: 3, 9: 3}.get(panels, min(panels, max(4, math.isqrt(panels))))


def _table(net: Multiplex, view: View, values: marks.NodeValues) -> Any:
    return values.of(net.nodes.get_indexer(view.nodes), [panel.layer for panel in view.panels])


def _fills(
    net: Multiplex, view: View, values: marks.NodeValues | None, *, as_ranges: bool
) -> tuple[Floats, _Legend]:
    """Colours by [node, panel]."""
    active = np.column_stack([panel.active for panel in view.panels])
    if values is None:
        return to_rgba_array(_PALETTE[0])[np.zeros(active.shape, int)], _Legend("", [])
    names, codes, ordered = marks.groups_of(_table(net, view, values), active, as_ranges=as_ranges)
    own = mpl.colormaps["viridis"](np.linspace(0, 1, len(names))) if ordered else _PALETTE
    palette = to_rgba_array([*own[: len(names)], _OTHER, _MISSING])
    entries = [*enumerate(names), (marks.OTHER, "others"), (marks.MISSING, "no value")]
    used = [(name, palette[code], 45.0) for code, name in entries if (codes[active] == code).any()]
    return palette[codes], _Legend(selection.label_text(values.name), used)


def _areas(
    net: Multiplex, view: View, values: marks.NodeValues | None, inches: float
) -> tuple[Floats, _Legend]:
    """Square points by [node, panel], on one scale."""
    if values is None:
        name, scores = "edges", np.repeat(view.degrees[:, None], len(view.panels), axis=1)
    else:
        name, scores = values.name, _table(net, view, values).fillna(0).to_numpy()
    highest = scores.max() or 1
    # The nodes together cover a fixed share of a panel, unless that makes the largest too large.
    unit = min(180 * inches**2 / (scores / highest + 0.02).sum(axis=0).max(), 55 * inches)
    examples = sorted({float(f"{highest * share:.1g}") for share in (0.1, 0.35, 0.8)}, reverse=True)
    whole = [x for x in examples if values is not None or x >= 1]
    entries = [(marks.number_text(x), _OTHER, max(unit * x / highest, _SMALLEST)) for x in whole]
    areas = np.maximum(unit * scores / highest, _SMALLEST)
    return areas, _Legend(selection.label_text(name), entries)


def _notes(net: Multiplex, shown: Multiplex, view: View, color: Any) -> list[str]:
    notes, timeline = list(view.notes), shown.layout.timeline
    if timeline.kind != "static":
        [when] = selection.time_titles(labelled(shown.layout, {}, {}))
        among = f", one of {counted(net.layout.shape[0], 'snapshot')}" * (net.layout.shape[0] > 1)
        notes.insert(0, f"At {when}{among}.")
    if not all(panel.active.all() for panel in view.panels):
        notes.append("Pale dots have no edge in that layer.")
    if any(len(set(panel.weights)) > 1 for panel in view.panels):
        notes.append("Thicker edges are heavier, within a layer.")
    by_layer = isinstance(color, xr.Dataset) and color.sizes.get("layer", 1) > 1
    if by_layer and "layer" not in color.attrs.get("across", ""):
        notes.append("Communities were found in each layer alone, so colours match by chance.")
    return [*notes, "A node has the same place in every panel."]


def _draw_frame(ax: Axes, frame: Floats, panel: Panel) -> None:
    ax.add_patch(Polygon(frame, facecolor="#fafafa", edgecolor="#d8d8d8", zorder=0, clip_on=False))
    (left, bottom), (right, top) = frame.min(axis=0), frame.max(axis=0)
    ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], frame_on=False)
    title = textwrap.fill(selection.label_text(panel.layer), 40)
    ax.set_title(title, fontsize=10, pad=3, **style.literal(title))


def _draw_edges(ax: Axes, places: Floats, panel: Panel) -> None:
    starts, ends, count = places[panel.sources], places[panel.targets], len(panel.weights)
    heft = np.log(panel.weights / panel.weights.min(initial=np.inf))
    thin = float(np.interp(count, [50, 600], [0.8, 0.35]))
    ink = (0.3, 0.3, 0.3, float(np.interp(count, [50, 1000], [0.6, 0.25])))
    widths = thin * (1 + 2 * heft / (heft.max(initial=0) or 1))
    lines = LineCollection(list(np.stack([starts, ends], 1)), linewidths=widths, colors=[ink])
    ax.add_collection(lines, autolim=False)
    if panel.directed and count:
        # Heads stand short of the target, where no node hides them and those of a hub do not meet.
        tips, ways = starts + 0.72 * (ends - starts), ends - starts
        ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-12)
        length = 0.04 + 0.09 * thin
        head: dict[str, Any] = {"headwidth": 6, "headlength": 10, "headaxislength": 9}
        head |= {"units": "inches", "width": length / 10}
        head |= {"scale_units": "inches", "scale": 1 / length}
        ax.quiver(*tips.T, *ways.T, angles="xy", pivot="tip", color=ink, **head)


def _draw_nodes(ax: Axes, places: Floats, panel: Panel, fills: Floats, areas: Floats) -> None:
    (x, y), idle = places.T, ~panel.active
    ax.scatter(x[idle], y[idle], s=3, color=_IDLE, linewidths=0, zorder=0.5)
    own = np.flatnonzero(panel.active)
    own = own[np.argsort(-areas[own], kind="stable")]  # Large nodes must not cover small ones.
    rim: dict[str, Any] = {"edgecolors": "#333333", "linewidths": 0.4}
    ax.scatter(x[own], y[own], s=areas[own], c=fills[own], zorder=3, **rim)


def _name_nodes(
    ax: Axes, view: View, places: Floats, inches: Floats, areas: Floats, most: int
) -> None:
    """Name the largest nodes, but none whose name would cover another's."""
    taken: list[tuple[float, float, float]] = []
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.4}
    for node in np.argsort(-areas, kind="stable")[: min(most, np.count_nonzero(areas))]:
        name, radius = selection.label_text(view.nodes[node]), math.sqrt(areas[node]) / 2
        half, (x, y) = style.text_width([name]) / 2, inches[node]
        # At the panel's sides, names grow inwards.
        shift = float(np.clip(x, half + inches[:, 0].min() - 0.1, inches[:, 0].max() + 0.1 - half))
        y += radius / 72
        if all(abs(shift - u) > half + other or abs(y - v) > _LINE for u, v, other in taken):
            taken.append((shift, y, half))
            text = ax.annotate(
                name,
                places[node],
                xytext=(72 * (shift - x), radius + 1),
                textcoords="offset points",
                ha="center",
                va="bottom",
                size=7,
                bbox=backing,
                **style.literal(name),
            )
            text.set_in_layout(False)


def _add_legend(figure: Figure, legends: list[_Legend]) -> None:
    """One legend with a heading for each part, so that the parts cannot overlap."""
    handles, texts, weights = [], [], []
    for title, entries in legends:
        for label, fill, area in [(title, "none", 0), *entries]:
            dot: dict[str, Any] = {"ms": math.sqrt(area), "mfc": fill, "mec": "#333333", "mew": 0.4}
            handles.append(Line2D([], [], ls="", marker="o", **dot))
            texts.append(label)
            weights.append("normal" if area else "bold")
    blank = [" "] * len(texts)  # Given here, a label that starts with _ might be dropped.
    legend = figure.legend(
        handles,
        blank,
        loc="outside right upper",
        frameon=False,
        fontsize=style.SMALL,
        labelspacing=1,
    )
    for text, label, weight in zip(legend.get_texts(), texts, weights, strict=True):
        text.set(text=label, weight=weight, **style.literal(label))
