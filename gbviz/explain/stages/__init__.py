"""A model at every stage of training: scores, residuals, and sums per node.

`recorder` writes a `history.History`, which the views read.
"""
