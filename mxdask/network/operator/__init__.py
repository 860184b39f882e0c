"""The sparse operator: a layer, or a weighted sum of layers, as a matrix to multiply by."""

from mxdask.network.operator.building import AS_STORED, ReadAs, spread_operator
from mxdask.network.operator.cache import OperatorCache
from mxdask.network.operator.contraction import contracted, gathered
from mxdask.network.operator.mapping import arc_counts, map_operators, map_stacks, should_spread
from mxdask.network.operator.matrix import Slices, SparseOperator, block_product
from mxdask.network.operator.stacking import Stack, held_stack, spread_stack

__all__ = [
    "AS_STORED",
    "OperatorCache",
    "ReadAs",
    "Slices",
    "SparseOperator",
    "Stack",
    "arc_counts",
    "block_product",
    "contracted",
    "gathered",
    "held_stack",
    "map_operators",
    "map_stacks",
    "should_spread",
    "spread_operator",
    "spread_stack",
]
