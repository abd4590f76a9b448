"""The types that every other layer shares: trees, ensembles, settings and edits.

`predict` and `routing` evaluate a model. `data/` turns users' tables into encoded rows, and
`losses/` has a file per loss.
"""
