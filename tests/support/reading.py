"""What the tests of the readers share."""

from collections import Counter

import pytest

import mxdask as mx


def edges(net):
    """A network as {(source, target, layer[, time]): weight}, with times as text."""
    table = net.to_pandas()
    names = [name for name in ("source", "target", "layer", "time") if name in table]
    if "time" in table:
        table["time"] = [str(time).removesuffix(" 00:00:00") for time in table.time]
    return dict(zip(table[names].itertuples(index=False, name=None), table.weight, strict=True))


def added_up(rows, directed=False):
    """The twin of reading: rows of (source, target, ..., weight) with repeats added."""
    total = Counter()
    for source, target, *place, weight in rows:
        ends = (source, target) if directed else sorted((source, target))
        total[*ends, *place] += weight
    return {edge: weight for edge, weight in total.items() if weight}


def refusal(data, **options):
    with pytest.raises(mx.MxdaskError) as caught:
        mx.read(data, **options)
    return str(caught.value)


def saved(folder, text, name="edges.csv"):
    path = folder / name
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path
