"""Checks of arguments."""

import pytest

import mxdask as mx
from mxdask.checks import finite_number


def test_each_bound_includes_or_leaves_out_its_end():
    assert finite_number("share", 1, least=1, most=1) == 1
    with pytest.raises(mx.OptionError, match="share must be above 0 and at most 1, not 0"):
        finite_number("share", 0, above=0, most=1)
    with pytest.raises(mx.OptionError, match="share must be at least 0 and below 1, not 1"):
        finite_number("share", 1, least=0, below=1)


TAKE_A_PATH = {
    "save": lambda net, path: net.save(path),
    "Store": lambda net, path: mx.Store(path),
    "write": mx.write,
    "save_results": lambda net, path: mx.save_results(mx.degrees(net), path),
    "open_results": lambda net, path: mx.open_results(path),
    "sweep": lambda net, path: mx.sweep(path),
    "open_forecast": lambda net, path: mx.open_forecast(path),
}


@pytest.mark.parametrize("name", TAKE_A_PATH)
@pytest.mark.parametrize("path", [None, "", 3, b"a.csv", ["a.csv"]])
def test_what_is_no_path_is_refused_and_nothing_is_written(name, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mx.OptionError, match="must name a file or a folder, not"):
        TAKE_A_PATH[name](mx.read({"talk": [("a", "b")]}), path)
    assert not list(tmp_path.iterdir())
