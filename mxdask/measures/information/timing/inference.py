"""From the evidence on each pair of layers to an effect, its error, and the tests."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.measures.information.significance import benjamini_hochberg
from mxdask.measures.information.timing.regression import ROUNDING, Evidence

LEVEL = 0.05
# The log odds ratio that an effect must exceed. Births of nodes and trends leave a small bias,
# which a large network would make significant. It is larger where nodes have no other change to
# tell their activity by, so each such end of a change raises the floor.
FLOOR, FLOOR_PER_LONE_END = 0.1, 0.1
LEAST_STEPS = 6  # Fewer say too little about how the effect varies from step to step.
# A pair is tested only if the target's past leaves about this many of its outcomes open. Fewer
# could hardly be significant, and would make the correction harsher for the rest.
LEAST_OUTCOMES = 10
_MOST_RESCALING = 2


class Estimate(NamedTuple):
    """By [source, target]. The effect and its error are NaN where nothing could be compared."""

    changes: Floats
    effect: Floats
    error: Floats
    freedom: Floats  # The degrees of freedom of Student's t.
    floor: Floats  # NaN where there is too little to test.
    mean_outcome: Floats


@np.errstate(divide="ignore", invalid="ignore")
def estimate(
    sums: Evidence, arcs_per_tie: Ints, steps: int, weighted: bool, backward: bool
) -> Estimate:
    """The effect is the nearer to 0 of two, as each withstands something that fools the other.

    Contrasts withstand changes in the nodes' activity. Plain amounts withstand ties that form in
    groups and end one by one.
    """
    noise = sums.residuals_squared / sums.precision
    slope = sums.response / sums.dose
    plain_noise = sums.plain_residuals_squared / sums.changes
    plain = sums.plain_response / sums.plain_dose * noise / plain_noise

    by_pair = np.maximum(sums.robust_variance, sums.pooled_variance)
    # Where a few steps hold most of the changes, they count as that few.
    equal_steps = sums.dose**2 / sums.dose_squared
    by_step = (
        sums.response_squared - 2 * slope * sums.response_by_dose + slope**2 * sums.dose_squared
    )
    by_step *= equal_steps / np.maximum(equal_steps - 1, 1)
    freedom = (
        np.maximum(equal_steps - 1, 1) if steps >= LEAST_STEPS else np.full_like(slope, np.inf)
    )

    typical = np.sqrt(sums.amounts_squared / sums.changes)
    of_target = np.where(np.isnan(typical.diagonal()), typical, typical.diagonal())
    floor = FLOOR + FLOOR_PER_LONE_END * sums.lone_ends / sums.precision
    open_outcomes = sums.plain_residuals_squared / of_target**2 / arcs_per_tie
    floor[open_outcomes < LEAST_OUTCOMES * (1 - ROUNDING)] = np.nan
    compared = (
        (sums.dose > ROUNDING * sums.amounts_squared)
        & (sums.residuals_squared > ROUNDING * sums.outcome**2 / sums.precision)
        & (by_pair > ROUNDING * sums.residuals_squared * typical**2)
        & (sums.outcome > 0)
    )
    span = np.where(compared, 1 if weighted else 2, np.nan)  # A tie formed is 2 above one ended.
    effect = np.median([slope, np.nan_to_num(plain), np.zeros_like(slope)], axis=0) * span
    return Estimate(
        sums.changes / arcs_per_tie,
        (-effect if backward else effect) + 0.0,
        np.sqrt(np.maximum(by_pair, by_step)) / sums.dose * span,
        freedom,
        floor * noise / (2 * typical * of_target) * span,
        sums.outcome / sums.precision,
    )


@np.errstate(divide="ignore", invalid="ignore")
def conclude(forward: Estimate, backward: Estimate) -> dict[str, Array]:
    """The variables of ``lead_lag``, from estimates by [lag, source, target]."""
    from scipy.special import stdtrit

    tested = np.isfinite(forward.effect + forward.error + forward.floor)
    p_value = np.where(tested, _tail(forward.effect, forward.error, forward.freedom), np.nan)
    q_value, margin = _corrected(p_value, tested), np.full_like(p_value, np.nan)
    margin[tested] = forward.error[tested] * stdtrit(forward.freedom[tested], 1 - LEVEL / 2)
    significant = (q_value <= LEVEL) & (forward.effect - margin > forward.floor)
    # Lifts are compared, except that a very rare outcome would make the reversed one mere noise.
    scale = np.minimum(forward.mean_outcome / backward.mean_outcome, _MOST_RESCALING)
    reversed_effect, reversed_error = np.nan_to_num(
        [backward.effect * scale, backward.error * scale]
    )
    lead, error = forward.effect - reversed_effect, np.hypot(forward.error, reversed_error)
    lead_p_value = _tail(lead - forward.floor, error, forward.freedom)
    return {
        "effect": forward.effect,
        "effect_low": forward.effect - margin,
        "effect_high": forward.effect + margin,
        "floor": np.where(tested, forward.floor, np.nan),
        "lift": forward.effect / forward.mean_outcome,
        "lift_error": forward.error / forward.mean_outcome,
        "changes": forward.changes.astype(np.int64),
        "p_value": p_value,
        "q_value": q_value,
        "significant": significant,
        "reversed_lift": backward.effect / backward.mean_outcome,
        "leads": _corrected(lead_p_value, significant) <= LEVEL,
    }


def _tail(excess: Floats, error: Floats, freedom: Floats) -> Floats:
    from scipy.special import stdtr

    return np.asarray(stdtr(freedom, -excess / error))


def _corrected(p_values: Floats, tested: Bools) -> Floats:
    return np.asarray(benjamini_hochberg(p_values[None], tested)[0])
