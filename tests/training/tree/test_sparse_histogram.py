import numba
import numpy as np

from gbviz.model.data.features import Feature, Kind
from gbviz.training.tree.binning import bin_rows
from gbviz.training.tree.search.sparse_histogram import sort_categories
from gbviz.training.tree.workspace import SplitBuffers


@numba.njit
def sort(count, buffers):
    sort_categories(count, buffers)


def test_equal_keys_go_by_bin_whatever_the_earlier_order():
    count, random = 300, np.random.default_rng(0)
    feature = Feature("x", Kind.CATEGORY, tuple(map(str, range(count))))
    data = bin_rows(np.arange(count, dtype=float)[:, None], (feature,), None)
    buffers = SplitBuffers.allocate(data, 0, False)
    for distinct in (1, 3, 40, 1000):
        bins, keys = random.permutation(count), random.integers(distinct, size=count) ** 3.0
        buffers.sparse_bins[:count], buffers.sort_keys[:count] = bins, keys
        buffers.sparse[:count] = bins[:, None] * [1, -1]
        sort(count, buffers)
        expected = bins[np.lexsort((bins, keys))]
        np.testing.assert_array_equal(buffers.sparse_bins[:count], expected)
        np.testing.assert_array_equal(buffers.sparse[:count], expected[:, None] * [1, -1])
