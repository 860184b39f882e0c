"""Checking one partition of rows, and replacing its labels by small codes."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.errors import InputError, LimitError
from mxdask.io.ingest.columns import place_among
from mxdask.io.ingest.dictionary_encoding import (
    Coded,
    coded_labels,
    distinct,
    narrowed,
    seldom_repeats,
    used,
)
from mxdask.io.ingest.directions import Direction, directions_of
from mxdask.io.ingest.edge_table import RawPartition
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.memory import NodeCount
from mxdask.io.ingest.missing_values import MissingRows, find_missing, texts_of
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.times import parse_times
from mxdask.network.labels import label_hashes
from mxdask.network.row_samples import RowSample, as_floats, sample_rows
from mxdask.network.timeline import (
    MAX_SNAPSHOTS,
    Period,
    check_snapshot_count,
    outer_times_by_period,
    period_numbers,
    period_starts,
)

DEFAULT_LAYER = "edges"
MAX_LAYERS = 50_000
_USUAL_SNAPSHOTS = 1 << 14
_FOR_EVER = ("Inf", "inf", "INF", "Infinity")


@dataclass(frozen=True)
class ParsedPartition:
    nodes: pa.Array
    sources: Ints
    targets: Ints
    layers: Coded
    times: Coded | None  # With a period, the values are the periods' starts.
    ends: Ints | None  # Of intervals: codes of ``times``, or -1 for one that has not ended.
    weights: Floats | None
    outer_times: Array | None  # Of the times as written, by period.
    tally: Counter[str]  # Rows read, and rows that make no edge, by cause.
    missing: MissingRows | None
    stops_short: Bools | None = None  # The intervals that leave out the snapshot of their end.
    exact_times: Coded | None = None  # Kept only until the rows are sampled.
    sample: RowSample | None = None
    node_count: NodeCount | None = None
    directions: Array | None = None
    directed_layers: tuple[Any, ...] = ()
    ordered_layers: tuple[Any, ...] = ()

    def take(self, rows: Array | slice) -> "ParsedPartition":
        return replace(
            self,
            sources=self.sources[rows],
            targets=self.targets[rows],
            layers=Coded(self.layers.values, self.layers.codes[rows]),
            times=self.times and Coded(self.times.values, self.times.codes[rows]),
            ends=None if self.ends is None else self.ends[rows],
            weights=None if self.weights is None else self.weights[rows],
            stops_short=None if self.stops_short is None else self.stops_short[rows],
            directions=None if self.directions is None else self.directions[rows],
            exact_times=self.exact_times
            and Coded(self.exact_times.values, self.exact_times.codes[rows]),
        )

    def __sizeof__(self) -> int:
        return int(self.nodes.nbytes) + len(self.sources) * (12 if self.weights is None else 20)


def parse(rows: RawPartition, options: ReadOptions) -> ParsedPartition:
    table, wide, count = rows.table, rows.layer_weights, rows.table.num_rows
    layers = _layers(rows)
    _try_first_times(rows, options)
    nodes = coded_labels([table["source"], table["target"]], rows.padded, "source" in rows.floats)
    skipped, missing = find_missing(rows, nodes, layers, options)
    tally = Counter(rows=count + rows.filtered, filtered=rows.filtered, missing=int(skipped.sum()))
    tally["footer"], locate = rows.footer, rows.locate
    if tally["missing"]:
        kept = np.flatnonzero(~skipped)
        table, wide = table.take(kept), None if wide is None else wide.take(kept)
        nodes, layers = used(nodes, np.concatenate([kept, kept + count])), used(layers, kept)
        locate = partial(place_among, locate, np.packbits(~skipped))
    if rows.family is not None:
        names = [f"{rows.family}/{layer}" for layer in layers.values.to_pylist()]
        layers = Coded(pa.array(names, TEXT), layers.codes)
    times = exact_times = ends = outer_times = weights = None
    if "time" not in table.column_names:
        tally["timeless"] = table.num_rows
    elif table.num_rows:
        times, exact_times, ends, outer_times = _times(table, options, locate)
    weigh = partial(_weights, options=options, locate=locate)
    if "weight" in table.column_names:
        weights = weigh(table["weight"], empty=1.0)
    sources, targets = np.split(nodes.codes, 2)
    parsed = ParsedPartition(
        nodes.values, sources, targets, layers, times, ends, weights, outer_times, tally, missing
    )
    ordered = tuple(layers.values.to_pylist()) if rows.orders_layers else ()
    parsed = replace(parsed, exact_times=exact_times, ordered_layers=ordered)
    if "direction" in table.column_names:
        directions = directions_of(table["direction"], locate)
        with_arcs = layers.values.take(pd.unique(layers.codes[directions == Direction.ARC]))
        parsed = replace(
            parsed, directions=directions, directed_layers=tuple(with_arcs.to_pylist())
        )
    if ends is not None and options.period is None:
        parsed = replace(parsed, stops_short=_leaves_out_end(table, options) & (ends >= 0))
    if "target_layer" in table.column_names:
        parsed = parsed.take(_within_layers(replace(rows, table=table), parsed, locate))
        weights = parsed.weights
    if wide is not None:
        columns = [_blanked(column, options) for column in wide.columns]
        parsed = _stacked(parsed, wide.column_names, [weigh(each, empty=0.0) for each in columns])
    elif weights is not None and not weights.all():
        tally["weightless"] = int((weights == 0).sum())
        parsed = parsed.take(weights > 0)
    if not options.self_loops:
        tally["loops"] = int((parsed.sources == parsed.targets).sum())
        parsed = parsed.take(parsed.sources != parsed.targets)
    tally["kept"] = len(parsed.sources)
    tally["unended"] = 0 if parsed.ends is None else int((parsed.ends < 0).sum())
    return _sampled(parsed)


def _sampled(part: ParsedPartition) -> ParsedPartition:
    nodes = label_hashes(part.nodes)
    times = part.exact_times or Coded(np.zeros(1), np.zeros(len(part.sources), np.int32))
    layers = label_hashes(part.layers.values), part.layers.codes
    ends = nodes, part.sources, part.targets
    sample = sample_rows(ends, layers, (as_floats(times.values), times.codes), part.weights)
    return replace(
        part, exact_times=None, sample=sample, node_count=NodeCount.of(part.nodes, nodes)
    )


def _within_layers(
    rows: RawPartition, parsed: ParsedPartition, locate: Callable[[int], str]
) -> Bools:
    """The rows that end in the layer where they start. The others are counted."""
    columns = [rows.table["layer"], rows.table["target_layer"]]
    layers, codes = coded_labels(columns, rows.padded, "layer" in rows.floats)
    own, other = np.split(codes, 2)
    is_empty = np.asarray(pc.equal(layers.cast(TEXT).fill_null(""), ""))[other]
    if is_empty.any():
        raise InputError(f"{locate(int(is_empty.argmax()))}: the target's layer is empty. Mend it.")
    is_coupling = (parsed.sources == parsed.targets)[own != other]
    parsed.tally.update(couplings=int(is_coupling.sum()), crossing=int((~is_coupling).sum()))
    return np.asarray(own == other)


def _leaves_out_end(table: pa.Table, options: ReadOptions) -> Bools:
    """By row. A format that says so for each interval gives the column ``end_included``."""
    if "end_included" in table.column_names:
        return ~np.asarray(table["end_included"], bool)
    return np.full(table.num_rows, not options.end_included)


def _just_before(times: Array, period: Period) -> Array:
    """Earlier by so little that only a period's very start moves to another period."""
    if times.dtype.kind == "M":
        return times - np.timedelta64(1, "us")
    is_whole = times.dtype.kind == "i" and isinstance(period, int)
    return times - (1 if is_whole or isinstance(period, str) else period * 1e-6)


def check_layer_count(layers: pa.Array, name: str) -> None:
    if len(layers) > MAX_LAYERS:
        raise LimitError(
            f"{name}: there are at least {len(layers):,} layers, such as {layers[0].as_py()!r}, "
            f"and the limit is {MAX_LAYERS:,}. Is the layer column really a time or an id?"
        )


def _layers(rows: RawPartition) -> Coded:
    if "layer" not in rows.table.column_names:
        return Coded(pa.array([DEFAULT_LAYER], TEXT), np.zeros(rows.table.num_rows, np.int32))
    # The first rows are tried alone, which refuses a column of ids before it fills the memory.
    for count in sorted({min(4 * MAX_LAYERS, rows.table.num_rows), rows.table.num_rows}):
        layers = coded_labels([rows.table["layer"][:count]], rows.padded, "layer" in rows.floats)
        check_layer_count(layers.values, "The table")
    return narrowed(layers)


def _blanked(column: pa.ChunkedArray, options: ReadOptions) -> pa.ChunkedArray:
    """A layer's column, without the values that are said to be missing."""
    if not options.missing:
        return column
    is_missing = pc.is_in(texts_of(column), pa.array(map(str, options.missing), TEXT))
    return pc.if_else(is_missing, None, column)


def _stacked(parsed: ParsedPartition, names: list[str], weights: list[Floats]) -> ParsedPartition:
    """One row for each layer in which a row has a weight."""
    rows = [np.flatnonzero(column) for column in weights]
    codes = np.repeat(np.arange(len(rows), dtype=np.int32), [len(own) for own in rows])
    parsed.tally["weightless"] = int((~np.any(weights, axis=0)).sum())
    return replace(
        parsed.take(np.concatenate(rows)),
        layers=Coded(pa.array(names, TEXT), codes),
        weights=np.concatenate([column[own] for column, own in zip(weights, rows, strict=True)]),
    )


def _times(
    table: pa.Table, options: ReadOptions, locate: Callable[[int], str]
) -> tuple[Coded, Coded, Ints | None, Array]:
    """The rows' snapshots, exact times and ends, and the outer times."""
    column, count, ended = table["time"], table.num_rows, np.empty(0, np.int64)
    if "end" in table.column_names:
        open_ended = pa.array(["", *_FOR_EVER, *map(str, options.missing or ())], TEXT)
        ended = np.flatnonzero(~np.asarray(pc.is_in(texts_of(table["end"]), open_ended)))
        parts = [column, table["end"].take(ended)]
        parts = parts if parts[0].type == parts[1].type else list(map(texts_of, parts))
        column = pa.chunked_array([chunk for part in parts for chunk in part.chunks])
    values, codes = _distinct_times(column)

    def place(value: int) -> str:
        row = int((codes == value).argmax())
        return locate(row if row < count else int(ended[row - count]))

    times = parse_times(values, options, place)
    backward = times[codes[count:]] < times[codes[ended]]
    if backward.any():
        raise InputError(
            f"{locate(int(ended[backward.argmax()]))}: the interval ends before it starts. Mend it."
        )
    if options.period is not None and (short := _leaves_out_end(table, options)[ended]).any():
        starts, stops = np.split(times[codes], [count])
        earlier = np.maximum(_just_before(stops, options.period), starts[ended])
        times = np.concatenate([starts, np.where(short, earlier, stops)])
        codes = np.arange(len(times))
    exact, outer_times = Coded(times, codes[:count]), outer_times_by_period(times, options.period)
    if options.period is None:
        snapshot_of, times = pd.factorize(times, size_hint=_USUAL_SNAPSHOTS)
    else:
        snapshot_of, numbers = pd.factorize(
            period_numbers(times, options.period), size_hint=_USUAL_SNAPSHOTS
        )
        times = period_starts(numbers, options.period)
    check_snapshot_count(outer_times, options.period)
    codes = snapshot_of.astype(np.int32)[codes]
    ends = None
    if "end" in table.column_names:
        ends = np.full(count, -1, np.int32)
        ends[ended] = codes[count:]
    return narrowed(Coded(times, codes[:count])), exact, ends, outer_times


def _try_first_times(rows: RawPartition, options: ReadOptions) -> None:
    """Refuse timestamps without a period before the labels fill the memory."""
    table, count = rows.table, 2 * MAX_SNAPSHOTS
    is_at_risk = options.period is None and "time" in table.column_names and len(table) > count
    if is_at_risk and seldom_repeats(table["time"]):
        with suppress(InputError):  # A row at fault may be one to skip.
            _times(table[:count], options, str)


def _distinct_times(column: pa.ChunkedArray) -> Coded:
    """Timestamps seldom repeat, so looking for their repeats would cost more than it saves."""
    if not seldom_repeats(column):
        return distinct(column)
    return Coded(column, np.arange(len(column), dtype=np.int32))


def _weights(
    column: pa.ChunkedArray,
    *,
    empty: float,
    options: ReadOptions,
    locate: Callable[[int], str],
) -> Floats:
    weights = parse_numbers(column, locate, empty=empty, decimal=options.decimal)
    invalid = ~(np.isfinite(weights) & (weights >= 0))
    if invalid.any():
        row = int(invalid.argmax())
        value, cure = column[row].as_py(), "Mend it"
        if weights[row] < 0:
            cure += ", or put negative ties in a layer of their own"
        elif isinstance(value, str):
            cure += f", or skip it with missing=[{value!r}] (--missing)"
        raise InputError(
            f"{locate(row)}: the weight {value!r} is not a finite number of 0 or more. {cure}.",
            "weight",
        )
    return weights
