"""The seeded choice of test rows."""

import numpy as np


def choose_test_rows(rows: int, share: float, seed: int, classes: np.ndarray | None) -> np.ndarray:
    """(rows,) bool. Every class gives the same share, and keeps a row at least for training."""
    order = np.random.RandomState(seed).permutation(rows)
    groups = 1
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
        sizes = np.unique(classes, return_counts=True)[1]
        # How far through its class each row stands; the last of a class stands at 1.
        standing = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
        standing[np.cumsum(sizes) - 1] = 1
        order, groups = order[np.argsort(standing, kind="stable")], len(sizes)
    is_test = np.zeros(rows, dtype=bool)
    is_test[order[: min(round(rows * share), rows - groups)]] = True
    return is_test
