"""Figures of results, on matplotlib."""

import lazy_loader

# The names are listed in __init__.pyi, so that matplotlib is imported only to draw.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
