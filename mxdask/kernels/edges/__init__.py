"""Edges as keys, and the sorted runs that hold them."""
