"""Small series to forecast."""

import numpy as np
import pandas as pd

import mxdask as mx

DIRECTED = ["L0", "L2"]


def series(seed, nodes=30, times=7, rows=70):
    """Skewed ties with weights and self-loops. Some last, and some move on to the next layer."""
    rng, parts = np.random.default_rng(seed), []
    for time in range(times):
        part = pd.DataFrame(
            {
                "source": (nodes * rng.random(rows) ** 1.8).astype(int),
                "target": rng.integers(nodes, size=rows),
                "layer": (3 * rng.random(rows) ** 1.4).astype(int),
            }
        )
        if parts:
            lasting, moving = (parts[-1].sample(frac=f, random_state=rng) for f in (0.4, 0.2))
            part = pd.concat([part, lasting, moving.assign(layer=(moving.layer + 1) % 3)])
        parts.append(part.assign(time=time, weight=rng.choice([0.25, 1, 3.5], len(part))))
    table = pd.concat(parts, ignore_index=True)
    names = {end: table[end].map("n{:03}".format) for end in ("source", "target")}
    return table.assign(**names, layer="L" + table.layer.astype(str))


def read(table, **options):
    return mx.read(table, directed=DIRECTED, **options)


def before(net, time):
    return net.sel(time=slice(None, time - 1))
