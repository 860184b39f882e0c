"""The store: a network as Parquet files that never change, and a manifest that names them."""

from mxdask.store.folder import is_store
from mxdask.store.opening import open_store
from mxdask.store.writing import check_destination, write_store

__all__ = ["check_destination", "is_store", "open_store", "write_store"]
