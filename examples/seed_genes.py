"""Which genes lie near a few known ones, and how far can that list be trusted?

The seeds are five genes that time flowering in Arabidopsis thaliana. Get the three files of
arabidopsis_genetic (BioGRID, in the extract by De Domenico and others 2015) from
https://github.com/CompNet/MultiplexCentrality.
"""

import warnings

from study import arguments, save, say

import mxdask as mx

SEEDS, TOP, TRIALS = ["FT", "CO", "FLC", "GI", "SVP"], 20, 20

data, figures = arguments(__doc__, "arabidopsis_genetic_multiplex.edges")
net = mx.read(data, directed=False)


def candidates(network):
    return mx.random_walk(network, SEEDS).score.drop_sel(node=SEEDS)


scores = candidates(net)
best = scores.to_series().nlargest(TOP).index
say("Seeds", ", ".join(SEEDS))
say("Nearest", ", ".join(best))

warnings.filterwarnings("ignore", "Some nodes differ")  # Reading has said so once.
edges, survivors = net.to_pandas(), []
for trial in range(TRIALS):
    thinned = mx.read(edges.sample(frac=0.9, random_state=trial), nodes=net.nodes)
    survivors.append(best.isin(candidates(thinned).to_series().nlargest(TOP).index).sum())
say(
    "Trust",
    f"With a tenth of the edges dropped, {sum(survivors) / TRIALS:.1f} of the top {TOP} survive on "
    f"average ({min(survivors)} to {max(survivors)}, in {TRIALS} trials).",
)
save(mx.plot.top_nodes({"random walk": scores}, top=TOP), figures, "seed_genes")
