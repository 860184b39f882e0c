"""Views of runs read the right memory, and keep it alive."""

import gc
import pickle
import weakref

import numba
import numpy as np
import pytest

from mxdask.kernels.compiler.views import keys_of, view_arrays, view_runs, weights_of


def copied(views, run):
    return keys_of(views, run).copy(), weights_of(views, run).copy()


@pytest.mark.parametrize("read", [copied, numba.njit(copied)], ids=["Python", "compiled"])
def test_each_run_is_its_own_part_of_its_own_array(read):
    keys, weights = [np.arange(10, 20), np.arange(30, 50)[::2]], [None, np.arange(10) / 2]
    spans = np.array([[1, 0, 1], [7, 2, 4], [10, 4, 4]])
    views = view_runs(keys, *spans, weights)
    found = [[part.tolist() for part in read(views, run)] for run in range(3)]
    assert found == [[[44, 46, 48], [3.5, 4, 4.5]], [[12, 13], []], [[], []]]


def test_the_arrays_live_exactly_as_long_as_the_views():
    keys = np.arange(5)
    watched, views = weakref.ref(keys), view_arrays([keys])
    del keys
    gc.collect()
    assert watched() is not None
    del views
    assert watched() is None


def test_views_cannot_be_sent_to_another_process():
    with pytest.raises(TypeError, match="cannot leave their process"):
        pickle.dumps(view_arrays([np.arange(5)]))
