"""Graphs whose edges' attributes give the layer, time and weight: in files, or from networkx."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import plain_name, read_text
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.lines import Places
from mxdask.io.formats.links import ENDS, FileContents, Links
from mxdask.io.ingest.columns import choose_columns, describe_columns
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.options import ReadOptions

# By name, a call that gives each element's value or None. Most attributes are never asked for.
Attributes: TypeAlias = Mapping[str, Callable[[], Sequence[Any]]]


def texts(values: Sequence[Any], exact: bool = False) -> pa.Array:
    """igraph stores every number as a double, so layer 5.0 is layer 5."""
    written = [v if v is None or isinstance(v, str) else str(v).removesuffix(".0") for v in values]
    return pa.array(written, TEXT) if exact else tidied(pa.array(written, TEXT))


def attributes_in(records: Sequence[Mapping[Any, Any]]) -> Attributes:
    def column(name: Any) -> list[Any]:
        return [record.get(name) for record in records]

    names = dict.fromkeys(name for record in records for name in record)
    return {str(name): partial(column, name) for name in names}


def node_list(
    places: Places, ids: pa.Array, attributes: Attributes, names: Sequence[str], exact: bool = False
) -> IdTable:
    """The first of the attributes ``names`` that there is gives the labels."""
    columns = {name: values() for name, values in attributes.items()}
    labels = next((columns.pop(name) for name in names if name in columns), ids.to_pylist())
    others = {name: pd.Series(values) for name, values in columns.items()}
    return IdTable.of(places, ids, texts(labels, exact), others)


def graph_contents(
    nodes: IdTable,
    links: Links,
    attributes: Attributes,
    options: ReadOptions,
    layers: Sequence[str],
    exact: bool = False,
) -> FileContents:
    """``links`` have the nodes' ids, and are in ``layers`` unless an attribute gives theirs."""
    names = [*ENDS, *attributes]
    chosen = choose_columns(names, replace(options, source=0, target=1), f"{links.places.path}")
    columns = dict(zip(links.table.column_names, links.table.columns, strict=True))
    for role, at in chosen.items():
        if role in ENDS:
            columns[role] = nodes.labels_of(columns[role], links.places)
        else:
            columns[role] = texts(attributes[names[at]](), exact)
    notes = [describe_columns(names, chosen)]
    if unused := [name for at, name in enumerate(names) if at not in chosen.values()]:
        notes.append(f"Edge attributes not used (layer= or weight= takes one): {listing(unused)}.")
    contents = FileContents(
        replace(links, table=pa.table(columns)),
        layers=() if "layer" in chosen else layers,
        notes=[] if exact else notes,
    )
    contents.declare_nodes(nodes)
    return contents


def read_networkx(
    graph: Any, options: ReadOptions, name: str, layer: str = "edges", names: Sequence[str] = ()
) -> EdgeTable:
    ids, edges = texts(list(graph), exact=True), list(graph.edges(data=True))
    described = [{k: v for k, v in data.items() if np.isscalar(v)} for data in graph.nodes.values()]
    places = Places(name, np.arange(1, len(ids) + 1), "node")
    nodes = node_list(places, ids, attributes_in(described), names, exact=not names)
    links = Links.of(
        Places(name, np.arange(1, len(edges) + 1), "edge"),
        Direction.ARC if graph.is_directed() else Direction.EDGE,
        **{role: texts([e[end] for e in edges], exact=True) for end, role in enumerate(ENDS)},
        layer=layer,
    )
    attributes = attributes_in([edge[2] for edge in edges])
    return graph_contents(nodes, links, attributes, options, [layer]).edge_table(options)


def read_gml(path: str, options: ReadOptions) -> EdgeTable:
    import networkx

    text = read_text(path, options.encoding)
    # networkx refuses a repeated pair unless the file says this, and only its own files do.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = networkx.parse_gml(text, label=None)
    except Exception as error:  # On a faulty file, networkx raises errors of many kinds.
        raise InputError(f"Cannot read {shown(path)} as GML: {error}. Export it again.") from None
    return read_networkx(graph, options, shown(path), plain_name(path).stem, ("label", "name"))
