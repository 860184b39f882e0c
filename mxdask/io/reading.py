"""``mx.read``: choose the reader, and build the network from its edge table."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa

from mxdask.checks import as_list
from mxdask.errors import InputError, OptionError
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.frames import read_dask_frame, read_frame
from mxdask.io.graphs import read_graphs
from mxdask.io.ingest import ingest
from mxdask.network.multiplex import Multiplex
from mxdask.network.timeline import Period, checked_period


def read(
    data: Any,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    layer: str | int | None = None,
    time: str | int | None = None,
    weight: str | int | None = None,
    period: Period | None = None,
    directed: bool | Sequence[Any] | None = None,
    nodes: Sequence[Any] | None = None,
    header: bool | None = None,
    missing: Sequence[str] | None = None,
    self_loops: bool = True,
    timezone: str = "UTC",
) -> Multiplex:
    """Read a multiplex network. An edge runs from source to target, and repeats add their weights.

    Args:
        data: A pandas, Dask or Arrow table; or a dict from layer, or from (time, layer), to a
            networkx graph, a SciPy matrix (row = source) or a list of edges.
        source: The column of sources, by name or by position from 0. Columns called source,
            target, layer, time and weight, or by their usual synonyms, are found unaided.
        target: The column of targets.
        layer: The column of layers.
        time: The column of times.
        weight: The column of weights. Weight 0 declares the nodes and adds no edge.
        period: The length of a snapshot: year, quarter, month, week, day, hour, or a number for
            numeric times. By default each distinct time is a snapshot.
        directed: Whether the layers are directed, or the names of those that are. By default,
            what the format says, else undirected.
        nodes: Labels to include even if they have no edge. For matrices with as many rows, the
            rows' labels.
        header: Whether a text file's first row names the columns.
        missing: Skip and count the rows with one of these texts as a node or layer.
        self_loops: Whether to keep edges from a node to itself.
        timezone: The zone in which times that carry a zone are put into periods.

    >>> import mxdask as mx, pandas as pd
    >>> table = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "date": ["2020-01-01", "2022-12-31"]})
    >>> mx.read(table, period="year").times.year.tolist()
    [2020, 2021, 2022]
    """
    try:
        ZoneInfo(timezone)
    except (KeyError, OSError, TypeError, ValueError):
        raise OptionError(
            f"timezone must be a name such as 'Europe/Rome', not {timezone!r}."
        ) from None
    options = ReadOptions(
        source=source,
        target=target,
        layer=layer,
        time=time,
        weight=weight,
        period=None if period is None else checked_period(period),
        directed=directed,
        nodes=None if nodes is None else as_list(nodes),
        header=header,
        missing=None if missing is None else as_list(missing),
        self_loops=self_loops,
        timezone=timezone,
    )
    return Multiplex(ingest(_edge_table(data, options), options))


def _edge_table(data: Any, options: ReadOptions) -> EdgeTable:
    if isinstance(data, pd.DataFrame | pa.Table):
        return read_frame(data, options)
    if isinstance(data, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ())):
        return read_dask_frame(data, options)
    if isinstance(data, Mapping):
        return read_graphs(data, options)
    raise InputError(
        f"Cannot read a {type(data).__name__}. Give a path, a table, or a dict of layers."
    )
