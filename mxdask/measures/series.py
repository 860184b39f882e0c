"""The limit on a result that has a block of values for each time."""

import math
from collections.abc import Mapping

from mxdask.measures.results import Variable, bytes_per_value, check_result_size


def check_series_size(
    variables: Mapping[str, Variable], sizes: Mapping[str, int], times: int, *, lazy: bool
) -> None:
    per_time = math.prod(sizes.values()) * bytes_per_value(variables)
    check_result_size(per_time, "Select or group some layers.")
    if not lazy:
        cure = "Use fewer layers or snapshots. In Python, and with no null, compute=False is lazy."
        check_result_size(per_time * times, cure)
