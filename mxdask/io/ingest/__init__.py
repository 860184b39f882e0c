"""From an edge table to a network: columns, values, labels, partitions and the shuffle."""
