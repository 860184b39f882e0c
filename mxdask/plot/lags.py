"""How one layer follows another, by lag."""

from typing import Any

import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from mxdask.plot import selection, style
from mxdask.plot.selection import LEAD_LAG

_APART = 0.06  # Of a lag, so that the two directions' intervals do not hide each other.


def lead_lag(result: xr.Dataset, source: Any, target: Any, *, ax: Axes | None = None) -> Axes:
    """The effect of each of two layers on the other, by lag, with its 95% interval.

    A point is filled where the effect is significant, and ringed where the layer also leads.

    Args:
        result: What ``lead_lag`` gave.
        source: One layer.
        target: The other.
        ax: The axes to draw on. By default, a new figure's.

    >>> import mxdask as mx
    >>> net = mx.generate(layers=["a", "b"], snapshots=8, couplings=[("a", "b", 0.2, 2)])
    >>> ax = mx.plot.lead_lag(mx.lead_lag(net, lags=[1, 2, 3]), "a", "b")
    >>> [text.get_text() for text in ax.legend_.texts]
    ['a → b', 'b → a']
    """
    selection.pair_kind(result, [LEAD_LAG])
    if "lag" in result.coords and "lag" not in result.dims:
        result = result.expand_dims("lag")
    selection.check_dimensions(result.effect, ["lag", *LEAD_LAG[2:]])
    ways = (source, target), (target, source)
    pairs = [selection.one_pair(result, *way).squeeze(LEAD_LAG[2:]) for way in ways]
    ax = style.axes_for(ax)
    ax.axhline(0, color=style.GREY, lw=0.8)
    lines, names = [], []
    for number, pair in enumerate(pairs):
        look, lags = style.series_style(number), pair.lag.to_numpy() + _APART * (2 * number - 1)
        effect = pair.effect.to_numpy()
        passed, leads = (pair[name].to_numpy() == 1 for name in ("significant", "leads"))
        ax.vlines(lags, pair.effect_low, pair.effect_high, color=look["color"], lw=1.3)
        lines += ax.plot(lags, effect, lw=1, ms=6, mfc="white", **look)
        ax.plot(lags[passed], effect[passed], ls="", ms=6, **look)
        ax.plot(lags[leads], effect[leads], "o", ms=13, mfc="none", mec="black")
        layers = [selection.label_text(pair[role].item()) for role in LEAD_LAG[2:]]
        names.append(style.joined(layers, " → "))
    ax.set_xlim(result.lag.min().item() - 0.5, result.lag.max().item() + 0.5)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    style.set_text(ax, x=f"lag ({_unit(result)})", y="effect")
    style.add_legend(ax, lines, names)
    missing = any(pair.effect.isnull().any() for pair in pairs)
    style.add_note(
        ax,
        "Bars are 95% intervals. Filled points are significant, and ringed ones lead.",
        "A missing point had no changes to compare." * missing,
    )
    return ax


def _unit(result: xr.Dataset) -> str:
    period = result.attrs.get("period")
    return f"{period}s" if isinstance(period, str) else "snapshots"
