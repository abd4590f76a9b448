"""`check_rows` beside predicting the same rows three times, and how often its verdict is right."""

from collections import defaultdict
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import gbviz
from gbviz.state.files.opening import open_file
from tests.benchmarks.support.harness import Result, best_of
from tests.places import TABLES

PUBLISHED = """AirQualityUCI.csv Concrete_Data.xls Heart.csv SeoulBikeData.csv abalone.csv
    ames_train.csv auto-mpg.data bike-sharing-daily.csv housing.csv winequality-red.csv""".split()  # noqa: SIM905
SETTINGS = {
    "n_estimators": [20, 60, 150],
    "learning_rate": [0.03, 0.1, 0.3],
    "max_depth": [2, 4, 6],
    "subsample": [1, 1, 0.8],
    "colsample_bytree": [1, 0.6],
}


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


def random_models():
    """XGBoost and LightGBM files with random settings, each trained on part of a table."""
    rng = np.random.default_rng(5)
    for name in PUBLISHED if TABLES.exists() else ():
        data = open_file(TABLES / name).document.source.dataset
        for trial in range(12):
            rows = rng.permutation(data.n_rows)[:5000]
            X, y = pd.DataFrame(data.X[rows]).add_prefix("c"), pd.Series(data.y[rows])
            count, kind = (
                int(len(X) * rng.choice([0.7, 0.8])),
                ("Regressor", "Classifier")[trial % 2],
            )
            y = (y > y.quantile(rng.choice([0.5, 0.85]))) * 1 if trial % 2 else y
            settings = {key: rng.choice(values).item() for key, values in SETTINGS.items()}
            if y[:count].nunique() < 2:
                continue
            with TemporaryDirectory() as folder:
                if trial % 4 < 2:
                    model = getattr(xgboost, f"XGB{kind}")(**settings, n_jobs=1)
                    model.fit(X[:count], y[:count]).save_model(path := f"{folder}/model.json")
                else:
                    settings |= {"subsample_freq": 1, "verbose": -1, "n_jobs": 1}
                    model = getattr(lightgbm, f"LGBM{kind}")(**settings)
                    model.fit(X[:count], y[:count]).booster_.save_model(
                        path := f"{folder}/model.txt"
                    )
                yield gbviz.load_model(path), X, y, count


def verdicts():
    right = defaultdict(list)
    for model, X, y, count in random_models():
        top = gbviz.importances(model).idxmax()
        rescaled = X.assign(**{top: 10 * X[top] + 3 * X[top].std()})
        own, other = slice(count), slice(count, None)
        check = gbviz.check_rows(model, X[own], y[own])
        right["Training rows are called so"].append(check.verdict == "training")
        check = gbviz.check_rows(model, X[other], y[other])
        right["Test rows are other rows"].append(check.verdict == "other")
        right["The whole table overlaps"].append(gbviz.check_rows(model, X, y).overlaps)
        check = gbviz.check_rows(model, rescaled[other], y[other])
        right["A rescaled top feature is named"].append(check.reason.startswith(repr(top)))
    for name, results in right.items():
        yield Result(f"{name}, of {len(results)} models", 100 * np.mean(results), unit="%")


def run():
    yield from verdicts()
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
