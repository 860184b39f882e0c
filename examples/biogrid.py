"""How much does one kind of interaction between genes say about another?

Wu and others, Fig. 7, used BioGRID for four species. One species of the extract by De Domenico and
others (2015) stands in, so this is no reproduction. Get the three files of arabidopsis_genetic from
https://github.com/CompNet/MultiplexCentrality. The other species of that extract work too.
"""

import numpy as np
from study import arguments, finding, save, say

import mxdask as mx

data, figures = arguments(__doc__, "a file like arabidopsis_genetic_multiplex.edges")
net = mx.read(data, directed=False)
say("Stand-in", f"{len(net.nodes):,} genes in {len(net.layers)} layers, from another extract.")

information = mx.mutual_information(net)
distinct = np.triu(np.ones((len(net.layers),) * 2, bool), 1).ravel()
pairs = information.to_dataframe()[distinct]
sharing = pairs.mutual_information[pairs.observed > 0]
strongest = sharing.idxmax()
edges = mx.layer_correlations(net).sel(layer_a=strongest[0], layer_b=strongest[1])
finding(
    "Pairs of layers differ in mutual information by several orders of magnitude.",
    f"{len(sharing)} of {len(pairs)} pairs share edges, with {sharing.min():.1e} to "
    f"{sharing.max():.1e} bits. The most is between {strongest[0]} and {strongest[1]}, which "
    f"share {edges.overlap:,} edges where chance gives {edges.expected_overlap:.1f}.",
)
save(mx.plot.heatmap(information, layers=net.layers), figures, "biogrid")
