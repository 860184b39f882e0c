"""Writing networks in the formats that other tools open."""

from mxdask.io.exports.writing import check_target, write

__all__ = ["check_target", "write"]
