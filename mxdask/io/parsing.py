"""Checking one partition of rows, and replacing its labels by small codes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.errors import InputError
from mxdask.io.edge_table import ReadOptions, Rows
from mxdask.io.labels import TEXT, normalised
from mxdask.io.times import parse_times
from mxdask.network.timeline import fringe_of, period_numbers, period_starts

DEFAULT_LAYER = "edges"
_AMBIGUOUS = ("NA", "NULL")


class Coded(NamedTuple):
    """A column whose row r has the value ``values[codes[r]]``."""

    values: pa.Array | Array
    codes: Ints


class Gap(NamedTuple):
    """Rows that lack a label, or may: the first one's place, role and text, and how many."""

    place: str
    role: str
    text: str
    rows: int


@dataclass(frozen=True)
class Parsed:
    nodes: pa.Array
    sources: Ints
    targets: Ints
    layers: Coded
    times: Coded | None  # With a period, the values are the periods' starts.
    weights: Floats | None
    fringe: Array | None  # Of the times as written.
    tally: Counter[str]  # Rows read, and rows that make no edge, by cause.
    gap: Gap | None

    def take(self, rows: Array | slice) -> "Parsed":
        return replace(
            self,
            sources=self.sources[rows],
            targets=self.targets[rows],
            layers=Coded(self.layers.values, self.layers.codes[rows]),
            times=self.times and Coded(self.times.values, self.times.codes[rows]),
            weights=None if self.weights is None else self.weights[rows],
        )

    def __sizeof__(self) -> int:
        return int(self.nodes.nbytes) + len(self.sources) * (16 if self.weights is None else 24)


def parse(rows: Rows, options: ReadOptions) -> Parsed:
    table, count = rows.table, rows.table.num_rows
    nodes = _coded(table["source"], table["target"])
    layers = Coded(pa.array([DEFAULT_LAYER], TEXT), np.zeros(count, np.int32))
    if "layer" in table.column_names:
        layers = _coded(table["layer"])
    skipped, gap = _find_gaps(rows, nodes, layers, options)
    tally = Counter(rows=count, missing=int(skipped.sum()))
    locate = rows.locate
    if skipped.any():
        kept = np.flatnonzero(~skipped)
        table = table.take(kept)
        nodes, layers = used(nodes, np.concatenate([kept, kept + count])), used(layers, kept)
        locate = lambda row: rows.locate(int(kept[row]))  # noqa: E731
    sources, targets = np.split(nodes.codes, 2)
    times = fringe = weights = None
    if "time" in table.column_names and table.num_rows:
        times, fringe = _times(table["time"], options, locate)
    if "weight" in table.column_names:
        weights = _weights(table["weight"], locate)
    parsed = Parsed(nodes.values, sources, targets, layers, times, weights, fringe, tally, gap)
    if weights is not None and not weights.all():
        tally["weightless"] = int((weights == 0).sum())
        parsed = parsed.take(weights > 0)
    if not options.self_loops:
        tally["loops"] = int((parsed.sources == parsed.targets).sum())
        parsed = parsed.take(parsed.sources != parsed.targets)
    return parsed


def used(column: Coded, rows: Array | slice) -> Coded:
    """Some rows, with only the values that they use."""
    codes, kept = pd.factorize(column.codes[rows])
    return Coded(column.values.take(kept), codes.astype(np.int32))


def _distinct(column: pa.ChunkedArray) -> Coded:
    """The values come in the order of their first rows."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        column = column.cast(TEXT)
    encoded = pc.dictionary_encode(column, null_encoding="encode")
    if not len(encoded):
        return Coded(pa.array([], column.type), np.empty(0, np.int32))
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return Coded(encoded.chunks[-1].dictionary, codes)


def _coded(*columns: pa.ChunkedArray) -> Coded:
    chunks = [chunk for column in columns for chunk in column.chunks]
    if len({column.type for column in columns}) > 1:
        chunks = [normalised(chunk).cast(TEXT) for chunk in chunks]
    values, codes = _distinct(pa.chunked_array(chunks, None if chunks else TEXT))
    return Coded(normalised(values), codes)


def _find_gaps(
    rows: Rows, nodes: Coded, layers: Coded, options: ReadOptions
) -> tuple[Bools, Gap | None]:
    """The rows to leave out, and among them those that the user has not said to skip."""
    count = rows.table.num_rows
    allowed = [str(text) for text in options.missing or ()]
    suspect = ["", *allowed, *(_AMBIGUOUS if rows.from_text and options.missing is None else ())]
    skipped, excused = np.zeros(count, bool), np.zeros(count, bool)
    columns = []
    for roles, (values, codes) in ((("source", "target"), nodes), (("layer",), layers)):
        if values.type != TEXT and not values.null_count and not allowed:
            continue
        texts = values.cast(TEXT).fill_null("")
        is_gap = pc.is_in(texts, pa.array(suspect, TEXT)).to_numpy(zero_copy_only=False)
        if is_gap.any():
            is_allowed = pc.is_in(texts, pa.array(allowed, TEXT)).to_numpy(zero_copy_only=False)
            for role, own in zip(roles, np.split(codes, len(roles)), strict=True):
                skipped |= is_gap[own]
                excused |= is_allowed[own]
                columns.append((role, texts, own, is_gap))
    refused = np.flatnonzero(skipped & ~excused)
    if not len(refused):
        return skipped, None
    row = int(refused[0])
    role, text = next((r, t[own[row]].as_py()) for r, t, own, gap in columns if gap[own[row]])
    return skipped, Gap(rows.locate(row), role, text, len(refused))


def _times(
    column: pa.ChunkedArray, options: ReadOptions, locate: Callable[[int], str]
) -> tuple[Coded, Array]:
    values, codes = _distinct(column)
    times = parse_times(values, options, lambda value: locate(int((codes == value).argmax())))
    fringe = fringe_of(times)
    if options.period is not None:
        period_of, numbers = pd.factorize(period_numbers(times, options.period))
        times, codes = period_starts(numbers, options.period), period_of.astype(np.int32)[codes]
    return Coded(times, codes), fringe


def _weights(column: pa.ChunkedArray, locate: Callable[[int], str]) -> Floats:
    """A row with no weight counts 1."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = pc.if_else(pc.equal(column, ""), None, column)
    try:
        weights: Floats = column.cast(pa.float64(), safe=False).fill_null(1.0).to_numpy()
    except pa.ArrowException:
        texts = column.cast(TEXT).fill_null("1").to_pandas()
        weights = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    invalid = ~(np.isfinite(weights) & (weights >= 0))
    if invalid.any():
        row = int(invalid.argmax())
        raise InputError(
            f"{locate(row)}: the weight {column[row].as_py()!r} is not a finite number of 0 or "
            "more. Mend it, or put negative ties in a layer of their own."
        )
    return weights
