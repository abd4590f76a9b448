"""Rebuilding other libraries' splits: how often gains and choices agree, and how long it takes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gbviz.explain.splits.candidates import search_node
from gbviz.training.replay.tree_problem import tree_problem
from tests.benchmarks.support.harness import Result, best_of, seconds
from tests.training.replay.agreement import (
    AMES,
    LIBRARIES,
    agreement,
    estimator,
    opened,
    saved,
    table,
)

TREES = 100
STEPS = {"ames": 11, "penguins": 3, "penguins sex": 3, "penguins species": 4}  # between trees
TUNED = {
    "XGBoost": {
        "reg_lambda": 7.5,
        "reg_alpha": 0.5,
        "min_child_weight": 3,
        "max_bin": 64,
        "max_cat_to_onehot": 3,
        "max_depth": 4,
    },
    "LightGBM": {
        "reg_lambda": 7.5,
        "reg_alpha": 0.5,
        "min_child_samples": 5,
        "max_bin": 63,
        "min_data_per_group": 10,
        "cat_l2": 2,
        "num_leaves": 15,
    },
    "HistGradientBoosting": {
        "l2_regularization": 7.5,
        "min_samples_leaf": 5,
        "max_bins": 64,
        "max_leaf_nodes": 15,
    },
}


def agreements(name, library, folder):
    """With defaults as a fitted object, and with weights and other settings from a file."""
    X, y = table(name)
    weights = np.random.default_rng(0).uniform(0.3, 3, len(y))
    plain = estimator(library, y, TREES).fit(X, y)
    tuned = estimator(library, y, TREES, **TUNED[library]).fit(X, y, sample_weight=weights)
    yield agreement(*opened(plain, X, y), STEPS[name])
    yield agreement(*opened(saved(tuned, folder), X, y, weights), STEPS[name])


def on_large_data(library, folder, rows=200_000):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("x")
    y = X.x0 * X.x1 + X.x2 + random.normal(size=rows) + 9
    model, data = opened(saved(estimator(library, y, 10).fit(X, y), folder), X, y)

    def search():
        search_node(tree_problem(model, data, 9), 0)

    yield Result(f"{library}, {rows:,} × 20: the first search, with its bins", seconds(search))
    yield Result(f"{library}, {rows:,} × 20: a later search of a root", best_of(search))


def run():
    with TemporaryDirectory() as path:
        for library in LIBRARIES:
            for kind in ("ames", "penguins")[not AMES.exists() :]:
                names = [name for name in STEPS if name.startswith(kind)]
                found = [each for name in names for each in agreements(name, library, Path(path))]
                nodes = sum(each.nodes for each in found)
                work = f"{library} on {kind}, {nodes:,} nodes"
                wrong = sum(len(each.wrong_gains) for each in found)
                beaten = 100 * sum(len(each.not_first) for each in found) / nodes
                yield Result(f"{work}: gains off by over 1e-3", wrong, limit=0, unit="nodes")
                yield Result(f"{work}: its split is not the best", beaten, limit=1, unit="%")
            yield from on_large_data(library, Path(path))
