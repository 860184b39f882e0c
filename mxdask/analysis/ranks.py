"""Who rose and who fell over a series."""

import math
from functools import partial

import numpy as np
import xarray as xr

from mxdask.arrays import Floats, top_positions
from mxdask.errors import InputError
from mxdask.measures.centrality.convergence import SCORE, Goal, checked_goal
from mxdask.measures.centrality.walk import OperatorWalk, stationary_scores
from mxdask.measures.information.significance import benjamini_hochberg
from mxdask.measures.results import Variable, check_node_values
from mxdask.multiplex import Multiplex
from mxdask.network.layout import Layout
from mxdask.network.operator import SparseOperator, map_operators
from mxdask.network.timeline import time_text

_LEAST_STRETCHES, _FOLLOWED = 12, 50
# With fewer, not even a rise at every step survives the correction for 50 nodes.
LEAST_TO_TEST = 7
_ERRORS = 10  # A leader's relative error was under four times the tolerance, on real data.


def rank_trends(
    net: Multiplex, influence: Floats | None = None, damping: float = 0.85, tol: float = 1e-9
) -> xr.Dataset:
    """The leading nodes' scores in each of a few equal stretches, with Kendall's test of a trend.

    A score is MultiRank's, with each layer's ``influence`` held fixed. By default they are equal.
    The stretches end with the last snapshot that is whole and has edges. Nodes are chosen by their
    mean score, which does not depend on the order of the stretches, and so is no peek at the test.
    """
    layout, timeline = net.layout, net.layout.timeline
    usable = np.flatnonzero(~(timeline.partial | timeline.open) & (layout.snapshot_edges > 0))
    if len(usable) < 2:
        raise InputError("To tell who rose and fell takes two whole snapshots with edges.")
    length = max(len(usable) // _LEAST_STRETCHES, 1)
    stretches = usable[len(usable) % length :].reshape(-1, length)
    new_of_old = np.full(len(timeline), -1)
    new_of_old[stretches] = np.arange(len(stretches))[:, None]
    joined = layout.with_times(timeline.take(stretches[:, 0]), new_of_old)
    influence = np.ones(layout.shape[1]) if influence is None else influence
    scores = _scores(joined, influence, checked_goal(damping, tol))
    leaders = top_positions(scores.mean(axis=0), _FOLLOWED)
    # Differences within the solver's error are ties, and its errors too can drift steadily.
    series = scores[:, leaders].round(7).T
    moves = np.ptp(series, axis=1) > _ERRORS * tol * series.mean(axis=1)
    trends, p_values = np.array([*map(kendall_trend, series * moves[:, None])]).T
    q_values = benjamini_hochberg(p_values[None], np.ones(len(p_values), bool))[0]
    variables = {
        "score": (("time", "node"), scores[:, leaders].astype(float), SCORE.attrs),
        "trend": ("node", trends, Variable("Kendall's tau of the score with time").attrs),
        "q_value": ("node", q_values, Variable("Benjamini-Hochberg q-value of the trend").attrs),
    }
    ends = {"first": stretches[0, 0], "last": stretches[-1, -1]}
    about = {name: time_text(timeline.labels[end]) for name, end in ends.items()}
    labels = {"time": joined.timeline.labels.to_numpy(), "node": layout.nodes[leaders].to_numpy()}
    return xr.Dataset(variables, labels, {"measure": "rank_trends", "snapshots": length, **about})


def kendall_trend(series: Floats) -> tuple[float, float]:
    """Kendall's tau-b with time, and its two-sided p-value.

    Unlike SciPy's, the p-value is exact also with ties, as where a node is absent for a while.
    """
    # By their number of falling pairs, the distinct orders of the values so far (MacMahon).
    orders, placed = np.ones(1, object), 0
    for equals in np.unique(series, return_counts=True)[1].tolist():
        for copies in range(1, equals + 1):
            placed += 1
            # Times (1 − q^placed) / (1 − q^copies), as polynomials in q.
            grown = np.append(orders, [0] * placed) - np.append([0] * placed, orders)
            for first in range(copies):
                grown[first::copies] = grown[first::copies].cumsum()
            orders = grown[:-copies]
    falling, unequal = int(np.triu(series[:, None] > series).sum()), len(orders) - 1
    tau = (unequal - 2 * falling) / math.sqrt(max(unequal * math.comb(placed, 2), 1))
    return tau, min(2 * orders[: min(falling, unequal - falling) + 1].sum() / orders.sum(), 1.0)


def _scores(layout: Layout, influence: Floats, goal: Goal) -> Floats:
    """By [time, node], in single precision."""
    check_node_values(layout, layout.shape[0], itemsize=4)
    counting = np.flatnonzero(influence > 0)
    sums, factors = list(layout.cells(layers=counting)), [influence[counting]] * layout.shape[0]
    solve = partial(_solve, goal=goal)
    return np.array(map_operators(layout, "rank-trends", solve, sums=sums, coefficients=factors))


def _solve(operator: SparseOperator, goal: Goal) -> Floats:
    scores, _ = stationary_scores(OperatorWalk(operator, np.arange(len(operator))), goal)
    return operator.by_node(scores.astype(np.float32), fill=0)
