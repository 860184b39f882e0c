"""Grids of measures that resume after an interruption, and redo only what the data changed."""
