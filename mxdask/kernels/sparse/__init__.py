"""Compressed sparse rows (CSR): building them from keys, and their products."""
