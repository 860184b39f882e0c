"""Adding up the rows, and the columns, that belong to one part."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.sparse.csr import CSR

NO_LABELS = np.empty(0, np.uint32)
_AHEAD = 4


@kernel
def add_rows(
    matrix: CSR, row_parts: Ints, height: int, column_parts: Ints, width: int, limits: Ints
) -> CSR:
    """A matrix of this height and width with a row for each part, in which no column repeats.

    With ``column_parts``, the columns are added likewise, and the diagonal is left out. With
    ``limits``, so are the sums that reach their column's limit. Weights must be above 0.
    """
    _, offsets, columns, weights = matrix
    ends, members = np.zeros(height + 1, np.uint32), np.empty(len(row_parts), np.uint32)
    longest = 0
    for row in range(len(row_parts)):
        ends[row_parts[row] + 1] += 1
        longest = max(longest, signed(offsets[row + 1] - offsets[row]))
    for part in range(height):
        ends[part + 1] += ends[part]
    for row in range(len(row_parts)):
        members[ends[row_parts[row]]] = row
        ends[row_parts[row]] += 1
    room = min(len(columns), height * width) + 1
    starts, mapped = np.zeros(height + 1, np.uint32), np.empty(longest, np.uint32)
    kept, values = np.empty(room, np.uint32), np.empty(room, np.float64)
    sums, count, member = np.zeros(width, np.float64), 0, 0
    for part in range(height):
        start = count
        while member < ends[part]:
            soon = members[min(member + _AHEAD, len(members) - 1)]
            prefetch(columns, signed(offsets[soon]))
            first = offsets[members[member]]
            length = unsigned(offsets[members[member] + 1] - first)
            # In a loop of their own, the look-ups wait for memory together.
            for i in range(length):
                column = columns[first + i]
                mapped[i] = column_parts[column] if len(column_parts) else column
            for i in range(length):
                column = mapped[i]
                kept[unsigned(count)] = column
                count += int(sums[column] == 0)
                sums[column] += weights[first + i] if len(weights) else 1.0
            member += 1
        stop, count = count, start
        for entry in range(unsigned(start), unsigned(stop)):
            column = kept[entry]
            total, sums[column] = sums[column], 0.0
            if (len(column_parts) and column == part) or (len(limits) and total >= limits[column]):
                continue
            kept[unsigned(count)], values[unsigned(count)] = column, total
            count += 1
        starts[part + 1] = count
    return CSR(signed(0), starts, kept[:count], values[:count])
