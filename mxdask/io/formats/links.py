"""From the links that a file lists to an edge table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, inline
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.lines import Places, mask
from mxdask.io.ingest.dictionary_encoding import coded_labels
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.notation import UNSTATED, Notation
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.graphs import one_way_rows

ENDS = ("source", "target")


@dataclass(frozen=True)
class Links:
    """The columns source, target and layer, perhaps time and weight, and each row's direction."""

    table: pa.Table
    places: Places
    directions: Array

    @classmethod
    def of(
        cls, places: Places, directions: Direction | Array = Direction.UNSTATED, **columns: Any
    ) -> "Links":
        """A column given as one text has it in every row; one given as None is left out."""
        count = len(places.numbers)
        arrays = {
            role: pa.repeat(pa.scalar(column, TEXT), count) if isinstance(column, str) else column
            for role, column in columns.items()
            if column is not None
        }
        return cls(
            pa.table(arrays), places, np.broadcast_to(np.asarray(directions, np.int8), count)
        )

    @classmethod
    def joined(cls, path: str, parts: Sequence["Links"]) -> "Links":
        parts = parts or [
            cls.of(Places(path, np.empty(0, np.int64)), source="", target="", layer="")
        ]
        return cls(
            pa.concat_tables([part.table for part in parts], promote_options="default"),
            replace(parts[0].places, numbers=np.concatenate([p.places.numbers for p in parts])),
            np.concatenate([part.directions for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.directions)

    def take(self, rows: Array | slice) -> "Links":
        """By a slice, a mask or positions."""
        if isinstance(rows, slice):
            table = self.table[rows]
        else:
            table = self.table.filter(rows) if rows.dtype == bool else self.table.take(rows)
        return Links(table, self.places.take(rows), self.directions[rows])

    def with_column(self, role: str, values: pa.Array) -> "Links":
        others = self.table.select([name for name in self.table.column_names if name != role])
        return replace(self, table=others.append_column(role, values))

    def undirected(self) -> "Links":
        return replace(self, directions=np.full(len(self), Direction.EDGE, np.int8))

    def coded(self) -> "Links":
        """With nodes and layers as dictionaries, so that all later work is on integers."""
        columns = dict(zip(self.table.column_names, self.table.columns, strict=True))
        for roles in (ENDS, ("layer",)):
            if not pa.types.is_dictionary(columns[roles[0]].type):
                labels, codes = coded_labels([columns[role] for role in roles], padded=False)
                labels = labels.cast(TEXT)
                for role, own in zip(roles, np.split(codes, len(roles)), strict=True):
                    columns[role] = pa.DictionaryArray.from_arrays(own, labels, safe=False)
        return replace(self, table=pa.table(columns))

    def codes(self, role: str) -> Ints:
        """The numbers in a coded column. Sources and targets share theirs."""
        parts = [chunk.indices.to_numpy() for chunk in self.table[role].chunks]
        return np.concatenate([np.empty(0, np.int64), *parts])

    def in_layers(self, names: Iterable[Any]) -> Bools:
        layers = self.table["layer"].combine_chunks()
        is_named = mask(pc.is_in(layers.dictionary, pa.array(map(str, names), TEXT)))
        return np.asarray(is_named[layers.indices.to_numpy()])

    def weights(self, options: ReadOptions) -> Floats:
        """NaN for what is no number. Parsing the rows reports those."""
        if "weight" not in self.table.column_names:
            return np.ones(len(self))
        decimal = options.decimal_between("")
        return parse_numbers(self.table["weight"], self.places, empty=1, decimal=decimal)

    def partitions(self, notation: Notation) -> list[Task]:
        size, links = setting("partition-rows"), self
        if (self.directions != Direction.UNSTATED).any():
            links = self.with_column("direction", pa.array(self.directions))
        parts = (links.take(slice(at, at + size)) for at in range(0, max(len(self), 1), size))
        rows = partial(RawPartition, notation=notation._replace(name=self.places.path))
        return [inline(rows, part.table, part.places) for part in parts]


@dataclass
class FileContents:
    """What a file holds."""

    links: Links
    nodes: Any = ()  # A sequence of labels.
    layers: Sequence[str] = ()
    attributes: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    # Layers that mxdask wrote as directed. They stay so even if every arc has its reverse.
    directed: Sequence[str] = ()
    is_set: bool = False  # Whether a repeated link is one edge.

    def __post_init__(self) -> None:
        self.links = self.links.coded()

    @classmethod
    def of(cls, links: Links, nodes: IdTable, layers: Sequence[str]) -> "FileContents":
        """From links between the nodes' ids."""
        table = labelled(links.table, ENDS, nodes, links.places)
        contents = cls(replace(links, table=table), layers=layers)
        contents.declare_nodes(nodes)
        return contents

    def declare_nodes(self, id_table: IdTable) -> None:
        self.nodes, self.attributes = pd.Index(id_table.labels.to_pandas()), id_table.attributes
        self.notes += id_table.notes

    def edge_table(self, options: ReadOptions, notation: Notation = UNSTATED) -> EdgeTable:
        links = _without_repeats(self.links, options) if self.is_set else self.links
        links, paired = _paired(links, options)
        if self.is_set and (options.directed is not None or Direction.UNSTATED in links.directions):
            links = _without_repeats(_as_asked(links, options.directed), options, may_differ=True)
        notes, merged = list(self.notes), [name for name in paired if name not in self.directed]
        if merged and options.directed is None:
            notes.append(f"Read as undirected, as every arc has its reverse: {listing(merged)}.")
        return EdgeTable(
            links.places.path,
            links.partitions(notation),
            nodes=self.nodes,
            layers=self.layers,
            has_layers=any(len(part.dictionary) > 1 for part in links.table["layer"].chunks),
            directed_layers=self.directed,
            attributes=self.attributes,
            notes=notes,
        )


def _as_asked(links: Links, directed: bool | Sequence[Any] | None) -> Links:
    """With the links of the layers that will be undirected marked as edges."""
    asked = links.in_layers(directed) if isinstance(directed, Sequence) else directed
    stays = links.directions == Direction.ARC if asked is None else asked
    return replace(links, directions=np.where(stays, links.directions, np.int8(Direction.EDGE)))


def _paired(links: Links, options: ReadOptions) -> tuple[Links, list[str]]:
    """In the layers where every arc has its reverse, an edge for each pair; and those layers."""
    is_arc = links.directions == Direction.ARC
    if options.directed is True or not is_arc.any():
        return links, []
    arcs, positions = links.take(is_arc), np.flatnonzero(is_arc)
    ends, weights = np.array([arcs.codes("source"), arcs.codes("target")]), arcs.weights(options)
    if when := [
        role for role in ("time", "end", "end_included") if role in arcs.table.schema.names
    ]:
        # The reverse must come at the same time.
        ends += (
            arcs.table.select(when).to_pandas().groupby(when, dropna=False).ngroup().to_numpy()
            << 32
        )
    kept, directions, paired = np.ones(len(links), bool), links.directions.copy(), []
    for rows in pd.Series(positions).groupby(arcs.codes("layer")).indices.values():
        sources, targets = np.split(pd.factorize(ends[:, rows].ravel())[0], 2)
        if (one_way := one_way_rows(sources, targets, weights[rows])) is not None:
            kept[positions[rows]], directions[positions[rows]] = one_way, Direction.EDGE
            paired.append(arcs.table["layer"][rows[0]].as_py())
    return replace(links, directions=directions).take(kept), paired


def _without_repeats(links: Links, options: ReadOptions, may_differ: bool = False) -> Links:
    sources, targets = links.codes("source"), links.codes("target")
    is_turned = (links.directions == Direction.EDGE) & (sources > targets)
    pairs = np.where(is_turned, targets << 32 | sources, sources << 32 | targets)
    # Sorting finds the few pairs that come twice, and only their rows are compared.
    ordered = np.sort(pairs)
    rows = np.flatnonzero(pd.Index(pairs).isin(ordered[1:][ordered[1:] == ordered[:-1]]))
    edges = pd.DataFrame({"pair": pairs[rows], "layer": links.codes("layer")[rows]})
    if "target_layer" in links.table.column_names:
        edges["target_layer"] = links.table["target_layer"].take(rows).to_numpy()
    repeats = copies = edges.duplicated().to_numpy()
    if repeats.any() and "weight" in links.table.column_names:
        copies = edges.assign(weight=links.weights(options)[rows]).duplicated().to_numpy()
    if not may_differ and (repeats != copies).any():
        raise InputError(
            f"{links.places(rows[(repeats != copies).argmax()])}: this edge is listed earlier with "
            "another weight. The format allows each edge once, so keep one of the two."
        )
    kept = np.ones(len(links), bool)
    kept[rows[copies]] = False
    return links.take(kept)


def labelled(
    table: pa.Table, roles: Iterable[str], id_table: IdTable, locate: Callable[[int], str]
) -> pa.Table:
    """The table with labels in place of the ids in these columns."""
    for position, role in enumerate(table.column_names):
        if role in roles:
            table = table.set_column(position, role, id_table.labels_of(table[role], locate))
    return table
