"""Exporting and refitting 1,000 trees of depth 6, beside the library doing the same."""

from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import xgboost

import gbviz
from gbviz.explain.inputs import encode_with_target
from gbviz.model.edits import Edit
from gbviz.training.refit import apply_edits
from tests.benchmarks.support.harness import Result, best_of

TREES = 1000


def run():
    """A low rate keeps the trees full, and few bins keep training short."""
    X = np.random.default_rng(0).normal(size=(5000, 8))
    y = X.sum(axis=1)
    shared = {"n_estimators": TREES, "max_depth": 6, "max_bin": 15, "learning_rate": 0.001}
    quiet = {"num_leaves": 64, "min_child_samples": 1, "verbose": -1, "n_jobs": 1}
    boosters = {
        "xgboost.json": xgboost.XGBRegressor(**shared, n_jobs=1).fit(X, y).get_booster(),
        "lightgbm.txt": lightgbm.LGBMRegressor(**shared, **quiet).fit(X, y).booster_,
    }
    with TemporaryDirectory() as folder:
        for name, booster in boosters.items():
            model, path = gbviz.load_model(booster), Path(folder, name)
            theirs = path.with_stem("theirs")
            yield Result(
                f"Export {name}: {TREES:,} trees, {model.trees.nodes.n_nodes:,} nodes",
                best_of(lambda m=model, p=path: gbviz.export_model(m, p, X), repeats=2),
                limit=1.0,
                peer=path.stem,
                peer_value=best_of(lambda b=booster, p=theirs: b.save_model(p), repeats=2),
            )
    data = encode_with_target(model, X, y)
    edits = (Edit.at(model, data, tree=0, node=0),)
    yield Result(
        f"Refit {TREES - 1:,} later trees on {len(X):,} rows",
        best_of(lambda: apply_edits(model, data, edits, True, refit_later=True), repeats=2),
        limit=2.0,
        peer="lightgbm",
        peer_value=best_of(lambda: booster.refit(X, y, decay_rate=0), repeats=2),
    )
