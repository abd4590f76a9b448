"""The grower's working memory, allocated once for many trees."""

from typing import NamedTuple

import numpy as np

from gbviz.training.crew import BOARD_COLUMNS
from gbviz.training.levels import Levels
from gbviz.training.problem import Rules

BATCH = 8  # features that are cut at random together
_HISTOGRAM_BYTES = 128 * 2**20
_MOST_HISTOGRAMS = 1024

# What is known of a node while its tree grows.
NODE_STATE = np.dtype(
    [
        ("start", np.int64),  # its rows are order[start:stop]
        ("stop", np.int64),
        ("depth", np.int64),
        ("key", np.int64),
        ("histogram", np.int64),  # -1 if it has none
        ("amount", np.int64),  # the sum of its rows' amounts, if it has a histogram
        ("unit", np.float64),  # what an amount of 1 stands for
        ("gradient", np.float64),  # the sums that its value is made of
        ("hessian", np.float64),
    ]
)


class Tallies(NamedTuple):
    """For searching one node. A tally's lanes are: rows, a sum per class (or one), weight."""

    amounts: np.ndarray  # (rows,) each row's weighted target, as a whole number
    total: np.ndarray  # (lanes,) the whole node
    left: np.ndarray  # (lanes,) the running left side
    parked: np.ndarray  # (most levels, lanes) the groups by level, while they are sorted
    seen: np.ndarray  # a bit for each level in use
    seen_words: np.ndarray  # a bit for each word of `seen` in use
    before: np.ndarray  # for each word of `seen` in use, the bits set in earlier ones
    groups: np.ndarray  # (most levels, lanes) the levels in use, then the missing rows
    group_levels: np.ndarray  # (most levels,)
    sort_keys: np.ndarray  # (most levels,)
    features: np.ndarray  # (features + BATCH,) the order of visiting, then padding
    ranges: np.ndarray  # (4, BATCH) see `random_cuts`
    batch_sums: np.ndarray  # (lanes, BATCH)

    @classmethod
    def sized(cls, levels: Levels, n_classes: int, weighted: bool) -> "Tallies":
        n_rows, n_features = levels.X.shape
        lanes, most = 1 + max(n_classes, 1) + weighted, int(np.diff(levels.offsets).max()) + 2
        return cls(
            np.empty(n_rows, np.int64),
            np.zeros(lanes, np.int64),
            np.zeros(lanes, np.int64),
            np.zeros((most, lanes), np.int64),
            np.zeros(most // 64 + 1, np.int64),
            np.zeros(most // 64**2 + 1, np.int64),
            np.zeros(most // 64 + 1, np.int64),
            np.zeros((most, lanes), np.int64),
            np.zeros(most, np.int64),
            np.zeros(most),
            np.zeros(n_features + BATCH, np.int64),
            _aligned(4, np.float64),
            _aligned(lanes, np.int64),
        )


def _aligned(rows: int, dtype: type) -> np.ndarray:
    """(rows, BATCH) with each row in one line of the cache."""
    memory: np.ndarray = np.zeros((rows + 1) * BATCH, dtype)
    return memory[-(memory.ctypes.data // 8) % BATCH :][: rows * BATCH].reshape(rows, BATCH)


class Scratch(NamedTuple):
    """For growing one tree."""

    order: np.ndarray  # (rows,) each node's rows lie together
    spare: np.ndarray  # (rows,)
    numbers: np.ndarray  # (rows,) for finding quantiles, and for the helpers' scores
    states: np.ndarray  # (most nodes,) of NODE_STATE
    histograms: np.ndarray  # (some, levels, 2) a node's tallies for all features at once
    partial: np.ndarray  # (threads, levels, 2) for parts of a node's rows; may be empty
    free: np.ndarray  # a stack of the histograms not in use
    board: np.ndarray = np.empty((0, BOARD_COLUMNS), np.int64)  # a row per thread; see `crew`

    @classmethod
    def sized(
        cls, levels: Levels, rules: Rules, tallies: Tallies, threads: int, n_edits: int
    ) -> "Scratch":
        (n_rows, n_features), n_levels = levels.X.shape, int(levels.offsets[-1])
        count = min(_HISTOGRAM_BYTES // (16 * n_levels), 2 ** min(rules.max_depth, 30))
        searches_most = 3 * rules.max_features >= n_features and not rules.random_threshold
        count = min(count, _MOST_HISTOGRAMS) if searches_most and len(tallies.total) == 2 else 0
        if rules.carried_unit:  # one for the root, and one for each leaf
            count = 1 + 2**rules.max_depth + n_edits
        return cls(
            np.empty(n_rows, np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty(max(n_rows, threads)),
            np.empty(2 * n_rows, NODE_STATE),
            np.empty((count, n_levels, 2), np.int64),
            np.empty((threads if 1 < threads < n_rows / n_levels else 0, n_levels, 2), np.int64),
            np.empty(count, np.int64),
            np.zeros((threads, BOARD_COLUMNS), np.int64),
        )
