"""The grower's working memory, allocated once for many trees."""

from typing import Any, NamedTuple

import numpy as np

from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.params import SPLIT, GrowthParams
from gbviz.training.tree.threads import MAILBOX_SIZE

# The columns of a histogram. A tree of class shares has a GRADIENT column for each class. Where
# rows differ in their hessians and yet must be counted, there is a last column for that; if not,
# `SplitBuffers.count_column` is HESSIAN. Either way, a bin's HESSIAN is 0 only if it is empty.
HESSIAN, GRADIENT = 0, 1
BATCH = 8  # features whose thresholds are drawn at random together
BLOCK = 32  # bins that `gain` passes over together
_HISTOGRAM_BYTES = 128 * 2**20
_MOST_HISTOGRAMS = 1024

# What is known of a node while its tree grows.
NODE = np.dtype(
    [
        ("start", np.int64),  # its rows are order[start:stop]
        ("stop", np.int64),
        ("depth", np.int64),
        ("key", np.int64),  # for its random choices
        ("output", np.int64),  # the row of `TreeTargets.values` that its tree is fitted to
        ("histogram", np.int64),  # a position in `Workspace.histograms`, or NONE
        ("gradient_unit", np.float64),  # what a quantized 1 stands for
        ("hessian_unit", np.float64),
        ("quantized_gradient", np.int64),  # summed over its rows
        ("quantized_hessian", np.int64),
        ("lower", np.float64),  # the bounds that monotonic constraints put on its value
        ("upper", np.float64),
        ("is_forced", np.int64),  # whether the user chose its split, or made it a leaf
        ("number", np.int64),  # after pruning; NONE if it is cut off
        ("sum_gradient", np.float64),  # the sums that its value is made of
        ("sum_hessian", np.float64),
    ]
)


class NodeLimits(NamedTuple):
    """What a node's cuts have to satisfy, in the units of its quantized sums."""

    l2: float
    min_leaf: int
    min_hessian: int  # on either side; 1 at least
    lower: float  # the bounds on either side's G / (H + λ)
    upper: float
    highest_wins: bool  # of a feature's equal cuts, if it has no missing rows


class NodeRows(NamedTuple):
    """The node that is being searched."""

    rows: np.ndarray
    values: np.ndarray  # (all rows,) what its tree is fitted to
    histogram: np.ndarray  # of all features; empty if it has none
    key: int
    limits: NodeLimits


class SplitBuffers(NamedTuple):
    """Memory for searching one node. Each thread has its own, except for `shared`."""

    n_classes: int  # as in `TreeTargets`
    count_column: int
    quantized: np.ndarray  # (rows, 2) each row's weighted HESSIAN and GRADIENT, as whole numbers
    total: np.ndarray  # (columns,) the sums over the whole node
    best: np.ndarray  # (threads,) of SPLIT, one for each part of the features
    best_categories: np.ndarray  # (threads, most categories) those that these send left
    left: np.ndarray  # (columns,) the sums left of the cut that is being scored
    block_sums: np.ndarray  # (2, BLOCK) running hessians and gradients
    no_scores: np.ndarray  # (2, 0) for a scan that chooses a cut
    features: np.ndarray  # (features + BATCH,) the order of visiting, then padding
    sparse: np.ndarray  # (most bins, columns) a histogram of only the bins in use
    sparse_bins: np.ndarray  # (most bins,) the bin of each of its rows
    used_bits: np.ndarray  # a bit for each bin in use
    used_words: np.ndarray  # a bit for each word of `used_bits` in use
    bits_before: np.ndarray  # for each such word, the bits set in earlier ones
    sort_keys: np.ndarray  # (most categories,)
    sort_order: np.ndarray  # (most categories,)
    unsorted: np.ndarray  # (most categories, columns) `sparse` by bin, while it is being sorted
    ranges: np.ndarray  # (4, BATCH) see `random_splits`
    batch_sums: np.ndarray  # (columns, BATCH)

    @classmethod
    def allocate(
        cls, data: BinnedData, n_classes: int, counts_apart: bool, threads: int = 1
    ) -> SplitBuffers:
        (n_rows, n_features), columns = data.X.shape, 1 + max(n_classes, 1) + counts_apart
        most_bins, most_categories = int(np.diff(data.offsets).max()) + 2, data.n_categories.max()
        return cls(
            n_classes=n_classes,
            count_column=columns - 1 if counts_apart else HESSIAN,
            quantized=np.empty((n_rows, 2), np.int64),
            total=np.zeros(columns, np.int64),
            best=np.zeros(threads, SPLIT),
            best_categories=np.zeros((threads, most_categories), np.bool_),
            left=np.zeros(columns, np.int64),
            block_sums=np.zeros((2, BLOCK), np.int64),
            no_scores=np.zeros((2, 0)),
            features=np.zeros(n_features + BATCH, np.int64),
            sparse=np.zeros((most_bins, columns), np.int64),
            sparse_bins=np.zeros(most_bins, np.int64),
            used_bits=np.zeros(most_bins // 64 + 1, np.int64),
            used_words=np.zeros(most_bins // 64**2 + 1, np.int64),
            bits_before=np.zeros(most_bins // 64 + 1, np.int64),
            sort_keys=np.zeros(most_categories),
            sort_order=np.zeros(most_categories, np.int64),
            unsorted=np.zeros((most_categories, columns), np.int64),
            ranges=np.zeros((4, BATCH)),
            batch_sums=np.zeros((columns, BATCH), np.int64),
        )

    @property
    def shared(self) -> dict[str, Any]:
        """The fields that all threads of one grower have in common."""
        return {n: getattr(self, n) for n in ("quantized", "total", "best", "best_categories")}


class Workspace(NamedTuple):
    """Memory for growing one tree."""

    order: np.ndarray  # (rows,) the rows' numbers, with each node's lying together
    spare: np.ndarray  # (rows,) for partitioning
    misses: np.ndarray  # (2, rows) actual − prediction and the weight, row for row with `order`
    scratch: np.ndarray  # (threads, 2, rows) for finding quantiles
    nodes: np.ndarray  # (most nodes,) of NODE
    spans: np.ndarray  # (threads, most nodes, 2) where the rows that were not fitted to lie
    histograms: np.ndarray  # (some, bins, columns)
    partial: np.ndarray  # (threads − 1, bins, columns) the helpers' shares of one histogram
    free: np.ndarray  # a stack of the histograms that no node holds
    n_free: np.ndarray  # (1,) its height
    mailboxes: np.ndarray  # (threads, MAILBOX_SIZE); see `threads`

    @classmethod
    def allocate(
        cls, data: BinnedData, params: GrowthParams, buffers: SplitBuffers, n_edits: int
    ) -> Workspace:
        n_rows, n_features, threads = len(data.X), len(params.features), len(buffers.best)
        n_bins, columns = int(data.offsets[-1]), len(buffers.total)
        count = min(_HISTOGRAM_BYTES // (8 * columns * n_bins), 2 ** min(params.max_depth, 30))
        searches_most = 3 * params.max_features >= n_features and not params.random_threshold
        count = min(count, _MOST_HISTOGRAMS) if searches_most and not buffers.n_classes else 0
        if params.fixed_unit:  # one for the root, and one for each leaf
            count = 1 + 2**params.max_depth + n_edits
        return cls(
            order=np.empty(n_rows, np.uint32),
            spare=np.empty(n_rows, np.uint32),
            misses=np.empty((2, n_rows)),
            scratch=np.empty((threads, 2, n_rows)),
            nodes=np.empty(2 * n_rows, NODE),
            spans=np.empty((threads, 2 * n_rows, 2), np.int64),
            histograms=np.empty((count, n_bins, columns), np.int64),
            partial=np.empty((threads - 1, n_bins, columns), np.int64),
            free=np.empty(count, np.int64),
            n_free=np.zeros(1, np.int64),
            mailboxes=np.zeros((threads, MAILBOX_SIZE), np.int64),
        )

    @classmethod
    def of_nodes(cls, order: np.ndarray, sizes: np.ndarray) -> Workspace:
        """For work on finished nodes, which hold runs of so many of the uint32 rows in `order`."""
        nodes, none = np.zeros(len(sizes), NODE), np.empty((0, 0, 0), np.int64)
        nodes["stop"] = np.cumsum(sizes)
        nodes["start"] = nodes["stop"] - sizes
        floats = np.empty((2, len(order))), np.empty((1, 2, len(order)))
        unused, mailbox = (
            (none, none, none, none.ravel(), none.ravel()),
            np.zeros((1, MAILBOX_SIZE), np.int64),
        )
        return cls(order, order, *floats, nodes, *unused, mailbox)
