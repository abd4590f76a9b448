"""Small tables that are legal, and hard to draw."""

import numpy as np
import pandas as pd

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source

_RANDOM = np.random.default_rng(0)
_X, _Y = _RANDOM.normal(size=(2, 60))
_LONG = "a very long name that goes on " * 12

TABLES = {
    "one row": {"x": [1.5], "y": [2.5]},
    "two rows": {"x": [1.5, 2.5], "z": [0.5, 0.5], "y": [2.5, -1.0]},
    "one column": {"x": _X, "y": _Y},
    "constant target": {"x": _X, "z": _Y, "y": np.full(60, 3.5)},
    "zero target": {"x": _X, "y": np.zeros(60)},
    "constant features": {"x": np.full(60, 2.5), "z": np.full(60, 1.5), "y": _Y},
    "all missing": {"x": np.full(60, np.nan), "z": _X, "y": _Y},
    "half missing": {"x": np.where(_Y > 0, np.nan, _X), "z": _X, "y": _Y},
    "infinities": {"x": np.where(np.abs(_Y) > 0.8, np.inf * _Y, _X), "z": _X, "y": _Y},
    "huge": {"x": _X + 1e9, "z": _Y * 1e12, "y": _Y + 1e9},
    "tiny": {"x": _X * 1e-9, "z": _Y * 1e-30, "y": _Y * 1e-9},
    "long names": {_LONG: _X, "k": np.where(_Y > 0, _LONG, _LONG + "!"), _LONG + "y": _Y},
    "markup": {
        "age<30": _X,
        '<img src="x">&amp;': np.where(_X > 0, "<b>&", "a\nb"),
        "<i>y": np.where(_Y > 0, "<u>", "=1+1"),
    },
    "dates": {"day": pd.date_range("2020-01-01", periods=60), "x": _X, "y": np.sort(_Y)},
    "many categories": {"k": [f"c{i % 25}" for i in range(60)], "x": _X, "y": _Y},
    "many classes": {"x": _X, "z": _Y, "y": [f"class {i % 14}" for i in range(60)]},
}


def awkward_source(name):
    table = pd.DataFrame(TABLES[name])
    *features, target = table.columns
    kinds = {"f": "number", "M": "date"}
    roles = {each: kinds.get(table[each].dtype.kind, "category") for each in features}
    return Source(name, table, Recipe(target, roles=roles))
