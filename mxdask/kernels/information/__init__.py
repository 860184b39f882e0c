"""Contingency tables of pairs of nodes, the information in them, and rewiring."""
