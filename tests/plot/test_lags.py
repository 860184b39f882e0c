import matplotlib.pyplot as plt
import numpy as np
import pytest

import mxdask as mx


@pytest.fixture(scope="module")
def result():
    plt.switch_backend("agg")
    net = mx.generate(layers=["$a$", "b"], snapshots=10, couplings=[("$a$", "b", 0.3, 3)])
    yield mx.lead_lag(net, lags=[1, 2, 3])
    plt.close("all")


def test_it_shows_both_ways_with_intervals_and_marks_the_lead(result):
    ax = mx.plot.lead_lag(result, "$a$", "b")
    ax.figure.canvas.draw()
    _, forward, filled, ringed, backward, none_filled, _ = ax.get_lines()
    np.testing.assert_array_equal(forward.get_ydata(), result.effect[:, 0, 1])
    np.testing.assert_array_equal(backward.get_ydata(), result.effect[:, 1, 0])
    ends = np.array(ax.collections[0].get_segments())[:, :, 1].T
    np.testing.assert_array_equal(ends, [result.effect_low[:, 0, 1], result.effect_high[:, 0, 1]])
    assert [line.get_xdata().round().tolist() for line in (filled, ringed)] == [[3], [3]]
    assert not len(none_filled.get_xdata())


def test_one_lag_will_do_and_other_input_is_refused(result):
    assert mx.plot.lead_lag(result.sel(lag=3), "b", "$a$").get_xlim() == (2.5, 3.5)
    with pytest.raises(mx.OptionError, match="no layer 'c'"):
        mx.plot.lead_lag(result, "b", "c")
    with pytest.raises(mx.InputError, match=r"mx\.lead_lag"):
        mx.plot.lead_lag(result.drop_vars("lift"), "$a$", "b")
