"""Data for the importers' tests, and rows that sit on a model's thresholds."""

import numpy as np
import pandas as pd

from gbviz.model.origin import shown_threshold

ODD_NAMES = ["fee", "f1", 'a"b', "x<5"]
CITIES = ["Bern", "Köln", "Oslo", "Zürich", "東京"]
PLAIN_CITIES = ["Bern", "Cork", "Lyon", "Oslo", "Turin"]


def numbers(missing=False, n_rows=300):
    """Rounded to one decimal, so that many rows tie with thresholds."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 4)).round(1)
    score = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(scale=0.3, size=n_rows)
    if missing:
        X[:, :2][rng.random((n_rows, 2)) < 0.15] = np.nan
    return X, score


def target(score, kind):
    return {
        "real": score,
        "positive": np.exp(score / 2),
        "share": 1 / (1 + np.exp(-score)),
        "two": (score > 0.4).astype(int),
        "three": np.digitize(score, [-0.5, 0.7]),
        "words": np.array(["low", "mid", "high"])[np.digitize(score, [-0.5, 0.7])],
    }[kind]


def with_categories(cities=CITIES, missing=True):
    X, score = numbers()
    rng = np.random.default_rng(1)
    city, size = rng.integers(len(cities), size=len(X)), rng.integers(3, size=len(X))
    score = score + 3 * (city % 2) + 2 * (city == 4) + 2 * (size == 1)
    if missing:
        city[rng.random(len(X)) < 0.1] = -1
    columns = {
        "a": X[:, 0],
        "city": pd.Categorical.from_codes(city, cities),
        "b": X[:, 1],
        "size": pd.Categorical.from_codes(size, [5, 10, 20]),
    }
    return pd.DataFrame(columns), score


def on_thresholds(ensemble, X, missing=True):
    """`X`, then rows on and beside each threshold, in float32 and in float64."""
    nodes, rng = ensemble.trees.nodes, np.random.default_rng(2)
    rows = [X]
    for tree in ensemble.trees:
        leaves = tree.apply(X)
        for node in np.flatnonzero(np.abs(tree.threshold) < 1e30):
            exact = tree.threshold[node]
            shown = np.float32(shown_threshold(ensemble.origin, exact))
            values = [
                float(np.nextafter(centre, type(centre)(towards)))
                for centre in (exact, shown, np.float64(shown))
                for towards in (-np.inf, centre, np.inf)
            ] + [0.0, 1e-36, -1e-30, *[np.nan] * missing]
            reaching = X[tree.subtree(node)[leaves]]
            probes = rng.choice(reaching if len(reaching) else X, len(values))
            probes[:, tree.feature[node]] = values
            rows.append(probes)
    assert len(rows) > 1 or (nodes.left < 0).all()
    return np.vstack(rows)


def leaf_ranks(ensemble, X):
    """Leaves counted from 0 within each tree, where a tree's splits come before its leaves."""
    leaves = ensemble.apply(X)
    return leaves - np.diff(ensemble.trees.starts)[: leaves.shape[1]] // 2


def response(ensemble, X):
    return ensemble.predict_proba(X) if ensemble.target.classes else ensemble.predict(X)
