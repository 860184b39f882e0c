"""Who leads a terrorist network, when trust lifts communication and that lifts operations?

Iacovacci and Bianconi, Fig. 4, on the data of Roberts and Everton 2011, as in the paper. Its layers
may have been put together differently there. Get Trust.txt, Communication.txt and Operational.txt
from public_source_datasets/noordin_top in https://github.com/mattjw/LMTF-Tools.
"""

from study import arguments, finding, save, say

import mxdask as mx

CHAIN = ["Trust", "Communication", "Operational"]
KINDS = ["additive", "multiplicative", "combined"]

data, figures = arguments(__doc__, "the folder with the three Pajek files")
net = mx.read({layer: data / f"{layer}.txt" for layer in CHAIN})
say("Data", f"{len(net.nodes)} people, with weighted ties.")

ranks = {kind: mx.multiplex_pagerank(net, CHAIN, kind=kind) for kind in KINDS}
compared = mx.compare_rankings(ranks, net=net, references=["aggregate"], top=5)
scores = compared.score.to_pandas().T
print(f"\n{scores.round(3).to_string()}")
leaders = {kind: " and ".join(scores[kind].nlargest(2).index) for kind in KINDS}
finding(
    "Noordin and his bomb expert stand out in operations, given communication and trust.",
    "The top two are " + "; ".join(f"{names} ({kind})" for kind, names in leaders.items()) + ".",
)
lead = ", ".join(f"{scores[name].nlargest(5).sum():.0%} ({name})" for name in scores)
finding(
    "Multiplex PageRank sets the leaders apart more clearly than PageRank of the aggregate does.",
    f"The top five hold this share of all scores: {lead}.",
)
aggregate = mx.pagerank(net.aggregate("layer"))
save(mx.plot.top_nodes({**ranks, "aggregate": aggregate}), figures, "noordin")
