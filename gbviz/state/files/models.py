"""A finished model from a file or from Python, and the check of a user's rows against it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gbviz.explain.record.causes import with_offset_column
from gbviz.io.importers import best_of, import_model
from gbviz.io.importers.naming import default_names
from gbviz.io.project.container import is_project_file
from gbviz.io.project.model_file import is_saved_model, load_saved_model
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.inputs import (
    as_frame,
    has_names,
    weights_apart,
)
from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.ensemble import Ensemble
from gbviz.state.files.joining.attach_data import join
from gbviz.state.files.joining.checking import CheckedRows
from gbviz.state.files.joining.python_rows import PythonRows
from gbviz.state.files.project import load_project
from gbviz.state.run import finished_run
from gbviz.utils.errors import GbvizError


def load_model(path_or_fitted_model: Any, X: Any = None, offset: str | None = None) -> Ensemble:
    """Open a finished model, with the very predictions that its own library gives.

    Pickles are never opened, and a model that gbviz cannot evaluate exactly is refused.

    Args:
        path_or_fitted_model: A fitted XGBoost, LightGBM, CatBoost or scikit-learn tree model, the
            path of such a model's file (JSON, UBJSON, text or skops), or that of a gbviz project
            or saved model. A Pipeline or a search around such a model will do too.
        X: Some rows, for what the model does not keep: the names of columns and categories, or
            what a Pipeline's own steps do.
        offset: The name of a column that was added to the raw score in training, as LightGBM's
            `init_score` or XGBoost's `base_margin`. `predict` then needs that column too.

    Returns:
        An `Ensemble`.

    Example:
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> fitted = DecisionTreeRegressor().fit([[0], [1]], [10.0, 30.0])
        >>> gbviz.load_model(fitted).predict([[1]])
        array([30.])
    """
    if offset is None:
        return ensemble_for(path_or_fitted_model, X)
    if not isinstance(offset, str):
        raise GbvizError("offset must be the name of a column of X, since predicting needs it.")
    rest = as_frame(X).drop(columns=offset, errors="ignore") if has_names(X) else X
    return with_offset_column(ensemble_for(path_or_fitted_model, rest), offset)


def check_rows(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> CheckedRows:
    """Compare some rows with what a model recorded of its training rows.

    If they do not fit, the usual causes are tried: a number that meant missing, another order of
    classes, a log target, or a weight or an offset among X's columns. One that makes the record
    match is taken, and named in the reason.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array. It may have more columns than the model uses.
        y: (rows,) actual values. Without them, only the rows' way through the trees is checked.
        sample_weight: (rows,) numbers, or the name of a column of X.

    Returns:
        An object whose `verdict` is "training", "other" or "mismatch", with its `reason`, the
        `causes` that were taken, and the `model` under them.

    Example:
        >>> X, y = [[0], [1], [2], [3]], [1.0, 1.0, 5.0, 5.0]
        >>> print(gbviz.check_rows(gbviz.train(X, y), X, y).verdict)
        training
    """
    ensemble = ensemble_for(model, weights_apart(X, sample_weight)[0])
    rows = PythonRows(X, y, sample_weight=sample_weight).source(ensemble)
    if rows.table.empty:
        raise GbvizError("X has no rows.")
    joined = join(ensemble, replace(rows, recipe=replace(rows.recipe, test_share=0)))
    source = joined.document.source
    check = source.check or RowCheck(Verdict.TRAINING, "Training on these rows gives this model.")
    return CheckedRows(**vars(check), causes=source.recipe.causes, model=joined.model)


def ensemble_for(model: Any, X: Any) -> Ensemble:
    """Any model as an `Ensemble`. X supplies the names that a library dropped."""
    model = unwrapped(model)
    if isinstance(model, str | os.PathLike):
        model = model_in(expanded(model))
    if isinstance(model, Ensemble):
        return model
    if X is None or is_sparse(X):
        return import_model(model, X)
    table = as_frame(X)
    if not has_names(table):
        table.columns = default_names(table.shape[1])
    return import_model(model, table)


def unwrapped(model: Any) -> Any:
    """The `Ensemble` of a `gbviz.Regressor` or `gbviz.Classifier`; anything else as it is."""
    model = best_of(model)
    return model.__gbviz_model__() if hasattr(type(model), "__gbviz_model__") else model


def expanded(file: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(file))  # noqa: PTH111 - `Path` raises for an unknown user


def model_in(path: Path) -> Ensemble | Path:
    """Another library's file is left to be read together with its rows."""
    if not is_project_file(path):
        return path.absolute()
    if is_saved_model(path):
        return load_saved_model(path)
    document, model, _ = load_project(path)
    return model or finished_run(document).model
