"""Awkward shapes of data, each as (table, settings). The target is the last column."""

import numpy as np
import pandas as pd


def numbers(rows, columns):
    random = np.random.default_rng(rows + columns)
    X = random.normal(size=(rows, columns)).round(4)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + random.normal(0, 0.3, rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=y.round(4))


def wide():
    return numbers(2000, 2000), {"n_estimators": 100, "max_depth": 3}


def deep():
    return numbers(50_000, 12), {"n_estimators": 50, "max_depth": 12}


def many_classes():
    table = numbers(10_000, 12)
    classes = pd.qcut(table["y"], 40, labels=[f"class {k}" for k in range(40)])
    return table.assign(y=classes), {"n_estimators": 30, "max_depth": 3}


def many_categories():
    table, random = numbers(50_000, 6), np.random.default_rng(1)
    for name, count in (("town", 1000), ("shop", 200), ("day", 7)):
        codes = random.integers(count, size=len(table))
        table.insert(
            0, name, pd.Categorical.from_codes(codes, [f"{name} {k}" for k in range(count)])
        )
        table["y"] += random.normal(0, 0.5, count).round(4)[codes]
    return table, {"n_estimators": 100, "max_depth": 4}


def half_missing():
    table = numbers(50_000, 30)
    gaps = np.random.default_rng(2).random(table.shape) < 0.5
    gaps[:, -1] = False
    return table.mask(gaps), {"n_estimators": 100, "max_depth": 4}


def many_trees():
    return numbers(5000, 10), {"n_estimators": 5000, "max_depth": 3}


SHAPES = {
    "2,000 × 2,000": wide,
    "depth 12": deep,
    "40 classes": many_classes,
    "1,000 categories": many_categories,
    "half missing": half_missing,
    "5,000 trees": many_trees,
}
