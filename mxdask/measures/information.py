"""Which layer predicts which: mutual information, and information-theoretic influence (IINF)."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Bools, Ints
from mxdask.checks import whole_number
from mxdask.errors import InputError, LimitError
from mxdask.execution.jobs import job
from mxdask.kernels.information import conditional_information
from mxdask.measures.results import Variable, bytes_per_value, check_result_size, joined_over_time
from mxdask.measures.significance import benjamini_hochberg, gamma_log_tail
from mxdask.measures.tables import Comparison, count_tables, pair_count
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.multiplex import Multiplex, layout_of

MAX_CONDITIONS = 12

_EVIDENCE = {
    "sign": Variable("+1 if edges go together more than expected, -1 if less", dtype=np.int8),
    "observed": Variable("pairs that are edges of both layers", "pairs", np.int64),
    "expected": Variable("pairs expected in both, were the layers independent", "pairs"),
    "p_value": Variable("p-value of the gamma test"),
    "log10_p": Variable("log10 of the p-value"),
    "q_value": Variable("Benjamini-Hochberg q-value within the snapshot"),
}
_MUTUAL = {"mutual_information": Variable("mutual information", "bits"), **_EVIDENCE}
_INFLUENCE = {
    "iinf": Variable("information-theoretic influence", "bits"),
    "normalized": Variable("IINF over the target's entropy given the conditions"),
    "entropy_share": Variable("IINF over the target's entropy"),
    **_EVIDENCE,
}


def mutual_information(net: Multiplex, *, compute: bool = True) -> xr.Dataset:
    """How much one layer's edges say about another's, for every pair of layers and snapshot.

    Each pair of distinct nodes is a sample; pairs are ordered if either layer is directed. Weights
    and self-loops are ignored. The diagonal is the layer's entropy, and has no q-value. The gamma
    test takes all pairs of nodes as alike, so shared hubs alone can make it fire.

    Args:
        net: The network.
        compute: False gives a lazy result, chunked by time.

    >>> import mxdask as mx
    >>> net = mx.read({"a": [(0, 1), (1, 2), (2, 3)], "b": [(0, 2), (0, 3), (1, 3)]})
    >>> pair = mx.mutual_information(net).sel(layer_a="a", layer_b="b")
    >>> pair.mutual_information.item(), pair.sign.item()
    (1.0, -1)
    """
    layout = layout_of(net)
    cells = layout.cells()
    comparison = Comparison(cells, cells[:, :, None])
    tested = np.triu(np.ones((layout.shape[1],) * 2, bool), 1)
    dimensions = "layer_a", "layer_b"
    result = _measure(layout, comparison, tested, _finish_mutual, _MUTUAL, dimensions, compute)
    return result.assign_attrs(measure="mutual_information")


def iinf(
    net: Multiplex,
    *,
    lag: int = 1,
    history: int = 1,
    condition_on: Sequence[Any] = (),
    compute: bool = True,
) -> xr.Dataset:
    """How much a source layer U says about a target V's next snapshot, beyond what V says itself.

    IINF(U → V) = I[U(t); V(t+1) | V(t)] in bits, labelled with the later time (Wu and others,
    *Correlated structural evolution within multiplex networks*). It measures prediction, not
    cause. Samples and the gamma test are as in ``mutual_information``.

    Args:
        net: A network with times.
        lag: How many steps the source lies before the target.
        history: How many of the target's earlier snapshots to condition on.
        condition_on: Further layers to condition on, at time t.
        compute: False gives a lazy result, chunked by time.

    >>> import mxdask as mx
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> net = mx.read({(1, "talk"): path, (2, "work"): path})
    >>> mx.iinf(net).iinf.sel(source_layer="talk", target_layer="work", time=2).item()
    1.0
    """
    layout = layout_of(net)
    lag, history = whole_number("lag", lag, least=1), whole_number("history", history, least=1)
    conditions = np.unique(layout.layer_positions(condition_on))
    comparison = influence_comparison(layout, lag, history, conditions)
    # A source that is itself a condition has no influence by definition, and is no test.
    tested = ~(comparison.sources[0, :, None, None] == comparison.targets[0]).any(axis=2)
    dimensions = "source_layer", "target_layer"
    result = _measure(
        layout, comparison, tested, _finish_influence, _INFLUENCE, dimensions, compute
    )
    given = layout.layers[conditions].tolist()
    return result.assign_attrs(measure="iinf", lag=lag, history=history, condition_on=given)


def influence_comparison(layout: Layout, lag: int, history: int, conditions: Ints) -> Comparison:
    snapshots, reach = layout.shape[0], max(lag, history)
    if not layout.timeline.is_series or snapshots <= reach:
        cure = "Read it with a time column" if snapshots == 1 else "Lower lag or history"
        raise InputError(
            f"IINF needs at least {reach + 1} snapshots, and this network has {snapshots}. "
            f"{cure} or a shorter period, or use mutual_information."
        )
    if history + len(conditions) > MAX_CONDITIONS:
        raise LimitError(f"history and condition_on may add up to {MAX_CONDITIONS} at most.")
    times = np.arange(reach, snapshots)
    members = [layout.cells(times - back) for back in range(history + 1)]
    members += [layout.cells(times - 1, np.full(layout.shape[1], layer)) for layer in conditions]
    return Comparison(layout.cells(times - lag), np.stack(members, axis=2))


def _measure(
    layout: Layout,
    comparison: Comparison,
    tested: Bools,
    finish: Callable[[Ints, Ints, Bools], dict[str, Array]],
    variables: Mapping[str, Variable],
    dimensions: tuple[str, str],
    compute: bool,
) -> xr.Dataset:
    per_step = tested.size * bytes_per_value(variables)
    check_result_size(per_step, "Select or group some layers.")
    if compute:
        cure = "Pass compute=False for a lazy result, or use fewer layers or snapshots."
        check_result_size(per_step * len(comparison.sources), cure)
    samples = pair_count(len(layout.nodes), comparison.ordered(layout))
    windows = [
        (len(steps), job("information", finish, counts, samples, tested))
        for steps, counts in count_tables(layout, comparison)
    ]
    sizes = dict.fromkeys(dimensions, layout.shape[1])
    data = joined_over_time(windows, variables, sizes, "Counting pairs", lazy=not compute)
    data["samples"] = (dimensions, samples, Variable("pairs of nodes compared", "pairs").attrs)
    coordinates = dict.fromkeys(dimensions, layout.layers)
    return labelled(layout, data, coordinates, spans=comparison.snapshots(layout))


def _evidence(counts: Ints, samples: Ints, tested: Bools) -> dict[str, Array]:
    bits, excess, observed, left, whole = conditional_information(counts)
    if samples.min() < samples.max():  # Undirected layers were counted in ordered pairs.
        repeats = samples.max() // samples
        observed, excess = observed // repeats, excess / repeats
    log_p = gamma_log_tail(counts.shape[2] / 4, bits * (samples * math.log(2)))
    # Underflow makes exp slow, and real data nearly always underflows.
    p_value = np.exp(log_p, out=np.zeros_like(log_p), where=log_p > -746)
    return {
        "bits": bits,
        "left": left[:, None, :],
        "whole": whole[:, None, :],
        "sign": np.sign(excess).astype(np.int8),
        "observed": observed,
        "expected": observed - excess,
        "p_value": p_value,
        "log10_p": log_p / math.log(10),
        "q_value": benjamini_hochberg(p_value, tested),
    }


def _finish_mutual(counts: Ints, samples: Ints, tested: Bools) -> dict[str, Array]:
    values = _evidence(counts, samples, tested)
    values["mutual_information"] = values["bits"]
    # Rounding may differ between the two halves; the result is exactly symmetric.
    return {name: np.where(tested.T, values[name].swapaxes(1, 2), values[name]) for name in _MUTUAL}


def _finish_influence(counts: Ints, samples: Ints, tested: Bools) -> dict[str, Array]:
    values = _evidence(counts, samples, tested)
    values["iinf"] = bits = values.pop("bits")
    values["q_value"][:, ~tested] = 1
    with np.errstate(invalid="ignore"):
        values["normalized"] = np.minimum(bits / values.pop("left"), 1)
        values["entropy_share"] = np.minimum(bits / values.pop("whole"), 1)
    return values
