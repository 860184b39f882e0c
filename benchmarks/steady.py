"""Dated events drawn at a constant rate, with no code from mxdask. Nothing in them is news."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from mxdask.arrays import Floats, Ints

KINDS = "uniform", "hubs", "affinities", "close ties", "weekly rhythm", "growth"
# Where layers draw on one lasting set of pairs, the events that each pair has in a month.
_MONTHLY = {"affinities": 0.5, "close ties": 3.0, "weekly rhythm": 1.0, "growth": 1.0}


def events(
    rng: Generator, kind: str, nodes: int, days: pd.DatetimeIndex, daily: int, layers: int = 3
) -> pd.DataFrame:
    """About ``daily`` events a day in each layer. All kinds but "uniform" share their hubs."""
    rate = np.full(len(days), float(daily))
    weekend = days.day_of_week >= 5
    if kind == "weekly rhythm":
        rate *= np.where(weekend, 0.3, 1.28)
    if kind == "growth":
        rate *= np.linspace(0.4, 1.6, len(days))
    day = np.repeat(np.arange(len(days)), rng.poisson(layers * rate))
    ends = _ends(rng, kind, nodes, len(day))
    if kind in _MONTHLY:
        pool = _ends(rng, kind, nodes, int(0.7 * 30 * daily / _MONTHLY[kind]))
        place: Floats = rng.random(len(day))
        if kind == "weekly rhythm":  # Weekends have pairs of their own.
            place = np.where(weekend[day], 0.2 * place, 0.2 + 0.8 * place)
        if kind == "growth":  # New pairs join, and the old stay as active as they were.
            place *= rate[day] / rate[-1]
        lasting = pool[:, (place * pool.shape[1]).astype(int)]
        ends = np.where(rng.random(len(day)) < 0.7, lasting, ends)
    layer = rng.integers(layers, size=len(day), dtype=np.int32)
    return pd.DataFrame({"source": ends[0], "target": ends[1], "layer": layer, "time": days[day]})


def _ends(rng: Generator, kind: str, nodes: int, count: int) -> Ints:
    """With hubs, a node's share of the ends follows a Pareto law of index 1.5."""
    return (nodes * rng.random((2, count)) ** (1 if kind == "uniform" else 3)).astype(np.int32)
