"""Loops that turn the ties before a time into candidates for that time, and their features."""
