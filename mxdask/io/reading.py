"""``mx.read``: choose the reader, and build the network from its edge table."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import pandas as pd
import pyarrow as pa

from mxdask.errors import InputError, NoRowsError
from mxdask.execution.scheduler import in_process
from mxdask.execution.settings import setting
from mxdask.filesystems import is_in_memory, shown
from mxdask.io import files
from mxdask.io.formats.attributed import read_networkx
from mxdask.io.formats.detection import EDGE_ATTRIBUTES, PARTICULAR, read_format, refuse, with_only
from mxdask.io.formats.exported_tables import as_exported
from mxdask.io.formats.gephi import with_directions
from mxdask.io.formats.matrices import frame_matrix, table_or_matrix
from mxdask.io.formats.sidecars import without_sidecars
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions, with_keywords_of
from mxdask.io.ingest.pipeline import ingest
from mxdask.io.postprocessing import POSTPROCESSING_OPTIONS, postprocessed, with_record_of
from mxdask.io.sources.delimited import read_delimited
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES, read_excel
from mxdask.io.sources.frames import read_dask_frame, read_frame
from mxdask.io.sources.graphs import (
    check_attributes,
    has_attribute,
    is_graph,
    is_layer,
    read_graphs,
)
from mxdask.io.sources.joining import as_layer, check_alike, is_yearly, joined, network_table
from mxdask.io.sources.parquet import PARQUET_SUFFIXES, read_parquet
from mxdask.io.sources.records import read_json_lines, read_stata
from mxdask.multiplex import Multiplex
from mxdask.store import is_store, open_store

_TABLE_READERS = {
    **dict.fromkeys(PARQUET_SUFFIXES, read_parquet),
    **dict.fromkeys(WORKBOOK_SUFFIXES, read_excel),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
    ".dta": read_stata,
}


@with_keywords_of(ReadOptions)
def read(data: Any, options: ReadOptions) -> Multiplex:
    """Read a multiplex network. An edge runs from source to target, and repeats add their weights.

    Args:
        data: A path, URL or glob, or a list of them; a store; a pandas, Dask or Arrow table; a
            networkx graph; or a dict from layer, or from (time, layer), to any of these, a
            ``Multiplex``, a SciPy matrix (row = source) or a list of edges.
        source: The column of sources, by name or by position from 0. Columns called source,
            target, layer, time and weight, or by their usual synonyms, are found unaided. To
            leave such a column unused, give an empty name.
        target: The column of targets.
        layer: The column of layers.
        time: The column of times, or of the starts of intervals.
        weight: The column of weights. Weight 0 declares the nodes and adds no edge.
        period: The length of a snapshot: year, quarter, month, week, day, hour, or a number for
            numeric times. By default each distinct time is a snapshot.
        directed: Whether the layers are directed, or the names of those that are. By default,
            what the format says, else undirected.
        nodes: Labels to include even if they have no edge. For matrices with as many rows, the
            rows' labels.
        node_table: The nodes' attributes: a table, or its file, whose first column holds the nodes.
        node_name: The column of ``node_table`` whose values become the nodes' labels.
        header: Whether the first row of a text file or a sheet names the columns.
        missing: Skip and count the rows with one of these texts as a node, layer, time or weight.
        self_loops: Whether to keep edges from a node to itself.
        timezone: The zone in which times that carry a zone, and Unix times, are put into periods.
        end: The column of the ends of intervals. A row is in every snapshot from its time to its
            end, both included; with an empty end, to the last.
        end_included: Whether an interval still holds at its end. In statnet's spells, it does not.
        target_layer: The column of the targets' layers, if ``layer`` is the sources'. Links between
            layers are counted and left out. Beside layer_from, layer_to is found unaided.
        direction: A column that says Directed or Undirected. Gephi's Type is found unaided.
        layer_columns: Columns that each hold one layer's weights, or 0 and 1. A name may have a
            wildcard, as in ``atop_*``.
        layer_per_file: Whether each file is a layer, named after it.
        layer_groups: Add up layers: a mapping from layer to group, or a file with these two
            columns. Other layers keep their names.
        layer_prefix: Add up the layers whose names share this many first characters.
        where: Keep the rows that meet a condition, such as ``year >= 2000 and kind != 'visit'``.
            It is parsed, and never run as code.
        min_weight: Keep the edges whose weight in a snapshot, with repeats added, is at least this.
        time_format: How times are written: unix, unix-ms, unix-us, unix-ns, excel, excel-1904, or
            a pattern such as ``%d/%m/%y``. The usual spellings need none.
        day_first: Whether 03/04/2020 is in April, if no other date settles it.
        decimal: The decimal mark, a point or a comma, if the numbers do not settle it.
        separator: What is between a text file's cells: a character, tab or space. Found unaided.
        quoted: Whether quotes around a cell enclose it, or are part of its text.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet of a workbook, or several to make each a layer.

    >>> import mxdask as mx, pandas as pd
    >>> table = pd.DataFrame({"from": ["a", "b"], "to": "c", "date": ["2020-01-01", "2022-12-31"]})
    >>> mx.read(table, period="year").times.year.tolist()
    [2020, 2021, 2022]
    """
    if isinstance(data, list | tuple) and len(data) == 1 and _is_path(data[0]):
        data = data[0]
    if _is_path(data) and not files.is_remote_pattern(os.fspath(data)) and is_store(data):
        data = Multiplex(open_store(os.fspath(data)))
    if isinstance(data, Multiplex):
        unfit = set(options.given()) - {"period", *POSTPROCESSING_OPTIONS}
        refuse(unfit, options, "a network that is read already, such as a store")
        net = data if options.period is None else data.resample(options.period)
        return with_record_of(postprocessed(net, options), options)
    table = _edge_table(data, options, "The table")
    if options.period is None and is_yearly(table):
        options = replace(options, period="year")
    refuse(table.unfit, options, "this input")
    if table.size > setting("partition-rows"):
        table.on_cluster = True
    with nullcontext() if table.on_cluster else in_process():
        layout = ingest(table, options)
        stated = table.timeline
        is_fit = stated is not None and options.period in (None, stated.period)
        if stated is not None and is_fit and stated.labels.equals(layout.timeline.labels):
            layout = replace(layout, timeline=stated)
        return postprocessed(_in_order_of(data, Multiplex(layout)), options)


def _in_order_of(data: Any, net: Multiplex) -> Multiplex:
    """With the layers in the order of a dict's keys, also where only the rows name them."""
    if not isinstance(data, Mapping):
        return net
    keys = (key[1] if isinstance(key, tuple) and len(key) == 2 else key for key in data)
    places = {name: place for place, name in enumerate(dict.fromkeys(map(str, keys)))}
    names = (accumulate(str(layer).split("/"), "{}/{}".format) for layer in net.layers)
    ranks = pd.Index([max(places.get(key, 0) for key in prefixes) for prefixes in names])
    is_sorted = ranks.is_monotonic_increasing
    return net if is_sorted else net.sel(layer=net.layers[ranks.argsort(kind="stable")])


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _edge_table(data: Any, options: ReadOptions, name: str) -> EdgeTable:
    if is_graph(data):
        read_graph = partial(read_networkx, data, name="The graph")
        return with_only(EDGE_ATTRIBUTES, read_graph, options, "a graph")
    if matrix := frame_matrix(data, options):
        return replace(matrix, unfit=frozenset(PARTICULAR))
    if isinstance(data, pd.DataFrame | pa.Table):
        read_table = partial(read_frame, data, name=name)
        return with_directions(read_table, options, partial(read_frame, data[:1]))
    if _is_dask_frame(data):
        return with_directions(partial(read_dask_frame, data, name=name), options)
    if isinstance(data, Multiplex):
        return _from_network(data, options, name)
    if isinstance(data, Mapping):
        return _from_layers(data, options)
    items = list(data) if isinstance(data, list | tuple) else [data]
    if not items or not all(_is_path(item) or _is_table(item) for item in items):
        raise InputError(
            f"{name} cannot be read from {'this' if items else 'an empty'} {type(data).__name__}. "
            "Give a path, a table, or a dict of layers such as {'talk': graph}."
        )
    sources = [source for item in items for source in _sources(item)]
    if not all(map(_is_path, sources)):
        tables = [_edge_table(item, options, f"Table {i}") for i, item in enumerate(sources)]
    elif options.layer_per_file:
        return _layer_per_file(sources, options)
    else:
        paths = _each_once(sources)
        tables = [(_from_part if paths[1:] else _from_file)(path, options) for path in paths]
    check_alike(tables)
    return joined(tables, f"The input ({tables[0].name} and {len(tables) - 1:,} more)")


def _is_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame | pa.Table | Multiplex) or _is_dask_frame(value)


def _is_dask_frame(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def _sources(item: Any) -> list[Any]:
    if not _is_path(item):
        return [item]
    path = os.fspath(item)
    found = files.matches(path) or ([path] if is_store(path) else files.expand(path))
    return without_sidecars(found)


def _each_once(paths: list[Any]) -> list[str]:
    seen = set()
    for path in map(os.fspath, paths):
        if files.absolute(path) in seen:
            raise InputError(f"{shown(path)} is given twice, which would double its weights.")
        seen.add(files.absolute(path))
    return list(map(os.fspath, paths))


def _layer_per_file(paths: list[Any], options: ReadOptions) -> EdgeTable:
    by_name = {files.plain_name(path).stem: path for path in _each_once(paths)}
    if len(by_name) < len(paths):
        raise InputError("Two files have one name. Give a dict from layer to file.")
    return _from_layers(by_name, replace(options, layer_per_file=False))


def _from_part(path: str, options: ReadOptions) -> EdgeTable:
    """One file of several, which may be empty."""
    try:
        return _from_file(path, options)
    except NoRowsError:
        name = shown(path)
        nothing = read_frame(pa.table({"source": [], "target": []}), ReadOptions(), name)
        return EdgeTable(name, nothing.partitions, notes=[f"Skipped, as it is empty: {name}."])


def _from_file(path: str, options: ReadOptions) -> EdgeTable:
    if is_store(path):
        return _from_network(Multiplex(open_store(path)), options, shown(path))
    is_in_folder = isinstance(path, files.Member) and path.is_in_folder
    suffix = ".parquet" if is_in_folder else files.plain_name(path).suffix.lower()
    if suffix not in _TABLE_READERS and (network := read_format(path, options)):
        return replace(network, paths=[path])
    read_table = partial(_TABLE_READERS.get(suffix, read_delimited), path)
    text = None if suffix in _TABLE_READERS else path
    read_rows = partial(with_directions, read_table, options, text=text)
    may_be_matrix = text or suffix in WORKBOOK_SUFFIXES
    table = table_or_matrix(read_rows, path, options) if may_be_matrix else read_rows()
    table = as_exported(replace(table, paths=[path]), options)
    if is_in_memory(path):
        table.size = 0
    return table


def _from_network(net: Multiplex, options: ReadOptions, name: str) -> EdgeTable:
    refuse(["directed"], options, f"{name}, a network that is read already")
    # Numbers are left for the rows' parser, which takes 2020 for that year.
    is_years = options.period == "year" and not isinstance(net.times, pd.DatetimeIndex)
    if options.period is not None and net.times is not None and not is_years:
        net = net.resample(options.period)
    return network_table(net.layout, name)


def _from_layers(layers: Mapping[Any, Any], options: ReadOptions) -> EdgeTable:
    if all(map(is_layer, layers.values())):
        kind = "graphs, matrices or lists of edges"
        refuse(PARTICULAR.difference(EDGE_ATTRIBUTES), options, kind)
        check_attributes(layers.values(), options)
        if not any(_has_roles(value, options) for value in layers.values()):
            return read_graphs(layers, options)
    timed = all(isinstance(key, tuple) and len(key) == 2 for key in layers)
    tables = [_from_layer(key, value, timed, options) for key, value in layers.items()]
    return joined(tables, "The dict")


def _has_roles(data: Any, options: ReadOptions) -> bool:
    """Whether it is a graph whose edges have the layers or the times that the options name."""
    names = options.layer, options.time, options.end, options.target_layer
    return any(has_attribute(data, name) for name in names)


def _from_layer(key: Any, data: Any, timed: bool, options: ReadOptions) -> EdgeTable:
    if is_layer(data) and not _has_roles(data, options):
        return read_graphs({key: data}, options)
    time, layer = key if timed else (None, key)
    if isinstance(options.directed, Sequence):  # In the names that the input has for its layers.
        named = [str(name) for name in options.directed]
        own = [name.removeprefix(f"{layer}/") for name in named if name.startswith(f"{layer}/")]
        options = replace(options, directed=str(layer) in named or own)
    return as_layer(_edge_table(data, options, f"Layer {key!r}"), layer, time)
