"""How communities form, split and merge, as an alluvial diagram."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

from mxdask.arrays import Floats, Ints, top_positions
from mxdask.checks import one_of, whole_number
from mxdask.errors import InputError
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.plot import selection, style

_MOST_COLUMNS = 30
_OTHERS = -2  # The communities of a column that are too small to draw.
_HALF_BAR = 0.11
_GAPS = 0.2  # The room between a column's bars, as a share of the tallest column.
_GREY = "#c8c8c8"
_BRIGHTNESS = 0.3, 0.59, 0.11  # Of red, green and blue.


class _Flow(NamedTuple):
    column: int  # It runs to the next.
    source: int
    target: int
    nodes: int


def communities(
    result: xr.Dataset,
    *,
    along: Literal["time", "layer"] | None = None,
    top: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """A bar for each community in each snapshot or layer, and ribbons for the nodes they share.

    Where no ribbon meets a bar, its nodes have no edge in that neighbouring column. Communities
    found ``across`` the columns keep their number and colour. Others take the colour of the one
    before that they overlap most.

    Args:
        result: What ``mx.communities`` gave. Select one label of the other dimension, unless the
            communities were found across it; a node then counts once for each.
        along: What the columns are. By default time, if there are several snapshots.
        top: The most communities to draw in a column. The rest share a grey bar.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx, networkx as nx
    >>> before, after = nx.complete_graph(8), nx.barbell_graph(4, 0)
    >>> net = mx.read({(2020, "talk"): before, (2021, "talk"): after})
    >>> ax = mx.plot.communities(mx.communities(net, across="time"))
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['2020', '2021']
    """
    if not isinstance(result, xr.Dataset) or "community" not in result:
        raise InputError("This plot needs the whole result of mx.communities, an xarray.Dataset.")
    default = "time" if result.sizes.get("time", 1) > 1 or "layer" not in result.dims else "layer"
    axis = one_of("along", default if along is None else along, ["time", "layer"])
    across = result.attrs.get("across", "").split(", ")
    pooled = [name for name in result.community.dims if name in across or result.sizes[name] == 1]
    selection.check_dimensions(result.community, [axis, "node"], list(map(str, pooled)))
    total = result.sizes[axis]
    step = math.ceil(total / _MOST_COLUMNS)
    drawn = result.isel({axis: slice((total - 1) % step, None, step)})
    labels = drawn.community.transpose(axis, ...).to_numpy().reshape(drawn.sizes[axis], -1)
    bars = np.array([_largest(row, whole_number("top", top, least=1)) for row in labels])
    if (bars == NO_COMMUNITY).all():
        raise InputError("No node has an edge, so there are no communities to draw.")
    names = (
        selection.time_titles(drawn)
        if axis == "time"
        else [selection.label_text(layer) for layer in drawn.layer.values]
    )
    width = max(5, 0.42 * len(names) + 1.5)
    crowded = style.text_width(names) * len(names) > width - 1.5
    ax = style.axes_for(ax, width, 4.6 + crowded * style.text_width(names))
    _draw(ax, bars if axis in across else _matched(bars), numbered=axis in across)
    places = range(len(names))
    ax.set_xticks(places, names, rotation=90 * crowded, size=style.SMALL, **style.literal(*names))
    others = [name for name in pooled if name not in (axis, "node") and result.sizes[name] > 1]
    style.set_text(ax, y="nodes" + "".join(f", counted in each {name}" for name in others))
    style.add_note(
        ax,
        f"Grey: all but the {top} largest communities." * bool((bars == _OTHERS).any()),
        f"One {axis} in every {step} of {total:,} is drawn." * (step > 1),
    )
    return ax


def _largest(labels: Ints, top: int) -> Ints:
    present = labels != NO_COMMUNITY
    kept = top_positions(np.bincount(labels[present]), top)
    return np.where(present & ~np.isin(labels, kept), _OTHERS, labels)


def _flows(bars: Ints, column: int) -> list[_Flow]:
    before, after = bars[column : column + 2] - np.int64(_OTHERS)
    both, base = (bars[column : column + 2] != NO_COMMUNITY).all(axis=0), after.max() + 1
    pairs, counts = np.unique(before[both] * base + after[both], return_counts=True)
    ends = (each + _OTHERS for each in np.divmod(pairs, base))
    return [_Flow(column, *map(int, each)) for each in zip(*ends, counts, strict=True)]


def _matched(bars: Ints) -> Ints:
    """Number communities that were found apart: the widest ribbons pass a number on."""
    bars = bars.astype(np.int64)
    for column in range(len(bars) - 1):
        inherited: dict[int, int] = {}
        for _, source, target, _ in sorted(_flows(bars, column), key=lambda flow: -flow.nodes):
            if min(source, target) >= 0 and source not in inherited.values():
                inherited.setdefault(target, source)
        unused = int(max(bars[: column + 1].max() + 1, 0))
        own, places = np.unique(bars[column + 1], return_inverse=True)
        new = [x if x < 0 else inherited.get(x, unused + i) for i, x in enumerate(own.tolist())]
        bars[column + 1] = np.array(new)[places]
    return bars


def _order(known: list[int], flows: list[_Flow]) -> list[int]:
    """From the top: those that exchange many nodes are neighbours, so that few ribbons cross."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(known) < 3:
        return known
    places, exchanged = {x: i for i, x in enumerate(known)}, np.zeros((len(known),) * 2)
    for _, source, target, nodes in flows:
        if min(source, target) >= 0:
            exchanged[places[source], places[target]] += nodes
    nearness = (exchanged + exchanged.T)[np.triu_indices(len(known), 1)]
    joins = linkage(nearness.max() - nearness, "average", optimal_ordering=True)
    return [known[leaf] for leaf in leaves_list(joins)]


def _ribbon(column: int, start: float, end: float, height: float) -> Floats:
    along = np.linspace(0, 1, 24)
    x = column + _HALF_BAR + along * (1 - 2 * _HALF_BAR)
    y = start + (end - start) * along**2 * (3 - 2 * along)
    return np.column_stack([np.append(x, x[::-1]), np.append(y, y[::-1] + height)])


def _draw(ax: Axes, bars: Ints, *, numbered: bool) -> None:
    flows = [flow for column, _ in enumerate(pairwise(bars)) for flow in _flows(bars, column)]
    known, totals = np.unique(bars[bars >= 0], return_counts=True)
    ranks = {x: i for i, x in enumerate([*_order(known.tolist(), flows), _OTHERS])}
    shades = mpl.colormaps["tab20"](range(20))
    palette = [*style.COLOURS[:6], *shades[[8, 10, 16, 1, 3, 5, 7, 9, 11, 13, 17, 19]]]
    by_size = known[np.argsort(-totals, kind="stable")].tolist()
    colours = {x: palette[i % len(palette)] for i, x in enumerate(by_size)}
    colours[_OTHERS] = _GREY
    tallest = (bars != NO_COMMUNITY).sum(axis=1).max()
    sizes = [
        dict(zip(*np.unique(x[x != NO_COMMUNITY], return_counts=True), strict=True)) for x in bars
    ]
    gap, tops = _GAPS * tallest / max(*map(len, sizes), 5), {}
    for column, own in enumerate(sizes):
        y = (tallest * (1 + _GAPS) - sum(own.values()) - gap * (len(own) - 1)) / 2  # Centred.
        for label in sorted(own, key=ranks.__getitem__):
            tops[column, label], y = y, y + own[label] + gap
            if numbered and label >= 0 and own[label] > tallest / 30:
                middle = y - gap - own[label] / 2
                ink = "white" if np.dot(to_rgb(colours[label]), _BRIGHTNESS) < 0.5 else "black"
                ax.text(
                    column, middle, str(label), ha="center", va="center_baseline", size=6, c=ink
                )
    heights, filled = [sizes[c][x] for c, x in tops], [colours[x] for _, x in tops]
    ax.bar([c for c, _ in tops], heights, 2 * _HALF_BAR, list(tops.values()), color=filled)
    leaving, arriving, ribbons = dict(tops), dict(tops), []
    flows.sort(key=lambda flow: (ranks[flow.source], ranks[flow.target]))
    for column, source, target, nodes in flows:
        ribbons.append(
            _ribbon(column, leaving[column, source], arriving[column + 1, target], nodes)
        )
        leaving[column, source] += nodes
        arriving[column + 1, target] += nodes
    inks = [colours[flow.source] for flow in flows]
    ax.add_collection(PolyCollection(ribbons, facecolors=inks, linewidths=0, alpha=0.4))
    # The gaps leave heights, and not places, to be read. So the scale is one bar.
    unit, left = 10 ** math.floor(math.log10(max(tallest / 2, 1))), -0.4
    ax.set(xlim=(left, len(bars) - 0.7), ylim=(tallest * (1 + _GAPS), 0))
    ax.set_yticks([0, unit], ["0", f"{unit:,}"], size=style.SMALL)
    ax.spines["left"].set_bounds(0, unit)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
