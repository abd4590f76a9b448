"""Rows on which CatBoost combines categories with one another, with numbers and with one-hots."""

import catboost as cb
import numpy as np
import pandas as pd

from tests.io.importers.cases import CITIES

CATEGORIES = ["city", "brand", "floor", "open"]
QUIET = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}


def shops(count=400):
    rng = np.random.default_rng(0)
    city, brand, floor, is_open = (rng.integers(size, size=count) for size in (5, 6, 3, 2))
    area, age = rng.normal(size=(2, count)).round(1)
    score = rng.normal(size=(5, 6))[city, brand] + rng.normal(size=(3, 2))[floor, is_open]
    score += 2 * (area > 0) * (city % 2 - 0.5) + 2 * is_open * (brand % 2 - 0.5) + age / 2
    area[rng.random(count) < 0.1] = np.nan
    columns = {
        "area": area,
        "city": np.array(CITIES)[city],
        "brand": np.array(list("ABCDEF"))[brand],
        "floor": np.array([5, 10, 20_000])[floor],
        "open": np.array(["no", "yes"])[is_open],
        "age": age,
    }
    return pd.DataFrame(columns), score


def strangers(X):
    """The rows, then rows with new categories and new combinations."""
    rng = np.random.default_rng(1)
    mixed = pd.DataFrame({name: rng.permutation(X[name].to_numpy()) for name in X})
    for name, value in (("city", "Atlantis"), ("brand", "Z"), ("floor", -7), ("open", "soon")):
        mixed.loc[rng.random(len(X)) < 0.1, name] = value
    return pd.concat([X, mixed], ignore_index=True)


def fitted(X, y, **options):
    build = cb.CatBoostRegressor if np.asarray(y).dtype == float else cb.CatBoostClassifier
    settings = {"iterations": 25, "depth": 4, "learning_rate": 0.3, "cat_features": CATEGORIES}
    settings["max_ctr_complexity"] = 4  # the default from 200 trees on
    return build(**settings | options, **QUIET).fit(X, y)
