"""Which layers are alike: the dissimilarity matrix under its dendrogram, and the layer network."""

from itertools import compress
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from mxdask.arrays import Floats
from mxdask.errors import InputError
from mxdask.plot import selection, style

_NUMBERS_FIT = 8  # layers
_UNRELATED = 0.9


def dissimilarity(result: xr.Dataset, *, top: int = 30, ax: Axes | None = None) -> Axes:
    """The distances between layers, in the order of the dendrogram that stands above them.

    Layers whose own theta is under 2 are starred, as their distances are unreliable.

    Args:
        result: One snapshot of what ``layer_similarity`` gave.
        top: The most layers to show. Those closest to another are kept, and clustered anew.
        ax: The axes for the matrix, with room above. By default, a new figure's.

    >>> import mxdask as mx, networkx as nx
    >>> cliques = nx.ring_of_cliques(4, 6)
    >>> result = mx.layer_similarity(mx.read({"talk": cliques, "work": cliques}))
    >>> [label.get_text() for label in mx.plot.dissimilarity(result).get_yticklabels()]
    ['talk', 'work']
    """
    clustering, names, notes = _compared(result, top)
    tree, count = selection.tree_of(clustering), len(names)
    side = max(3.2, 0.17 * count)
    ax = style.axes_for(ax, side + style.text_width(names) + 1.4, side + 2)
    distances = clustering.distances[np.ix_(tree.leaves, tree.leaves)]
    low, high = selection.distance_range(clustering)
    between = np.where(np.eye(count), np.nan, distances)
    image = style.draw_matrix(ax, between, cmap="viridis", vmin=low, vmax=high)
    style.label_matrix(ax, [names[leaf] for leaf in tree.leaves])
    if count <= _NUMBERS_FIT:
        for row, column in np.argwhere(np.isfinite(between)):
            distance = distances[row, column]
            ink = "white" if distance < (low + high) / 2 else "black"
            ax.text(
                column, row, f"{distance:.2f}", ha="center", va="center", c=ink, size=style.SMALL
            )
    style.figure_of(ax).colorbar(
        image,
        ax=ax,
        aspect=30,
        pad=0.03,
        label="dissimilarity (darker is more alike)",
        extend="max" if distances.max() > high else "neither",
    )
    corner = ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
    inches_above = style.figure_of(ax).dpi_scale_trans + corner
    place = blended_transform_factory(ax.transAxes, inches_above)
    above = ax.inset_axes((0, 0.08, 1, 0.9), transform=place)
    above.plot(tree.x.T, tree.y.T, color="black", linewidth=1, clip_on=False)
    above.set(xlim=ax.get_xlim(), ylim=(0, None), xticks=[])
    above.tick_params(labelsize=style.SMALL)
    above.spines[["top", "right", "bottom"]].set_visible(False)
    style.add_note(ax, *notes)
    return ax


def layer_network(result: xr.Dataset, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The layers, linked up to the least distance that connects them all.

    They stand on a circle in the dendrogram's order, and thicker links join closer layers.

    Args:
        result: One snapshot of what ``layer_similarity`` gave.
        top: The most layers to show. Those closest to another are kept, and linked anew.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx, networkx as nx
    >>> cliques = nx.ring_of_cliques(4, 6)
    >>> ax = mx.plot.layer_network(mx.layer_similarity(mx.read({"talk": cliques, "work": cliques})))
    """
    clustering, names, notes = _compared(result, top)
    count, threshold = len(names), clustering.threshold
    places = _on_a_circle(count)[np.argsort(selection.tree_of(clustering).leaves)]
    side = max(3.4, 0.24 * count)
    margins = [style.text_width(compress(names, sign * places[:, 0] > 0)) for sign in (-1, 1)]
    ax = style.axes_for(ax, side + sum(margins) + 0.6, side + 0.9)
    links = np.argwhere(np.triu(clustering.distances <= threshold, 1))
    distances = clustering.distances[tuple(links.T)]
    widths = 0.7 + 3 * (threshold - distances) / (np.ptp(distances) or 1)
    lines = LineCollection(list(places[links]), linewidths=widths, colors="#8c8c8c")
    lines.set(linestyle=[":" if distance >= _UNRELATED else "-" for distance in distances])
    ax.add_collection(lines)
    ax.scatter(places[:, 0], places[:, 1], s=110, color=style.COLOURS[0], zorder=3)
    for (x, y), name in zip(places, names, strict=True):
        ax.annotate(
            name,
            (x, y),
            xytext=(np.copysign(9, x), 0),
            textcoords="offset points",
            ha="left" if x > 0 else "right",
            va="center",
            size=style.SMALL,
            **style.literal(name),
        )
    if count <= _NUMBERS_FIT:
        backing: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        taken = list(places)
        for (start, end), distance in zip(places[links], distances, strict=True):
            # As near the middle as leaves room, since links cross there.
            spots = start + np.outer([0.45, 0.55, 0.35, 0.65, 0.25, 0.75], end - start)
            room = np.linalg.norm(spots[:, None] - taken, axis=2).min(axis=1)
            x, y = spots[np.minimum(room, 0.3).argmax()]
            taken.append((x, y))
            ax.text(x, y, f"{distance:.2f}", ha="center", va="center", size=7, bbox=backing)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), xticks=[], yticks=[], frame_on=False)
    rule = f"Linked where dissimilarity ≤ {threshold:.3g}; thicker is more alike."
    doubt = f"Dotted links, from {_UNRELATED:g} up, join unrelated layers."
    style.add_note(ax, rule, doubt * (threshold >= _UNRELATED), *notes)
    return ax


def _on_a_circle(count: int) -> Floats:
    """Points down the right side and up the left, evenly spaced in height so that names fit."""
    sides = []
    for sign, size in ((1, (count + 1) // 2), (-1, count // 2)):
        heights = sign * (1 - (2 * np.arange(size) + 1) / size)
        sides.append(np.column_stack([sign * np.sqrt(1 - heights**2), heights]))
    return np.concatenate(sides)


def _compared(result: xr.Dataset, top: int) -> selection.Compared:
    compared = selection.compared_layers(result, top)
    if len(compared.names) < 2:
        raise InputError("This plot needs at least two layers whose distances are defined.")
    return compared
