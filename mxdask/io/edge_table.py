"""What every reader produces, and what it is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from mxdask.execution.jobs import Job
from mxdask.network.timeline import Period

ROLES = ("source", "target", "layer", "time", "weight")


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of ``mx.read``, which documents them."""

    source: str | int | None = None
    target: str | int | None = None
    layer: str | int | None = None
    time: str | int | None = None
    weight: str | int | None = None
    period: Period | None = None
    directed: bool | Sequence[Any] | None = None
    nodes: Sequence[Any] | None = None
    header: bool | None = None
    missing: Sequence[str] | None = None
    self_loops: bool = True
    timezone: str = "UTC"


@dataclass(frozen=True)
class Rows:
    """One partition, unchecked: columns named by role, of any type. Source and target are needed."""

    table: pa.Table
    locate: Callable[[int], str]  # A row's place in words, as "edges.csv, line 12".
    from_text: bool = False  # In a text file, NA may be a label or a gap.


@dataclass
class EdgeTable:
    """Partitions of rows, and whatever else the input declares."""

    name: str  # For messages.
    partitions: list[Job]  # Each gives Rows.
    on_cluster: bool = False  # Whether the workers should build it; else this process does.
    nodes: Sequence[Any] = ()
    layers: Sequence[Any] = ()  # In order. Layers that only the rows name follow, sorted.
    times: Sequence[Any] = ()
    directed_layers: Sequence[Any] = ()  # As the format has them.
    attributes: pd.DataFrame | None = None  # Indexed by node.
    notes: list[str] = field(default_factory=list)
