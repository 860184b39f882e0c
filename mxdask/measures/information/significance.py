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
        logs, places = np.zeros(x.shape), np.flatnonzero(x != 0)  # Empty layers give many zeros.
        some = x.take(places)
        logs.put(places, np.log(erfcx(np.sqrt(some))) - some)
        return logs
    tail = gammaincc(shape, x)
    logs = np.log(np.maximum(tail, _SMALLEST_TRUSTED))
    far = tail < _SMALLEST_TRUSTED
    if far.any():
        # Legendre's continued fraction, which converges in a few terms this far out.
        beyond, fraction = x[far], np.zeros(far.sum())
        for term in range(24, 0, -1):
            fraction = term * (shape - term) / (beyond + 2 * term + 1 - shape + fraction)
        logs[far] = (
            shape * np.log(beyond) - beyond - gammaln(shape) - np.log(beyond + 1 - shape + fraction)
        )
    return np.asarray(logs)


def benjamini_hochberg(p_values: Floats, tested: Bools, untested: float = np.nan) -> Floats:
    """q-values within each ``p_values[row]``, over the entries marked.

    SciPy has this too, but importing ``scipy.stats`` takes longer than most calls of ``iinf``.
    """
    rows, family = p_values.reshape(len(p_values), -1), np.count_nonzero(tested)
    q_values = np.tile(np.where(tested.ravel(), 1.0, untested), (len(rows), 1))
    # A p-value of 1 stays 1 and moves no other, and among sparse layers nearly all are.
    places = np.flatnonzero(tested.ravel() & ~(rows >= 1).all(axis=0))
    chosen = rows.take(places, axis=1)
    falling, ranks = chosen.argsort(axis=1)[:, ::-1], np.arange(len(places), 0, -1)
    scaled = np.minimum(np.take_along_axis(chosen, falling, axis=1) * (family / ranks), 1)
    np.put_along_axis(q_values, places[falling], np.minimum.accumulate(scaled, axis=1), axis=1)
    return q_values.reshape(p_values.shape)
