"""Block entropy against permutations of a feature, scattered over layers, features and draws."""
