"""Brute-force twins of the measures, from their definitions. They share no code with mxdask."""
