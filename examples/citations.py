"""Which scientists are central both as collaborators and as cited authors?

Iacovacci and Bianconi, Figs. 2 and 3, used Physical Review E. The IEEE VIS papers (Isenberg and
others 2017) stand in for it, so this is no reproduction. Get their table from https://vispubdata.org.
"""

from study import arguments, finding, save, say

import mxdask as mx

data, figures = arguments(__doc__, "the CSV of papers, with the column AuthorNames-Deduped")
net = mx.read_bibliography(data, authors="AuthorNames-Deduped")
say("Stand-in", f"{len(net.nodes):,} IEEE VIS authors, in place of those of Physical Review E.")

cited = mx.multiplex_pagerank(net, ["collaboration", "citation"])
collaborating = mx.multiplex_pagerank(net, ["citation", "collaboration"])
chains = {"MPR(cit|coll)": cited, "MPR(coll|cit)": collaborating}
compared = mx.compare_rankings(chains, net=net, references=["product"])
print(f"\n{compared['rank'].to_pandas().T.head(10).to_string()}")
tau = compared.tau.sel(ranking_b="product").to_series()
finding(
    "The product of the two PageRanks is a good proxy: Kendall's tau is 0.76 with MPR(cit|coll) "
    "and 0.56 with MPR(coll|cit).",
    f"Tau is {tau['MPR(cit|coll)']:.2f} and {tau['MPR(coll|cit)']:.2f}, on the "
    f"{compared.sizes['node']} authors in the three top hundreds.",
)

plain = mx.pagerank(net)
singles = {"PR(cit)": plain.sel(layer="citation"), "PR(coll)": plain.sel(layer="collaboration")}
lifted = {"PR(coll)": singles["PR(coll)"], "MPR(coll|cit)": collaborating}
ranks = mx.compare_rankings(lifted, top=30)["rank"].to_pandas().T
riser = (ranks["PR(coll)"] - ranks["MPR(coll|cit)"]).idxmax()
finding(
    "Citations lift authors who work in small teams: M. E. Newman is third in MPR(coll|cit), and "
    "not among the top thirty in PR(coll).",
    f"{riser} rises most into the top thirty, from rank {ranks.loc[riser, 'PR(coll)']} to "
    f"{ranks.loc[riser, 'MPR(coll|cit)']}.",
)
save(mx.plot.score_distribution(singles | chains), figures, "citations-distribution")
save(mx.plot.score_comparison(lifted), figures, "citations-comparison")
