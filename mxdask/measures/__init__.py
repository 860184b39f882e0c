"""The measures, one family a module: split into chunks, combine, label."""
