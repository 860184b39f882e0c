"""Labels in their millions, and those that may not be meant as written."""

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.io.ingest import factorizing
from tests.support.reading import added_up, edges


@pytest.mark.parametrize("kind", ["text", "integers"])
def test_many_labels_are_numbered_as_few_are(monkeypatch, tiny_chunks, kind):
    monkeypatch.setattr(factorizing, "_AT_ONCE", 7)
    rng = np.random.default_rng(3)
    pieces = ["a", "b", "é", "拣", "\0", "x" * 7]
    labels = ["id" + "".join(pieces[i] for i in rng.integers(6, size=n % 6)) for n in range(200)]
    if kind == "integers":
        labels = [0, *(rng.integers(-99, 99, 199) << 40).tolist()]
    rows = [(labels[i], labels[j], "edges", 1) for i, j in rng.integers(200, size=(500, 2))]
    net = mx.read(pd.DataFrame(rows, columns=["u", "v", "layer", "w"]))
    assert edges(net) == added_up(rows)
    assert net.nodes.tolist() == sorted({node for row in rows for node in row[:2]})


@pytest.mark.parametrize("odd", ["NA", " n7", "n7 ", "e\u0301", "", "source"])
def test_one_odd_label_among_many_is_treated_as_among_few(monkeypatch, tmp_path, odd):
    rows = [f"n{number},n{number + 1}" for number in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["source,target", *rows, f"{odd},target", "a,b"]))

    def outcome():
        try:
            return edges(mx.read(tmp_path / "a.csv"))
        except mx.InputError as error:
            return str(error)

    among_few = outcome()
    monkeypatch.setattr(factorizing, "FEW", 4)
    assert outcome() == among_few
    assert isinstance(among_few, str) == (odd in ("NA", "", "source"))


def test_the_summary_points_out_labels_that_look_alike():
    with pytest.warns(UserWarning, match="spell them alike"):
        assert "'BOB.', 'Bob'" in repr(mx.read({"x": [("Bob", "BOB.")]}))
    assert "kept apart" not in repr(mx.read({"x": [("Bob", "Rob")]}))


@pytest.mark.parametrize("label", ["1,789", "1.789", "1 789", "12'345'678"])
def test_the_summary_points_out_ids_with_marks_between_thousands(label):
    with pytest.warns(UserWarning, match="mark between thousands"):
        assert mx.read({"x": [("7", label)]}).nodes.tolist() == [label, "7"]
    assert "thousands" not in repr(mx.read({"x": [("007", "1.78"), ("007", label)]}))


def test_the_summary_points_out_times_that_may_be_a_spreadsheets_dates():
    table = pd.DataFrame({"u": "a", "v": "b", "time": [43_831, 43_832]})
    with pytest.warns(UserWarning, match="kept as numbers"):
        assert "time_format='excel'" in repr(mx.read(table))
    assert "time_format='excel'" not in repr(mx.read(table.assign(time=[2020, 2021])))
