"""Who rose and who fell over a series."""

import numpy as np
import xarray as xr

from mxdask.arrays import top_positions
from mxdask.errors import InputError
from mxdask.measures.centrality.multirank import multirank
from mxdask.measures.information.significance import benjamini_hochberg
from mxdask.measures.results import Variable
from mxdask.multiplex import Multiplex
from mxdask.network.timeline import time_text

_LEAST_STRETCHES, _FOLLOWED = 12, 50
# With fewer, not even a rise at every step survives the correction for 50 nodes.
LEAST_TO_TEST = 7


def rank_trends(net: Multiplex, damping: float, tol: float = 1e-7) -> xr.Dataset:
    """MultiRank's leading nodes in each of a few equal stretches, with Kendall's test of a trend.

    The stretches end with the last snapshot that is whole and has edges. Nodes are chosen by their
    mean score, which does not depend on the order of the stretches, and so is no peek at the test.
    """
    from scipy.stats import kendalltau

    layout, timeline = net.layout, net.layout.timeline
    usable = np.flatnonzero(~(timeline.partial | timeline.open) & (layout.snapshot_edges > 0))
    if len(usable) < 2:
        raise InputError("To tell who rose and fell takes two whole snapshots with edges.")
    length = max(len(usable) // _LEAST_STRETCHES, 1)
    stretches = usable[len(usable) % length :].reshape(-1, length)
    new_of_old = np.full(len(timeline), -1)
    new_of_old[stretches] = np.arange(len(stretches))[:, None]
    joined = Multiplex(layout.with_times(timeline.take(stretches[:, 0]), new_of_old))
    scores = multirank(joined, damping=damping, tol=tol).score.reset_coords(drop=True)
    scores = scores.isel(node=top_positions(scores.to_numpy().mean(axis=0), _FOLLOWED))
    # Differences within the solver's error are ties.
    series, order = scores.to_numpy().astype(np.float32).round(7).T, np.arange(len(stretches))
    tests = [kendalltau(order, each) if np.ptp(each) else (0.0, 1.0) for each in series]
    trends, p_values = np.array([tuple(test) for test in tests]).T
    q_values = benjamini_hochberg(p_values[None], np.ones(len(p_values), bool))[0]
    variables = {
        "score": scores,
        "trend": ("node", trends, Variable("Kendall's tau of the score with time").attrs),
        "q_value": ("node", q_values, Variable("Benjamini-Hochberg q-value of the trend").attrs),
    }
    ends = {"first": stretches[0, 0], "last": stretches[-1, -1]}
    about = {name: time_text(timeline.labels[end]) for name, end in ends.items()}
    return xr.Dataset(variables, attrs={"measure": "rank_trends", "snapshots": length, **about})
