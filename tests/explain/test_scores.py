from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor

import gbviz
from gbviz.cli.scores import model_scores
from gbviz.explain.diversity import FORESTS, plan_diversity, run_diversity
from gbviz.explain.scores.catalog import Purpose, lead_score, scores_for
from gbviz.explain.scores.outcomes import Outcomes, ScoredRows
from gbviz.explain.tuning import fold_rows, plan_sweep, run_sweep
from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import Settings
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

CLASSES = Purpose(True, "log_loss", None)
WEIGHTS = {
    "none": lambda random, rows: None,
    "fractions": lambda random, rows: random.random(rows),
    "tiny": lambda random, rows: 1e-49 * (1 + random.random(rows)),
    "huge": lambda random, rows: 1e49 * random.random(rows),
}


def scored(purpose, y, response, weights=None, n_classes=0):
    outcomes = Outcomes(ScoredRows(slice(None), frozen(y), weights, n_classes), response[None])
    return {key: score.of(outcomes)[0] for key, score in scores_for(purpose).items()}


@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize(("n_classes", "outputs"), [(2, 1), (2, 2), (4, 4)])
def test_class_scores_are_scikit_learns_with_ties(weighting, n_classes, outputs):
    random = np.random.default_rng(0)
    y, weights = random.integers(n_classes, size=90), WEIGHTS[weighting](random, 90)
    chances = random.integers(1, 4, (90, n_classes)) + np.eye(n_classes)[y]
    chances /= chances.sum(axis=1, keepdims=True)
    given = chances[:, 1] if n_classes == 2 else chances
    options = {"sample_weight": weights}
    accuracy = metrics.accuracy_score(y, chances.argmax(axis=1), **options)
    assert scored(CLASSES, y, chances[:, -outputs:], weights, n_classes) == pytest.approx(
        {
            "log_loss": metrics.log_loss(y, chances, **options),
            "accuracy": accuracy,
            "error_rate": 1 - accuracy,
            "auc": metrics.roc_auc_score(y, given, multi_class="ovr", **options),
            "average_precision": metrics.average_precision_score(y, given, **options),
            "brier_score": metrics.brier_score_loss(y, given, **options),
        }
    )


@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize(
    ("loss", "parameter", "peer"),
    [
        ("poisson", None, metrics.mean_poisson_deviance),
        ("gamma", None, metrics.mean_gamma_deviance),
        ("tweedie", 1.3, partial(metrics.mean_tweedie_deviance, power=1.3)),
        ("quantile", 0.8, partial(metrics.mean_pinball_loss, alpha=0.8)),
        ("absolute_error", None, metrics.mean_absolute_error),
        ("huber", 0.9, metrics.root_mean_squared_error),
    ],
)
def test_the_score_that_fits_a_loss_is_scikit_learns(weighting, loss, parameter, peer):
    random, purpose = np.random.default_rng(0), Purpose(False, loss, parameter)
    y, predicted = random.poisson(2, 90) + (loss == "gamma"), random.gamma(2, size=90)
    weights = WEIGHTS[weighting](random, 90)
    found = scored(purpose, y, predicted[:, None], weights)
    expected = peer(y, predicted, sample_weight=weights)
    assert found[lead_score(purpose).key] == pytest.approx(expected)
    assert found["r2"] == pytest.approx(metrics.r2_score(y, predicted, sample_weight=weights))
    is_near = np.abs(predicted - y) < 0.15 * y
    assert found["within"] == pytest.approx(np.average(is_near, weights=weights))


def undefined(*arguments, **options):
    return {key for key, value in scored(*arguments, **options).items() if np.isnan(value)}


def test_what_is_undefined_is_no_number():
    ranks, halves = {"auc", "average_precision"}, np.full((3, 1), 0.5)
    assert undefined(CLASSES, [1, 1, 1], halves, n_classes=2) == ranks
    assert undefined(CLASSES, [0, 0, 0], halves, n_classes=2) == ranks
    assert undefined(CLASSES, [0, 1, 1], np.eye(3), n_classes=3) == ranks
    poisson, gamma = Purpose(False, "poisson", None), Purpose(False, "gamma", None)
    assert undefined(poisson, [0.1] * 3, halves) == {"r2"}
    assert undefined(poisson, [0, 1, -1], halves) == {"deviance"}
    assert undefined(poisson, [0, 1, 2], np.array([[-1.0], [1], [2]])) == {"deviance"}
    assert undefined(gamma, [0, 1, 2], halves) == {"deviance"}


def counts(rows=400):
    random = np.random.default_rng(0)
    X = {name: random.random(rows) for name in ("a", "log_years", "b")}
    return X, random.poisson(np.exp(2 * X["a"] + X["log_years"])), random.integers(0, 4, rows)


def test_an_imported_model_has_its_deviance():
    X, y, weights = counts()
    X = np.column_stack(list(X.values()))
    peer = HistGradientBoostingRegressor(loss="poisson", max_iter=5).fit(X, y)
    data = Dataset.from_arrays(X, y, "regression", weights)
    (score, value), *_ = model_scores(gbviz.load_model(peer), data, 15)["train"].items()
    assert score.name == "Poisson deviance"
    expected = metrics.mean_poisson_deviance(y, peer.predict(X), sample_weight=weights)
    assert value == pytest.approx(expected)


@pytest.mark.parametrize("scoring", [None, "deviance", "neg_mean_absolute_error", "within"])
def test_permutation_with_weights_is_that_of_repeated_rows_without_the_offset(scoring):
    X, y, weights = counts()
    weights *= 1 + 4 * (X["a"] > 0.7)
    model = gbviz.train(X, y, loss="poisson", offset="log_years", n_estimators=30)
    ours = gbviz.permutation_importances(model, X, y, 150, scoring=scoring, sample_weight=weights)
    repeated = {name: np.repeat(column, weights) for name, column in X.items()}
    theirs = gbviz.permutation_importances(model, repeated, np.repeat(y, weights), 40, 1, scoring)
    assert list(ours.index) == list(gbviz.importances(model).index) == ["a", "b"]
    assert ours["mean"]["a"] == pytest.approx(theirs["mean"]["a"], rel=0.08)
    assert ours["mean"]["a"] > 0


def test_equal_weights_change_no_shuffle_and_a_higher_score_falls():
    X, y, _ = counts()
    model, y = gbviz.train(X, y > 4, n_estimators=10), y > 4
    shuffled = X | {"a": X["a"][np.random.default_rng(0).permutation(400)]}
    before, after = (metrics.roc_auc_score(y, model.predict_proba(t)[:, 1]) for t in (X, shuffled))
    for weights in (None, np.full(400, 0.3)):
        found = gbviz.permutation_importances(model, X, y, 1, 0, "roc_auc", weights)
        assert found["mean"]["a"] == pytest.approx(before - after)
    with pytest.raises(GbvizError, match="AUC needs rows of every class"):
        gbviz.permutation_importances(model, X, y, scoring="auc", sample_weight=y * 1)


def test_tree_correlation_counts_rows_by_weight():
    X, y, weights = counts()
    model = gbviz.train(X, y, loss="poisson", offset="log_years", n_estimators=6)
    repeated = {name: np.repeat(column, weights) for name, column in X.items()}
    np.testing.assert_allclose(
        gbviz.tree_correlation(model, X, weights), gbviz.tree_correlation(model, repeated)
    )


def small(plan):
    return replace(plan, depths=plan.depths[:2], values=plan.values[1:3])


def test_tuning_by_auc_takes_the_highest_over_weighted_folds():
    X, y, weights = counts()
    data = replace(Dataset.from_arrays(X, y > 4, offset="log_years"), n_train=300)
    *_, sweep = run_sweep(small(plan_sweep(data, Settings(), 10, weights, "roc_auc")))
    assert sweep.error(sweep.choice) == max(curve.max() for curve in sweep.curves.values())
    settings, counted = sweep.settings(sweep.choice), np.flatnonzero(weights[:300])

    def auc(train, test):
        part, held = ({name: X[name][rows] for name in X} for rows in (train, test))
        chosen = settings.changed_from_defaults(data.target.task)
        options = {"sample_weight": weights[train], "offset": "log_years", **chosen}
        chances = gbviz.train(part, y[train] > 4, **options).predict_proba(held)[:, 1]
        return metrics.roc_auc_score(y[test] > 4, chances, sample_weight=weights[test])

    folds = fold_rows(data.subset(counted, counted[:0]), 5, 0)
    expected = np.mean([auc(counted[train], counted[test]) for train, test in folds])
    assert sweep.error(sweep.choice) == pytest.approx(expected)
    assert sweep.test_error == pytest.approx(auc(data.train, data.test))


def test_tuning_refuses_a_score_that_a_fold_cannot_have():
    X, *_ = counts(40)
    data = Dataset.from_arrays(X, np.arange(40) < 3)
    with pytest.raises(GbvizError, match="AUC is undefined in a fold"):
        list(run_sweep(small(plan_sweep(data, Settings(), 5, scoring="auc"))))
    with pytest.raises(GbvizError, match="scoring must be 'log_loss'"):
        plan_sweep(data, Settings(), 5, scoring="rmse")


def test_the_experiment_leaves_out_the_offset_and_rows_without_weight():
    X, y, weights = counts(60)
    data = replace(Dataset.from_arrays(X, y, "regression", weights, "log_years"), n_train=40)
    kept = np.flatnonzero(weights)
    plain = Dataset.from_arrays({"a": X["a"], "b": X["b"]}, y, "regression", weights)
    plain = plain.subset(kept[kept < 40], kept[kept >= 40])
    (*_, ours), (*_, theirs) = (run_diversity(plan_diversity(each)) for each in (data, plain))
    assert ours.counts == (1, 2)
    np.testing.assert_array_equal(ours.curve(FORESTS[0]), theirs.curve(FORESTS[0]))
