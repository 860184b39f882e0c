"""Reading and writing networks, stores and results."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse
import xarray as xr

import mxdask as mx
from benchmarks.baselines import Run
from benchmarks.baselines.edges import Edges
from benchmarks.breadth.cases.networks import edges_by_layer, labelled_table
from benchmarks.breadth.contest import EVERY, Contest, Outputs, case
from benchmarks.breadth.inputs import Input

_WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}
_READERS = {"csv": partial(pd.read_csv, engine="pyarrow"), "parquet": pd.read_parquet}


def _strengths(result: mx.Multiplex | Edges) -> Outputs:
    """Sorted, as a format's own files may name the nodes."""
    if isinstance(result, mx.Multiplex):
        strength = mx.degrees(result.aggregate("time").aggregate("layer")).strength[0]
    else:
        ends = (result.source, result.target) if result.directed else (result.arcs.source,)
        strength = sum(np.bincount(end, result.arcs.weight, len(result.nodes)) for end in ends)
    return {"strength": np.sort(strength), **edges_by_layer(result)}


@case("read", EVERY)
def read(data: Input) -> Contest:
    return Contest(
        lambda: mx.read(data.paths, **data.source.options).persist(),
        {"pandas": lambda: lambda: Edges.from_table(data.load(), data.directed)},
        _strengths,
    )


@case("read (a DataFrame)", "aarhus large text")
def read_frame(data: Input) -> Contest:
    table = data.table
    return Contest(
        lambda: mx.read(table, directed=data.directed).persist(),
        {"pandas": lambda: partial(Edges.from_table, table, data.directed)},
        edges_by_layer,
    )


@case("read (with a node table)", "aarhus text")
def read_node_table(data: Input) -> Contest:
    table, nodes, path = data.table, data.edges.nodes, data.folder() / "nodes.csv"
    people = pd.DataFrame({"node": nodes, "age": 20 + np.arange(len(nodes)) % 50})
    people.sample(frac=1, random_state=0).to_csv(path, index=False)

    def script() -> pd.DataFrame:
        known = Edges.from_table(table, data.directed).nodes
        return _READERS["csv"](path).set_index("node").reindex(known)

    return Contest(
        lambda: mx.read(table, directed=data.directed, node_table=path).persist().node_attributes,
        {"pandas": lambda: script},
    )


def _with_uunet(path: Path) -> Run:
    from uunet import multinet

    def run() -> Outputs:
        net = multinet.read(str(path))
        return {"nodes": multinet.num_actors(net), "edges": multinet.num_edges(net)}

    return run


def _with_igraph(path: Path) -> Run:
    import igraph

    def run() -> Outputs:
        graph = igraph.Graph.Read_GraphML(str(path))
        return {"nodes": graph.vcount(), "edges": graph.ecount()}

    return run


def _totals(result: Any) -> Outputs:
    if isinstance(result, Path):
        result = mx.read(result)
    if isinstance(result, dict):
        return result
    return {"nodes": len(result.nodes), "edges": result.summary.layers.edges.sum()}


def _exchanged(data: Input, suffix: str) -> tuple[Input, Path, Run]:
    data = data.part(layers=12, snapshots=0)
    path = data.folder() / f"network.{suffix}"
    return data, path, partial(mx.write, data.net, path, overwrite=True)


def _read_format(suffix: str, peer: str, script: Any, data: Input) -> Contest:
    data, path, write = _exchanged(data, suffix)
    write()
    scripts = {peer: partial(script, path)}
    return Contest(lambda: mx.read(path).persist(), scripts, _totals, note=data.note)


def _write_format(suffix: str, data: Input) -> Contest:
    data, path, write = _exchanged(data, suffix)
    return Contest(write, outputs=lambda _: _totals(path), note=data.note)


def _write_table(suffix: str, data: Input) -> Contest:
    net, ours, theirs = data.net, *(data.folder() / f"edges.{suffix}" for _ in range(2))

    def script() -> Run:
        table = labelled_table(data)
        return lambda: _WRITERS[suffix](pa.Table.from_pandas(table()), theirs) or theirs

    def outputs(path: Path) -> Outputs:
        rows = _READERS[suffix](path).query("weight > 0")  # The others only declare labels.
        return _strengths(Edges.from_table(rows, data.directed))

    return Contest(lambda: mx.write(net, ours, overwrite=True) or ours, {"Arrow": script}, outputs)


case("read (.mpx)", "aarhus layers")(partial(_read_format, "mpx", "uunet", _with_uunet))
case("read (.graphml)", "aarhus icews")(partial(_read_format, "graphml", "igraph", _with_igraph))
case("write (.csv)", "aarhus icews snapshots")(partial(_write_table, "csv"))
case("write (.parquet)", "aarhus icews weights")(partial(_write_table, "parquet"))
for _suffix in ("edges", "mpx", "graphml"):
    case(f"write (.{_suffix})", "aarhus genetic")(partial(_write_format, _suffix))


def _save_with_arrow(data: Input, path: Path) -> Run:
    edges = data.edges
    columns = {"cell": edges.cell, "pair": edges.pair}
    table = pa.table(columns | ({"weight": edges.weight} if (edges.weight != 1).any() else {}))
    nodes, deltas = pa.table({"node": edges.nodes}), dict.fromkeys(columns, "DELTA_BINARY_PACKED")

    def run() -> Path:
        pyarrow.parquet.write_table(nodes, path.with_suffix(".nodes"))
        pyarrow.parquet.write_table(table, path, use_dictionary=False, column_encoding=deltas)
        return path

    return run


def _stored_edges(layers: int, result: Any) -> Outputs:
    if isinstance(result, Path):
        result = mx.read(result) if result.is_dir() else pyarrow.parquet.read_table(result)
    if isinstance(result, pa.Table):
        return {"edges": np.bincount(result["cell"].to_numpy() % layers)}
    return edges_by_layer(result)


@case("Multiplex.save", "aarhus large snapshots")
def save(data: Input) -> Contest:
    net, path = data.net, data.folder() / "saved.mx"
    return Contest(
        lambda: net.save(path, overwrite=True) or path,
        {"Arrow": partial(_save_with_arrow, data, path.with_suffix(".parquet"))},
        partial(_stored_edges, len(net.layers)),
    )


@case("Multiplex.save (append)", "icews large snapshots")
def append(data: Input) -> Contest:
    net, path = data.net, data.folder() / "grown.mx"
    earlier, last = net.sel(time=net.times[:-1].tolist()), net.sel(time=[net.times[-1]])
    return Contest(
        partial(last.save, path, append=True),
        outputs=lambda _: edges_by_layer(mx.read(path)),
        reset=partial(earlier.save, path, overwrite=True),
        note="the last snapshot",
    )


def save_in_two_batches(net: mx.Multiplex, path: Path) -> None:
    net.sel(time=net.times[:-1].tolist()).save(path, overwrite=True)
    net.sel(time=[net.times[-1]]).save(path, append=True, batch="last")


@case("Store", "icews large")
def drop_and_compact(data: Input) -> Contest:
    net, path = data.net, data.folder() / "kept.mx"

    def upkeep() -> None:
        mx.Store(path).drop(before=net.times[1])
        mx.Store(path).compact()

    return Contest(
        upkeep,
        outputs=lambda _: edges_by_layer(mx.read(path)),
        reset=partial(net.save, path, overwrite=True),
        note="drop the first snapshot, and compact",
    )


@case("Store (undo and log)", "icews snapshots")
def undo_and_log(data: Input) -> Contest:
    path = data.folder() / "undone.mx"

    def undo() -> pd.DataFrame:
        mx.Store(path).undo()
        return mx.Store(path).log()

    return Contest(
        undo,
        outputs=lambda _: edges_by_layer(mx.read(path)),
        reset=partial(save_in_two_batches, data.net, path),
    )


@case("Multiplex.persist (from a store)", "aarhus large snapshots")
def persist(data: Input) -> Contest:
    def script() -> Run:
        path = _save_with_arrow(data, data.folder() / "edges.parquet")()
        files = path, path.with_suffix(".nodes")
        return lambda: next(iter(list(map(pyarrow.parquet.read_table, files))))

    store, outputs = data.store, partial(_stored_edges, len(data.net.layers))
    return Contest(lambda: mx.read(store).persist(), {"Arrow": script}, outputs)


def _bibliography(papers: pd.DataFrame) -> Outputs:
    def listed(column: pd.Series) -> pd.Series:
        items = column.dropna().str.split(";").explode().str.strip()
        return items[items != ""]

    def ones(rows: Any, columns: Any, width: int) -> scipy.sparse.csr_array:
        entries = np.ones(len(rows)), (rows, columns)
        return scipy.sparse.csr_array(entries, shape=(len(papers), width)).sign()

    authors, references = listed(papers.authors), listed(papers.references)
    codes, names = pd.factorize(authors, sort=True)
    wrote = ones(authors.index, codes, len(names))
    sizes = wrote.sum(axis=1)
    wrote = scipy.sparse.diags_array((sizes <= 10).astype(float)) @ wrote
    cited = pd.Index(papers.id.astype(str)).get_indexer(references)
    cites = ones(references.index[cited >= 0], cited[cited >= 0], len(papers))
    shares = scipy.sparse.diags_array(1 / np.maximum(sizes - 1, 1))
    citation = wrote.T @ cites @ wrote
    return {
        "collaboration": scipy.sparse.triu(wrote.T @ shares @ wrote, 1),
        "citation": citation - scipy.sparse.diags_array(citation.diagonal()),
    }


@case("read_bibliography", "vis papers")
def read_bibliography(data: Input) -> Contest:
    def outputs(result: Any) -> Outputs:
        if isinstance(result, mx.Multiplex):
            weights = result.to_pandas().groupby("layer").weight
            return {layer: np.sort(values) for layer, values in weights}
        return {layer: np.sort(matrix.data[matrix.data > 0]) for layer, matrix in result.items()}

    papers = data.table
    script = {"pandas and SciPy": lambda: partial(_bibliography, papers)}
    return Contest(lambda: mx.read_bibliography(papers).persist(), script, outputs)


def _saved_ranks(data: Input, suffix: str) -> tuple[xr.Dataset, Path, Path]:
    folder = data.folder()
    return mx.pagerank(data.net), folder / f"ours.{suffix}", folder / f"theirs.{suffix}"


def _to_zarr(ranks: xr.Dataset, path: Path) -> Path:
    ranks.to_zarr(path, mode="w", consolidated=False)
    return path


def _from_zarr(path: Path) -> xr.Dataset:
    return xr.load_dataset(path, engine="zarr", consolidated=False)


def _opened(path: Path) -> xr.Dataset:
    return mx.open_results(path)["pagerank"].compute()


@case("save_results (.zarr)", "aarhus large snapshots")
def save_zarr(data: Input) -> Contest:
    ranks, ours, theirs = _saved_ranks(data, "zarr")
    return Contest(
        lambda: mx.save_results(ranks, ours, overwrite=True) or ours,
        {"xarray": lambda: partial(_to_zarr, ranks, theirs)},
        lambda path: (_opened if path == ours else _from_zarr)(path)[["score"]],
    )


@case("save_results (.csv)", "aarhus genetic text")
def save_csv(data: Input) -> Contest:
    ranks, ours, theirs = _saved_ranks(data, "csv")

    def script() -> Path:
        table = pa.Table.from_pandas(ranks.to_dataframe().reset_index())
        return pyarrow.csv.write_csv(table, theirs) or theirs

    return Contest(
        lambda: mx.save_results(ranks, ours, overwrite=True) or ours,
        {"xarray and Arrow": lambda: script},
        lambda path: {"score": _READERS["csv"](path).score},
    )


@case("open_results", "aarhus large snapshots")
def open_results(data: Input) -> Contest:
    ranks, ours, theirs = _saved_ranks(data, "zarr")
    mx.save_results(ranks, ours)
    script = {"xarray": lambda: partial(_from_zarr, _to_zarr(ranks, theirs))}
    return Contest(partial(_opened, ours), script)
