"""All that extends numba: compiler options, the cache, LLVM code and raw addresses."""
