"""Saving and opening results."""

from mxdask.io.results.datasets import tidy
from mxdask.io.results.saving import open_results, save_results
from mxdask.io.results.spreadsheet import write_csv

__all__ = ["open_results", "save_results", "tidy", "write_csv"]
