"""Which kinds of tie in a university department have similar communities?

Iacovacci and Bianconi, Fig. 5, on the paper's own data (Magnani, Micenkova and Rossi 2013).
Get aucs.mpx from the data folder of the Python package uunet, or from the R package multinet.
The paper's method needs Infomap: pip install "mxdask[infomap]".
"""

from study import arguments, finding, save, say

import mxdask as mx

data, figures = arguments(__doc__, "aucs.mpx")
net = mx.read(data)
say("Data", f"{len(net.nodes)} people, with the layers {', '.join(net.layers)}.")

similarity = mx.layer_similarity(net, method="paper")
clustering = mx.cluster_layers(similarity)
print(f"\n{clustering}")
first, last = clustering.joins[0], clustering.joins[-1]
finding(
    "Leisure and work are closest, and facebook says least about the other layers' communities.",
    f"{first[0][0]} and {first[1][0]} join first, and {', '.join(min(last[:2], key=len))} last.",
)
own = {layer: similarity.theta.sel(layer_a=layer, layer_b=layer).item() for layer in net.layers}
if weak := ", ".join(f"{layer} ({theta:.2f})" for layer, theta in own.items() if theta < 2):
    say("Caution", f"Distances divide by a layer's own theta, which is under 2 for {weak}.")
first, *_, last = mx.cluster_layers(mx.layer_similarity(net)).joins
furthest = ", ".join(min(last[:2], key=len))
say(
    "Default",
    f"By mxdask's own method, {first[0][0]} and {first[1][0]} join first, and {furthest} last.",
)
save(mx.plot.dissimilarity(similarity), figures, "aarhus-distances")
save(mx.plot.layer_network(similarity), figures, "aarhus-layers")
