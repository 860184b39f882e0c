"""The picture of a backtest shows its values."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import mxdask as mx
from tests.support.forecasts import read, series


def test_skill_over_time():
    result = mx.backtest(read(series(0)), start=4)
    means = (result.mrr * result.ties).sum("layer") / result.ties.sum("layer")
    one = result.average_precision.sel(layer="L1")
    for ax, expected in (
        (mx.plot.skill(result), means),
        (mx.plot.skill(result, "L1", score="average_precision"), one),
    ):
        np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected.T)
        assert list(ax.lines[0].get_xdata()) == [4, 5, 6]
        plt.close(ax.figure)
    with pytest.raises(mx.InputError, match=r"mx\.backtest"):
        mx.plot.skill(result[["ties"]])
    with pytest.raises(mx.OptionError, match="no layer 'L7'"):
        mx.plot.skill(result, "L7")
