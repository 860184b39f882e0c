"""Noticing data that a store already holds, however it was chunked, sorted or named."""

import numpy as np
import pandas as pd

from mxdask.arrays import Ints
from mxdask.errors import InputError
from mxdask.network.layout import Layout
from mxdask.network.timeline import time_text
from mxdask.store.digests import by_snapshot
from mxdask.store.labels import Labels

# Adding repeated rows in another order moves a weight in its last digits, and no more.
_ROUNDING = 1e-10
CURE = "Append only the new files, or ingest all with --overwrite."


def batch_of(layout: Layout, runs: pd.DataFrame, time_ids: Ints, version: int) -> pd.DataFrame:
    """What one write brings to each snapshot that it has edges in, and its data's span of time."""
    cells = runs["cell"].to_numpy()
    edges = np.bincount(layout.times_of(cells), runs["edges"], layout.shape[0])
    columns = {
        "version": version,
        "time": time_ids,
        "edges": edges.astype(np.int64),
        "shape": by_snapshot(layout, cells, runs["shape"].to_numpy()),
        "projection": by_snapshot(layout, cells, runs["projection"].to_numpy()),
        "first": layout.timeline.outer_times[0],
        "last": layout.timeline.outer_times[-1],
    }
    return pd.DataFrame(columns)[edges > 0]


def is_repeat(batch: pd.DataFrame, earlier: pd.DataFrame, labels: Labels) -> bool:
    """Whether the store has all of the batch. Refuses one that is in part a repeat."""
    pairs = batch.merge(earlier, on="time", suffixes=("", "_then"))
    alike = pairs["shape"] == pairs["shape_then"]
    alike &= (pairs.projection - pairs.projection_then).abs() <= _ROUNDING * np.sqrt(pairs.edges)
    # The same edges on another day of the period are no repeat: one batch then has a time in this
    # snapshot that lies outside the other's span.
    for own, other in (("", "_then"), ("_then", "")):
        for times in (pairs[f"first{own}"], pairs[f"last{own}"]):
            here = labels.ids.times[labels.timeline.snapshot_of(times.to_numpy())] == pairs.time
            alike &= ~here | times.between(pairs[f"first{other}"], pairs[f"last{other}"])
    repeated = pairs.time[alike].unique()
    if len(repeated) == len(batch):
        return True
    # Tiny snapshots can be alike by chance, but hardly half of those that two batches share.
    if (alike.groupby(pairs.version_then).mean() >= 0.5).any():
        times = labels.timeline.labels[np.isin(labels.ids.times, repeated)]
        raise InputError(
            f"Cannot append: the store already has the new data's edges in {len(times):,} of its "
            f"{len(batch):,} snapshots ({time_text(times[0])} to {time_text(times[-1])}), and "
            f"they would count twice. {CURE}"
        )
    return False
