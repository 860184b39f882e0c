"""Importing this registers every case, in the order of the table."""

from importlib import import_module

_FAMILIES = "information", "ranking", "structure", "networks", "files", "figures", "commands"
for _family in (*_FAMILIES, "forecast"):
    import_module(f"{__name__}.{_family}")
