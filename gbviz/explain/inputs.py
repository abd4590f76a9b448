"""Encoding a user's X and y, for the functions that explain a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.inputs import as_frame, paired, weights_apart
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import encode_for
from gbviz.utils.errors import GbvizError


def encode_rows(model: Ensemble, X: Any) -> np.ndarray:
    """A user's table, for work that averages over its rows."""
    rows = encode_for(model, X)
    if len(rows) == 0:
        raise GbvizError("X has no rows.")
    return rows


def encode_with_weights(
    model: Ensemble, X: Any, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray | None]:
    """A user's table and its rows' weights, as `gbviz.train` takes them."""
    X, weights, _ = weights_apart(X, sample_weight)
    return encode_rows(model, X), weights


def encode_with_target(model: Ensemble, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
    """A user's table and its actual values, all as training rows."""
    if model.target.output:
        raise GbvizError(f"{model.target.why_unscored} SHAP values and importances still apply.")
    X, weights, weight_name = weights_apart(X, sample_weight)
    frame, column = paired(X, y, model)
    rows = encode_rows(model, frame)
    if column.dtype == bool and model.target.class_names == ("0", "1"):  # as XGBoost keeps them
        column = column.astype(int)
    actual = model.target.encode(column)
    return Dataset(
        model.features, model.target, rows, actual, len(rows), None, weights, weight_name
    )


def encode_training_rows(model: Ensemble, X: Any, y: Any, sample_weight: Any) -> Dataset:
    """As `encode_with_target`. A gbviz model finds its own column of weights in X."""
    if sample_weight is None and model.weight_name is not None:
        has_column = model.weight_name in map(str, as_frame(X).columns)
        sample_weight = model.weight_name if has_column else None
    return encode_with_target(model, X, y, sample_weight)


def with_weights(data: Dataset, sample_weight: Any) -> Dataset:
    """The data with a user's (rows,) weights in place of its own, unless they are None."""
    if sample_weight is None:
        return data
    if isinstance(sample_weight, str):
        raise GbvizError("A Dataset's sample_weight must be numbers, one for each of its rows.")
    _, weights, name = weights_apart(data.X, sample_weight)
    return replace(data, weights=weights, weight_name=name)
