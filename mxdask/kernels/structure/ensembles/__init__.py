"""Block entropy of layers under permutations of a feature."""
