"""The inputs: public data where it is present, and generated files kept in the temp folder."""

import getpass
import hashlib
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import mxdask as mx
from benchmarks import networks
from benchmarks.baselines.edges import Edges
from benchmarks.networks import Population

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
Size = Callable[[int], int]


def _csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, engine="pyarrow")


@dataclass(frozen=True)
class Source:
    """Files, how mxdask and pandas read them, and the damping that PageRank gets."""

    about: str
    files: str | Callable[[Size], pd.DataFrame]  # A pattern under SHARED, or a recipe.
    load: Callable[[Path], pd.DataFrame] = _csv
    options: dict[str, Any] = field(default_factory=dict)
    damping: float = 0.85

    def paths(self, scale: float) -> list[Path]:
        if isinstance(self.files, str):
            return sorted(SHARED.glob(self.files))
        recipes = b"".join(Path(file).read_bytes() for file in (__file__, networks.__file__))
        version = hashlib.sha256(recipes).hexdigest()[:8]
        folder = Path(tempfile.gettempdir(), f"mxdask-breadth-{getpass.getuser()}")
        path = folder / f"{self.files.__name__.strip('_')}-{scale:g}-{version}.csv"
        if not path.exists():
            folder.mkdir(exist_ok=True)
            table = self.files(lambda count: max(int(count * scale), 12))
            draft = path.with_suffix(f".{os.getpid()}")
            bare = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), draft, bare)
            draft.replace(path)
        return [path]

    @property
    def is_absent(self) -> bool:
        return isinstance(self.files, str) and not self.paths(1)


@dataclass
class Input:
    """One input in each form that a case needs. Each form is made once, on first use."""

    source: Source
    paths: list[Path]
    scratch: Path
    cut: Callable[[], pd.DataFrame] | None = None
    note: str = ""

    def load(self) -> pd.DataFrame:
        return pd.concat(map(self.source.load, self.paths), ignore_index=True)

    @property
    def directed(self) -> bool:
        return self.source.options.get("directed", False)

    @cached_property
    def table(self) -> pd.DataFrame:
        return (self.cut or self.load)()

    @cached_property
    def edges(self) -> Edges:
        return Edges.from_table(self.table, self.directed)

    @cached_property
    def net(self) -> mx.Multiplex:
        return mx.read(self.table, directed=self.directed).persist()

    @cached_property
    def store(self) -> Path:
        path = self.folder() / "input.mx"
        self.net.save(path)
        return path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def part(self, layers: int | None = None, snapshots: int | None = None) -> "Input":
        """At most the largest ``layers`` and the first ``snapshots``; 0 adds up the snapshots."""
        table, notes = self.table, []
        if "time" in table and snapshots is not None and snapshots < table.time.nunique():
            if snapshots:
                table = table[table.time < table.time.min() + snapshots]
            table = table if snapshots > 1 else table.drop(columns="time")
            notes += [{0: "all times", 1: "1 snapshot"}.get(snapshots, f"{snapshots} snapshots")]
        if layers is not None and layers < table.layer.nunique():
            table = table[table.layer.isin(table.layer.value_counts().index[:layers])]
            notes.append(f"{layers} layer{'s' * (layers > 1)}")
        return replace(self, cut=lambda: table, note=", ".join(notes)) if notes else self


def _comune(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=" ", names=["layer", "source", "target", "weight"])


def _icews(path: Path, months: int = 12) -> pd.DataFrame:
    names = pyarrow.csv.ReadOptions(column_names=["source", "layer", "target", "time"])
    table = pyarrow.csv.read_csv(
        path, names, pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
    )
    events = table.to_pandas(date_as_object=False)
    dates = events.time.dt
    return events.assign(time=(12 * dates.year + dates.month - 1).astype(np.int64) // months)


def _history(nodes: int, layers: int, snapshots: int, edges: int) -> pd.DataFrame:
    population = Population(max(nodes, 50))
    return population.table(population.history(layers, snapshots, edges))


def _large(size: Size) -> pd.DataFrame:
    return _history(size(200_000), 4, 2, size(500_000))


def _tiny_layers(size: Size) -> pd.DataFrame:
    return _history(500, size(2_000), 2, 25)


def _snapshots(size: Size) -> pd.DataFrame:
    population = Population(200)
    series = population.history(4, size(2_000), 80)
    middle = len(series) // 2
    series[middle][1] = series[middle - 1][0]  # A shock to find.
    return population.table(series)


def _more_snapshots(size: Size) -> pd.DataFrame:
    return _snapshots(lambda count: size(50 * count))


def _thinned(source: Any, target: Any, kept: float) -> pd.DataFrame:
    """Two layers and two snapshots, each with a random share of these edges. Ids are shuffled."""
    rng = np.random.default_rng(0)
    ids = rng.permutation(max(source.max(), target.max()) + 1)
    time, layer, edge = np.nonzero(rng.random((2, 2, len(source))) < kept)
    ends = {"source": ids[source[edge]], "target": ids[target[edge]]}
    return pd.DataFrame({**ends, "layer": layer, "time": time})


def _star(size: Size) -> pd.DataFrame:
    leaves = np.arange(1, size(300_000))
    return _thinned(np.zeros_like(leaves), leaves, 0.8)


def _path(size: Size) -> pd.DataFrame:
    nodes = np.arange(max(size(250_000), 3_000))
    return _thinned(nodes[:-1], nodes[1:], 0.999)


def _bipartite(size: Size) -> pd.DataFrame:
    rng, people, items = np.random.default_rng(1), size(60_000), size(3_000)
    popular = (items * rng.random(8 * people) ** 3).astype(np.int64)
    return _thinned(rng.integers(people, size=len(popular)), people + popular, 0.6)


def _medium(size: Size) -> pd.DataFrame:
    return _history(size(50_000), 3, 2, size(200_000))


def _text_labels(size: Size) -> pd.DataFrame:
    table = _medium(size).sample(frac=1, random_state=0)
    ends = {end: "user" + table[end].astype(str) + "@example.org" for end in ("source", "target")}
    return table.assign(**ends, layer="relation " + table.layer.astype(str))


def _weights(size: Size) -> pd.DataFrame:
    table, rng = _medium(size), np.random.default_rng(0)
    ends = rng.permuted(table[["source", "target"]].to_numpy(), axis=1)
    weight = rng.lognormal(0, 2, len(table)).round(6) + 1e-6
    return table.assign(source=ends[:, 0], target=ends[:, 1], weight=weight)


def _papers(size: Size) -> pd.DataFrame:
    from benchmarks.formats import random_papers

    return random_papers(size(30_000))


def _vis_papers(path: Path) -> pd.DataFrame:
    names = {"DOI": "id", "AuthorNames-Deduped": "authors", "InternalReferences": "references"}
    return pd.read_csv(path, usecols=list(names)).rename(columns=names)


_EVENTS = {"source": 0, "layer": 1, "target": 2, "time": 3, "header": False, "period": "year"}
NETWORKS = {
    "aarhus": Source("Aarhus", "aarhus/*.edges", _comune),
    "icews": Source("ICEWS events by year", "icews-2005-2015/icews_*.txt", _icews, _EVENTS),
    "genetic": Source(
        "Human genetic, directed", "human-genetic/*.edges", _comune, {"directed": True}
    ),
    "large": Source("Hubs and communities", _large),
    "layers": Source("Thousands of tiny layers", _tiny_layers),
    "snapshots": Source("Thousands of snapshots", _snapshots),
    "star": Source("A star", _star),
    "path": Source("Long paths", _path),
    "bipartite": Source("People and items", _bipartite),
    "text": Source("Text labels, rows shuffled", _text_labels),
    "weights": Source("Log-normal weights, directed", _weights, options={"directed": True}),
    "damping": Source("Hubs and communities, damping 0.99", _medium, damping=0.99),
}
# Two shapes again, so large that IINF and mutual information take a tenth of a second or more.
ENLARGED = {
    "icews-xl": Source(
        "ICEWS events by month",
        "icews-2005-2015/icews_*.txt",
        partial(_icews, months=1),
        _EVENTS | {"period": "month"},
    ),
    "snapshots-xl": Source("Tens of thousands of snapshots", _more_snapshots),
}
SOURCES = {
    **NETWORKS,
    **ENLARGED,
    "vis": Source("IEEE VIS papers", "vis-papers/*.csv", _vis_papers),
    "papers": Source("Random papers", _papers),
}
