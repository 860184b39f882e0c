"""Timings beside the best alternatives. `make bench` runs them; docs/benchmarks.md reports them."""
