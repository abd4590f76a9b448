"""A row's loss curve has the slope that its trees were fitted to."""

from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, metrics

import gbviz
from gbviz.explain.descent.curve import Descent, LossCurve
from gbviz.explain.descent.framing import stretch_of
from gbviz.explain.descent.participation import Participation, participation
from gbviz.explain.stages.recorder import history_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS, with_target_transform
from gbviz.model.losses import REGRESSION_LOSSES, variants
from gbviz.model.trace import follow_row

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(60, 3)), columns=["a", "b", "c"])
AMOUNTS = np.exp(X.a / 2 + RANDOM.normal(0, 0.3, 60)).to_numpy()
TWO, THREE = (np.digitize(AMOUNTS, cuts) for cuts in ([1], [0.8, 1.3]))
WEIGHTS = RANDOM.integers(0, 4, 60).astype(float)


def own(y, offset=None, sample_weight=None, **settings):
    settings = {"n_estimators": 6, "learning_rate": 0.4} | settings
    model = gbviz.train(X, y, sample_weight=sample_weight, offset=offset, **settings)
    return history_of(model, Dataset.from_arrays(X, y, model.target.task, sample_weight, offset))


def imported(estimator, y, transform=None):
    fitted = y if transform is None else TARGET_TRANSFORMS[transform].function(y)
    model = gbviz.load_model(estimator.set_params(n_estimators=4).fit(X, fitted))
    model = model if transform is None else with_target_transform(model, transform)
    return history_of(model, Dataset(model.features, model.target, X.to_numpy(), 1.0 * y, len(y)))


def descent_of(history, row, stage, part=0):
    trace = follow_row(history.model, history.data.X[row], history.model.n_rounds)
    return Descent(history, trace, history.data.y[row], stage, part)


def differentiated(curve, width=1e-6):
    low, high = curve.values(curve.score + np.array([-width, width]))
    return (high - low) / (2 * width)


def check_slopes(history):
    for stage in (0, 1, history.last_stage):
        raw = history.raw(max(stage - 1, 0))
        for part, row in np.ndindex(history.model.trees_per_round, 12):
            descent = descent_of(history, row, stage, part)
            curve = descent.curve
            fitted = history.fitted(descent.round, curve.output, raw, history.data.y)[row]
            assert curve.slope == pytest.approx(fitted, abs=1e-12)
            if not (curve.loss.leaf_statistic and abs(curve.score - curve.y) < 1e-6):
                assert differentiated(curve) == pytest.approx(fitted, abs=1e-6)
            stretch, after = stretch_of(descent), curve.score + descent.step
            assert after == pytest.approx(history.raw(stage)[row, curve.output])
            for score in (curve.score, after):
                assert stretch.left < score < stretch.right
                assert stretch.low - 1e-9 <= curve.value(score) <= stretch.high


@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
def test_each_loss_has_the_slope_that_trees_are_fitted_to(loss):
    check_slopes(own(AMOUNTS, loss=loss, alpha=0.6))
    check_slopes(own(AMOUNTS, "c", WEIGHTS, loss=loss, gain="newton", subsample=0.7))


@pytest.mark.parametrize("gain", ["squared_error", "newton"])
def test_so_have_classes_and_counts_of_zero(gain):
    for history in (own(TWO, "c", gain=gain), own(THREE, gain=gain)):
        check_slopes(history)
    check_slopes(own(np.floor(AMOUNTS) * 1.5, loss="poisson", gain=gain, task="regression"))


def lgbm(kind, **settings):
    return kind(verbose=-1, min_child_samples=3, n_jobs=1, **settings)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        *(
            (xgboost.XGBRegressor(objective=objective), AMOUNTS)
            for objective in ("reg:absoluteerror", "count:poisson", "reg:gamma", "reg:tweedie")
        ),
        (xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.3), AMOUNTS),
        (xgboost.XGBRegressor(objective="reg:logistic"), AMOUNTS / (1 + AMOUNTS)),
        (xgboost.XGBRegressor(num_parallel_tree=2), AMOUNTS),
        (xgboost.XGBClassifier(), THREE),
        *(
            (lgbm(lightgbm.LGBMRegressor, objective=objective, alpha=0.3), AMOUNTS)
            for objective in ("huber", "l1", "quantile", "poisson")
        ),
        (lgbm(lightgbm.LGBMClassifier, sigmoid=2.0), TWO),
        (lgbm(lightgbm.LGBMClassifier, objective="multiclassova", sigmoid=0.5), THREE),
        (ensemble.GradientBoostingClassifier(loss="exponential"), TWO),
        (ensemble.GradientBoostingRegressor(loss="huber", alpha=0.5), AMOUNTS),
    ],
)
def test_so_have_other_libraries_losses(estimator, y):
    check_slopes(imported(estimator, y))


@pytest.mark.parametrize("transform", TARGET_TRANSFORMS)
def test_so_have_transformed_targets(transform):
    check_slopes(imported(ensemble.GradientBoostingRegressor(), AMOUNTS, transform))


@pytest.mark.parametrize(
    "loss",
    [
        variants.SmoothedAbsolute(scale=0.7),
        variants.SmoothedQuantile(0.3, scale=20),
        variants.BlendedTweedie(1.3),
        variants.BlendedPoisson(1.0),
        variants.DampedPoisson(0.7),
    ],
)
def test_so_have_the_losses_of_other_versions(loss):
    model = own(AMOUNTS).model
    for score in RANDOM.normal(1, 1, 10):
        curve = LossCurve(model, loss, 1.2, np.array([score]), 0)
        assert differentiated(curve) == pytest.approx(curve.slope, abs=1e-6)


def test_heights_are_scikit_learns():
    for history, oracle in (
        (own(AMOUNTS), lambda y, p: metrics.mean_squared_error(y, p) / 2),
        (own(AMOUNTS, loss="gamma"), lambda y, p: metrics.mean_gamma_deviance(y, p) / 2),
        (own(TWO), metrics.log_loss),
        (own(THREE), metrics.log_loss),
    ):
        curves = [descent_of(history, row, 4).curve for row in range(len(X))]
        heights = [curve.value(curve.score) for curve in curves]
        assert np.mean(heights) == pytest.approx(oracle(history.data.y, history.response(3)))


def test_a_row_alone_in_its_leaf_steps_to_the_parabolas_lowest_point():
    model = gbviz.train([[0], [1]], ["a", "b"], gain="newton", learning_rate=1, min_child_weight=0)
    descent = descent_of(history_of(model, Dataset.from_arrays([[0], [1]], ["a", "b"])), 1, 2)
    curve = descent.curve
    assert curve.newton_step == pytest.approx(descent.step)
    near = curve.score + np.array([-1e-2, 1e-2])
    assert curve.parabola(near) == pytest.approx(curve.values(near), abs=1e-7)
    assert curve.parabola(curve.score + descent.step + np.array([-0.1, 0, 0.1])).argmin() == 1


@pytest.mark.parametrize("weights", [None, WEIGHTS, WEIGHTS / 3])
def test_the_pale_huber_curve_is_the_one_that_a_switch_would_give(weights):
    absolute, huber = (
        own(AMOUNTS, None, weights, loss=loss) for loss in ("absolute_error", "huber")
    )
    pale = descent_of(absolute, 0, 1).alternatives[-1].loss  # both start from the median
    assert pale.delta == pytest.approx(huber.round_targets[0].loss.delta)


def test_the_rows_said_to_be_fitted_are_those_that_the_tree_counted():
    history = own(AMOUNTS, None, WEIGHTS, subsample=0.5, early_stopping=True)
    for round, tree in enumerate(history.model.trees):
        parts = np.array([participation(history, row, round) for row in range(len(X))])
        leaves = tree.apply(history.data.X[parts == Participation.FITTED])
        reached, counts = np.unique(leaves, return_counts=True)
        assert (tree.rows[reached] == counts).all() and counts.sum() == tree.rows[0]
        assert ((parts == Participation.WEIGHTLESS) == (WEIGHTS == 0)).all()
        assert {Participation.VALIDATION, Participation.NOT_DRAWN} < set(parts)
    split = history_of(history.model, replace(history.data, n_train=50))
    assert participation(split, 50, 0) is Participation.TEST


def test_another_librarys_draws_are_unknown():
    history = imported(xgboost.XGBRegressor(subsample=0.5), AMOUNTS)
    assert participation(history, 0, 1) is Participation.UNKNOWN


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1, 0), (1e9, 0), (1, 1e8)])
def test_the_picture_closes_in_as_the_row_settles(scale, shift):
    history = own(AMOUNTS * scale + shift, n_estimators=200, learning_rate=0.03, max_depth=12)
    for stage in (1, 50, 200):
        descent = descent_of(history, 0, stage)
        stretch = stretch_of(descent)
        assert abs(descent.curve.score - descent.actual) > (stretch.right - stretch.left) / 12
