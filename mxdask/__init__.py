"""Multiplex networks on Dask: which layer predicts which, who matters, which layers are alike."""

import lazy_loader

# The public names are listed in __init__.pyi, and imported on first use so that start-up is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
