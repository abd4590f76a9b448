"""A trained model of y = 10·x0·x1 + 20·(x2 − 0.5)² + 10·x3 + 10·x4 is explained as just that."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.explain.effects.dependence import partial_dependence
from gbviz.explain.effects.importances import importances
from gbviz.explain.effects.interactions import interactions
from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all

_rng = np.random.RandomState(2)
X = _rng.rand(800, 8)
Y = 10 * X[:, 0] * X[:, 1] + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 10 * X[:, 4]
Y += 0.2 * _rng.randn(800)


def trained(**chosen):
    return fit_all(Dataset.from_arrays(X, Y), Settings.of(**chosen))


def test_boosting_finds_the_importances_and_the_slope():
    model = trained(learning_rate=0.1)
    peer = GradientBoostingRegressor(n_estimators=200, max_depth=2, random_state=0).fit(X, Y)
    # Ties between features in tiny nodes move the last digits, from seed to seed too.
    np.testing.assert_allclose(importances(model), peer.feature_importances_, atol=1e-5)
    low, high = partial_dependence(model, X, "x3", [0.2, 0.8])
    assert high - low == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize(
    "chosen", [{"learning_rate": 0.1}, {"method": "extra_trees", "n_estimators": 30}]
)
def test_the_product_is_the_top_interaction(chosen):
    assert interactions(trained(**chosen), X).iloc[0].tolist()[:2] == ["x0", "x1"]
