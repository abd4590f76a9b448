"""Finding the best split of one node.

`quantizing` rounds its rows' gradients to whole numbers. `histogram` sums them by bin, or in a
small node, `sparse_histogram` does. `splitting` then picks the best cut, by the formula in `gain`.
Extra trees draw their cuts in `random_splits`.
"""
