"""Communities by the Leiden algorithm on multislice modularity. Its kernels define the terms."""
