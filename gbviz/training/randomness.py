"""Random choices as pure functions of a key, so that any of them can be made again alone.

A tree's key comes from (seed, round, output) and a node's from its parent's, so nothing depends
on the order in which trees or nodes are grown, or on the number of threads.
"""

import numpy as np

from gbviz.utils.jit import borrowing_kernel, int64

# What keys are derived by. A round's trees go by their output, and a node's features by
# their position, from 0.
LEFT, RIGHT, ROWS, FEATURES, VALIDATION = map(int64, (-1, -2, -3, -4, -5))


@borrowing_kernel
def derive_key(key: int, choice: int) -> int:
    """A new key for each `choice`, by the SplitMix64 mixing function."""
    bits = np.uint64(key) + np.uint64(2 * choice + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int64(bits ^ (bits >> np.uint64(31)))


@borrowing_kernel
def uniform(key: int, choice: int) -> float:
    """A random number from 0 up to, but never, 1."""
    return (derive_key(key, choice) & (2**53 - 1)) / 2**53


@borrowing_kernel
def next_feature(features: np.ndarray, key: int, visited: int) -> None:
    """One step of a shuffle: bring a feature not yet visited at this node to `visited`."""
    other = visited + int(uniform(derive_key(key, FEATURES), visited) * (len(features) - visited))
    features[visited], features[other] = features[other], features[visited]


@borrowing_kernel
def draw_rows(key: int, rows: np.ndarray, count: int, drawn: np.ndarray) -> None:
    """Fill `drawn` with `count` of `rows`, in order, followed by the others."""
    if count == len(rows):
        for position in range(count):
            drawn[position] = rows[position]
        return
    taken, passed = 0, count
    for position in range(len(rows)):
        take = int64(uniform(key, position) * (len(rows) - position)) < count - taken
        drawn[taken if take else passed] = rows[position]
        taken += take
        passed += not take


def generator(key: int) -> np.random.Generator:
    return np.random.default_rng(key % 2**64)
