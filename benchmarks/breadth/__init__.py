"""Every public call and command, on many shapes of input, beside the best plain script."""
