"""The sparse operator: a layer, or a weighted sum of layers, as a matrix to multiply by."""

from mxdask.network.operator.building import AS_STORED, ReadAs, spread_operator
from mxdask.network.operator.cache import OperatorCache
from mxdask.network.operator.mapping import arc_counts, map_operators, should_spread
from mxdask.network.operator.matrix import SparseOperator

__all__ = [
    "AS_STORED",
    "OperatorCache",
    "ReadAs",
    "SparseOperator",
    "arc_counts",
    "map_operators",
    "should_spread",
    "spread_operator",
]
