"""What shocks and change points share: a robust spread, and a table of ranked events."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mxdask.arrays import Array

# For normal values, the standard deviation is this many median absolute deviations.
MAD_TO_DEVIATION = 1.4826
WHOLE_SYSTEM = -1  # In place of a layer's position.


def ranked_events(
    events: pd.DataFrame, times: Array, layers: Mapping[str, Sequence[Any]]
) -> pd.DataFrame:
    """Number sorted events from 1, and turn their positions into labels.

    ``layers`` has the labels for each column of layers. The whole system gets None.
    """
    table = events.set_axis(pd.RangeIndex(1, len(events) + 1, name="rank"))
    table["time"] = times[table.time]
    for name, labels in layers.items():
        with_system = np.array([*labels, None], object)
        table[name] = pd.Series(with_system[table[name]], table.index, object)
    return table
