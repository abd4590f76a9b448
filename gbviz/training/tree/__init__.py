"""Growing one tree, in numba kernels that every method and loss shares.

`binning` turns each feature into bin numbers, once per data set. `grower` then takes the nodes
in turn, level by level. For each, it finds the best split (`search`) and moves the rows to the
children (`partition`). At the end, `pruning` takes back weak splits, `leaf_values` fills in the
answers, and `bounds` keeps them monotonic.

`params` is what the kernels are given, and `workspace` the memory that they reuse. `threads` and
`intrinsics` are there only for speed. `GENERAL` marks the branches that the demo does without; see
`methods.plain_build`.
"""
