"""Which layer leads which: a pair of nodes is compared with itself over time."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import as_list, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.scheduler import compute
from mxdask.kernels.information.tables import Table
from mxdask.measures.information.estimands import check_equal_steps
from mxdask.measures.information.timing.counting import sum_evidence
from mxdask.measures.information.timing.inference import Estimate, conclude, estimate
from mxdask.measures.information.timing.regression import evidence_in
from mxdask.measures.results import Variable, check_result_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

_VARIABLES = {
    "effect": Variable("how much more the target has a tie after the source's formed than ended"),
    "effect_low": Variable("lower end of the effect's 95% interval"),
    "effect_high": Variable("upper end of the effect's 95% interval"),
    "floor": Variable("effect that changes in the nodes' activity could leave"),
    "lift": Variable("effect over the target's mean"),
    "lift_error": Variable("standard error of the lift"),
    "changes": Variable("changes in the source's ties"),
    "p_value": Variable("one-sided p-value of the effect"),
    "q_value": Variable("p-value adjusted for all pairs and lags"),
    "significant": Variable("whether q is 0.05 or less, and the interval is above the floor"),
    "reversed_lift": Variable("lift with time reversed"),
    "leads": Variable("whether it is significant, and stronger forward in time than backward"),
}
_DIMENSIONS = "lag", "source_layer", "target_layer"
_BYTES_PER_PAIR = 300  # While the result is worked out; it keeps a quarter of that.


def lead_lag(net: Multiplex, *, lags: Sequence[int] = (1,), weighted: bool = False) -> xr.Dataset:
    """Whether a target layer's ties follow the changes of a source layer, for all pairs of layers.

    Only pairs of nodes whose source tie has just changed are compared. ``effect`` is how much more
    often the target has the tie a lag later where the source's formed than where it ended, given
    the target's own past and the two nodes' activity. So hubs, communities and lasting affinities
    have no effect. A pair of layers that is ``significant`` either ``leads``, or only moves
    together, as under a hidden driver. A pair with too few changes to test has a p-value of NaN.
    Self-loops and partial periods are left out.

    Args:
        net: A network with at least three snapshots.
        lags: How many snapshots after the change to look at the target.
        weighted: Compare changes in log(1 + weight). The effect is then the target's rise for
            each unit of the source's.

    >>> import mxdask as mx
    >>> net = mx.generate(layers=["a", "b"], snapshots=8, couplings=[("a", "b", 0.2)])
    >>> mx.lead_lag(net).leads.sel(lag=1).values.tolist()
    [[False, True], [False, False]]
    """
    layout = layout_of(net)
    lags = check_lead_lag(layout, lags)
    snapshots = _whole_snapshots(layout, max(lags))
    size = len(lags) * layout.shape[1] ** 2 * _BYTES_PER_PAIR
    check_result_size(size, "Select or group some layers, or ask for fewer lags.")
    tasks = [sum_evidence(layout, snapshots, lag, bool(weighted)) for lag in lags]
    tables = compute(tasks, "Following changes")
    steps = len(snapshots) - 1 - np.array(lags)
    values = conclude(*(_estimates(layout, tables, steps, weighted, way) for way in (0, 1)))
    variables = {name: (_DIMENSIONS, values[name], each.attrs) for name, each in _VARIABLES.items()}
    coordinates = {"lag": lags, **dict.fromkeys(_DIMENSIONS[1:], layout.layers)}
    parameters = {"measure": "lead_lag", "weighted": bool(weighted), "snapshots": len(snapshots)}
    return labelled(layout, variables, coordinates, parameters).drop_vars(["time", "partial"])


def check_lead_lag(layout: Layout, lags: Sequence[int], **_: object) -> list[int]:
    """The distinct lags, in order."""
    checked = sorted({whole_number("lags", lag, least=1) for lag in as_list(lags)})
    if not checked:
        raise OptionError("lags must hold at least one lag.", "lags")
    return checked


def _whole_snapshots(layout: Layout, lag: int) -> range:
    """Only the first period and the last can be partial."""
    whole = np.flatnonzero(~layout.timeline.partial)
    if len(whole) < lag + 2:
        cure = "a time column" if not layout.timeline.is_series else "a shorter period"
        raise InputError(
            f"Lead and lag at lag {lag} needs {lag + 2} whole snapshots, and this network has "
            f"{len(whole)}. Read it with {cure}{', or lower the lags' * (lag > 1)}."
        )
    check_equal_steps(layout)
    return range(whole[0], whole[-1] + 1)


def _estimates(
    layout: Layout, tables: Sequence[Table], steps: Ints, weighted: bool, way: int
) -> Estimate:
    """By [lag, source, target]."""
    # Beside a directed layer, an undirected one has its ties counted as two arcs.
    arcs = 1 + (layout.directed.any() & ~layout.directed)[:, None]
    by_lag = [
        estimate(evidence_in(table, layout.shape[1], way), arcs, count, weighted, backward=way == 1)
        for table, count in zip(tables, steps, strict=True)
    ]
    return Estimate(*map(np.stack, zip(*by_lag, strict=True)))
