"""The ``Multiplex`` that users hold."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.checks import listing, one_of
from mxdask.errors import InputError, OptionError
from mxdask.network import convert
from mxdask.network.layout import Layout
from mxdask.network.operator import OperatorCache
from mxdask.network.reblocking import persisted
from mxdask.network.subnetwork import node_mask, with_nodes
from mxdask.network.summary import Summary, summarise
from mxdask.network.timeline import Period, Timeline


class Multiplex:
    """One set of nodes with many layers of edges, perhaps over time. ``mx.read`` makes one.

    It never changes: each method returns a new network, and does no work on the edges until a
    measure needs them.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c")], "work": [("a", "b")]})
    >>> net
    Multiplex: 3 nodes, 2 layers, 3 edges
      talk  2 edges  undirected
      work   1 edge  undirected
    """

    def __init__(self, layout: Layout, operators: OperatorCache | None = None) -> None:
        self.layout = layout
        self.operators = operators  # Only a persisted network keeps any.

    @property
    def nodes(self) -> pd.Index:
        """The node labels, sorted."""
        return self.layout.nodes

    @property
    def layers(self) -> pd.Index:
        """The layer labels: sorted, unless the input gave them an order."""
        return self.layout.layers

    @property
    def times(self) -> pd.Index | None:
        """The snapshots' labels (for periods, their starts), or None for a static network."""
        return self.layout.timeline.labels if self.layout.timeline.is_series else None

    @property
    def directed(self) -> pd.Series:
        """Whether each layer is directed."""
        return pd.Series(self.layout.directed, self.layers, name="directed", copy=True)

    @property
    def node_attributes(self) -> pd.DataFrame:
        """What the input said about each node, a column an attribute."""
        attributes = self.layout.attributes
        return pd.DataFrame(index=self.nodes) if attributes is None else attributes.copy()

    @cached_property
    def summary(self) -> Summary:
        """Sizes, and what the reader found. ``summary.layers`` is a table of every layer."""
        return summarise(self.layout)

    def __repr__(self) -> str:
        return str(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()

    def sel(self, *, layer: Any = None, time: Any = None, node: Any = None) -> "Multiplex":
        """Some layers, in the order given, some snapshots, or the network among some nodes.

        ``time`` is a label, a list, or a slice that includes both ends; for dates, ``"2013"`` is
        all of that year. A label that names one snapshot drops the time dimension, as in xarray.
        ``node`` is a list of labels, or a mask: in the order of ``nodes``, or labelled by node. The
        other nodes are gone, so N is the number selected. Without ``node``, all nodes are kept.

        >>> import mxdask as mx
        >>> net = mx.read({(1, "talk"): [("a", "b")], (2, "talk"): [("b", "c")]})
        >>> net.sel(time=2).to_pandas()
          source target layer  weight
        0      b      c  talk     1.0
        >>> net.sel(node=["a", "b"]).to_pandas()
          source target layer  time  weight
        0      a      b  talk     1     1.0
        """
        layout = self.layout
        if layer is not None:
            kept = layout.layer_positions(layer)
            if not len(kept) or len(set(kept)) < len(kept):
                raise OptionError(f"Select at least one layer, and each once, not {layer!r}.")
            layout = layout.with_layers(layout.layers[kept], _places(kept, layout.shape[1]))
        if time is not None:
            kept = layout.timeline.positions(time)
            timeline = layout.timeline.take(kept)
            if len(kept) == 1 and not isinstance(time, slice) and np.ndim(time) == 0:
                timeline = replace(timeline, kind="single")
            layout = layout.with_times(timeline, _places(kept, layout.shape[0]))
        if node is not None:
            layout = with_nodes(layout, node_mask(layout.nodes, node))
        return Multiplex(layout)

    def resample(self, period: Period) -> "Multiplex":
        """Longer snapshots, with weights added. Each old one must fit inside a new one.

        >>> import mxdask as mx
        >>> net = mx.read({(1999, "talk"): [("a", "b")], (2021, "talk"): [("b", "c")]})
        >>> net.resample(10).times.tolist()
        [1990, 2000, 2010, 2020]
        """
        timeline = self.layout.timeline.resampled(period)
        new_of_old = timeline.snapshot_of(self.layout.timeline.labels.to_numpy())
        return Multiplex(self.layout.with_times(timeline, new_of_old))

    def group_layers(
        self, groups: Mapping[Any, Any] | Callable[[Any], Any] | xr.DataArray
    ) -> "Multiplex":
        """Add up the layers that a mapping, a function or an array by layer gives the same name.

        A layer that a mapping leaves out keeps its name. A group is directed if any of its layers
        is, and its undirected edges then run both ways.

        >>> import mxdask as mx
        >>> net = mx.read({"040": [("a", "b")], "042": [("a", "b")], "051": [("b", "c")]})
        >>> net.group_layers(lambda code: code[:2]).layers.tolist()
        ['04', '05']
        """
        labels = self.layers.tolist()
        if isinstance(groups, xr.Dataset):
            raise OptionError("groups must be one variable of a result, such as result.group.")
        if isinstance(groups, xr.DataArray):
            if groups.dims != ("layer",):
                raise OptionError(
                    f"groups must be by layer alone, not by {listing(groups.dims)}. Choose one "
                    "value of each other dimension first, with .sel()."
                )
            groups = groups.to_series()
        if callable(groups):
            names = [groups(label) for label in labels]
        elif isinstance(groups, Mapping | pd.Series):
            by_text = {str(label): name for label, name in groups.items()}
            if not any(str(label) in by_text for label in labels):
                raise OptionError(
                    f"The mapping names none of the layers {listing(labels)}. It must go from "
                    "each layer to its group."
                )
            names = [by_text.get(str(label), label) for label in labels]
        else:
            raise OptionError(f"groups must be a mapping or a function, not {groups!r}.")
        for label, name in zip(labels, names, strict=True):
            if np.ndim(name) or pd.isna(name):
                raise OptionError(f"Layer {label!r} needs the name of one group, not {name!r}.")
        if pd.Index(names).dtype.kind != "i":
            names = [str(name) for name in names]
        new_of_old, new_labels = pd.factorize(pd.Index(names), sort=True)
        return Multiplex(self.layout.with_layers(new_labels, new_of_old))

    def aggregate(self, over: str) -> "Multiplex":
        """Add the weights over ``"time"``, or over ``"layer"`` into one layer, ``"aggregate"``.

        >>> import mxdask as mx
        >>> mx.read({"talk": [("a", "b")], "work": [("b", "a")]}).aggregate("layer").to_pandas()
          source target      layer  weight
        0      a      b  aggregate     2.0
        """
        if one_of("over", over, ("layer", "time")) == "layer":
            everything = np.zeros(self.layout.shape[1], np.int64)
            return Multiplex(self.layout.with_layers(pd.Index(["aggregate"]), everything))
        everything = np.zeros(self.layout.shape[0], np.int64)
        return Multiplex(self.layout.with_times(Timeline.static(), everything))

    def persist(self) -> "Multiplex":
        """The same network, merged and held in memory: the workers', if there is a cluster.

        Worth doing before several measures on a stored or aggregated network. PageRank then keeps
        a large layer's sorted rows (4 bytes an arc, 12 if weighted).

        >>> import mxdask as mx
        >>> net = mx.read({"talk": [("a", "b")], "work": [("b", "c")]})
        >>> ready = net.aggregate("layer").persist()
        """
        layout = persisted(self.layout)
        return Multiplex(layout, OperatorCache(layout))

    def save(
        self,
        path: str | os.PathLike[str],
        append: bool = False,
        overwrite: bool = False,
        *,
        batch: str | None = None,
        replace: bool = False,
        allow_repeats: bool = False,
        allow_gap: bool = False,
    ) -> None:
        """Write a store: a folder of Parquet files that ``mx.read`` opens lazily.

        The write is all or nothing, and the workers do it if there is a cluster.

        Args:
            path: A folder, or a URL such as ``s3://bucket/people.mx``.
            append: Add a batch to the store, as if all the data had been read at once. A batch
                that the store has already changes nothing, and one that repeats rows is refused.
            overwrite: Replace the store.
            batch: The batch's name, for ``mx.Store``. By default it is named after its file.
            replace: Append, and in the same step remove the batch of this name, if there is one.
            allow_repeats: Add the rows even if they repeat earlier ones.
            allow_gap: Add the rows even if their times lie far from the store's.

        >>> import mxdask as mx, tempfile
        >>> with tempfile.TemporaryDirectory() as store:
        ...     mx.read({(1, "talk"): [("b", "c")]}).save(store)
        ...     mx.read({(2, "talk"): [("a", "b")]}).save(store, append=True)
        ...     mx.read(store).to_pandas()
          source target layer  time  weight
        0      b      c  talk     1     1.0
        1      a      b  talk     2     1.0
        """
        from mxdask.store import Request, write_store

        request = Request(batch, replace, allow_repeats, allow_gap)
        if warning := write_store(self.layout, path, append, overwrite, request).warning:
            warnings.warn(warning, stacklevel=2)

    def to_xarray(self) -> xr.DataArray:
        """A lazy Dask array of SciPy sparse matrices (row = source), labelled by time and layer.

        >>> import mxdask as mx
        >>> lazy = mx.read({"talk": [("a", "b")]}, directed=True).to_xarray()
        >>> lazy.sel(layer="talk").compute().item().toarray().tolist()
        [[0.0, 1.0], [0.0, 0.0]]
        """
        return convert.to_lazy_matrices(self.layout)

    def to_pandas(self) -> pd.DataFrame:
        """The edges as a table. An undirected edge is one row, with its first node as source.

        >>> import mxdask as mx
        >>> mx.read({"talk": [("b", "a")]}).to_pandas()
          source target layer  weight
        0      a      b  talk     1.0
        """
        return convert.to_table(self.layout)

    def to_scipy(self, layer: Any = None, time: Any = None) -> Any:
        """CSR matrices in the order of ``nodes`` (row = source), symmetric if undirected.

        Returns a dict by layer, or by (time, layer); or one matrix, if the arguments name one.

        >>> import mxdask as mx
        >>> mx.read({"talk": [("a", "b")]}).to_scipy("talk").toarray().tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        return self._converted(convert.to_matrices, layer, time)

    def to_networkx(self, layer: Any = None, time: Any = None) -> Any:
        """Weighted graphs that hold every node, returned as ``to_scipy`` returns matrices.

        >>> import mxdask as mx
        >>> list(mx.read({"talk": [("a", "b")]}).to_networkx()["talk"].edges(data=True))
        [('a', 'b', {'weight': 1.0})]
        """
        return self._converted(convert.to_graphs, layer, time)

    def _converted(self, how: Callable[[Layout], dict[Any, Any]], layer: Any, time: Any) -> Any:
        selected = self.sel(layer=layer, time=time)
        values = how(selected.layout)
        names_one = layer is not None and np.ndim(layer) == 0 and selected.times is None
        return next(iter(values.values())) if names_one else values


def layout_of(net: Any) -> Layout:
    """The layout behind a measure's first argument."""
    if not isinstance(net, Multiplex):
        raise InputError(f"Expected a Multiplex, not a {type(net).__name__}. Pass mx.read(data).")
    return net.layout


def _places(kept: Any, count: int) -> Any:
    places = np.full(count, -1)
    places[kept] = np.arange(len(kept))
    return places
