"""`check_rows` beside predicting the same rows three times."""

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import gbviz
from tests.benchmarks.support.harness import Result, best_of
from tests.places import TABLES


def generated(count):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2 * count, 20)).round(2)).add_prefix("f")
    return X, X.f0 + np.sin(2 * X.f1) + X.f2 * X.f3 + rng.normal(size=2 * count)


def cases():
    """A name, a model, and twice as many rows as it was trained on."""
    if (path := TABLES / "ames_train.csv").exists():
        X = pd.read_csv(path, index_col="Id")
        y = X.pop("SalePrice")
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        model = xgboost.XGBRegressor(n_estimators=1000, learning_rate=0.02, enable_categorical=True)
        yield "Ames, 1,000 XGBoost trees", model, X, y
    X, y = generated(5000)
    yield "5,000 × 20, 100 LightGBM trees", lightgbm.LGBMRegressor(verbose=-1), X, y
    X, y = generated(200_000)
    yield "200,000 × 20, 100 LightGBM trees", lightgbm.LGBMRegressor(verbose=-1), X, y
    yield "200,000 × 20, 100 XGBoost trees, classes", xgboost.XGBClassifier(), X, y > 0


def run():
    for name, fitted, X, y in cases():
        half = len(X) // 2
        model = gbviz.load_model(fitted.fit(X[:half], y[:half]), X)
        for kind, part in (("training", slice(half)), ("other", slice(half, None))):
            rows, actual = X[part], y[part]
            assert gbviz.check_rows(model, rows, actual).verdict == kind
            yield Result(
                f"Check {kind} rows: {name}",
                best_of(lambda: gbviz.check_rows(model, rows, actual)),  # noqa: B023
                limit=3 * best_of(lambda: model.predict(rows)),  # noqa: B023
            )
