import numpy as np
import pytest
from sklearn import ensemble, tree

from tests.training.helpers import smooth, trained

# Large leaves, because small nodes tie, and scikit-learn settles ties at random.
UNTIED = {"n_estimators": 12, "min_samples_leaf": 12, "learning_rate": 0.3}
UNSEEN = smooth(seed=9)[0]


@pytest.mark.parametrize("depth", range(1, 7))
def test_squared_loss_with_midpoints(depth):
    data = smooth(600)
    ours = trained(data, max_depth=depth, threshold="midpoint", **UNTIED)
    theirs = ensemble.GradientBoostingRegressor(max_depth=depth, **UNTIED).fit(*data)
    np.testing.assert_allclose(ours.predict(UNSEEN), theirs.predict(UNSEEN), atol=1e-12)


@pytest.mark.parametrize(
    "loss", [{"loss": "absolute_error"}, {"loss": "huber", "alpha": 0.8}, {"loss": "quantile"}]
)
def test_robust_losses(loss):
    X, y = smooth(1000)
    X = X[:, :1]  # gradients that are only signs tie often between features
    ours = trained((X, y), threshold="midpoint", **loss, **UNTIED)
    theirs = ensemble.GradientBoostingRegressor(max_depth=2, **loss, **UNTIED).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 4])
def test_log_loss(classes):
    data = smooth(600, classes)
    ours = trained(data, threshold="midpoint", **UNTIED)
    theirs = ensemble.GradientBoostingClassifier(max_depth=2, **UNTIED).fit(*data)
    np.testing.assert_allclose(ours.predict_proba(UNSEEN), theirs.predict_proba(UNSEEN), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_samme(classes):
    data, chosen = smooth(400, classes), {"n_estimators": 30, "learning_rate": 0.7}
    ours = trained(data, method="adaboost", **chosen)
    theirs = ensemble.AdaBoostClassifier(random_state=0, **chosen).fit(*data)
    np.testing.assert_allclose(ours.weights, theirs.estimator_weights_, atol=1e-12)
    np.testing.assert_allclose(ours.predict_proba(UNSEEN), theirs.predict_proba(UNSEEN), atol=1e-12)


def test_a_tree_with_missing_values():
    X, y = smooth(600)
    X[::5, :2], unseen = np.nan, UNSEEN.copy()
    unseen[::3, 0] = unseen[1::7, 1] = np.nan
    chosen = {"max_depth": 3, "min_samples_leaf": 20}
    ours = trained((X, y), method="bagging", bootstrap=False, n_estimators=1, **chosen)
    theirs = tree.DecisionTreeRegressor(**chosen).fit(X, y)
    np.testing.assert_allclose(ours.predict(unseen), theirs.predict(unseen), atol=1e-12)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("method", ["random_forest", "extra_trees", "bagging", "adaboost"])
def test_scores_over_seeds(method, classes):
    data, (X, y) = smooth(250, classes), smooth(600, classes, seed=1)
    name = method.title().replace("_", "").replace("boost", "Boost")
    peer = getattr(ensemble, name + ("Classifier" if classes else "Regressor"))

    def score(model):
        return np.mean(model.predict(X) == y) if classes else np.std(model.predict(X) - y)

    ours = [score(trained(data, method=method, n_estimators=8, random_state=s)) for s in range(50)]
    theirs = [score(peer(n_estimators=8, random_state=s).fit(*data)) for s in range(50)]
    noise = np.sqrt((np.var(ours, ddof=1) + np.var(theirs, ddof=1)) / 50)
    assert abs(np.mean(ours) - np.mean(theirs)) <= 3.5 * noise + 1e-12
