"""How far gbviz's rebuilt search agrees with a library's own, for tests and the benchmark."""

from math import isclose
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from gbviz.explain.inputs import encode_with_target
from gbviz.explain.splits.candidates import search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.io.importers import import_model
from gbviz.resources import resource
from gbviz.training.replay.start import with_own_start
from gbviz.training.replay.tree_problem import tree_problem
from tests.places import TABLES

AMES = TABLES / "ames_train.csv"
LIBRARIES = ("XGBoost", "LightGBM", "HistGradientBoosting")


class Agreement(NamedTuple):
    nodes: int
    wrong_gains: list  # (tree, node, recorded, ours) where the two differ by over 1e-3
    not_first: list  # (tree, node, feature, rival, their gains)


def table(name):
    """X and y: "ames", or "penguins" with "species", "sex" or its weight as the target."""
    name, _, target = name.partition(" ")
    if name == "ames":
        X, target = pd.read_csv(AMES).drop(columns="Id"), "SalePrice"
    else:
        target = target or "body_mass_g"
        X = pd.read_csv(resource("data", "penguins.csv")).dropna(subset=target)
    y = X.pop(target)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, y if y.dtype.kind in "if" else pd.factorize(y, sort=True)[0]


def estimator(library, y, trees, **chosen):
    is_class = y.max() < 3
    if library == "XGBoost":
        kind = xgboost.XGBClassifier if is_class else xgboost.XGBRegressor
        return kind(n_estimators=trees, enable_categorical=True, n_jobs=1, **chosen)
    if library == "LightGBM":
        kind = lightgbm.LGBMClassifier if is_class else lightgbm.LGBMRegressor
        return kind(n_estimators=trees, verbose=-1, n_jobs=1, **chosen)
    kind = HistGradientBoostingClassifier if is_class else HistGradientBoostingRegressor
    return kind(max_iter=trees, random_state=0, **chosen)


def saved(fitted, folder):
    if isinstance(fitted, xgboost.XGBModel):
        fitted.save_model(path := folder / "model.json")
    elif isinstance(fitted, lightgbm.LGBMModel):
        fitted.booster_.save_model(path := folder / "model.txt")
    else:
        import skops.io

        skops.io.dump(fitted, path := folder / "model.skops")
    return path


def opened(source, X, y, weights=None):
    model = import_model(source, X)
    data = encode_with_target(model, X, y, weights)
    return with_own_start(model, data), data


def agreement(model, data, step=1):
    """At every split of every `step`-th tree."""
    nodes, wrong_gains, not_first = 0, [], []
    noise = 1e-12 * model.trees[0].gain[0]  # libraries also split for a gain that is all rounding
    for index in range(0, len(model.trees), step):
        problem = tree_problem(model, data, index)
        for node in np.flatnonzero(problem.tree.left >= 0).tolist():
            search, recorded = search_node(problem, node), problem.tree.gain[node]
            nodes, ours = nodes + 1, evaluate_split(search, search.own).gain
            if not isclose(ours, recorded, rel_tol=1e-3, abs_tol=noise):
                wrong_gains.append((index, node, float(recorded), ours))
            best = search.eligible_curves[0]
            if best.index != search.own_feature or not isclose(
                best.gain, ours, rel_tol=1e-9, abs_tol=noise
            ):
                not_first.append(
                    (index, node, search.own.feature, best.feature.name, ours, best.gain)
                )
    return Agreement(nodes, wrong_gains, not_first)
