"""The gamma test, and the Benjamini–Hochberg correction."""

import numpy as np

from mxdask.arrays import Bools, Floats

_SMALLEST_TRUSTED = 1e-280


def gamma_log_tail(shape: float, x: Floats) -> Floats:
    """ln P(X ≥ x) for X ~ Gamma(shape, 1), finite however large x is."""
    if shape == 1:
        return 0.0 - x
    from scipy.special import erfcx, gammaincc, gammaln

    if shape == 0.5:
        return np.asarray(np.log(erfcx(np.sqrt(x))) - x)
    tail = gammaincc(shape, x)
    logs: Floats = np.log(np.maximum(tail, _SMALLEST_TRUSTED))
    far = tail < _SMALLEST_TRUSTED
    if far.any():
        # Legendre's continued fraction, which converges in a few terms this far out.
        beyond, fraction = x[far], np.zeros(far.sum())
        for term in range(24, 0, -1):
            fraction = term * (shape - term) / (beyond + 2 * term + 1 - shape + fraction)
        logs[far] = (
            shape * np.log(beyond) - beyond - gammaln(shape) - np.log(beyond + 1 - shape + fraction)
        )
    return logs


def benjamini_hochberg(p_values: Floats, tested: Bools) -> Floats:
    """q-values within each ``p_values[row]``, over the entries marked; NaN for the others."""
    family = p_values[:, tested]
    order = np.argsort(family, axis=1)
    scaled = np.take_along_axis(family, order, axis=1)
    scaled *= family.shape[1] / np.arange(1, family.shape[1] + 1)
    np.put_along_axis(
        family, order, np.minimum.accumulate(scaled[:, ::-1], axis=1)[:, ::-1], axis=1
    )
    q_values = np.full(p_values.shape, np.nan)
    q_values[:, tested] = family
    return q_values
