"""Building Dask graphs and handing them to whichever scheduler is active."""
