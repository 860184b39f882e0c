"""The three answers for two small real networks, and a page for each. `make demo` runs this.

    python demo.py DATA_FOLDER_OF_THE_UUNET_PACKAGE FOLDER_FOR_THE_PAGES

The tailor shop: Kapferer 1972. Aarhus: Magnani, Micenkova and Rossi 2013.
"""

import sys
from pathlib import Path

import mxdask as mx
from mxdask.analysis.digest import digest
from mxdask.report import write_report


def show(net, title, page):
    print(f"== {title} ==")
    results = mx.analyze(net)
    print("\n".join(digest(results)))
    write_report(results, page, title=title)
    print(f"Open {page}\n")
    return results


def tailor_shop(data, pages):
    # The file has a layer for each kind of tie and wave. KAPFTS1 is wave 1 of the "sociational"
    # ties, of friendship; the "instrumental" ones are of work and help.
    ties = mx.read(data / "tailorshop.mpx").to_pandas()
    ties["time"] = ties.layer.str[-1].astype(int)
    ties["layer"] = ties.layer.str[-2].map({"S": "friendship", "I": "work"})
    title = "A tailor shop in Zambia, observed twice"
    results = show(mx.read(ties), title, pages / "tailor-shop.html")
    print("What each layer says about the other's next wave, in bits, beside what busy people give")
    columns = {"iinf": "bits", "null_mean": "by chance", "null_q_value": "q"}
    checks = results["influence_checks"].to_dataframe().set_index(["source_layer", "target_layer"])
    print(f"{checks[list(columns)].rename(columns=columns).round(3)}\n")


def aarhus(data, pages):
    net = mx.read(data / "aucs.mpx")
    show(net, "Five kinds of tie in a university department", pages / "aarhus.html")
    print("The dendrogram of layers by the paper's method, with the distance at each join")
    print(mx.cluster_layers(mx.layer_similarity(net, method="paper")))
    print("In Iacovacci and Bianconi's paper, leisure and work join first and facebook last.")


def main(data, pages):
    pages.mkdir(parents=True, exist_ok=True)
    tailor_shop(data, pages)
    aarhus(data, pages)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
