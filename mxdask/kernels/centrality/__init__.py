"""PageRank's solver."""
