"""Tests against null models: rewired, relabelled or shifted layers."""
