"""Growing one tree, in numba kernels that every method and loss shares.

`binning` turns each feature into bin numbers, once per data set. `grower` then takes the nodes
in turn, level by level. For each, it sums the rows by bin (`histogram`, or `sparse_histogram` in
a small node), picks the best cut (`splitting`, by the formula in `gain`), and moves the rows to
the children (`partition`). `leaf_values` fills in the answers at the end.

`params` is what the kernels are given, and `workspace` the memory that they reuse. `threads` and
`intrinsics` are there only for speed. `GENERAL` marks the branches that the demo does without; see
`methods.plain_build`.
"""
