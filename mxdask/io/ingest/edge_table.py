"""What every reader produces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from mxdask.execution.tasks import Task
from mxdask.io.ingest.notation import UNSTATED, Notation
from mxdask.network.layout import Layout
from mxdask.network.timeline import Timeline

ROLES = ("source", "target", "layer", "time", "end", "weight", "target_layer", "direction")


@dataclass(frozen=True)
class RawPartition:
    """One partition, unchecked: columns of any type, named by role. It has source and target."""

    table: pa.Table
    # A row's place in words, as "edges.csv, line 12". It may be sent, so it should hold no rows.
    locate: Callable[[int], str]
    from_text: bool = False  # In a text file, NA may be a label or a missing value.
    padded: bool = False  # Whether spaces around a label, and how its accents are coded, are noise.
    floats: Sequence[str] = ()  # The roles whose labels are written as 7.0 for 7.
    notation: Notation = UNSTATED
    condition: Any = None  # Of ``where``, until it is applied. Its columns are in the table.
    layer_weights: pa.Table | None = None  # A column a layer, in place of layer and weight.
    filtered: int = 0  # How many rows ``where`` left out.
    footer: int = 0  # How many rows of totals or notes were below these.
    family: Any = None  # If given, each layer is called family/name.
    orders_layers: bool = False  # Whether the layers keep the order of their first rows.


@dataclass
class EdgeTable:
    """Partitions of rows, and whatever else the input declares."""

    name: str  # For messages.
    partitions: list[Task]  # Each gives a RawPartition.
    on_cluster: bool = False  # Whether the workers should build it; else this process does.
    nodes: Sequence[Any] = ()
    layers: Sequence[Any] = ()  # In order. Layers that only the rows name follow, sorted.
    has_layers: bool = False  # Whether a format's rows name several layers, declared or not.
    times: Sequence[Any] = ()
    directed_layers: Sequence[Any] = ()  # Besides those in which a row is said to be an arc.
    attributes: pd.DataFrame | None = None  # Indexed by node.
    notes: list[str] = field(default_factory=list)
    roles: Sequence[str] | None = None  # Those that a table has columns for.
    size: int = 0  # About how many rows a file has, if workers could read it.
    columns: Sequence[Any] = ()  # A table's.
    unfit: frozenset[str] = frozenset()  # The options that it has no use for.
    timeline: Timeline | None = None  # As mxdask's own export describes it.
    paths: Sequence[str] = ()  # Of the files.
    # The name of each role's column; None where a dict's key stands in for one.
    role_columns: dict[str, str | None] = field(default_factory=dict)
    networks: Sequence[Layout] = ()  # Those whose edges are among its rows.
