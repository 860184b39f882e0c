"""Numbering a table's labels, and sending its rows to their blocks."""
