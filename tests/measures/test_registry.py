"""One function and one entry in the registry give a command, and a measure for sweeps."""

import io
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.checks import whole_number
from mxdask.measures.registry import MEASURES, Measure
from mxdask.network.labelling import labelled
from mxdask.network.reblocking import edge_counts
from tests.support.commands import run
from tests.support.sweeps import edges


def sizes(
    network: mx.Multiplex,
    *,
    count: Literal["edges", "loops"] = "edges",
    factors: list[float] | None = None,
    lag: int = 1,
):
    """How large each layer is.

    Args:
        network: The network.
        count: What to count.
        factors: Numbers to multiply by.
        lag: As in ``iinf``.
    """
    layout = network.layout
    check_sizes(layout, lag)
    cells, links, loops = edge_counts(layout)
    values = np.zeros(layout.shape)
    values.flat[cells] = (links if count == "edges" else loops) * np.prod(factors or [])
    variables = {"amount": (("time", "layer"), values)}
    return labelled(layout, variables, {"layer": layout.layers}, {"measure": "sizes"})


def check_sizes(layout, lag, **_):
    whole_number("lag", lag, least=1)


def loops_in(table):
    loops = table[table.source == table.target]
    found = loops.groupby(["time", "layer"]).source.nunique()
    return found.reindex(table.groupby(["time", "layer"]).size().index, fill_value=0).to_numpy()


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(MEASURES, "sizes", Measure(sizes, check_sizes, keeps="snapshot"))
    mx.read(edges(range(3))).save("people.mx")
    return edges(range(3))


def test_it_is_a_command(table):
    assert "How large each layer is." in run("measure", "--help").stdout
    text = run("measure", "sizes", "--help").stdout
    assert "What to count." in text
    assert "How many steps the source" in text
    flags = ["--count", "loops", "--factors", "2", "--factors", "3.5"]
    printed = pd.read_csv(io.StringIO(run("measure", "sizes", "people.mx", *flags).stdout))
    assert printed.amount.sum() > 0
    np.testing.assert_array_equal(printed.amount, 7 * loops_in(table))


def test_it_can_be_swept_and_follows_an_append(table):
    entry = {"measure": "sizes", "factors": [2], "grid": {"count": ["edges", "loops"]}}
    plan = {"data": "people.mx", "output": "out", "run": [entry]}
    assert mx.sweep(plan).computed == 2
    later = edges([3], seed=1)
    mx.read(later).save("people.mx", append=True)
    assert mx.sweep(plan).computed == 2
    found = mx.open_results("out")["sizes"].amount.sel(count="loops").values.ravel()
    np.testing.assert_array_equal(found, 2 * loops_in(pd.concat([table, later])))
    with pytest.raises(mx.OptionError, match=r"run\.sizes\.factors must be a list"):
        mx.sweep(plan | {"run": [entry | {"factors": "two"}]})
    with pytest.raises(mx.OptionError, match=r"run\.sizes\.lag: lag must be"):
        mx.sweep(plan | {"run": [entry | {"lag": 0}]})
