"""From an edge table to a network. Only labels and a sample of rows reach the client."""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools
from mxdask.checks import LabelFinder, as_list
from mxdask.errors import InputError, LimitError, NoRowsError, OptionError
from mxdask.execution.scheduler import active_client, compute, in_process
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, combine, inline, task
from mxdask.filesystems import shown
from mxdask.io.files import absolute
from mxdask.io.ingest import labels
from mxdask.io.ingest.dictionary_encoding import Coded, used
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.factorizing import sorted_labels
from mxdask.io.ingest.memory import check_nodes, check_partitions
from mxdask.io.ingest.missing_values import MissingRows
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.partitions import ParsedPartition, check_layer_count
from mxdask.io.ingest.settling import parsed_partitions
from mxdask.io.ingest.shuffle import Vocabulary, sorted_blocks
from mxdask.io.ingest.times import may_be_serial_dates, parse_times
from mxdask.kernels.edges.keys import MAX_NODES
from mxdask.network import row_samples
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.origin import IfPresent, Origin, Reading, Rows
from mxdask.network.row_samples import RowSample, as_floats
from mxdask.network.timeline import Period, Timeline, outer_times_by_period

_SAMPLES_PER_BLOCK = 512
_FOR_DATES = ("time_format", "day_first", "timezone")


class _Survey(NamedTuple):
    """What partitions hold, small enough to merge and send to the client."""

    nodes: pa.Array
    layers: pa.Array
    times: Array | None  # The distinct ones, or with a period just each one's outer ones.
    samples: list[tuple[ParsedPartition, float]]  # A few rows, and how many rows each stands for.
    tally: Counter[str]
    missing: MissingRows | None
    row_sample: RowSample
    directed_layers: Sequence[Any]
    ordered_layers: Sequence[Any]


def ingest(table: EdgeTable, options: ReadOptions) -> Layout:
    with nullcontext() if table.on_cluster else in_process():
        settings = replace(options, nodes=None, node_table=None, node_name=None)  # Not for workers.
        check_partitions(table.size, table.name)
        parts, how, decided = parsed_partitions(table.partitions, settings)
        if active_client() is not None:
            counts = [task("count-nodes", attrgetter("node_count"), part) for part in parts]
            check_nodes(compute(counts), table.name)
        stride = max(setting("block-edges") // _SAMPLES_PER_BLOCK, 1)
        surveys = [task("collect-labels", _survey, part, stride) for part in parts]
        merge = partial(_merged, period=options.period)
        (survey,) = compute([combine("collect-labels", merge, surveys)])
        if survey.missing is not None:
            raise survey.missing.refusal()
        pa.default_memory_pool().release_unused()  # It would keep what the rows' text took.
        vocabulary = _vocabulary(table, survey, options)
        layers = labels.as_index(vocabulary.layers, "layer")
        directed = _directed(layers, [*table.directed_layers, *survey.directed_layers], options)
        if directed.any():
            as_arcs = partial(_as_arcs, directed=vocabulary.layers.filter(directed))
            parts = [inline(as_arcs, part) for part in parts]
            survey = survey._replace(samples=[(as_arcs(own), mass) for own, mass in survey.samples])
        chunks, runs, both_ways = sorted_blocks(parts, survey.samples, vocabulary, directed)
        nodes = labels.as_index(vocabulary.nodes, "node")
        lasting = None
        if survey.tally["unended"]:
            static = Layout(nodes, layers, directed, Timeline.static(), [], runs[:0])
            lasting = _with_unended_rows(static, parts, survey, vocabulary)
    attributes = table.attributes
    if attributes is not None:
        declared = labels.normalised(labels.label_array(attributes.index))
        positions = labels.positions_in(vocabulary.nodes, declared)
        attributes = attributes.set_axis(nodes[positions]).reindex(nodes)
    notes = (
        *how,
        *table.notes,
        *_notes(survey.tally, both_ways, directed),
        *_doubts(vocabulary, options),
    )
    origin = _origin(table, replace(options, **decided), survey, vocabulary)
    return Layout(
        nodes,
        layers,
        directed,
        vocabulary.timeline,
        chunks,
        runs,
        attributes=attributes,
        notes=notes,
        origin=replace(origin, lasting=lasting),
    )


def _origin(
    table: EdgeTable, options: ReadOptions, survey: _Survey, vocabulary: Vocabulary
) -> Origin:
    timeline = vocabulary.timeline
    rows = Rows(
        survey.tally["kept"],
        None if table.networks else survey.row_sample,
        timeline.outer_times if survey.times is None else survey.times,
        label_hashes(_declared(options.nodes or (), "node")),
        label_hashes(vocabulary.layers),
        as_floats(timeline.labels.to_numpy()),
    )
    origins = [layout.origin for layout in table.networks if layout.origin]
    return Origin(
        partial(Rows, *rows),
        layer=np.arange(len(vocabulary.layers)),
        time=np.arange(len(timeline)),
        files=[shown(absolute(path)) for path in table.paths],
        reading=Reading(options.record(), table.role_columns),
        header=list(map(str, table.columns)),
        stores={path: state for origin in origins for path, state in origin.stores.items()},
    )


def _as_arcs(part: ParsedPartition, directed: pa.Array) -> ParsedPartition:
    """In the ``directed`` layers, a row that is said to be undirected runs both ways."""
    if part.directions is None:
        return part
    inside = pc.is_in(part.layers.values.cast(labels.TEXT), directed.cast(labels.TEXT))
    is_edge = (part.directions == Direction.EDGE) & (part.sources != part.targets)
    twice = np.flatnonzero(is_edge & np.asarray(inside)[part.layers.codes])
    if not len(twice):
        return part
    return replace(
        part.take(np.append(np.arange(len(is_edge)), twice)),
        sources=np.append(part.sources, part.targets[twice]),
        targets=np.append(part.targets, part.sources[twice]),
    )


def _with_unended_rows(
    static: Layout, parts: list[Task], survey: _Survey, vocabulary: Vocabulary
) -> Layout:
    """The edges of the intervals that have no end, which a store carries into later snapshots."""
    chunks, runs, _ = sorted_blocks(
        [inline(_unended, part) for part in parts],
        [(_unended(sample), mass) for sample, mass in survey.samples],
        vocabulary._replace(timeline=static.timeline),
        static.directed,
    )
    return replace(static, chunks=chunks, runs=runs)


def _unended(part: ParsedPartition) -> ParsedPartition:
    return replace(part.take(slice(0) if part.ends is None else part.ends < 0), times=None)


def _survey(part: ParsedPartition, stride: int) -> _Survey:
    rows = len(part.sources)
    sample = part.take(np.random.default_rng(rows).integers(max(rows, 1), size=-(-rows // stride)))
    nodes = used(Coded(part.nodes, np.concatenate([sample.sources, sample.targets])), slice(None))
    sources, targets = np.split(nodes.codes, 2)
    sample = replace(sample, nodes=nodes.values, sources=sources, targets=targets)
    sample = replace(sample, missing=None, outer_times=None, sample=None, node_count=None)
    samples = [(sample, rows / len(sources))] if rows else []
    assert part.sample is not None
    found = part.nodes, part.layers.values, part.outer_times
    stated = part.directed_layers, part.ordered_layers
    return _Survey(*found, samples, part.tally, part.missing, part.sample, *stated)


def _merged(surveys: list[_Survey], period: Period | None) -> _Survey:
    missing = [survey.missing for survey in surveys if survey.missing]
    return _Survey(
        labels.union([survey.nodes for survey in surveys]),
        labels.union([survey.layers for survey in surveys]),
        _all_times([survey.times for survey in surveys], period),
        [sample for survey in surveys for sample in survey.samples],
        sum((survey.tally for survey in surveys), Counter()),
        missing[0]._replace(rows=sum(each.rows for each in missing)) if missing else None,
        row_samples.merged([survey.row_sample for survey in surveys]),
        list(dict.fromkeys(layer for survey in surveys for layer in survey.directed_layers)),
        list(dict.fromkeys(layer for survey in surveys for layer in survey.ordered_layers)),
    )


def _all_times(parts: list[Array | None], period: Period | None) -> Array | None:
    known = [times for times in parts if times is not None]
    if not known:
        return None
    if len({times.dtype.kind == "M" for times in known}) > 1:
        raise InputError("Some times are dates and some are numbers. Write them all one way.")
    return outer_times_by_period(np.concatenate(known), period)


def _declared(values: Any, kind: str) -> pa.Array:
    declared = labels.normalised(labels.label_array(values))
    if declared.null_count:
        raise InputError(f"A declared {kind} has no label. Remove the None or NaN.")
    return declared


def _vocabulary(table: EdgeTable, survey: _Survey, options: ReadOptions) -> Vocabulary:
    declared = [table.nodes, () if options.nodes is None else options.nodes]
    if table.attributes is not None:
        declared.append(table.attributes.index)
    extra = [_declared(values, "node") for values in declared if len(values)]
    nodes = labels.union([survey.nodes, *extra]) if extra else survey.nodes
    _refuse_empty(table, len(nodes), survey.tally)
    found = labels.settled(survey.layers).sort()
    ordered = (_declared(own, "layer") for own in (table.layers, survey.ordered_layers))
    layers = labels.settled(labels.union([*ordered, found]))
    check_layer_count(layers, table.name)
    if len(nodes) > MAX_NODES:
        raise LimitError(f"{table.name} has {len(nodes):,} nodes; the limit is {MAX_NODES:,}.")
    return Vocabulary(
        sorted_labels(labels.settled(nodes)), layers, _timeline(table, survey, options)
    )


def _refuse_empty(table: EdgeTable, nodes: int, tally: Counter[str]) -> None:
    if nodes and (tally["rows"] > tally["missing"] + tally["filtered"] or len(table.layers)):
        return
    if tally["filtered"] and not tally["missing"]:
        raise NoRowsError(f"{table.name} has no rows that meet the condition. Check where.")
    skipped = " once the missing values are skipped" if tally["missing"] else ""
    raise NoRowsError(f"{table.name} has no rows{skipped}. Give at least one edge.")


def _timeline(table: EdgeTable, survey: _Survey, options: ReadOptions) -> Timeline:
    declared = None
    if len(table.times):
        declared = parse_times(labels.label_array(table.times), options, lambda _: table.name)
    times = _all_times([survey.times, declared], options.period)
    if times is not None:
        if survey.tally["timeless"]:
            raise InputError(
                f"{table.name} has times in some parts and not in others. Give all of them times, "
                "or read the timed ones first and aggregate('time')."
            )
        zone = options.timezone if times.dtype.kind == "M" and options.timezone != "UTC" else None
        return Timeline.covering(times, options.period, zone)
    for name in options.given():
        if name == "period" or (name in _FOR_DATES and options.where is None):
            raise OptionError(
                f"{name} needs times, and {table.name} has none. Name the time column.", name
            )
    return Timeline.static()


def _directed(layers: pd.Index, stated: list[Any], options: ReadOptions) -> Bools:
    if isinstance(options.directed, bool):
        return np.full(len(layers), options.directed)
    named = as_list(stated if options.directed is None else options.directed)
    absent = {label for label in named if isinstance(label, IfPresent)} - set(map(str, layers))
    finder, directed = LabelFinder("layer", layers.tolist()), np.zeros(len(layers), bool)
    try:
        directed[[finder.position(label) for label in named if label not in absent]] = True
    except OptionError as error:
        raise OptionError(f"directed: {error}", "directed") from None
    return directed


def _notes(tally: Counter[str], both_ways: int, directed: Bools) -> list[str]:
    meaning = " In a directed layer, each is two arcs."
    if not directed.any():
        meaning = " Each is one edge, with the weights added. To keep them apart, pass directed."
    findings = [
        (tally["footer"], "Rows of totals or notes skipped below the table: {:,}."),
        (tally["filtered"], "Rows left out by where: {:,}."),
        (tally["missing"], "Rows skipped for a missing value: {:,}."),
        (tally["weightless"], "Rows of weight 0, which declare nodes and add no edge: {:,}."),
        (
            tally["crossing"],
            "Links between different nodes in different layers, which are not multiplex edges and "
            "are left out: {:,}.",
        ),
        (
            tally["couplings"],
            "Links from a node to itself in another layer, which a multiplex implies: {:,}.",
        ),
        (tally["loops"], "Self-loops left out: {:,}."),
        (both_ways, "Edges listed both ways in the input: {:,}." + meaning),
    ]
    return [sentence.format(count) for count, sentence in findings if count]


def _doubts(vocabulary: Vocabulary, options: ReadOptions) -> list[str]:
    """What only the user can settle. Each is also a warning."""
    doubts = [
        *labels.doubts_about("nodes", vocabulary.nodes),
        *labels.doubts_about("layers", vocabulary.layers),
    ]
    times = vocabulary.timeline.labels
    is_bare = options.time_format is None and times.dtype.kind in "if"
    if is_bare and may_be_serial_dates(times[0], times[-1]):
        doubts.append(
            "The times are kept as numbers. If they are a spreadsheet's dates, pass "
            "time_format='excel'."
        )
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return doubts
