"""Two small real networks, from the data folder of the uunet package. `make demo` fetches it.

Aarhus: Magnani, Micenkova and Rossi 2013. The tailor shop: Kapferer 1972.
"""

import sys
from pathlib import Path

import mxdask as mx
from mxdask.analysis.findings import findings


def show(results, *topics):
    for section in findings(results):
        if section.topic in topics:
            print(f"\n{section.title}")
            for finding in section.findings:
                print(f"  - {finding.text}")


def aarhus(folder):
    print("== Five kinds of tie in a university department ==")
    net = mx.read(folder / "aucs.mpx")
    results = mx.analyze(net, ["work", "lunch", "leisure"])
    show(results, "network", "ranks", "communities", "similarity")
    print("\nThe dendrogram of layers by the paper's method, with the distance at each join")
    print(mx.cluster_layers(mx.layer_similarity(net, method="paper")))
    print("In Iacovacci and Bianconi's paper, leisure and work join first and facebook last.")


def tailor_shop(folder):
    print("\n== A tailor shop in Zambia, observed twice ==")
    # The file has a layer for each kind of tie and wave: KAPFTS1 is sociational, in wave 1.
    ties = mx.read(folder / "tailorshop.mpx").to_pandas()
    ties["time"] = ties.layer.str[-1].astype(int)
    ties["layer"] = ties.layer.str[-2].map({"S": "sociational", "I": "instrumental"})
    show(mx.analyze(mx.read(ties)), "network", "influence")


if __name__ == "__main__":
    aarhus(Path(sys.argv[1]))
    tailor_shop(Path(sys.argv[1]))
