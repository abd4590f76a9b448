"""Plumbing that knows nothing of trees: errors, progress, numba, threads and typed JSON."""
