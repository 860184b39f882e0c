"""What a list of times does not tell, as JSON: the period, the zone, and partial snapshots."""

from typing import Any

import numpy as np
import pandas as pd

from mxdask.network.timeline import Timeline, checked_period


def timeline_description(timeline: Timeline) -> dict[str, Any] | None:
    if not timeline.is_series:
        return None
    return {
        "period": timeline.period,
        "timezone": timeline.timezone,
        "partial": np.flatnonzero(timeline.partial).tolist(),
        "labels": _described(timeline.labels.to_numpy()),
        "fringe": _described(timeline.outer_times),
    }


def _described(times: Any) -> dict[str, Any]:
    return {"type": times.dtype.name, "values": times.astype(str).tolist()}


def described_timeline(description: dict[str, Any] | None) -> Timeline | None:
    """A damaged description raises LookupError, TypeError or ValueError."""
    if description is None:
        return None
    labels, outer_times = (
        np.array(description[part]["values"], str).astype(description[part]["type"])
        for part in ("labels", "fringe")
    )
    partial = np.isin(np.arange(len(labels)), description["partial"])
    period = description["period"] and checked_period(description["period"])
    return Timeline(
        pd.Index(labels, name="time"), partial, outer_times, period, description["timezone"]
    )
