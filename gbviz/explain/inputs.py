"""Encoding a user's X and y, for the functions that explain a model."""

from typing import Any

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.inputs import paired
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import encode_for
from gbviz.utils.errors import GbvizError


def encode_rows(model: Ensemble, X: Any) -> np.ndarray:
    """A user's table, for work that averages over its rows."""
    rows = encode_for(model, X)
    if len(rows) == 0:
        raise GbvizError("X has no rows.")
    return rows


def encode_with_target(model: Ensemble, X: Any, y: Any) -> Dataset:
    """A user's table and its actual values, all as training rows."""
    frame, column = paired(X, y, model)
    rows = encode_rows(model, frame)
    if column.dtype == bool and model.target.class_names == ("0", "1"):  # as XGBoost keeps them
        column = column.astype(int)
    return Dataset(model.features, model.target, rows, model.target.encode(column), len(rows))
