"""Small models as people build them, in files, with tables that fit them well or badly."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.explain.record.models import estimator, labels, lightgbm, rows

skops = pytest.importorskip("skops.io")

N = 400  # training rows; each table has as many more


def write_cases(folder):
    """Each model's file name, with those of its tables: training, test, whole and shifted rows."""
    X, signal, rng = rows(0, 2 * N)
    numbers, seen, cases = list(X), slice(N), {}
    shops = X.assign(
        city=rng.choice([f"city {n}" for n in range(30)], 2 * N),
        brand=rng.choice(list("pqrs"), 2 * N),
        b=X.b.mask(rng.random(2 * N) < 0.1),
    )
    price = np.exp(12 + labels("number", signal, rng) / 4 + (shops.brand == "p") / 2)
    leaves, exposure = labels("two", signal, rng), rng.uniform(0.05, 1, 2 * N)
    claims = rng.poisson(exposure * np.exp(signal / 2))
    grade = np.digitize(signal, [-1, 0, 1, 2])

    def add(stem, table, models):
        parts = {"train": table[seen], "test": table[N:], "all": table}
        parts["shifted"] = table[N:].assign(a=table.a + 3)
        for part, each in parts.items():
            each.to_csv(folder / f"{stem}_{part}.csv", index=False)
        for name, model in models.items():
            if name.endswith(".skops"):
                skops.dump(model, folder / name)
            else:
                getattr(model, "booster_", model).save_model(str(folder / name))
            cases[name] = [f"{stem}_{part}.csv" for part in parts]

    def small(library, task, **settings):
        return estimator(library, task, n_estimators=8, max_depth=3, **settings)

    def scaled(*steps):
        return make_pipeline(SimpleImputer(), StandardScaler(), *steps)

    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((scaled(), numbers), (encoder, ["city", "brand"]))
    sparse = make_pipeline(columns, small("xgboost", "number"))
    logged = TransformedTargetRegressor(sparse, func=np.log, inverse_func=np.exp)
    components = scaled(PCA(3), small("GradientBoosting", "number"))
    catboost = estimator("catboost", "number", cat_features=["city", "brand"], depth=4)
    models = {
        "sparse.skops": sparse.fit(shops[seen], price[seen]),
        "logged.skops": logged.fit(shops[seen], price[seen]),
        "pca.skops": components.fit(shops[numbers][seen], price[seen]),
        "catboost.cbm": catboost.fit(shops[seen], price[seen]),
    }
    add("shops", shops.assign(price=price), models)
    models = {
        "weighted.json": small("xgboost", "two", scale_pos_weight=4).fit(X[seen], leaves[seen]),
        "swapped.txt": small("lightgbm", "two").fit(X[seen], leaves[seen]),
    }
    add("churn", X.assign(target=leaves.map({0: "stay", 1: "leave"})), models)
    counts = lightgbm.Dataset(X[seen], claims[seen], init_score=np.log(exposure[seen]))
    poisson = lightgbm.train({"objective": "poisson", "verbose": -1, "num_leaves": 6}, counts, 8)
    add("claims", X.assign(exposure=exposure, target=claims), {"poisson.txt": poisson})
    ranker = lightgbm.LGBMRanker(n_estimators=8, verbose=-1)
    models = {
        "five.txt": small("lightgbm", "many").fit(X[seen], grade[seen]),
        "ranker.txt": ranker.fit(X[seen], grade[seen], group=[20] * (N // 20)),
    }
    add("grades", X.assign(target=pd.Series(list("cadbe"))[grade].to_numpy()), models)
    return cases
