"""From sums by stratum to the evidence on each pair of layers, which adds up over steps.

Within a stratum, the outcome is regressed on the controls: the constant and, with weights, the
target's past values. What is left of it is called its residual.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.information.responses import (
    DD,
    ONE,
    PRODUCTS,
    SR,
    SRR,
    STRATA,
    WAYS,
    WD,
    WL,
    WR,
    WRD,
    D,
    Reading,
    S,
    W,
)
from mxdask.kernels.information.tables import Table, add_tables, added

ROUNDING = 1e-9  # A remainder that is this share of its whole, or less, is taken for 0.


class Evidence(NamedTuple):
    """Sums over changes. An effect is ``response / dose``."""

    changes: Floats
    amounts_squared: Floats
    # With each change weighed by its precision, and its contrast in place of its amount:
    precision: Floats
    lone_ends: Floats
    outcome: Floats
    response: Floats  # Contrast × residual.
    dose: Floats  # Contrast × the part of the amount that the controls leave.
    residuals_squared: Floats
    robust_variance: Floats  # Of the response, from each change's own residual,
    pooled_variance: Floats  # and from its stratum's mean square.
    # With all changes alike, and nothing taken out for their nodes:
    plain_response: Floats
    plain_dose: Floats
    plain_residuals_squared: Floats
    # Products of whole steps' sums:
    response_squared: Floats
    response_by_dose: Floats
    dose_squared: Floats


class _Fit(NamedTuple):
    residual: Floats  # By [row, value]: the residual as a combination of the target's values.
    controls: Ints  # How many were not constant or redundant.
    response: Floats
    dose: Floats
    residuals_squared: Floats


def _product_numbers(weighted: bool) -> Ints:
    """By two of the controls and the outcome, which comes last: where their product is."""
    if not weighted:  # The outcome is 0 or 1, and so is its own square.
        return np.array([[0, 1], [1, 1]])
    numbers, (first, second) = np.empty((6, 6), np.int64), PRODUCTS.T
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return numbers


def regress(responses: Table, reading: Reading) -> Table:
    """Columns of ``Evidence``, with codes for [source, target, way].

    As its own target, a source has no ties. To keep the table sparse, the other targets hold only
    how they differ from that; ``evidence_in`` adds it back.
    """
    codes, sums = _with_absent_targets(responses, reading)
    by_stratum = _stratum_evidence(sums, _product_numbers(reading.weighted))
    codes, by_step = added(codes // STRATA, by_stratum)
    response, dose = (by_step[:, Evidence._fields.index(name)] for name in ("response", "dose"))
    by_step = np.column_stack([by_step, response**2, response * dose, dose**2])
    empty = _rows_of_empty_target(codes, reading)
    by_step -= by_step[empty] * (empty != np.arange(len(codes)))[:, None]
    transitions, rest = np.divmod(codes, reading.layers * WAYS)
    return added(reading.sources[transitions] * reading.layers * WAYS + rest, by_step)


def evidence_in(table: Table, layers: int, way: int) -> Evidence:
    """What ``regress`` found, by [source, target]."""
    sums = np.zeros((len(Evidence._fields), layers, layers))
    own = table.codes % WAYS == way
    sums.reshape(len(sums), -1)[:, table.codes[own] // WAYS] = table.sums[own].T
    empty = sums.diagonal(axis1=1, axis2=2)[..., None].copy()
    np.add(sums, empty, out=sums, where=~np.eye(layers, dtype=bool))
    return Evidence(*sums)


def _rows_of_empty_target(codes: Ints, reading: Reading) -> Ints:
    """For sorted codes of [transition, target, way], the rows that have the source as target."""
    transitions, targets = np.divmod(codes // WAYS, reading.layers)
    return np.searchsorted(codes, codes + (reading.sources[transitions] - targets) * WAYS)


def _with_absent_targets(responses: Table, reading: Reading) -> Table:
    """Complete each first stratum with the changes for which the target had no tie at all."""
    codes, seen = added(responses.codes // STRATA, responses.sums[:, 0])
    absent = np.zeros((len(codes), *responses.sums.shape[1:]))
    absent[:, 0] = seen[_rows_of_empty_target(codes, reading)] - seen
    # Where no change is left, the subtraction has left only rounding.
    absent[absent[:, 0, ONE] == 0] = 0
    return add_tables([responses, Table(codes * STRATA, absent)])


def _stratum_evidence(sums: Floats, numbers: Ints) -> Floats:
    """The columns of ``Evidence`` that are no products, by row."""
    terms = sums.transpose(2, 0, 1)
    totals = terms[..., 0]
    fit = _fit(terms[W], terms[WR], terms[WD], totals[WRD], numbers)
    plain = _fit(terms[ONE], terms[D], terms[D], totals[DD], numbers)
    mean = _ratio(totals[WR], totals[W])[:, None]
    spread = terms[SRR] - 2 * mean * terms[SR] + mean**2 * terms[S]  # Of the contrasts.
    # The residuals of a small stratum are too small, as they were fitted to its few changes.
    size = _ratio(totals[W] ** 2, totals[S])
    inflation = size / np.maximum(size - fit.controls, 0.5)
    columns = (
        *(totals[ONE], totals[DD], totals[W], totals[WL], terms[W][:, numbers[0, -1]]),
        *(fit.response, fit.dose, fit.residuals_squared),
        inflation * _squares(fit.residual, spread[:, numbers]),
        inflation * spread[:, 0] * _ratio(fit.residuals_squared, totals[W]),
        *(plain.response, plain.dose, plain.residuals_squared),
    )
    return np.column_stack(columns)


def _fit(ones: Floats, contrasts: Floats, amounts: Floats, both: Floats, numbers: Ints) -> _Fit:
    """Least squares in each row, by Gram–Schmidt, given three terms' sums by product.

    ``both`` is the sum of contrast × amount.
    """
    gram, contrasts, amounts = ones[:, numbers], contrasts[:, numbers[0]], amounts[:, numbers[0]]
    # Each value, less what the controls so far explain, as a combination of the values.
    left = np.tile(np.eye(len(numbers)), (len(gram), 1, 1))
    controls, dose = np.zeros(len(gram), np.int64), both.copy()
    for control in range(len(numbers) - 1):
        basis = left[:, control]
        overlaps = np.einsum("rab,rb->ra", gram, basis)
        norm = np.vecdot(overlaps, basis)
        varies = norm > ROUNDING * gram[:, control, control]
        inverse = _ratio(varies, norm)
        controls += varies
        dose -= np.vecdot(contrasts, basis) * np.vecdot(amounts, basis) * inverse
        slopes = overlaps[:, control + 1 :] * inverse[:, None]
        left[:, control + 1 :] -= slopes[:, :, None] * basis[:, None]
    residual = left[:, -1]
    squares = _squares(residual, gram)
    return _Fit(residual, controls, np.vecdot(contrasts, residual), dose, squares)


def _squares(combination: Floats, gram: Floats) -> Floats:
    return np.asarray(np.einsum("ra,rab,rb->r", combination, gram, combination))


def _ratio(top: Array, bottom: Floats) -> Floats:
    """0 where the bottom is."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom != 0)
