"""From the links that a file lists to an edge table. The rules of direction are all here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.checks import listing
from mxdask.errors import InputError, OptionError
from mxdask.execution.jobs import Job, inline
from mxdask.execution.settings import setting
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.files import shown
from mxdask.io.formats.lines import Places, mask
from mxdask.io.graphs import one_way_rows
from mxdask.io.labels import TEXT
from mxdask.io.numbers import parse_numbers


class Kind(IntEnum):
    """What a file says about a link's direction."""

    UNSTATED = 0
    EDGE = 1
    ARC = 2


@dataclass(frozen=True)
class Links:
    """Text columns source, target and layer, perhaps time and weight, and each row's Kind."""

    table: pa.Table
    places: Places
    kinds: Array

    @classmethod
    def of(cls, places: Places, kinds: Kind | Array = Kind.UNSTATED, **columns: Any) -> "Links":
        """A column given as one text has it in every row; one given as None is left out."""
        count = len(places.numbers)
        arrays = {
            role: pa.repeat(pa.scalar(column, TEXT), count) if isinstance(column, str) else column
            for role, column in columns.items()
            if column is not None
        }
        return cls(pa.table(arrays), places, np.broadcast_to(np.asarray(kinds, np.int8), count))

    @classmethod
    def joined(cls, path: str, parts: Sequence["Links"]) -> "Links":
        parts = parts or [
            cls.of(Places(path, np.empty(0, np.int64)), source="", target="", layer="")
        ]
        return cls(
            pa.concat_tables([part.table for part in parts], promote_options="default"),
            Places(path, np.concatenate([part.places.numbers for part in parts])),
            np.concatenate([part.kinds for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, rows: Bools | slice) -> "Links":
        table = self.table[rows] if isinstance(rows, slice) else self.table.filter(rows)
        return Links(table, self.places.take(rows), self.kinds[rows])

    def turned(self) -> "Links":
        table = self.table.rename_columns({"source": "target", "target": "source"})
        return replace(self, table=table.select(self.table.column_names))

    def codes(self, *roles: str) -> Ints:
        """The labels of these columns as numbers, [role, row]."""
        chunks = [chunk for role in roles for chunk in self.table[role].chunks]
        labels = pa.chunked_array(chunks, self.table[roles[0]].type).combine_chunks()
        codes = labels.dictionary_encode(null_encoding="encode").indices.to_numpy()
        return np.asarray(codes, np.int64).reshape(len(roles), -1)

    def weights(self, options: ReadOptions) -> Floats:
        """NaN for what is no number. Parsing the rows reports those."""
        if "weight" not in self.table.column_names:
            return np.ones(len(self))
        return parse_numbers(self.table["weight"], self.places, empty=1, decimal=options.decimal)

    def partitions(self) -> list[Job]:
        size = setting("partition-rows")
        parts = (self.take(slice(at, at + size)) for at in range(0, max(len(self), 1), size))
        return [inline(Rows, part.table, part.places) for part in parts]


@dataclass
class Contents:
    """What a file holds."""

    links: Links
    nodes: Sequence[str] = ()
    layers: Sequence[str] = ()
    attributes: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    # Layers that mxdask wrote as directed. They stay so even if every arc has its reverse.
    directed: Collection[str] = ()
    is_set: bool = False  # Whether a repeated link is one edge.

    def edge_table(self, options: ReadOptions) -> EdgeTable:
        links = _without_repeats(self.links, options) if self.is_set else self.links
        reciprocal, one_way = _reciprocal_layers(links, options)
        skipped = {None, "", *map(str, options.missing or ())}
        stated = [name for name, mutual in reciprocal.items() if not mutual and name not in skipped]
        stated = list(dict.fromkeys([*stated, *self.directed]))
        directed = stated if options.directed is None else options.directed
        links = _oriented(links, directed, one_way)
        if self.is_set and (options.directed is not None or Kind.UNSTATED in self.links.kinds):
            links = _without_repeats(links, options, may_differ=True)
        notes, kept = list(self.notes), set(stated)
        merged = [name for name, mutual in reciprocal.items() if mutual and name not in kept]
        if merged and options.directed is None:
            notes.append(f"Read as undirected, as every arc has its reverse: {listing(merged)}.")
        return EdgeTable(
            links.places.path,
            links.partitions(),
            nodes=self.nodes,
            layers=self.layers,
            directed_layers=stated,
            attributes=self.attributes,
            notes=notes,
        )


def _oriented(links: Links, directed: bool | Sequence[Any], one_way: Bools) -> Links:
    """Arcs in the directed layers, where an edge runs both ways, and edges in the rest."""
    if isinstance(directed, bool):
        is_directed = np.full(len(links), directed)
    else:
        is_directed = mask(pc.is_in(links.table["layer"], pa.array(map(str, directed), TEXT)))
    is_loop = mask(pc.equal(links.table["source"], links.table["target"]))
    two_way = is_directed & (links.kinds == Kind.EDGE) & ~is_loop
    links = replace(links, kinds=np.where(is_directed, Kind.ARC, Kind.EDGE).astype(np.int8))
    parts = [links.take(is_directed | one_way), links.take(two_way).turned()]
    return Links.joined(links.places.path, parts)


def _reciprocal_layers(links: Links, options: ReadOptions) -> tuple[dict[str, bool], Bools]:
    """For each layer with arcs, whether each has its reverse; and the rows that those leave."""
    is_arc = links.kinds == Kind.ARC
    arcs, positions, kept = links.take(is_arc), np.flatnonzero(is_arc), np.ones(len(links), bool)
    ends, weights = arcs.codes("source", "target"), arcs.weights(options)
    if "time" in arcs.table.column_names:  # The reverse must come at the same time.
        ends = ends + (arcs.codes("time") << 32)
    reciprocal = {}
    for rows in pd.Series(positions).groupby(arcs.codes("layer")[0]).indices.values():
        own, labels = pd.factorize(ends[:, rows].ravel())
        sources, targets = np.split(own, 2)
        one_way = one_way_rows(sources, targets, pa.array(weights[rows]), len(labels))
        reciprocal[arcs.table["layer"][rows[0]].as_py()] = one_way is not None
        if one_way is not None:
            kept[positions[rows]] = mask(one_way)
    return reciprocal, kept


def _without_repeats(links: Links, options: ReadOptions, may_differ: bool = False) -> Links:
    ends = links.codes("source", "target")
    ends = np.where(links.kinds == Kind.EDGE, np.sort(ends, axis=0), ends)
    edges = pd.DataFrame({"pair": ends[0] << 32 | ends[1], "layer": links.codes("layer")[0]})
    repeats = copies = edges.duplicated().to_numpy()
    if repeats.any() and "weight" in links.table.column_names:
        copies = edges.assign(weight=links.weights(options)).duplicated().to_numpy()
    if not may_differ and (repeats != copies).any():
        raise InputError(
            f"{links.places(int((repeats != copies).argmax()))}: this edge is listed earlier with "
            "another weight. The format allows each edge once, so keep one of the two."
        )
    return links.take(~copies)


def within_layers(links: Links, target_layers: pa.Array) -> Contents:
    """Leave out the links that end in another layer, and count them. Their nodes stay."""
    is_crossing = mask(pc.not_equal(links.table["layer"], target_layers))
    sources, targets = (links.table[role].filter(is_crossing) for role in ("source", "target"))
    couplings = int(mask(pc.equal(sources, targets)).sum())
    findings = {
        "Links between different nodes in different layers, which are not multiplex edges and "
        "are left out": len(sources) - couplings,
        "Links from a node to itself in another layer, which a multiplex implies": couplings,
    }
    return Contents(
        links.take(~is_crossing),
        nodes=[*sources.unique().to_pylist(), *targets.unique().to_pylist()],
        notes=[f"{sentence}: {count:,}." for sentence, count in findings.items() if count],
    )


def refuse_columns(path: str, options: ReadOptions, allowed: Collection[str] = ()) -> None:
    """Options that name columns mean nothing to most formats, and must not pass unnoticed."""
    for role in ("source", "target", "layer", "time", "weight"):
        if role not in allowed and getattr(options, role) is not None:
            raise OptionError(
                f"{shown(path)} has no columns to choose a {role} from. Leave out {role}=."
            )
