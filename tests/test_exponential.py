import numpy as np

from gbviz.utils.exponential import exp


def test_it_is_within_one_unit_in_the_last_place():
    random = np.random.default_rng(0)
    x = np.concatenate([random.uniform(-760, 709, 50_000), random.normal(size=50_000)])
    np.testing.assert_array_max_ulp(exp(x), np.exp(x), 1)
    np.testing.assert_array_max_ulp(exp(x[None], -0.5), np.exp(-0.5 * x[None]), 1)


def test_the_ends_of_its_range():
    x = np.array([np.nan, np.inf, 710, 0, -746, -np.inf])
    np.testing.assert_array_equal(exp(x), [np.nan, np.inf, np.inf, 1, 0, 0])
