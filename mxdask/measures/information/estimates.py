"""From tables of counts to bits, signs and the gamma test, for each step or pooled over steps."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.tasks import Task, combine, task
from mxdask.kernels.information.mutual_information import conditional_information
from mxdask.measures.information.significance import benjamini_hochberg, gamma_log_tail
from mxdask.measures.results import Variable

_LEAST_LOG = -707  # Below, a float loses digits.

SAMPLES = Variable("pairs of nodes compared", "pairs", np.int64)
_EVIDENCE = {
    "sign": Variable("+1 if edges go together more than expected, -1 if less", dtype=np.int8),
    "observed": Variable("pairs that are edges of both layers", "pairs", np.int64),
    "expected": Variable("pairs expected in both, were the layers independent", "pairs"),
    "gamma_p_value": Variable("p-value of the gamma test, which takes all pairs as alike"),
    "gamma_log10_p": Variable("log10 of the gamma test's p-value"),
    "gamma_q_value": Variable("the gamma test's Benjamini-Hochberg q-value within the snapshot"),
}
MUTUAL = {"mutual_information": Variable("mutual information", "bits"), **_EVIDENCE}
INFLUENCE = {
    "iinf": Variable("information-theoretic influence", "bits"),
    "normalized": Variable("IINF over the target's entropy given the conditions"),
    "entropy_share": Variable("IINF over the target's entropy"),
    **_EVIDENCE,
}


class Information(NamedTuple):
    """What tables say, in the pairs that they count. Arrays broadcast to [step, source, target]."""

    bits: Floats
    left: Floats  # The target's entropy given the conditions.
    whole: Floats  # The target's entropy.
    excess: Floats
    observed: Ints
    pairs: Ints
    shape: float  # Of the gamma distribution.


def information_in(counts: Ints, symmetric: bool = False) -> Information:
    bits, excess, observed, left, whole = conditional_information(counts, symmetric)
    pairs = counts[:, :1, :, -1:].sum(axis=2)
    shape = counts.shape[2] / 4
    return Information(bits, left[:, None], whole[:, None], excess, observed, pairs, shape)


def pooled_information(windows: Iterable[tuple[range, Task]], symmetric: bool = False) -> Task:
    """A task for the ``Information`` of all the tables, with the step as one more condition."""
    return combine(
        "pool", _pool, [task("information", _pool_window, c, symmetric) for _, c in windows]
    )


def _pool_window(counts: Ints, symmetric: bool) -> Information:
    return _pool([information_in(counts, symmetric)])


def _pool(parts: list[Information]) -> Information:
    bits, left, whole, excess, observed, pairs = map(
        np.concatenate, zip(*(part[:-1] for part in parts), strict=True)
    )
    total = pairs.sum(axis=0, keepdims=True)
    shares, net = pairs / np.maximum(total, 1), excess.sum(axis=0, keepdims=True)
    return Information(
        (bits * shares).sum(axis=0, keepdims=True),
        (left * shares).sum(axis=0, keepdims=True),
        (whole * shares).sum(axis=0, keepdims=True),
        np.where(abs(net) > 1e-14 * abs(excess).sum(axis=0), net, 0),
        observed.sum(axis=0, keepdims=True),
        total,
        sum(part.shape * len(part.bits) for part in parts),
    )


def finish_mutual(found: Information, repeats: Ints, tested: Bools) -> dict[str, Array]:
    """The variables of ``MUTUAL``. For ``repeats``, see ``Comparison``."""
    values = _evidence(found, repeats, tested, symmetric=True)
    q_values = _mirrored(values["gamma_q_value"])
    return values | {"gamma_q_value": q_values, "mutual_information": found.bits}


def _mirrored(values: Floats) -> Floats:
    """Each step's upper triangle in both halves."""
    return np.where(np.tri(values.shape[1], dtype=bool), values.swapaxes(1, 2), values)


def finish_influence(found: Information, repeats: Ints, tested: Bools) -> dict[str, Array]:
    """The variables of ``INFLUENCE``."""
    values = _evidence(found, repeats, tested, symmetric=False)
    with np.errstate(invalid="ignore"):
        for name, entropy in (("normalized", found.left), ("entropy_share", found.whole)):
            share = found.bits / entropy
            values[name] = np.minimum(share, 1, out=share)
    return values | {"iinf": found.bits}


def _evidence(
    found: Information, repeats: Ints, tested: Bools, symmetric: bool
) -> dict[str, Array]:
    observed, excess, samples = found.observed, found.excess, found.pairs
    if repeats.max() > 1:
        observed, excess, samples = observed // repeats, excess / repeats, samples // repeats
    nats = found.bits * (samples * math.log(2))
    if symmetric and np.diagonal(nats, 0, 1, 2).all():  # An empty layer takes no work anyway.
        log_p = _mirrored(gamma_log_tail(found.shape, np.triu(nats)))
    else:
        log_p = gamma_log_tail(found.shape, nats)
    # Underflow makes exp slow, and real data nearly always underflows.
    p_value = np.maximum(log_p, _LEAST_LOG)
    np.exp(p_value, out=p_value)
    p_value *= log_p > _LEAST_LOG
    log_p *= 1 / math.log(10)
    return {
        "samples": np.broadcast_to(samples, observed.shape),
        "sign": (excess > 0).view(np.int8) - (excess < 0).view(np.int8),
        "observed": observed,
        "expected": observed - excess,
        "gamma_p_value": p_value,
        "gamma_log10_p": log_p,
        "gamma_q_value": benjamini_hochberg(p_value, tested, np.nan if symmetric else 1.0),
    }
