"""Forecasts of the next snapshot's ties, and tests of them on the past."""
