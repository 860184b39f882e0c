"""Lead and lag: whether a layer's ties follow the changes of another."""
