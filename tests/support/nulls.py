"""What the tests of the nulls share."""

from tests.support.tables import random_table

# Few rows for the nodes, so that some are inactive in each snapshot.
TABLE = random_table(3, nodes=22, times=4, rows=170)
CROWDED = random_table(4, nodes=12, times=4, rows=420)
DIRECTIONS = [[], ["L1"]]


def at(result, u, v):
    return result.sel(dict(zip(result.p_value.dims[-2:], (u, v), strict=True)))
