"""A store's files: what is kept, what is read, and who else can read them."""

import json

import dask
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import mxdask as mx
from mxdask.store.digests import snapshot_digests
from tests.support.settings import TINY_CHUNKS
from tests.support.stores import PARTS, appended, assert_same_network, files_of
from tests.support.tables import TABLE, random_table


def test_an_append_leaves_old_files_and_readers_alone(tiny_chunks, tmp_path):
    early = appended(tmp_path, PARTS[:1])
    before = files_of(tmp_path / "mx-edges")
    appended(tmp_path, PARTS[1:])
    assert before.items() < files_of(tmp_path / "mx-edges").items()
    assert_same_network(early, mx.read(PARTS[0]))
    with pytest.raises(mx.OutputError, match="has changed"):
        early.save(tmp_path, overwrite=True)
    mx.read(PARTS[0].assign(weight=9)).save(tmp_path, overwrite=True)
    assert_same_network(early, mx.read(PARTS[0]))
    mx.Store(tmp_path).compact(keep_days=0)
    with pytest.raises(mx.StoreError, match="old versions were removed"):
        early.to_pandas()


def test_nothing_is_replaced_unasked(tmp_path):
    net, notes = mx.read(TABLE), tmp_path / "notes.txt"
    notes.write_text("mine")
    net.save(tmp_path / "store")
    before = files_of(tmp_path)
    with pytest.raises(mx.OutputError, match="overwrite=True"):
        net.save(tmp_path / "store")
    with pytest.raises(mx.OptionError, match="not both"):
        net.save(tmp_path / "store", append=True, overwrite=True)
    for path in (tmp_path, notes):
        with pytest.raises(mx.OutputError, match="not a store"):
            net.save(path, overwrite=True)
    with pytest.raises(mx.OutputError, match="Cannot write"):
        net.save(notes / "store")
    assert files_of(tmp_path) == before


def test_tokens_follow_a_snapshots_edges_alone(tmp_path):
    table = random_table(1, times=4).replace(r"^n", "", regex=True)
    first = snapshot_digests(appended(tmp_path, [table]).layout)
    assert len(set(first)) == 4
    more = pd.DataFrame({"source": "!", "target": "1", "layer": ["L0", "A"], "time": [3, 4]})
    more["weight"] = 1.0
    net = appended(tmp_path, [more])
    at_once = mx.read(pd.concat([table, more]))
    digests = snapshot_digests(net.layout)
    assert digests[:3] == first[:3]
    assert digests[3] != first[3]
    with dask.config.set(TINY_CHUNKS):
        assert digests == snapshot_digests(at_once.layout)
    assert snapshot_digests(net.sel(time=[1]).layout) == first[1:2]
    for other in (
        net.sel(layer="L0"),
        net.group_layers({"L0": "L1", "L1": "L0"}),
        mx.read(table, directed=True),
        mx.read(table.assign(weight=table.weight * 2)),
    ):
        assert not set(snapshot_digests(other.layout)) & set(first)


def test_the_summary_reads_only_snapshots_written_in_parts(tmp_path):
    old, new = TABLE.query("time < 2"), TABLE.query("time == 2")
    net = appended(tmp_path, [old, new[::2], new[1::2]])
    (tmp_path / net.layout.chunks[0].source.name).unlink()
    assert net.summary.layers.equals(mx.read(TABLE).summary.layers)


def test_a_generated_network_and_an_empty_one(tiny_chunks, tmp_path):
    empty = mx.read(TABLE.assign(weight=0))
    for name, net in {"made": mx.generate(nodes=30, edges=200), "empty": empty}.items():
        net.save(tmp_path / name)
        assert_same_network(mx.read(tmp_path / name), net)
    assert_same_network(appended(tmp_path / "empty", [TABLE]), mx.read(TABLE))


def test_a_task_reads_only_the_row_groups_that_it_needs(tmp_path, monkeypatch):
    table = random_table(0, nodes=500, layers=4, times=0, rows=4000)
    with dask.config.set({"mxdask.block-edges": 32_768}):
        net = appended(tmp_path, [table])
    read, real = [], pq.ParquetFile.read_row_groups

    def counting(file, groups, *arguments, **options):
        read.extend(groups)
        return real(file, groups, *arguments, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_groups", counting)
    (chunk,) = net.layout.chunks
    (whole,) = mx.read(table).layout.chunks
    (block,) = mx.execution.scheduler.compute([whole.source])
    for low, high in zip(chunk.quantiles[:-3], chunk.quantiles[3:], strict=True):
        read.clear()
        runs = np.array([3, 1])
        found, wanted = chunk.source(runs, low, high), block.select(runs, low, high).packed()
        assert np.array_equal(found.packed().keys, wanted.keys)
        assert np.array_equal(found.packed().weights, wanted.weights)
        assert len(read) <= len(wanted.keys) / 256 + 4


def test_other_tools_can_read_it(tiny_chunks, tmp_path):
    appended(tmp_path, [*PARTS, TABLE[:30].assign(layer="dropped")], directed=True)
    mx.Store(tmp_path).compact()
    mx.Store(tmp_path).drop(batch="batch-4")
    manifest = json.loads(max(tmp_path.glob("mx-manifests/*/manifest.json")).read_text())
    tables = {
        name: pd.read_parquet(tmp_path / manifest["tables"][name][0])
        for name in ("layers", "times", "chunks", "runs")
    }
    segments = manifest["nodes"]["segments"]
    tables["nodes"] = pd.concat(pd.read_parquet(tmp_path / file[0]) for _, file, _ in segments)
    files = enumerate(tables["chunks"].file)
    rows = pd.concat(pd.read_parquet(tmp_path / file).assign(chunk=at) for at, file in files)
    rows = rows.merge(tables["runs"].query("not hidden")[["chunk", "time", "layer"]])
    for role in ("source", "target", "layer", "time"):
        labels = tables[{"layer": "layers", "time": "times"}.get(role, "nodes")]
        rows[role] = rows[role].map(labels.set_index("id").label)
    assert_same_network(mx.read(TABLE, directed=True), mx.read(rows, directed=True))


def test_an_append_reads_and_writes_few_of_the_nodes(tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.store.nodes.GROUP_ROWS", 16)
    parts = [
        random_table(seed, nodes=3000, times=0, rows=rows).assign(time=seed)
        for seed, rows in enumerate([2000, 100, 40, 3, 1])
    ]
    parts[-1]["source"] = "new"
    appended(tmp_path, parts[:-1])
    before, read, real = files_of(tmp_path), [], pq.ParquetFile.read_row_groups

    def counting(file, groups, **options):
        read.extend(groups)
        return real(file, groups, **options)

    with monkeypatch.context() as patch:
        patch.setattr(pq.ParquetFile, "read_row_groups", counting)
        mx.read(parts[-1]).save(tmp_path, append=True)
    assert 0 < len(read) <= 6
    written = [file for file in files_of(tmp_path).keys() - before.keys() if "nodes" in file.name]
    assert 0 < sum(pq.read_metadata(file).num_rows for file in written) < 200
    assert_same_network(mx.read(tmp_path), mx.read(pd.concat(parts)))
