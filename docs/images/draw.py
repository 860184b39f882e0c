"""Draws icews.png from the ICEWS sample of Garcia-Duran et al. 2018.

python docs/images/draw.py FOLDER_WITH_THE_ICEWS_FILES
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import mxdask as mx

KINDS = [
    "Express intent to meet or negotiate",
    "Make a visit",
    "Host a visit",
    "Consult",
    "Engage in negotiation",
    "Praise or endorse",
    "Make statement",
    "Accuse",
    "Criticize or denounce",
    "Use conventional military force",
    "Use unconventional violence",
    "fight with small arms and light weapons",
]

columns = {"source": 0, "layer": 1, "target": 2, "time": 3}
net = mx.read(f"{sys.argv[1]}/icews_*.txt", **columns, header=False, period="year").sel(layer=KINDS)
figure = plt.figure(figsize=(13, 5.2), layout="constrained")
left, right = figure.subfigures(1, 2, width_ratios=[1.08, 1])
left.suptitle("Which kind of event predicts which?", weight="bold")
right.suptitle("Which kinds are organised alike?", weight="bold")
mx.plot.heatmap(mx.iinf(net), time=2013, layers=KINDS, ax=left.subplots())
mx.plot.dissimilarity(mx.layer_similarity(net.aggregate("time")), ax=right.subplots())
figure.savefig(Path(__file__).with_name("icews.png"), dpi=120)
