"""Saving and opening results."""

from mxdask.io.results.datasets import tidy
from mxdask.io.results.saving import check_destination, open_saved, save_results
from mxdask.io.results.tables import stream_csv
from mxdask.io.text_output import write_csv

__all__ = ["check_destination", "open_saved", "save_results", "stream_csv", "tidy", "write_csv"]
