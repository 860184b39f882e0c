"""The data behind the page's charts, cut down to what can be read and what keeps the file small."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array
from mxdask.checks import counted
from mxdask.measures.selection import latest_whole
from mxdask.plot import selection
from mxdask.plot.selection import INFLUENCE, MUTUAL, PairKind, label_text

Chart = dict[str, Any]
Pair = tuple[Any, Any]

# A long series gives up layers, down to the fewest, before it gives up its early snapshots.
_MOST_LAYERS, _FEWEST_LAYERS = 24, 6
_MOST_VALUES = 150_000
_MOST_TIMES = 5_000


def rounded(values: Array, digits: int = 12) -> list[Any]:
    """Numbers for JSON, with None for NaN.

    To save room, ask for exactly the digits that the page shows: with a few more, its own rounding
    would be the second, and could change the last digit.
    """
    return [float(f"{x:.{digits}g}") if math.isfinite(x) else None for x in values.tolist()]


def network_chart(network: xr.Dataset) -> Chart:
    recent, note = _recent(network, _MOST_TIMES)
    return {**_times(recent), "edges": recent.edges.sum("layer").values.tolist(), "notes": [note]}


def influence_chart(
    result: xr.Dataset, linked: Sequence[Pair], shocks: pd.DataFrame
) -> tuple[Chart, dict[Pair, int]]:
    """A series for each pair of the strongest layers and each linked pair, and their numbers."""
    room = _MOST_VALUES // result.time.size - len(linked)
    count = min(max(math.isqrt(max(room, 0)), _FEWEST_LAYERS), _MOST_LAYERS)
    recent, cut = _recent(result, min(_MOST_VALUES // (count**2 + len(linked)), _MOST_TIMES))
    chart, numbers = _pairs_chart(recent, INFLUENCE, count, linked)
    places = recent.get_index("time").get_indexer(shocks.time).tolist()
    for source, target, place in zip(shocks.source_layer, shocks.target_layer, places, strict=True):
        if (source, target) in numbers and place >= 0:
            chart["pairs"][numbers[source, target]].setdefault("shocks", []).append(place)
    chart["notes"].append(cut)
    chart.update(_times(recent), start=latest_whole(selection.partial_times(recent)))
    return chart, numbers


def verdicts_chart(found: pd.DataFrame) -> Chart:
    """The significant pairs, among the layers of the firmest."""
    named = pd.unique(found[["source_layer", "target_layer"]].to_numpy().ravel())
    layers = pd.Index(sorted(named[:_MOST_LAYERS]))
    shown = found[found.source_layer.isin(layers) & found.target_layer.isin(layers)]
    columns, rows = layers.get_indexer(shown.source_layer), layers.get_indexer(shown.target_layer)
    strengths = rounded(shown.strength.to_numpy(), 3)
    note = f"These are {len(shown):,} of the {len(found):,} findings, which the table lists."
    return {
        "layers": [label_text(layer) for layer in layers],
        "cells": list(zip(columns.tolist(), rows.tolist(), strengths, shown.verdict, strict=True)),
        "quantity": "lift" if "lift" in found else "IINF (bits)",
        "range": [min(strengths), max(strengths)],
        "notes": [note] if len(shown) < len(found) else [],
    }


def overlap_chart(snapshot: xr.Dataset) -> Chart:
    when = ""
    if "time" in snapshot.coords:
        when = f"This is the snapshot of {selection.time_titles(snapshot)[0]}."
    chart, _ = _pairs_chart(snapshot.expand_dims("time"), MUTUAL, _MOST_LAYERS, [])
    return {**chart, "notes": [when, *chart["notes"]]}


def _recent(result: xr.Dataset, most: int) -> tuple[xr.Dataset, str]:
    total = result.time.size
    note = f"Only the last {most:,} of {total:,} snapshots are here." if total > most else ""
    return result.isel(time=slice(-most, None)), note


def _times(result: xr.Dataset) -> Chart:
    return {"times": selection.time_names(result), "partial": selection.partial_times(result)}


def _pairs_chart(
    result: xr.Dataset, kind: PairKind, count: int, linked: Sequence[Pair]
) -> tuple[Chart, dict[Pair, int]]:
    """Pairs are numbered from the strongest. Bits are negated where layers avoid each other."""
    shown = selection.strongest_layers(result[kind.variable], kind, count)
    cells = [(a, b) for a in shown for b in shown if a != b]
    labels = list(dict.fromkeys([*cells, *linked]))
    layers = list(dict.fromkeys([*shown, *(layer for pair in linked for layer in pair)]))
    wanted = {
        role: xr.DataArray(result.get_index(role).get_indexer(side), dims="pair")
        for role, side in zip(kind[2:], zip(*labels, strict=True), strict=True)
    }
    series = (
        result[[kind.variable, "sign", "observed"]].isel(wanted).transpose("pair", "time").compute()
    )
    strengths = series[kind.variable].to_numpy()
    coloured = strengths[: len(cells)][strengths[: len(cells)] > 0]
    bits = (series[kind.variable] * np.where(series.sign < 0, -1, 1)).fillna(0).to_numpy()
    observed = series.observed.to_numpy()
    order = np.argsort(-np.nansum(strengths, axis=1), kind="stable")
    pairs = [
        {
            "first": layers.index(labels[row][0]),
            "second": layers.index(labels[row][1]),
            "bits": rounded(bits[row], 3),
            "observed": observed[row].tolist(),
        }
        for row in order
    ]
    total = result.sizes[kind.first]
    note = f"These are the {len(shown)} of {counted(total, 'layer')} with the strongest pairs."
    low, high = (coloured.min(), coloured.max()) if len(coloured) else (1, 1)
    chart = {
        "layers": [label_text(layer) for layer in layers],
        "shown": len(shown),
        "pairs": pairs,
        "range": [float(max(low, high / selection.WIDEST_RANGE)), float(high)],
        "notes": [note] if len(shown) < total else [],
    }
    return chart, {labels[row]: number for number, row in enumerate(order)}
