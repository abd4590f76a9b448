"""Prediction and explanations on California, with the very same trees as each peer."""

from collections.abc import Iterator
from functools import partial

import lightgbm
import numpy as np
import shap
import xgboost
from sklearn import ensemble, inspection

from gbviz.explain.effects.dependence import grid_for, partial_dependence
from gbviz.explain.effects.shap import ShapExplainer, shap_values
from gbviz.io.builtin import load_builtin
from gbviz.io.importers import import_model
from tests.benchmarks.support.harness import Result, best_of, seconds

PLACE = (7, 6)  # longitude, latitude


def run() -> Iterator[Result]:
    data = load_builtin("california").dataset
    for depth in (2, 6):
        yield from boosted(np.array(data.X), np.array(data.y), depth)
    yield from full_depth(np.array(data.X), np.array(data.y))


def boosted(X, y, depth):
    trees = {"n_estimators": 200, "max_depth": depth, "learning_rate": 0.1}
    name = f"California, 200 trees of depth {depth}"
    peers = {
        "XGBoost": xgboost.XGBRegressor(**trees, n_jobs=2),
        "LightGBM": lightgbm.LGBMRegressor(**trees, num_leaves=2**depth, n_jobs=2, verbose=-1),
    }
    times = {key: best_of(partial(peer.fit(X, y).predict, X), 7) for key, peer in peers.items()}
    fastest = min(times, key=times.get)
    model = import_model(peers[fastest])
    ours = best_of(lambda: model.predict(X), 20)
    yield Result(f"Predict {name}", ours, peer=fastest, peer_value=times[fastest], speedup=2)

    explainer = shap.TreeExplainer(peers[fastest])
    theirs = seconds(lambda: explainer.shap_values(X, check_additivity=False))
    ours = best_of(lambda: shap_values(model, X))
    yield Result(f"SHAP for all rows of {name}", ours, peer="shap", peer_value=theirs, speedup=2)
    ours = best_of(lambda: ShapExplainer(model).explain(X[:1]))
    yield Result(f"SHAP for one row of {name}", ours, limit=1 / 60)

    # Fitting on a tenth of the rows keeps the run short; the dependence is over all of them.
    peer = ensemble.GradientBoostingRegressor(**trees, random_state=0).fit(X[::10], y[::10])
    model = import_model(peer)
    grids = [grid_for(model.features[feature], X[:, feature]) for feature in PLACE]
    brute = {"method": "brute", "custom_values": {PLACE[0]: grids[0]}}
    yield Result(
        f"Dependence at 50 points, {name}",
        best_of(lambda: partial_dependence(model, X, PLACE[0], grids[0])),
        peer="scikit-learn",
        peer_value=seconds(lambda: inspection.partial_dependence(peer, X, PLACE[:1], **brute)),
        speedup=10,
    )
    ours = best_of(lambda: partial_dependence(model, X, PLACE, grids))
    yield Result(f"Dependence on a 50×50 pair, {name}", ours, limit=0.1)


def full_depth(X, y):
    peer = ensemble.RandomForestRegressor(10, n_jobs=2, random_state=0).fit(X, y)
    model, explainer = import_model(peer), shap.TreeExplainer(peer)
    yield Result(
        "Predict California, 10 full-depth trees",
        best_of(lambda: model.predict(X), 7),
        peer="scikit-learn",
        peer_value=best_of(lambda: peer.predict(X), 7),
    )
    live = ShapExplainer(model)
    ours = best_of(lambda: live.explain(X[:1]))
    yield Result("SHAP for one row of California, 10 full-depth trees", ours)
    yield Result(
        "SHAP for 100 rows of California, 10 full-depth trees",
        best_of(lambda: shap_values(model, X[:100])),
        peer="shap",
        peer_value=seconds(lambda: explainer.shap_values(X[:100], check_additivity=False)),
        speedup=2,
    )
