"""Options that act on a network once it is built, whatever it was read from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mxdask.checks import blaming, listing
from mxdask.errors import OptionError
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import inline, task
from mxdask.io.formats.node_table import with_node_table
from mxdask.io.ingest import labels
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.auxiliary_tables import read_lookup
from mxdask.multiplex import Multiplex
from mxdask.network.block import Block
from mxdask.network.layout import Layout
from mxdask.network.origin import Reading
from mxdask.network.reblocking import catalogue, even_shards
from mxdask.network.shard import Shard

POSTPROCESSING_OPTIONS = ("layer_groups", "layer_prefix", "min_weight", "node_table", "node_name")


def postprocessed(net: Multiplex, options: ReadOptions) -> Multiplex:
    if options.layer_groups is not None:
        with blaming("layer_groups"):
            net = _grouped(net, options.layer_groups)
    if options.layer_prefix is not None:
        net = net.group_layers(_prefixes(net.layers, options.layer_prefix))
    if options.min_weight is not None:
        net = Multiplex(_without_light_edges(net.layout, options.min_weight))
    if options.node_table is not None:
        with blaming("node_table"):
            net = Multiplex(with_node_table(net.layout, options.node_table, options.node_name))
    return net


def with_record_of(net: Multiplex, options: ReadOptions) -> Multiplex:
    """A network that was read already, which has now been read with these options too."""
    origin = net.layout.origin
    if origin is None or not options.given():
        return net
    earlier = origin.reading or Reading({}, {})
    reading = earlier._replace(options=earlier.options | options.record())
    return Multiplex(replace(net.layout, origin=replace(origin, reading=reading)))


def _grouped(net: Multiplex, groups: Any) -> Multiplex:
    """By a mapping, or the path of a table of layers and their groups."""
    if hasattr(groups, "items"):
        return net.group_layers(groups)
    lookup, notes = read_lookup(str(groups), ("layer", "group"))
    layout = net.group_layers(_with_settled_values(lookup.to_dict())).layout
    return Multiplex(replace(layout, notes=(*layout.notes, *notes)))


def _with_settled_values(groups: dict[Any, str]) -> dict[Any, Any]:
    names = labels.settled(labels.label_array(groups.values()).cast(labels.TEXT))
    return dict(zip(groups, names.to_pylist(), strict=True))


def _prefixes(layers: pd.Index, length: int) -> Mapping[Any, Any]:
    codes = {layer: str(layer) for layer in layers.tolist()}
    lengths = {len(code) for code in codes.values()}
    # CAMEO event codes have three or four digits. Any other mix suggests lost leading zeros.
    if layers.dtype.kind == "i" and len(lengths) > 1 and lengths != {3, 4}:
        raise OptionError(
            f"layer_prefix: the layers are numbers of different lengths ({listing(codes, 3)}), so "
            "leading zeros may be lost. Keep the codes as text, or group them with layer_groups.",
            "layer_prefix",
        )
    return _with_settled_values({layer: code[:length] for layer, code in codes.items()})


def _without_light_edges(layout: Layout, least: float) -> Layout:
    planned = list(even_shards(layout))
    kept = [task("drop-light-edges", _heavy, inline(Shard.as_block, s), least) for _, s in planned]
    blocks = persist(kept, "Dropping light edges")
    by_block = compute([task("count-edges", Block.statistics, block) for block in blocks])
    chunks, runs = catalogue(blocks, [extent for extent, _ in planned], by_block, layout.directed)
    notes = (*layout.notes, f"Edges that weigh under {least:g} are left out.")
    return replace(layout, chunks=chunks, runs=runs, counted=True, notes=notes)


def _heavy(block: Block, least: float) -> Block:
    block = block.packed()
    weights = np.ones(len(block.keys)) if block.weights is None else block.weights
    return block.where(weights >= least * (1 - 1e-12))  # 0.1 + 0.7 reaches 0.8.
