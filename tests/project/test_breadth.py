"""The breadth benchmark covers every public name, and its checks can fail. Nothing is timed."""

import numpy as np
import pytest

import benchmarks.breadth.cases  # noqa: F401
import mxdask as mx
from benchmarks.breadth import running, tables
from benchmarks.breadth.contest import CASES, Case, Contest, same_means, same_values
from benchmarks.breadth.inputs import SOURCES, Input
from benchmarks.breadth.measuring import Timing, digest, measure
from mxdask.cli import COMMANDS


def public_names():
    names = {f"plot.{name}" for name in mx.plot.__all__} | {f"mxdask {name}" for name in COMMANDS}
    names |= {f"Multiplex.{name}" for name in vars(mx.Multiplex) if not name.startswith("_")}
    for name in mx.__all__:
        value = getattr(mx, name)
        if callable(value) and not (isinstance(value, type) and issubclass(value, Exception)):
            names.add(name)
    return names


def test_every_public_name_has_a_case():
    covered = set()
    for call, case in CASES.items():
        covered |= {" ".join(call.split()[: 1 + case.is_command]), *case.also}
        assert case.inputs
        assert set(case.inputs) <= set(SOURCES)
    assert covered - {"mxdask --help"} == public_names()


@pytest.mark.parametrize(
    "theirs", [{}, {"x": [1.0, 2.001]}, {"x": [1.0, np.nan]}, {"x": [1, 3]}, {"x": [1.0]}]
)
def test_other_values_are_refused(theirs):
    same_values({"x": [1.0, 2.0]}, {"x": [1.0, 2.0000001]})
    with pytest.raises(AssertionError):
        same_values({"x": [1.0, 2.0]}, theirs)


def test_other_means_are_refused():
    same_means([10.0], [10.1], [1.0], draws=100)
    with pytest.raises(AssertionError):
        same_means([10.0], [11.0], [1.0], draws=100)


def test_a_digest_notices_order():
    assert digest({"x": [1, 2], "y": ["a"]}) != digest({"x": [2, 1], "y": ["a"]})


def test_a_script_that_disagrees_is_reported_and_gets_no_ratio(tmp_path):
    contest = Contest(lambda: {"x": 1}, {"wrong": lambda: lambda: {"x": 2}})
    case = Case("degrees", ["star"], lambda _: contest, [], True)
    timing = measure(case, Input(SOURCES["star"], [], tmp_path), on_cluster=False)
    text = tables.markdown([running.Row("degrees", "star", timing)])
    assert "| star | failed |" in text
    assert "`degrees` on star: AssertionError: x differs." in text


def test_losses_are_listed_by_length():
    rows = [
        running.Row("degrees", name, Timing(ours, {"NumPy": theirs, "slow": 9}))
        for name, ours, theirs in (("star", 0.4, 0.2), ("path", 0.02, 0.01), ("text", 0.2, 0.4))
    ]
    long, short = tables.markdown(rows).split("that lose to a script")[1].split("Shorter")
    assert long.strip(":\n") == "- `degrees` on star: 400 ms against 200 ms (NumPy)"
    assert short.endswith("\n- `degrees`: path 20 ms against 10 ms\n")
