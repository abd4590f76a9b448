import numba
import numpy as np

from gbviz.model.features import Feature, Kind
from gbviz.training.levels import rank_rows
from gbviz.training.scratch import Tallies
from gbviz.training.tally import sort_groups


@numba.njit
def sort(tallies, count):
    sort_groups(tallies, count)


def test_equal_keys_go_by_level_whatever_the_earlier_order():
    count, random = 300, np.random.default_rng(0)
    levels = rank_rows(np.arange(count, dtype=float)[:, None], (Feature("x", Kind.NUMBER),), None)
    tallies = Tallies.sized(levels, 0, False)
    for distinct in (1, 3, 40, 1000):
        names, keys = random.permutation(count), random.integers(distinct, size=count) ** 3.0
        tallies.group_levels[:count], tallies.sort_keys[:count] = names, keys
        tallies.groups[:count] = names[:, None] * [1, -1]
        sort(tallies, count)
        expected = names[np.lexsort((names, keys))]
        np.testing.assert_array_equal(tallies.group_levels[:count], expected)
        np.testing.assert_array_equal(tallies.groups[:count], expected[:, None] * [1, -1])
