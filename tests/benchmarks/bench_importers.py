"""Opening a model of 1,000 trees of depth 8, beside its library, and folding a pipeline."""

from pathlib import Path
from tempfile import TemporaryDirectory

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

from gbviz.io.importers import import_model
from tests.benchmarks.support.harness import Result, best_of
from tests.io.importers.pipeline.cases import AMES, ames_pipeline
from tests.places import TABLES

TREES = 1000


def save_models(folder):
    """A low rate keeps the trees full, and few bins keep training short."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 8))
    y = X.sum(axis=1)
    shared = {"n_estimators": TREES, "max_depth": 8, "max_bin": 15, "learning_rate": 0.001}
    model = xgboost.XGBRegressor(**shared, n_jobs=1).fit(X, y)
    model.save_model(folder / "xgboost.json")
    model.save_model(folder / "xgboost.ubj")
    model = lightgbm.LGBMRegressor(
        **shared, num_leaves=256, min_child_samples=1, verbose=-1, n_jobs=1
    )
    model.fit(X, y).booster_.save_model(folder / "lightgbm.txt")
    model = catboost.CatBoostRegressor(
        **shared, verbose=0, allow_writing_files=False, thread_count=1
    )
    model.fit(X, y).save_model(str(folder / "catboost.json"), format="json")


LOADERS = {
    "xgboost.json": lambda path: xgboost.Booster(model_file=path),
    "xgboost.ubj": lambda path: xgboost.Booster(model_file=path),
    "lightgbm.txt": lambda path: lightgbm.Booster(model_file=path),
    "catboost.json": lambda path: catboost.CatBoost().load_model(str(path), format="json"),
}


def target_statistics():
    """CatBoost's defaults on Ames: 1,000 trees, and about 190 combinations."""
    if not (path := TABLES / "ames_train.csv").exists():
        return
    X = pd.read_csv(path, index_col="Id")
    y, named = X.pop("SalePrice"), X.select_dtypes(exclude="number").columns.tolist()
    X[named] = X[named].fillna("NA")
    model = catboost.CatBoostRegressor(verbose=0, allow_writing_files=False, thread_count=1)
    model.fit(X, y, cat_features=named)
    yield Result(
        "Open default CatBoost on Ames", best_of(lambda: import_model(model, X)), limit=2.0
    )


def run():
    if AMES.exists():
        pipeline, X, _ = ames_pipeline(TREES)
        yield Result(
            f"Fold the Ames pipeline into {TREES:,} XGBoost trees, and check it on its rows",
            best_of(lambda: import_model(pipeline, X), repeats=2),
            limit=2.0,
        )
    yield from target_statistics()
    with TemporaryDirectory() as name:
        save_models(Path(name))
        for path in sorted(Path(name).iterdir()):
            n_nodes = import_model(path).trees.nodes.n_nodes
            yield Result(
                f"Open {path.name}: {TREES:,} trees, {n_nodes:,} nodes",
                best_of(lambda path=path: import_model(path), repeats=2),
                limit=1.0,
                peer=path.stem,
                peer_value=best_of(lambda path=path: LOADERS[path.name](path), repeats=2),
            )
