"""Split search, tree growing, and the ensemble methods."""
