"""The Leiden algorithm (Traag, Waltman and van Eck 2019) on multislice modularity.

A slice is a layer in a snapshot, and a replica is a node in a slice. A *vertex* is a replica, or a
set of them once the graph is coarsened. A *clique* is a set of replicas of one node that are all
coupled to each other; its edges are never written out.

All weights are multiples of one power of two, so that their sums are exact in any order.
"""
