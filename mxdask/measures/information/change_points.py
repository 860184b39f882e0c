"""When a layer's ties, or the whole system's, turned over beyond their usual rate."""

from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from mxdask.arrays import Ints
from mxdask.checks import finite_number
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.measures.information.alarms import WHOLE_SYSTEM, ranked_events
from mxdask.measures.information.contingency import lagged_overlaps
from mxdask.measures.information.estimands import check_equal_steps
from mxdask.measures.information.turnover import NEIGHBOURS, SNAPSHOTS_PER_LAG, turnover
from mxdask.measures.results import check_result_size, events_dataset
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.layout import Layout
from mxdask.network.sharding import consecutive_groups

LEAST_SNAPSHOTS = 8
# Bounds on the longest lag compared. Three steps reach over a weekend, or over a snapshot inside
# which the change fell. A long series gets more lags, as its snapshots tend to be small.
_LEAST_REACH, _MOST_REACH = 3, 7
# The lengths of the rhythms to allow for, in snapshots. Times of no known kind may be days.
_CYCLES = {"hour": (24, 168), "week": (), "month": (12,), "quarter": (4,), "year": ()}
_WEEK = (7,)
_LEAST_LOSS = 0.1  # Of the ties that usually last.


def change_points(net: Multiplex, *, threshold: float = 5.0) -> pd.DataFrame:
    """When ties turned over beyond their usual rate, strongest first. An empty table means never.

    The ties of a few snapshots before a time are looked for in as many from it on. The share found
    is set against the usual one: before, after, and on the same days of other weeks. Growth,
    shrinkage and a layer's end are no turnover. Weights and self-loops are ignored. Periods that
    are partial or still open are left out, and at least 8 snapshots must remain.

    The columns are time (the first snapshot that lies mostly after the change), layer (empty for
    the whole system), score (the shortfall in standard deviations), kept (the share of ties found
    again) and usual_kept (the lowest estimate of the usual share). The whole system adds up the
    layers' counts. It is not named for one layer's change, and scores at least as high as the
    layers that changed with it.

    Args:
        net: A network with times.
        threshold: The score that a change point must pass.

    >>> import mxdask as mx, networkx as nx
    >>> layers = {(year, "talk"): nx.path_graph(200) for year in range(2000, 2012)}
    >>> layers |= {(year, "work"): nx.gnm_random_graph(200, 400, seed=int(year >= 2007))
    ...            for year in range(2000, 2012)}
    >>> mx.change_points(mx.read(layers))[["time", "layer", "usual_kept"]]
          time layer  usual_kept
    rank
    1     2007  work         1.0
    """
    layout = check_change_points(layout_of(net), threshold)
    times, layers = layout.shape
    reach = int(np.clip(times // SNAPSHOTS_PER_LAG, _LEAST_REACH, _MOST_REACH))
    check_result_size(8 * (reach + 1) * times * layers, "Group the layers, or use a longer period.")
    overlaps = lagged_overlaps(layout, reach)
    rules = _CYCLES.get(str(layout.timeline.period), _WEEK), threshold
    # A lone layer is the whole system, and one in which no tie lasts has none to lose.
    scanned = np.flatnonzero(overlaps[1:].any(axis=(0, 1)) & (layers > 1))
    work = np.full(len(scanned), times * reach * NEIGHBOURS)
    groups = [scanned[group] for group in consecutive_groups(work, setting("task-counts") // 8)]
    scans = [task("scan-layers", _scan, overlaps[:, :, some], some, *rules) for some in groups]
    with in_process():
        by_layer = compute(scans)
    system = _scan(overlaps.sum(axis=2, keepdims=True), np.array([WHOLE_SYSTEM]), *rules)
    found = pd.concat([system, *by_layer], ignore_index=True)
    found = _system_beside_layers(found, overlaps, *rules)
    found = found.sort_values(["score", "layer", "time"], ascending=[False, True, True])
    labels = layout.timeline.labels.to_numpy()
    table = ranked_events(found, labels, {"layer": layout.layers.tolist()})
    table.attrs = {"measure": "change_points", "threshold": threshold}
    return table


@wraps(change_points)
def change_points_dataset(net: Multiplex, **options: Any) -> xr.Dataset:
    """The same table for ``analyze``, commands and sweeps."""
    return events_dataset(change_points(net, **options)).assign_attrs(nodes=len(net.nodes))


def check_change_points(layout: Layout, threshold: float) -> Layout:
    """The network without its partial and open periods."""
    finite_number("threshold", threshold, least=0)
    timeline = layout.timeline
    whole = ~(timeline.partial | timeline.open)
    if whole.sum() < LEAST_SNAPSHOTS:
        aside = "" if whole.all() else f", leaving out {(~whole).sum()} partial or still open"
        cure = "Use a shorter period or a longer span"
        raise InputError(
            f"change_points needs at least {LEAST_SNAPSHOTS} snapshots to know what is usual, and "
            f"this network has {whole.sum()}{aside}. "
            f"{cure if timeline.is_series else 'Read it with a time column'}."
        )
    check_equal_steps(layout)
    positions = np.where(whole, whole.cumsum() - 1, -1)
    return layout.with_times(timeline.take(np.flatnonzero(whole)), positions)


def _scan(overlaps: Ints, layers: Ints, cycles: tuple[int, ...], threshold: float) -> pd.DataFrame:
    """The change points of some layers. The sharpest cut stands for all within its reach."""
    sharpness, score, kept, usual = turnover(overlaps, cycles)
    reach = len(overlaps) - 1
    padded = np.pad(sharpness, ((reach, reach), (0, 0)), constant_values=-np.inf)
    nearby = sliding_window_view(padded, 2 * reach + 1, axis=0)
    is_peak = nearby.argmax(axis=2) == reach
    where = np.nonzero(is_peak & (score > threshold) & (kept < (1 - _LEAST_LOSS) * usual))
    values = {"score": score[where], "kept": kept[where], "usual_kept": usual[where]}
    return pd.DataFrame({"time": where[0], "layer": layers[where[1]], **values})


def _system_beside_layers(
    found: pd.DataFrame, overlaps: Ints, cycles: tuple[int, ...], threshold: float
) -> pd.DataFrame:
    """Drop the system's rows that one layer explains, and put the others above their layers'."""
    is_system, total = found.layer == WHOLE_SYSTEM, overlaps.sum(axis=2, keepdims=True)
    scores = found.score.copy()
    for row, time in found.time[is_system].items():
        near = found[~is_system & (abs(found.time - time) <= 1)]
        if len(near):
            rest = total - overlaps[:, :, [near.layer[near.score.idxmax()]]]
            stands = turnover(rest, cycles).score[time, 0] > threshold
            scores[row] = max(scores[row], near.score.max()) if stands else np.nan
    return found.assign(score=scores).dropna(subset="score")
