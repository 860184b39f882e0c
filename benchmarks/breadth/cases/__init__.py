"""Importing this registers every case, in the order of the table."""

from importlib import import_module

for _family in ("information", "ranking", "structure", "networks", "files", "figures", "commands"):
    import_module(f"{__name__}.{_family}")
