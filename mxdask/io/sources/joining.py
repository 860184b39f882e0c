"""Several inputs as one network: as parts of one table, or each as a layer."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.errors import InputError
from mxdask.execution.tasks import constant, inline
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import label_array
from mxdask.io.ingest.notation import Notation
from mxdask.io.sources.frames import row_place
from mxdask.network.edge_rows import EdgeRows, row_tasks
from mxdask.network.layout import Layout


def joined(tables: Sequence[EdgeTable], name: str) -> EdgeTable:
    if len(tables) == 1:
        return tables[0]

    def gathered(part: str) -> list[Any]:
        return list(dict.fromkeys(item for table in tables for item in getattr(table, part)))

    described = [table.attributes for table in tables if table.attributes is not None]
    return EdgeTable(
        name,
        [partition for table in tables for partition in table.partitions],
        any(table.on_cluster for table in tables),
        nodes=gathered("nodes"),
        layers=gathered("layers"),
        has_layers=any(table.has_layers for table in tables),
        times=_years_as_dates(gathered("times")),
        timeline=next((t.timeline for t in tables if t.timeline and t.timeline.period), None),
        directed_layers=gathered("directed_layers"),
        attributes=_all_attributes(described) if described else None,
        notes=gathered("notes"),
        paths=gathered("paths"),
        unfit=frozenset.intersection(*(table.unfit for table in tables)),
        columns=gathered("columns"),
        role_columns=dict(ChainMap(*(table.role_columns for table in tables))),
        networks=gathered("networks"),
        size=sum(table.size for table in tables),
    )


def _years_as_dates(times: list[Any]) -> list[Any]:
    if not any(isinstance(time, pd.Timestamp) for time in times):
        return times
    return [pd.Timestamp(t, 1, 1) if isinstance(t, int) and 999 < t < 3000 else t for t in times]


def is_yearly(table: EdgeTable) -> bool:
    """Whether a network by year is joined only to others whose times are years too."""
    if table.timeline is None or table.timeline.period != "year" or not len(table.times):
        return False
    return all(isinstance(t, pd.Timestamp) and t == pd.Timestamp(t.year, 1, 1) for t in table.times)


def _all_attributes(frames: list[pd.DataFrame]) -> pd.DataFrame:
    by_text = [frame.set_axis(frame.index.astype(str)) for frame in frames]
    return pd.concat(by_text).groupby(level=0, sort=False).first()


def check_alike(tables: Sequence[EdgeTable]) -> None:
    """Parts of one table must agree, or the rows of one would land in a layer of their own."""
    known = [(table.name, set(table.roles)) for table in tables if table.roles is not None]
    for name, roles in known:
        for role in sorted(roles ^ known[0][1]):
            has, lacks = (name, known[0][0]) if role in roles else (known[0][0], name)
            raise InputError(
                f"{has} has a {role} column, and {lacks} has none. Give the files the same "
                "columns, or make each a layer with layer_per_file=True (--layer-per-file)."
            )


def as_layer(table: EdgeTable, layer: Any, time: Any = None) -> EdgeTable:
    """The input as one layer. If it has layers of its own, they become ``layer/name``."""
    has_several = table.has_layers or len(table.layers) > 1
    has_own = has_several if table.roles is None else "layer" in table.roles
    if time is not None and (len(table.times) or "time" in (table.roles or ())):
        raise InputError(f"{table.name} has its own times. Give it a layer as its key, no time.")

    def renamed(layers: Sequence[Any]) -> list[Any]:
        return [f"{layer}/{own}" if has_own else layer for own in layers]

    keyed = dict.fromkeys(["layer"] if time is None else ["layer", "time"])
    return replace(
        table,
        partitions=[inline(_in_layer, rows, layer, has_own, time) for rows in table.partitions],
        layers=renamed(table.layers) if has_own else [layer],
        directed_layers=renamed(table.directed_layers),
        role_columns=table.role_columns and keyed | table.role_columns,
        times=table.times if time is None else [time],
        timeline=table.timeline if time is None else None,
    )


def _in_layer(rows: RawPartition, layer: Any, has_own: bool, time: Any) -> RawPartition:
    table, wide = rows.table, rows.layer_weights
    if time is not None:
        table = with_constant(table, "time", time)
    if wide is not None:
        wide = wide.rename_columns([f"{layer}/{own}" for own in wide.column_names])
    if not has_own:
        table = with_constant(table, "layer", layer)
    return replace(
        rows, table=table, layer_weights=wide, family=layer if has_own and wide is None else None
    )


def with_constant(table: pa.Table, role: str, value: Any) -> pa.Table:
    """The table with one value throughout a column."""
    codes = pa.array(np.zeros(len(table), np.int8))
    column = pa.DictionaryArray.from_arrays(codes, label_array([value]))
    return table.select([name for name in table.column_names if name != role]).append_column(
        role, column
    )


def network_table(layout: Layout, name: str) -> EdgeTable:
    """A network that is read already, as rows again."""
    nodes = label_array(layout.nodes)
    timed = layout.timeline.is_series
    times = layout.timeline.labels if timed else None
    labels = constant("labels", (nodes, layout.layers, times, layout.directed.astype(np.int8)))
    return EdgeTable(
        name,
        [inline(_labelled_rows, rows, labels, name) for rows in row_tasks(layout)],
        on_cluster=True,
        nodes=layout.nodes.tolist(),
        layers=layout.layers.tolist(),
        times=layout.timeline.labels.tolist() if timed else (),
        directed_layers=layout.layers[layout.directed].tolist(),
        attributes=layout.attributes,
        timeline=layout.timeline if timed else None,
        networks=[layout],
    )


def _labelled_rows(rows: EdgeRows, labels: tuple[Any, ...], name: str) -> RawPartition:
    nodes, layers, times, directions = labels
    columns = {
        "source": nodes.take(rows.sources),
        "target": nodes.take(rows.targets),
        "layer": label_array(layers).take(rows.layers),
        "direction": directions[rows.layers],
    }
    if times is not None:
        columns["time"] = label_array(times).take(rows.times)
    if (rows.weights != 1).any():
        columns["weight"] = rows.weights
    return RawPartition(pa.table(columns), partial(row_place, name, 0), notation=Notation(name))
