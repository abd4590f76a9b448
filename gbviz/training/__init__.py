"""Making and changing models.

`fit` is the entry point. It runs one of `methods/`, which all grow their trees with `tree/`.
`replay/` rebuilds what a finished tree was fitted to, and `refit` changes one split of it.
"""
