"""Which layer predicts which: mutual information, and information-theoretic influence (IINF)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Bools, Ints
from mxdask.checks import whole_number
from mxdask.errors import OptionError
from mxdask.execution.tasks import inline, task
from mxdask.measures.information.contingency import ALL_PAIRS, count_tables, counter_of, pair_count
from mxdask.measures.information.estimands import (
    Estimand,
    Universe,
    influence_estimand,
    mutual_estimand,
)
from mxdask.measures.information.estimates import (
    INFLUENCE,
    MUTUAL,
    SAMPLES,
    Information,
    finish_influence,
    finish_mutual,
    information_in,
    pooled_information,
)
from mxdask.measures.information.nulls.options import Null, NullOptions, NullTest, null_test
from mxdask.measures.information.nulls.sequential import NULL_VARIABLES, null_variables
from mxdask.measures.results import check_layer_pairs, check_series_size, joined_over_time
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout


def mutual_information(
    net: Multiplex,
    *,
    condition_on: Sequence[Any] = (),
    pooled: bool = False,
    universe: Universe = "all",
    within: Any = None,
    null: Null | None = None,
    strata: pd.Series | Mapping[Any, Any] | str | None = None,
    permutations: int | None = None,
    seed: int = 0,
    pairs: Sequence[tuple[Any, Any]] | None = None,
    stop_early: bool = True,
    keep_draws: bool = False,
    compute: bool = True,
) -> xr.Dataset:
    """How much one layer's edges say about another's, for every pair of layers and snapshot.

    Each pair of distinct nodes is a sample; pairs are ordered if either layer is directed. Weights
    and self-loops are ignored. The diagonal is the layer's entropy. To test a value, ask for a
    ``null``, which redraws the earlier layer of each pair, and read ``null_q_value``. The paper's
    test, in ``gamma_p_value``, takes all pairs of nodes as alike, so shared hubs alone make it
    fire.

    Args:
        net: The network.
        condition_on: Layers to condition on, in the same snapshot. What is left is what two layers
            say about each other beyond what these say.
        pooled: Give one value for all snapshots: their mean, weighted by samples.
        universe: "active" counts only pairs of nodes that each have an edge in the snapshot.
        within: Count only the pairs that are edges of this layer.
        null: Test against redrawn layers. "degree" rewires them and keeps their degrees,
            "relabel" permutes their nodes, and "shift" (with pooled) rotates them in time.
        strata: A group for each node, or a node attribute's name. The null then keeps the groups.
        permutations: The most draws for one test. By default 20 for each test of a snapshot,
            from 199 to 9,999.
        seed: The seed of the draws.
        pairs: The pairs of layers to test against the null. By default, all.
        stop_early: Stop a test at the tenth draw that reaches the observed value.
        keep_draws: Also return the value of each draw, as ``null_draws``.
        compute: False gives a lazy result, chunked by time.

    >>> import mxdask as mx
    >>> net = mx.read({"a": [(0, 1), (1, 2), (2, 3)], "b": [(0, 2), (0, 3), (1, 3)]})
    >>> pair = mx.mutual_information(net).sel(layer_a="a", layer_b="b")
    >>> pair.mutual_information.item(), pair.sign.item()
    (1.0, -1)
    """
    layout = layout_of(net)
    options = NullOptions(null, strata, permutations, seed, pairs, stop_early, keep_draws)
    estimand, test = check_mutual_information(
        layout, condition_on, pooled, universe, within, compute, **options._asdict()
    )
    return _measure(net, estimand, pooled, test, compute)


def check_mutual_information(
    layout: Layout,
    condition_on: Sequence[Any],
    pooled: bool,
    universe: str,
    within: Any,
    compute: bool = True,
    **null: Any,
) -> tuple[Estimand, NullTest | None]:
    check_layer_pairs(layout, MUTUAL, 1 if pooled else layout.shape[0], lazy=not compute)
    estimand = mutual_estimand(layout, condition_on, universe, within)
    return estimand, null_test(layout, estimand, pooled, NullOptions(**null))


def iinf(
    net: Multiplex,
    *,
    lag: int = 1,
    history: int = 1,
    condition_on: Sequence[Any] = (),
    pooled: bool = False,
    universe: Universe = "all",
    within: Any = None,
    null: Null | None = None,
    strata: pd.Series | Mapping[Any, Any] | str | None = None,
    permutations: int | None = None,
    seed: int = 0,
    pairs: Sequence[tuple[Any, Any]] | None = None,
    stop_early: bool = True,
    keep_draws: bool = False,
    compute: bool = True,
) -> xr.Dataset:
    """How much a source layer U says about a target V's next snapshot, beyond what V says itself.

    IINF(U → V) = I[U(t); V(t+1) | V(t)] in bits, labelled with the later time (Wu and others,
    *Correlated structural evolution within multiplex networks*). It measures prediction, not
    cause. Samples and the gamma test are as in ``mutual_information``. The degree null also keeps
    the source's overlap with the conditions.

    Args:
        net: A network with times.
        lag: How many steps the source lies before the target.
        history: How many of the target's earlier snapshots to condition on.
        condition_on: Further layers to condition on, at time t.
        pooled: Give one value for all transitions: their mean, weighted by samples.
        universe: "active" counts only pairs of nodes that each have an edge in every snapshot
            compared.
        within: Count only the pairs that are edges of this layer at time t.
        null: As in ``mutual_information``.
        strata: As in ``mutual_information``.
        permutations: As in ``mutual_information``.
        seed: As in ``mutual_information``.
        pairs: As in ``mutual_information``.
        stop_early: As in ``mutual_information``.
        keep_draws: As in ``mutual_information``.
        compute: As in ``mutual_information``.

    >>> import mxdask as mx
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> net = mx.read({(1, "talk"): path, (2, "work"): path})
    >>> mx.iinf(net).iinf.sel(source_layer="talk", target_layer="work", time=2).item()
    1.0
    """
    layout = layout_of(net)
    options = NullOptions(null, strata, permutations, seed, pairs, stop_early, keep_draws)
    estimand, test = check_iinf(
        layout, lag, history, condition_on, pooled, universe, within, compute, **options._asdict()
    )
    return _measure(net, estimand, pooled, test, compute)


def check_iinf(
    layout: Layout,
    lag: int,
    history: int,
    condition_on: Sequence[Any],
    pooled: bool,
    universe: str,
    within: Any,
    compute: bool = True,
    **null: Any,
) -> tuple[Estimand, NullTest | None]:
    reach = max(whole_number("lag", lag, least=1), whole_number("history", history, least=1))
    check_layer_pairs(layout, INFLUENCE, 1 if pooled else layout.shape[0] - reach, lazy=not compute)
    estimand = influence_estimand(layout, lag, history, condition_on, universe, within)
    return estimand, null_test(layout, estimand, pooled, NullOptions(**null))


def _measure(
    net: Multiplex, estimand: Estimand, pooled: bool, test: NullTest | None, compute: bool
) -> xr.Dataset:
    comparison, scope, symmetric = estimand.comparison, estimand.scope, estimand.symmetric
    layout, parameters = net.layout, estimand.parameters
    if test is not None and not compute:
        raise OptionError("A null decides as it goes when to stop, so it cannot be left lazy.")
    dimensions = ("layer_a", "layer_b") if symmetric else ("source_layer", "target_layer")
    variables = (MUTUAL if symmetric else INFLUENCE) | (
        {} if scope == ALL_PAIRS else {"samples": SAMPLES}
    )
    steps, sizes = len(comparison.sources), dict.fromkeys(dimensions, layout.shape[1])
    held = variables if test is None else variables | NULL_VARIABLES
    check_series_size(held, sizes, 1 if pooled else steps, lazy=not compute)
    how = comparison.repeats(layout), estimand.tested, symmetric, tuple(variables)
    tables = count_tables(layout, comparison, scope, counter_of(net))
    if pooled:
        windows = [(1, task("information", _finish, pooled_information(tables, symmetric), *how))]
    else:
        windows = [
            (
                len(window),
                task("information", _finish, inline(information_in, counts, symmetric), *how),
            )
            for window, counts in tables
        ]
    data = joined_over_time(windows, variables, sizes, "Counting pairs", lazy=not compute)
    if scope == ALL_PAIRS:
        samples = pair_count(len(layout.nodes), comparison.ordered(layout)) * (
            steps if pooled else 1
        )
        data["samples"] = (dimensions, samples, SAMPLES.attrs)
    if test is not None:
        data |= null_variables(layout, estimand, test, data[parameters["measure"]][1], dimensions)
        parameters = parameters | test.parameters
    spans = comparison.snapshots(layout)
    coordinates: dict[str, Any] = dict.fromkeys(dimensions, layout.layers)
    if not pooled:
        if not symmetric:
            coordinates["open"] = "time", layout.timeline.open[spans].any(axis=1)
        return labelled(layout, data, coordinates, parameters, spans=spans)
    parameters = parameters | {"pooled": True, "steps": steps}
    result = labelled(layout, data, coordinates, parameters, spans=spans[-1:])
    return result.isel(time=0, drop=True, missing_dims="ignore")


def _finish(
    found: Information, repeats: Ints, tested: Bools, symmetric: bool, names: Sequence[str]
) -> dict[str, Array]:
    values = (finish_mutual if symmetric else finish_influence)(found, repeats, tested)
    return {name: np.asarray(values[name]) for name in names}
