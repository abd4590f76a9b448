from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import log_loss, root_mean_squared_error

from gbviz.explain.tuning import fold_rows, plan_sweep, run_sweep
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.predict import apply_link, raw_scores
from gbviz.model.settings import METHODS, Settings
from gbviz.training.fit import fit_all
from gbviz.utils.errors import CancelledError, GbvizError


def made_up(classes=False):
    random = np.random.default_rng(1)
    X = random.normal(size=(260, 3)).astype(np.float32).astype(float)
    y = X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(0, 0.5, 260)
    return replace(Dataset.from_arrays(X, y > 0 if classes else y), n_train=200)


def assign_folds(data, folds, seed):
    fold_of = np.full(data.n_train, -1)
    for fold, (train, held) in enumerate(fold_rows(data, folds, seed)):
        assert sorted([*train, *held]) == list(range(data.n_train))
        fold_of[held] = fold
    return fold_of


def small_sweep(data, **chosen):
    plan = plan_sweep(data, Settings.of(data.target.task, **chosen), 20)
    return replace(plan, depths=plan.depths[:2], values=plan.values[2:4])


@pytest.mark.parametrize("classes", [False, True])
def test_curves_choice_and_test_error_are_scikit_learns(classes):
    data = made_up(classes)
    *_, sweep = run_sweep(small_sweep(data, threshold="midpoint", min_samples_leaf=15))
    X, y, fold_of = data.X[:200], data.y[:200], assign_folds(data, 5, 0)

    def errors(cell, train, X_held, y_held):
        peer = (GradientBoostingClassifier if classes else GradientBoostingRegressor)(
            n_estimators=20,
            max_depth=sweep.depths[cell[0]],
            learning_rate=sweep.values[cell[1]],
            min_samples_leaf=15,
            random_state=0,
        ).fit(X[train], y[train])
        staged = (peer.staged_predict_proba if classes else peer.staged_predict)(X_held)
        return [(log_loss if classes else root_mean_squared_error)(y_held, p) for p in staged]

    expected = {
        cell: np.mean(
            [errors(cell, fold_of != k, X[fold_of == k], y[fold_of == k]) for k in range(5)], axis=0
        )[sweep.stages - 1]
        for cell in sweep.cells
    }
    for cell, curve in expected.items():
        np.testing.assert_allclose(sweep.curves[cell], curve, rtol=1e-9)
    best = min(expected, key=lambda cell: expected[cell].min())
    trees = sweep.stages[expected[best].argmin()]
    assert (sweep.choice, sweep.settings(best).n_estimators) == (best, trees)
    tested = errors(best, slice(None), data.X[200:], data.y[200:])[trees - 1]
    assert sweep.test_error == pytest.approx(tested, rel=1e-9)


def test_test_rows_take_no_part_in_the_choice():
    data = made_up()
    spoilt = replace(data, y=np.concatenate([data.y[:200], -9 * data.y[200:]]))
    steps, (*_, other) = list(run_sweep(small_sweep(data))), run_sweep(small_sweep(spoilt))
    assert [len(step.curves) for step in steps] == [1, 2, 3, 4, 4]
    assert [step.choice is None for step in steps] == [True, True, True, False, False]
    assert [step.test_error is None for step in steps] == [True] * 4 + [False]
    for cell in other.cells:
        np.testing.assert_array_equal(other.curves[cell], steps[-1].curves[cell])
    assert other.test_error > 5 * steps[-1].test_error


@pytest.mark.parametrize("method", METHODS)
def test_the_test_error_is_that_of_the_chosen_settings(method):
    data = load_builtin("penguins").dataset
    *_, sweep = run_sweep(small_sweep(data, method=method))
    model = fit_all(data, sweep.settings(sweep.choice))
    chances, y = apply_link(model, raw_scores(model, data.X[data.test])), data.y[data.test]
    wrong = np.mean(chances.argmax(axis=1) != y)
    assert sweep.test_error == pytest.approx(
        wrong if method == "adaboost" else log_loss(y, chances)
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=8, max_size=80), st.integers(2, 5), st.integers(0, 9))
def test_folds_are_even_within_every_class(labels, folds, seed):
    y = np.array([0, 1, *labels])
    fold_of = assign_folds(Dataset.from_arrays(y[:, None], y, "classification"), folds, seed)
    for rows in (slice(None), *(y == label for label in set(y))):
        assert np.ptp(np.bincount(fold_of[rows], minlength=folds)) <= 1


def test_progress_rises_and_can_cancel():
    shares = []

    def watch(share):
        shares.append(share)
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        list(run_sweep(small_sweep(made_up()), watch))
    assert shares == sorted(shares)
    assert shares[-1] < 0.6


def test_too_few_rows_are_refused():
    with pytest.raises(GbvizError, match="at least 10 training rows"):
        plan_sweep(replace(made_up(), n_train=9), Settings(), 20)
