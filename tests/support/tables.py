"""Random tables of edges."""

import numpy as np
import pandas as pd


def random_table(seed, nodes=14, layers=3, times=3, rows=260, weighted=True):
    """Skewed, with repeats, self-loops, and layers of unequal size."""
    rng = np.random.default_rng(seed)

    def skewed(count):
        return (count * rng.random(rows) ** 1.7).astype(int)

    table = pd.DataFrame(
        {
            "source": [f"n{i}" for i in skewed(nodes)],
            "target": [f"n{i}" for i in rng.integers(nodes, size=rows)],
            "layer": [f"L{i}" for i in skewed(layers)],
        }
    )
    if times:
        table["time"] = rng.integers(times, size=rows)
    if weighted:
        table["weight"] = rng.choice([0.25, 1, 3.5], rows)
    return table


TABLE = random_table(7, nodes=25, times=3, rows=420)
