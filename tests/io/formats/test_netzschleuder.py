"""Netzschleuder's lists of edges and nodes."""

import pytest

import mxdask as mx
from tests.support.formats import NETZSCHLEUDER
from tests.support.reading import edges, saved


def test_netzschleuder_layers_are_joined_by_id(read, tmp_path):
    assert read(NETZSCHLEUDER).node_attributes.female.to_dict() == {10: 0, 30: 1}
    assert edges(mx.read(tmp_path / "*.csv")) == {(10, 30, "calls"): 2, (20, 30, "sms"): 1}


def test_netzschleuder_saved_again_is_still_read_by_id(read):
    again = {"calls_edges.csv": "My calls\n\ntarget;source\n1;0\n"}
    assert edges(read(NETZSCHLEUDER | again, directed=True)) == {(10, 30, "calls"): 1}


def test_netzschleuder_row_numbers_never_join_layers(read, tmp_path):
    read(NETZSCHLEUDER | {name: "# index\n0\n1\n" for name in NETZSCHLEUDER if "nodes" in name})
    assert len(mx.read(tmp_path / "*_edges.csv").nodes) == 4
    (tmp_path / "sms_nodes.csv").unlink()
    with pytest.raises(mx.InputError, match=r"sms_nodes\.csv, which is not beside it"):
        mx.read(tmp_path / "sms_edges.csv")


def test_folders_name_the_layers_in_windows_paths(tmp_path):
    for layer in ("calls", "sms"):
        (tmp_path / "data" / layer).mkdir(parents=True)  # Elsewhere, the \ is part of a name.
        saved(tmp_path / "data", "# source, target\n0,1\n", f"{layer}\\edges.csv")
        saved(tmp_path / "data", "# index, id\n0,a\n1,b\n", f"{layer}\\nodes.csv")
    paths = [f"{tmp_path / 'data' / layer}\\edges.csv" for layer in ("calls", "sms")]
    assert mx.read(paths).layers.tolist() == ["calls", "sms"]
