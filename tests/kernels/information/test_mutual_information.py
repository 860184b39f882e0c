"""The information in a contingency table."""

import mpmath
import pytest

from mxdask.kernels.information.mutual_information import table_information


@pytest.mark.parametrize(
    "table",
    [
        (3, 10**7, 10**7, 5 * 10**13),
        (2_000_001, 10**10, 10**10, 5 * 10**13),
        (10**13 + 7, 2 * 10**13, 25 * 10**12, 5 * 10**13),
        (0, 5, 7, 10**14),
        (20_300, 10**9, 10**9 + 1, 5 * 10**13),
    ],
)
def test_information_keeps_its_digits_at_ten_million_nodes(table):
    both, sources, targets, pairs = table
    cells = [
        (both, sources, targets),
        (sources - both, sources, pairs - targets),
        (targets - both, pairs - sources, targets),
        (pairs - sources - targets + both, pairs - sources, pairs - targets),
    ]
    with mpmath.workdps(80):
        exact = sum(n * mpmath.log(mpmath.mpf(n * pairs) / (r * c)) for n, r, c in cells if n)
    assert table_information(*table)[0] == pytest.approx(float(exact), rel=1e-11, abs=0)
