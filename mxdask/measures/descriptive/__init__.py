"""Degrees, and the usual correlations between layers."""
