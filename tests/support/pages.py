"""A network with something for every part of the page, under labels that could be taken as code."""

import json
import re

import mxdask as mx
from tests.support.awkward import LABELS

LAYERS = [*LABELS[:2], "=SUM(A1:A9)", LABELS[3], "{{x}} מסחר"]
NODES = [
    *('<img src=x onerror="alert(1)">', "=cmd|' /C calc'!A0", "]]></text><script>1</script>"),
    *("Łukasz", "Iran, Islamic Republic Of", "bell\x07 -2+3", "@home", "Zoë; торг"),
]
LEADS = {(LAYERS[0], LAYERS[1]), (LAYERS[2], LAYERS[3])}
SHOCK = 2008, LAYERS[3], LAYERS[4]


def eventful_table():
    """The busiest nodes have the names in NODES."""
    net = mx.generate(
        nodes=200,
        edges=30_000,
        layers=LAYERS,
        snapshots=12,
        couplings=[(*pair, 0.5) for pair in sorted(LEADS)],
        mergers=[(*SHOCK[1:], SHOCK[0] - 2000)],
    )
    table = net.to_pandas().astype({"layer": str}).eval("time = time + 2000")
    busiest = table[["source", "target"]].stack().value_counts().index
    names = {node: f"n{node}" for node in busiest} | dict(zip(busiest, NODES, strict=False))
    return table.assign(source=table.source.map(names), target=table.target.map(names))


def data_of(path):
    return json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8")).group(1))


def plain(text):
    """Without the marks that hold a right-to-left label in place."""
    return re.sub("[\u2068\u2069]", "", text)
