"""Degrees, and their correlations between layers."""
