"""Every kind of setting on 200,000 × 28, beside the faster of LightGBM and XGBoost."""

from functools import partial

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn import metrics
from xgboost import XGBClassifier, XGBRegressor

import gbviz
from tests.benchmarks.support.harness import Result, best_of, seconds

ROWS, TEST_ROWS, PASSES = 200_000, 50_000, 3
SIGNS = [0] * 3 + [1] * 9 + [0] * 16


def table(rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 28))
    signal = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3:12] @ np.linspace(0.1, 0.6, 9)
    number = signal + random.normal(size=rows)
    targets = {"number": number, "class": number > 0, "count": random.poisson(np.exp(signal / 3))}
    return X, targets, random.lognormal(size=rows)


# By name: the target, and the settings of gbviz, LightGBM and XGBoost.
CASES = {
    "Defaults": ("number", {}, {}, {}),
    "Half the rows and features": (
        "number",
        {"subsample": 0.5, "max_features": 0.5},
        {"subsample": 0.5, "subsample_freq": 1, "feature_fraction_bynode": 0.5},
        {"subsample": 0.5, "colsample_bynode": 0.5},
    ),
    "Huber": ("number", {"loss": "huber"}, {"objective": "huber"}, None),
    "Absolute error": ("number", {"loss": "absolute_error"}, {"objective": "l1"}, None),
    "Early stopping": ("number", {"early_stopping": True}, {}, None),
    "Two classes": ("class", {}, {}, {}),
    "Weights": ("number", {}, {}, {}),
    "Newton gain, two classes": ("class", {"gain": "newton", "l2_regularization": 1}, {}, {}),
    "Poisson": (
        "count",
        {"loss": "poisson"},
        {"objective": "poisson"},
        {"objective": "count:poisson"},
    ),
    "Monotonic": (
        "number",
        {"monotonic_cst": SIGNS},
        {"monotone_constraints": SIGNS},
        {"monotone_constraints": tuple(SIGNS)},
    ),
}


def fits(name, depth, X, targets, weights):
    """A function for each library that trains it."""
    target, ours, lightgbm, xgboost = CASES[name]
    y, shared = targets[target], {"n_estimators": 200, "learning_rate": 0.05, "max_depth": depth}
    given = {"sample_weight": weights if name == "Weights" else None}
    kind = LGBMClassifier if target == "class" else LGBMRegressor
    peer = kind(num_leaves=2**depth, n_jobs=2, verbose=-1, **shared, **lightgbm)
    found = {
        "gbviz": partial(gbviz.train, X, y, **given, **shared, **ours),
        "LightGBM": partial(peer.fit, X, y, **given),
    }
    if ours.get("early_stopping"):
        held, stop = ROWS // 10, early_stopping(10, verbose=False)
        watched = {"eval_X": (X[:held],), "eval_y": (y[:held],), "callbacks": [stop]}
        found["LightGBM"] = partial(peer.fit, X[held:], y[held:], **watched)
    if xgboost is not None:
        kind = XGBClassifier if target == "class" else XGBRegressor
        found["XGBoost"] = partial(kind(n_jobs=2, **shared, **xgboost).fit, X, y, **given)
    return found


def error_of(name, model, X, targets, weights):
    target = CASES[name][0]
    if target == "class":
        return metrics.log_loss(targets[target], model.predict_proba(X))
    measure = (
        metrics.mean_poisson_deviance if target == "count" else metrics.root_mean_squared_error
    )
    weights = weights if name == "Weights" else None
    return measure(targets[target], model.predict(X), sample_weight=weights)


def compared(name, depth, train, test):
    """The libraries take turns, so that a busy moment slows them alike."""
    libraries, models = fits(name, depth, *train), {}
    libraries["gbviz"](n_estimators=1)  # loads the kernels
    times = dict.fromkeys(libraries, np.inf)
    for library in [*libraries] * PASSES:
        time = seconds(lambda key=library: models.update({key: libraries[key]()}))
        times[library] = min(times[library], time)
    ours, work = times.pop("gbviz"), f"{name}, depth {depth}"
    peer = min(times, key=times.get)
    yield Result(work, ours, None, peer, times[peer], 2)
    errors = [error_of(name, models[library], *test) for library in ("gbviz", peer)]
    yield Result(f"{work}: test error ÷ the peer's", errors[0] / errors[1], 1.02, unit="×")


def run():
    train, test = table(ROWS, 0), table(TEST_ROWS, 1)
    for depth in (2, 6):
        for name in CASES:
            yield from compared(name, depth, train, test)
    X, targets, _ = train
    peer = XGBRegressor(n_estimators=200, learning_rate=0.05, max_depth=10, n_jobs=2)
    model = gbviz.load_model(peer.fit(X, targets["number"]))
    ours, theirs = (best_of(partial(each.predict, X), 5) for each in (model, peer))
    yield Result("Predict with an XGBoost model of depth 10", ours, None, "XGBoost", theirs, 1.5)
