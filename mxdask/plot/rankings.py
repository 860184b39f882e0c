"""Nodes' scores: how they are spread, how two rankings differ, and who is at the top."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from mxdask.arrays import top_positions
from mxdask.checks import whole_number
from mxdask.errors import InputError
from mxdask.measures.selection import node_scores
from mxdask.plot import selection, style

Rankings = Mapping[str, xr.Dataset | xr.DataArray] | xr.Dataset
_DASHES = "-", "--", "-.", ":"
_MOST_VECTOR_POINTS = 2000


def score_distribution(rankings: Rankings, *, ax: Axes | None = None) -> Axes:
    """The share of nodes that reach each score, on log axes, with a line for each ranking.

    Args:
        rankings: Scores by name, or one result, whose layers or seed sets are then the rankings.
            A named result gives its last layer, which is the end of a Multiplex PageRank's chain.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx, networkx as nx
    >>> ranks = mx.pagerank(mx.read({"karate": nx.karate_club_graph()}))
    >>> mx.plot.score_distribution(ranks).get_xscale()
    'log'
    """
    table = _scores(rankings)
    ax = style.axes_for(ax)
    lines = []
    for number, (_, column) in enumerate(table.items()):
        scores = np.sort(column.dropna().to_numpy())
        # Places spaced evenly in logs from the top draw the same line as millions of points.
        places = np.unique(np.geomspace(1, len(scores), _MOST_VECTOR_POINTS).round().astype(int))
        steps = np.unique(scores[-places])
        shares = 1 - np.searchsorted(scores, steps) / len(scores)
        colour, dashes = style.series_style(number)["color"], _DASHES[number % len(_DASHES)]
        lines += ax.step(steps, shares, where="pre", color=colour, linestyle=dashes)
    ax.set(xscale="log", yscale="log")
    style.set_text(ax, x="score", y="share of nodes with at least that score")
    style.add_legend(ax, lines, list(table.columns))
    return ax


def score_comparison(rankings: Rankings, *, named: int = 5, ax: Axes | None = None) -> Axes:
    """Each node's score in the second ranking against its score in the first, on log axes.

    Nodes above the diagonal gain: give plain PageRank first and Multiplex PageRank second.

    Args:
        rankings: Two rankings, as in ``score_distribution``.
        named: How many of the second ranking's top nodes to name.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> net = mx.read({"trust": [("a", "b"), ("a", "c")], "work": [("a", "b"), ("b", "c")]})
    >>> ranks = {"plain": mx.pagerank(net), "combined": mx.multiplex_pagerank(net)}
    >>> mx.plot.score_comparison(ranks).get_ylabel()
    'combined'
    """
    table = _scores(rankings).dropna()
    if table.shape[1] != 2:
        raise InputError(f"score_comparison needs two rankings, not {table.shape[1]}.")
    best = _leaders(table, 1, whole_number("named", named, least=0))
    names = [selection.label_text(node) for node in best.index]
    ax = style.axes_for(ax, 5 + style.text_width(names), 4.4)
    many = len(table) > _MOST_VECTOR_POINTS
    ax.plot(*table.to_numpy().T, "o", c=style.COLOURS[0], ms=3, alpha=0.5, mew=0, rasterized=many)
    ax.set(xscale="log", yscale="log")
    first = table.iloc[:, 0]
    ends = first[first > 0].min(), first.max()
    ax.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
    for place, (name, point) in enumerate(zip(names, best.to_numpy(), strict=True)):
        ax.annotate(  # In a column at the side, so that close points' names do not collide.
            name,
            tuple(point),
            xytext=(1.05, 0.97 - place * min(0.06, 0.95 / len(names))),
            textcoords="axes fraction",
            va="center",
            size=style.SMALL,
            arrowprops={"arrowstyle": "-", "color": "#999999", "lw": 0.6, "relpos": (0, 0.5)},
            **style.literal(name),
        )
    style.set_text(ax, x=table.columns[0], y=table.columns[1])
    style.add_note(ax, "A point is a node. On the dashed line, its two scores are equal.")
    return ax


def top_nodes(rankings: Rankings, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The leading nodes of the first ranking, with their score in every ranking.

    Args:
        rankings: The rankings, as in ``score_distribution``: one for each kind, for example.
        top: How many nodes to show.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> net = mx.read({"trust": [("a", "b"), ("a", "c")], "work": [("a", "b"), ("b", "c")]})
    >>> kinds = {kind: mx.multiplex_pagerank(net, kind=kind) for kind in ("additive", "combined")}
    >>> [label.get_text() for label in mx.plot.top_nodes(kinds).get_yticklabels()]
    ['b', 'a', 'c']
    """
    table = _scores(rankings)
    best = _leaders(table, 0, whole_number("top", top, least=1))
    names, rows = [selection.label_text(node) for node in best.index], np.arange(len(best))
    ax = style.axes_for(ax, 5.5 + style.text_width(names), 1.6 + 0.2 * len(best))
    lines = []
    for number, (_, scores) in enumerate(best.items()):
        lines += ax.plot(scores, rows, ls="", ms=5, mfc="none", **style.series_style(number))
    ax.set_yticks(rows, names, size=style.SMALL, **style.literal(*names))
    ax.set(ylim=(len(best) - 0.5, -0.5), xlim=(0, None))
    ax.grid(axis="y", color="#e6e6e6")
    style.set_text(ax, x="score")
    style.add_legend(ax, lines, list(table.columns))
    if len(best) < len(table):
        cut = f"The top {len(best)} of {len(table):,} nodes,"
        style.add_note(ax, style.joined([cut, f"by {table.columns[0]}."], " "))
    return ax


def _leaders(table: pd.DataFrame, column: int, count: int) -> pd.DataFrame:
    return table.iloc[top_positions(table.iloc[:, column].to_numpy(), count)]


def _scores(rankings: Rankings) -> pd.DataFrame:
    """A column for each ranking, and a row for each node."""
    if isinstance(rankings, xr.Dataset) and (scores := node_scores(rankings)) is not None:
        named: list[tuple[Any, Any]] = [(rankings.attrs.get("measure", "score"), scores)]
        for axis in {"layer", "seed_set"} & set(scores.coords):
            rows = scores if axis in scores.dims else scores.expand_dims(axis)
            named = list(zip(rows[axis].values.tolist(), rows.transpose(axis, ...), strict=True))
    elif isinstance(rankings, Mapping) and rankings and not isinstance(rankings, xr.Dataset):
        named = list(rankings.items())
    else:
        raise InputError("This plot needs a PageRank result, or a dict of them by name.")
    names = [selection.label_text(name) for name, _ in named]
    return pd.concat([_by_node(scores) for _, scores in named], axis=1).set_axis(names, axis=1)


def _by_node(ranking: Any) -> pd.Series:
    scores = node_scores(ranking) if isinstance(ranking, xr.Dataset) else ranking
    if not isinstance(scores, xr.DataArray):
        raise InputError("Each ranking must be a PageRank result, or its scores by node.")
    scores = scores.isel(layer=-1, missing_dims="ignore")
    selection.check_dimensions(scores, ["node"])
    return scores.to_series()
