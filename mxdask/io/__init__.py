"""Reading networks, one reader a format, all ending in one edge table; and writing results."""
