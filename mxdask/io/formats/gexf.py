"""Gephi's GEXF. networkx cannot read the open intervals or mixed directions that Gephi writes."""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd
import pyarrow as pa

from mxdask.io.files import plain_name
from mxdask.io.formats.attributed import attributes_in, graph_contents, node_list, texts
from mxdask.io.formats.links import ENDS, Links
from mxdask.io.formats.xml_files import Tree
from mxdask.io.ingest.directions import directions_of
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions

_TIMES = {"start", "end", "endopen", "timestamp", "startopen"}
_NUMERIC = ("integer", "long", "float", "double")


def read_gexf(path: str, options: ReadOptions) -> EdgeTable:
    document, layer = Tree(path, "gexf"), plain_name(path).stem
    root = document.root
    listed = list(root.iter("node"))
    ids = pa.array(document.required(listed, "id"), TEXT)
    described = attributes_in(_values(document, "node", listed, ["label"]))
    nodes = node_list(document.places(listed), ids, described, ["label"])
    edges = list(root.iter("edge"))
    keys = root.iterfind("graph/attributes[@class='edge']/attribute")
    weights = {"weight", *(k.get("id") for k in keys if k.get("title", "").lower() == "weight")}
    rows = [
        (edge, spell, values | weight)
        for edge, values in zip(
            edges, _values(document, "edge", edges, ["kind", "label", "weight"]), strict=True
        )
        for spell, weight in _spells(edge, weights)
    ]
    edges, spells = [row[0] for row in rows], [row[1] for row in rows]
    places = document.places(spells)
    usual = next(root.iter("graph"), root).get("defaultedgetype", "undirected")
    kinds = pa.chunked_array([[edge.get("type", usual) for edge in edges]], TEXT)
    links = Links.of(
        places,
        directions_of(kinds, places),
        **{role: pa.array(document.required(edges, role), TEXT) for role in ENDS},
        **(_intervals(document, spells) if options.time is None else {}),
        layer=layer,
    )
    contents = graph_contents(nodes, links, attributes_in([r[2] for r in rows]), options, [layer])
    if any(_is_timed(value) and value.get("for") not in weights for value in root.iter("attvalue")):
        contents.notes.append("Of the attributes that change over time, only weights are read.")
    return contents.edge_table(options)


def _is_timed(element: Element) -> bool:
    return not _TIMES.isdisjoint(element.attrib)


def _values(
    document: Tree, tag: str, elements: list[Element], own: list[str]
) -> list[dict[str, Any]]:
    """Each element's lasting attributes. Those in ``own`` are in its tag, and need no declaring."""
    found = document.root.findall(f"graph/attributes[@class='{tag}']/attribute")
    declared = {key.get("id"): key for key in found}
    defaults = [(key, key.findtext("default")) for key in found if key.findtext("default")]
    records = []
    for element in elements:
        given = [
            (declared.get(value.get("for"), value), value.get("value"))
            for value in element.iterfind("attvalues/attvalue")
            if not _is_timed(value)
        ]
        record: dict[str, Any] = {name: element.get(name) for name in own if element.get(name)}
        for key, text in [*defaults, *given]:
            name = key.get("title") or key.get("for", "")
            name = "weight" if name == "Weight" else name
            record[name] = text
            with suppress(TypeError, ValueError):
                record[name] = pd.to_numeric(text or "") if key.get("type") in _NUMERIC else text
        records.append(record)
    return records


def _spells(edge: Element, weights: set[str | None]) -> list[tuple[Element, dict[str, Any]]]:
    """The elements that say when an edge is there, each with its weight if that changes."""
    values = filter(_is_timed, edge.iter("attvalue"))
    spells = [*edge.iterfind("spells/spell"), *edge.iterfind("slices/slice")] or [edge]
    changing = [(v, {"weight": v.get("value")}) for v in values if v.get("for") in weights]
    return [*changing] if changing else [(spell, {}) for spell in spells]


def _intervals(document: Tree, spells: list[Element]) -> dict[str, pa.Array]:
    for spell in spells:
        for name in {"startopen", "timestamps", "intervals"}.intersection(spell.attrib):
            document.fail(f"times given as {name!r} are not read", "Write them as spells.", spell)
    starts = [spell.get("start") or spell.get("timestamp") for spell in spells]
    ends = [spell.get("end") or spell.get("endopen") or spell.get("timestamp") for spell in spells]
    times = sorted(set(filter(None, starts + ends)))
    if not times:
        return {}
    with suppress(ValueError):  # Dates are in order as text.
        times.sort(key=float)
    return {
        "time": texts([start or times[0] for start in starts]),
        "end": texts(ends),
        "end_included": pa.array(["endopen" not in spell.attrib for spell in spells]),
    }
