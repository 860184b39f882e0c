"""Compiled loops: arrays in, arrays out. Each runs on one thread; Dask supplies the threads."""
