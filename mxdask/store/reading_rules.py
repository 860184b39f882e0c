"""How a store's data is read, and the deliveries that would not add up as if read at once."""

from typing import Any

import numpy as np
import pandas as pd

from mxdask.arrays import Ints
from mxdask.errors import InputError
from mxdask.network.origin import IfPresent, Reading
from mxdask.network.row_samples import as_floats
from mxdask.network.timeline import Timeline, period_numbers, period_starts, time_text
from mxdask.store.axes import mismatch
from mxdask.store.contents import LASTING, Contents
from mxdask.store.delivery import Delivery
from mxdask.store.folder import Folder
from mxdask.store.layouts import stored_layout

# These decide which rows count, and in which layer. The others say how a file is written.
_DECISIVE = (
    *("where", "self_loops", "min_weight", "end_included"),
    *("layer_groups", "layer_prefix", "node_name"),
)
_YEAR = 366 * 86_400e6


class SettledMark(str):
    """A decimal mark that some input had. It binds only the files with that input's separator."""

    separator = ""

    @classmethod
    def of(cls, mark: str, separator: str) -> "SettledMark":
        settled = cls(mark)
        settled.separator = separator
        return settled


def last_reading(contents: Contents) -> Reading | None:
    """That of the latest batch that was read from a table, or else from anything."""
    readings = [batch.reading for batch in contents.batches if batch.reading]
    return max(reversed(readings), key=lambda reading: bool(reading.columns), default=None)


def options_of(contents: Contents) -> dict[str, Any]:
    """The options of ``mx.read`` for the next delivery."""
    reading, timeline = last_reading(contents), contents.axes.timeline
    options = dict(reading.options) if reading else {}
    options.pop("decimal_between", None)
    for own in (batch.options for batch in contents.batches):
        if "decimal" in own:  # The last batch may have had only whole numbers.
            options["decimal"] = SettledMark.of(own["decimal"], own.get("decimal_between", ""))
    labels, directed = contents.axes.layers
    if directed.any() and reading is None:
        options["directed"] = True if directed.all() else labels[directed].tolist()
    if isinstance(options.get("directed"), list):
        options["directed"] = list(map(IfPresent, options["directed"]))
    options |= {"period": timeline.period, "timezone": timeline.timezone or options.get("timezone")}
    return {name: value for name, value in options.items() if value is not None}


def check_reading(contents: Contents, delivery: Delivery) -> None:
    stored, given, origin = last_reading(contents), delivery.reading, delivery.layout.origin
    if stored is None or given is None or origin is None:
        return
    for name in _DECISIVE:
        if (value := stored.options.get(name)) != given.options.get(name):
            old, new = (repr(o[name]) if name in o else "not given" for o, _ in (stored, given))
            cure = f"without {name}" if value is None else f"with that {name}"
            raise mismatch(name, old, new, f"Read the new data {cure}, or start another store.")
    if not (stored.columns and given.columns):
        return
    header = {name.casefold() for name in origin.header}
    for role in dict.fromkeys([*stored.columns, *given.columns]):
        was, now = (columns.get(role, "") for _, columns in (stored, given))
        if was is None or now is None or was.casefold() == now.casefold():
            continue
        is_renamed = was and now and was.casefold() not in header
        if not (is_renamed and role in given.options):
            cure = f"If it was renamed, name it with {role}= (--{role})."
            if not was:
                cure = f"Leave it unused with {role}='' (--{role} ''), or start another store."
            old, new = (repr(name) if name else "absent" for name in (was, now))
            raise mismatch(f"the {role} column", old, new, cure)


def check_names(folder: Folder, contents: Contents, delivery: Delivery) -> None:
    """Refuse to split a node in two because its name has become shared, or has ceased to be."""
    origin, attributes = delivery.layout.origin, delivery.layout.attributes
    if not (origin and origin.id_attribute and contents.attributes) or attributes is None:
        return
    stored = stored_layout(folder, contents).attributes
    if stored is None or origin.id_attribute not in stored:
        return
    old, new = (
        pd.DataFrame({"id": ids.astype(str).array, "label": ids.index.astype(str)})
        for ids in (
            each[origin.id_attribute].dropna().convert_dtypes() for each in (stored, attributes)
        )
    )
    for own, was, now in old.merge(new, on="id").query("label_x != label_y").to_numpy():
        if now == f"{was} ({own})" or was == f"{now} ({own})":
            cure = f"In node_table, call it {was!r}, and give no other node that name."
            raise mismatch(f"node {own}", repr(was), repr(now), cure)


def check_gap(contents: Contents, delivery: Delivery) -> None:
    """Refuse times far from the rest. One mistyped year would add thousands of empty snapshots."""
    timeline = contents.axes.timeline
    is_dated = timeline.outer_times.dtype.kind == "M"
    labels = as_floats(timeline.labels.to_numpy())
    if timeline.kind == "static" or (step := _step(timeline, is_dated)) is None:
        return
    times = np.sort(np.append(delivery.times, timeline.outer_times[[0, -1]]))
    exact = as_floats(times)
    is_outside = (exact[1:] <= as_floats(timeline.outer_times)[0]) | (exact[:-1] >= labels[-1])
    gaps = np.diff(exact) * is_outside
    allowed = max(2 * (labels[-1] - labels[0]), max(12 * step, _YEAR) if is_dated else 100 * step)
    if gaps.max() > allowed:
        before, after = map(time_text, times[gaps.argmax() :][:2])
        raise InputError(
            f"Cannot append: the new data lies far from the rest, with no row between {before} "
            f"and {after}. Look for a mistyped time. If the gap is real, pass allow_gap=True "
            "(--allow-gap)."
        )


def _step(timeline: Timeline, is_dated: bool) -> float | None:
    """The usual distance between snapshots."""
    labels = timeline.labels.to_numpy()
    if timeline.period is not None:
        first = period_numbers(labels[:1], timeline.period)
        labels = period_starts(first + np.arange(2), timeline.period)
    if len(labels) > 1:
        return float(np.median(np.diff(as_floats(labels))))
    return _YEAR if is_dated else None


def check_adding_up(contents: Contents, delivery: Delivery) -> None:
    """``contents`` must have the snapshots of both."""
    options = [batch.options for batch in contents.batches]
    own = delivery.reading.options if delivery.reading else {}
    timeline = contents.axes.timeline
    if any("min_weight" in each for each in [own, *options]):
        cure = "Store all edges, and give min_weight when you read the store."
        if delivery.lasting or (contents.runs["time"] == LASTING).any():
            raise InputError(f"Cannot append with both min_weight and unended intervals. {cure}")
        if len(shared := _met(contents, delivery)):
            at = f" at {timeline.seed_label(shared[0])}" if timeline.is_series else ""
            raise InputError(
                f"Cannot append: both the store and the new data have rows{at}, and min_weight "
                f"has left out edges that together might have reached it. {cure}"
            )
    if timeline.period is None and timeline.is_series:
        for batch in contents.batches:
            is_between = batch.first < delivery.last and delivery.first < batch.last
            if is_between and ("end" in own or "end" in batch.options):
                raise InputError(
                    "Cannot append intervals among the store's times without a period: each new "
                    "time would be a snapshot that the other intervals miss. Ingest all the data "
                    "again with a period (--period)."
                )


def _met(contents: Contents, delivery: Delivery) -> Ints:
    """The first snapshot that the delivery's span shares with each batch's that it meets."""
    starts = as_floats(contents.axes.timeline.labels.to_numpy())
    spans = [(each.first, each.last) for each in contents.batches]
    spans.append((delivery.first, delivery.last))
    ends = np.maximum(np.searchsorted(starts, spans, side="right") - 1, 0)
    firsts, lasts = np.maximum(ends[:-1, 0], ends[-1, 0]), np.minimum(ends[:-1, 1], ends[-1, 1])
    return np.asarray(firsts[firsts <= lasts])
