from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from gbviz.explain.refits import bias_and_variance, resampled
from gbviz.io.builtin import load_builtin
from tests.explain.random_models import examples, random_model, random_rows, seeds


@examples(20)
@given(seeds)
def test_bias_and_variance_add_up_to_the_squared_error(seed):
    rng = np.random.default_rng(seed)
    models = [random_model(rng, "boosting", rounds=rounds) for rounds in (1, 3, 3, 4, 5)]
    X, truth, weights = random_rows(rng, 12), rng.normal(9, 1, 12), rng.random(12)
    rows = {name: X[:, at] for at, name in enumerate("abcd")}
    rows["colour"] = [None if c != c else ("blue", "green", "red")[int(c)] for c in X[:, 4]]
    fits = np.array([each.predict(rows, min(2, each.n_rounds)) for each in models])
    bias, variance = bias_and_variance(models, 2, X, truth, weights)
    assert variance == pytest.approx(np.average(np.diag(np.cov(fits.T)), weights=weights))
    error = np.average(((fits - truth) ** 2).mean(axis=0), weights=weights)
    assert bias + variance == pytest.approx(error)


def test_a_resample_counts_its_draws_into_the_weights_and_leaves_out_test_rows():
    data = load_builtin("sine").dataset
    data = replace(data, weights=np.arange(data.n_rows) % 4 * 0.5)
    drawn = resampled(data, 0)
    rows = [np.flatnonzero(data.X[:, 0] == x)[0] for x in drawn.X[:, 0]]
    assert (max(rows) < data.n_train, drawn.n_test) == (True, 0)
    assert (drawn.weights / data.weights[rows]).sum() == 150
    np.testing.assert_array_equal(drawn.y, data.y[rows])
