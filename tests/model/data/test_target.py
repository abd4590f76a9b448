import numpy as np
import pytest

from gbviz.model.data.target import infer_task


@pytest.mark.parametrize(
    ("counts", "task"),
    [
        ({1: 70, 2: 76, 3: 17, 5: 13, 6: 9, 7: 29}, "classification"),
        ({1: 70, 2: 76, 3: 17, 5: 2, 6: 9, 7: 29}, "classification"),
        ({0: 30, 2: 30, 4: 30}, "classification"),
        ({1: 30, 2: 30, 3: 1}, "classification"),
        ({0: 300, 1: 200, 2: 90, 3: 20, 4: 5, 6: 1, 7: 2}, "regression"),  # a count
        ({3: 10, 4: 53, 5: 681, 6: 638, 7: 199, 8: 18}, "regression"),  # a rating
        ({3: 4, 4: 204, 5: 3, 6: 84, 8: 103}, "regression"),  # cylinders
        ({1: 30, 2: 30, 4: 30, 8: 30}, "regression"),
        ({0: 30, 50: 30, 100: 30}, "regression"),
        ({1: 2, 2: 2, 4: 2}, "regression"),
    ],
)
def test_whole_numbers_with_and_without_gaps(counts, task):
    assert infer_task(np.repeat(list(counts), list(counts.values()))) == task


def test_a_gap_in_the_tail_of_a_count_does_not_make_classes():
    rng = np.random.default_rng(0)
    samples = [rng.poisson(rng.uniform(0.3, 3), rng.integers(60, 5000)) for _ in range(1000)]
    gapped = [y for y in samples if (np.diff(np.unique(y)) > 1).any()]
    assert len(gapped) > 50
    assert {infer_task(y) for y in gapped} == {"regression"}
