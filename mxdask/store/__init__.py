"""The store: batches of edges in Parquet files that never change, and versions that name them."""

from mxdask.store.appending import Request
from mxdask.store.folder import is_store
from mxdask.store.opening import open_store
from mxdask.store.upkeep import Store
from mxdask.store.writing import check_destination, write_store

__all__ = ["Request", "Store", "check_destination", "is_store", "open_store", "write_store"]
