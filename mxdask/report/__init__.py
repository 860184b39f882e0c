"""The results of ``analyze`` as one HTML page that works offline."""

from mxdask.report.page import write_report

__all__ = ["write_report"]
