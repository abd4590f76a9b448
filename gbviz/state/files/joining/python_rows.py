"""The rows that `gbviz.show` is given, as a source."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbviz.io.importers import named_like
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.project.tables import with_plain_cells
from gbviz.model.data.inputs import (
    as_frame,
    frame_for,
    has_names,
    paired,
    select_features,
    weights_apart,
)
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

_NAME = "Your data"


class PythonRows(NamedTuple):
    X: Any
    y: Any = None
    X_test: Any = None
    y_test: Any = None
    sample_weight: Any = None

    def checked(self, has_model: bool) -> PythonRows:
        """Test rows that come alone are a finished model's only rows."""
        if self.X_test is None and self.y_test is not None:
            raise GbvizError("y_test needs its rows: pass X_test too.")
        if self.X is not None:
            return self
        if self.X_test is not None and self.y is None and has_model:
            return PythonRows(self.X_test, self.y_test, sample_weight=self.sample_weight)
        for name in ("y", "sample_weight"):
            if getattr(self, name) is not None:
                raise GbvizError(f"{name} needs its rows: pass X too.")
        if self.X_test is not None:
            raise GbvizError("Training needs rows beside the test rows: pass X and y too.")
        return self

    def source(self, model: Ensemble | None) -> Source:
        """For this finished model, or with None, to train on."""
        y, y_test = self.y, self.y_test
        if model is not None and model.target.output:  # they may be bounds, in several columns
            y = y_test = None
        if model is None and y is None:
            raise GbvizError("Training needs the values to predict: pass y too.")
        if self.X_test is not None and (y is None) != (y_test is None):
            given, absent = ("y", "y_test") if y_test is None else ("y_test", "y")
            raise GbvizError(
                f"With {given}, pass {absent} too, so that both sets of rows can be scored. "
                f"Or leave out {given}, to see only their predictions."
            )
        X, weights, weight_name = weights_apart(self.X, self.sample_weight)
        table = _plain(as_frame(X) if model is None else _table_for(model, X))
        columns, target, weight = list(table.columns), None, None
        if y is not None:
            column = _target_column(table, self.X, y)
            target = "y" if column.name is None else str(column.name)
            while target in table and not table[target].equals(column):
                target += " (target)"
            table[target] = column
        if weights is not None and (weight := weight_name) is not None:
            while weight in table:
                weight += " (weight)"
            table[weight] = weights
        source = Source(_NAME, table, Recipe(target, weight=weight))
        if self.X_test is None:
            return source
        try:
            tested, test_weights = self._test_table(model, columns, has_names(self.X))
            if target is not None:
                tested[target] = _target_column(tested, self.X_test, y_test)
        except GbvizError as error:
            raise GbvizError(f"In the test rows: {error}") from None
        if test_weights is not None:
            tested[weight] = test_weights
        return replace(source, test_table=tested)

    def _test_table(
        self, model: Ensemble | None, columns: list[str], are_named: bool
    ) -> tuple[pd.DataFrame, np.ndarray | None]:
        """X_test under the names of X's `columns`, and its weights if it has their column."""
        X, name, weights = self.X_test, self.sample_weight, None
        by_name = are_named and has_names(X)
        if isinstance(name, str) and name in as_frame(X):
            X, weights, _ = weights_apart(X, name)
        if model is not None:
            table = _table_for(model, X) if by_name else frame_for(named_like(model, columns), X)
        elif not by_name and list((table := as_frame(X)).columns) != columns:
            if table.shape[1] != len(columns):
                raise GbvizError(f"There are {table.shape[1]} columns, but X has {len(columns)}.")
            is_reordered = isinstance(X, pd.DataFrame) and set(table.columns) == set(columns)
            table = table if is_reordered else table.set_axis(columns, axis=1)
        else:
            table = as_frame(X)
        if not len(table):
            raise GbvizError("X_test has no rows.")
        return _plain(table), weights


def _table_for(model: Ensemble, X: Any) -> pd.DataFrame:
    """The model's columns as it takes them, among any others that X has."""
    if not has_names(X):
        return frame_for(model, X)
    table = as_frame(X)
    if known := [each for each in model.given_features if each.categories and each.name in table]:
        table = table.assign(**dict(select_features(known, X).items()))
    return table


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """A table of our own, without its index, and with cells that a project can hold."""
    table = table.reset_index(drop=True)
    for name in table.columns[table.dtypes.map(pd.api.types.is_object_dtype)]:
        table[name] = with_plain_cells(table[name])
    return table


def _target_column(table: pd.DataFrame, X: Any, y: Any) -> pd.Series:
    """`table` was made from X, whose index must agree with y's."""
    column = paired(X if isinstance(X, pd.DataFrame | pd.Series) else table, y)[1]
    return with_plain_cells(column) if column.dtype == object else column
