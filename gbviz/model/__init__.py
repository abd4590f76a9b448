"""Data sets, trees, ensembles and settings: the types that every other layer shares."""
