"""Which of a table's columns are a finished model's features, and which is its target."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.record.predictions import least_error
from gbviz.io.importers import import_model, named_like
from gbviz.io.importers.naming import default_names
from gbviz.io.importers.own import as_imported
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.roles import Role, default_role
from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.model.data.features import category_name, sorted_levels
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores
from gbviz.state.files.joining.checking import checked
from gbviz.utils.errors import GbvizError

_TARGET_NAMES = ("target", "label", "y")
_MODEL_OUTPUT = re.compile(r"pred|proba|residual|y_?(hat|pred)", re.IGNORECASE)
_JUDGED_ROWS = 1000


def model_for(origin: Any, table: pd.DataFrame | None) -> Ensemble:
    if isinstance(origin, Ensemble):
        return origin if table is None else named_like(origin, table.columns)
    return import_model(origin, table)


def with_columns_named(
    origin: Any, whole: pd.DataFrame, apart: list[str | None], holds_target: bool
) -> tuple[Ensemble, list[str]]:
    """A model without names takes columns by position, once IDs and the target are set aside.

    `apart` is the target, the weight and the offset. The last two may be features as well.
    """
    table = whole.drop(columns=apart[:2], errors="ignore")
    is_own_offset = isinstance(origin, Ensemble) and origin.offset is not None
    table = table if is_own_offset else table.drop(columns=apart[2:], errors="ignore")
    model = model_for(origin, table)
    if holds_target and given_names(model) == list(table.columns):  # its own names, or the table's?
        with suppress(GbvizError):  # some models cannot be read without rows
            bare = model_for(origin, None)
            model = bare if _is_nameless(bare) else model
    if not _is_nameless(model) or set(given_names(model)) <= set(table.columns):
        return model, []
    columns = _feature_columns(model, table, holds_target)
    listed = ", ".join(map(quoted, columns[:3])) + ", …" * (len(columns) > 3)
    note = f"The model has no names, so its features are taken in order: {listed}."
    return model_for(origin, table[columns]), [note]


def given_names(model: Ensemble) -> list[str]:
    return [feature.name for feature in model.given_features]


def _is_nameless(model: Ensemble) -> bool:
    return given_names(model) == default_names(len(model.given_features))


def _feature_columns(model: Ensemble, table: pd.DataFrame, holds_target: bool) -> list[str]:
    """The columns of a nameless model's features: all but the target, which it predicts best."""
    count, everything = len(model.given_features), list(table.columns)
    named = [name for name in everything if holds_target and name.lower() in _TARGET_NAMES]
    without_ids = [name for name in table if default_role(table[name]).role is not Role.IGNORED]
    layouts: list[tuple[float, list[str]]] = []
    for columns in (without_ids, everything):
        if len(columns) == count and all(name.lower() == "y" for name in named):
            layouts.append((1.0, columns))
        if len(columns) == count + 1 and holds_target:
            for spare in named or (columns[-1], columns[0]):
                rest = [name for name in columns if name != spare]
                with suppress(GbvizError):  # text where the model wants numbers
                    error = _errors(named_like(model, rest), table, [spare])[spare]
                    layouts.append((min(error, 1.0), rest))
    if not layouts:
        raise GbvizError(
            f"The model has {count} features without names, and the data's {len(everything)} "
            "columns do not fit them: keep just its features, in order, and the target."
        )
    return min(layouts, key=lambda layout: layout[0])[1]


def find_target(model: Ensemble, rows: Source, notes: list[str]) -> str | None:
    table = rows.table
    used = {*given_names(model), *rows.recipe.special_columns.values(), model.weight_name}
    spare = [name for name in table if name not in used and not _MODEL_OUTPUT.match(name)]
    errors = _errors(model, table, spare)
    if 1 <= min(errors.values(), default=np.inf) < np.inf:  # perhaps it misreads the features
        unscored = replace(rows, recipe=replace(rows.recipe, target=None), test_table=None)
        errors = _errors(checked(as_imported(model), unscored, True)[0], table, spare)
    fitting = sorted((name for name in spare if errors[name] < np.inf), key=errors.__getitem__)
    for name in fitting:
        if name == model.target.name or name.lower() in _TARGET_NAMES:
            notes.append(f"The target is taken to be {quoted(name)}, by its name.")
            return name
    if fitting and errors[fitting[0]] < 1:
        notes.append(f"The target is taken to be {quoted(fitting[0])}, which the model predicts.")
        return fitting[0]
    if spare:
        notes.append(
            "No column follows the model's predictions, so there are no residuals; "
            "name the target in File › Import options, or with --target."
        )
    else:
        notes.append("The data has no target column, so there are no residuals.")
    return None


def _errors(model: Ensemble, table: pd.DataFrame, names: list[str]) -> dict[str, float]:
    """Each column's squared error as the target, where a constant guess has 1; inf if unfit."""
    sample = table.iloc[:: max(1, len(table) // _JUDGED_ROWS)]
    X = Source("", sample, Recipe(test_share=0), fixed=(model.features, model.target)).dataset.X
    raw = raw_scores(model, X)
    errors = dict.fromkeys(names, np.inf)
    for name in names:
        known = sample[name].notna().to_numpy()
        if not known.any() or default_role(table[name]).role in (Role.IGNORED, Role.DATE):
            continue
        try:
            y = target_for(model, table[name]).encode(sample[name][known])
        except GbvizError:
            continue
        errors[name] = least_error(model, raw[known], y)
    return errors


def target_for(model: Ensemble, column: pd.Series) -> Target:
    """Files that keep no labels number the classes in sorted order, as every wrapper does."""
    target = replace(model.target, name=str(column.name))
    count = len(target.classes)
    if count and target.class_names == tuple(map(str, range(count))) and column.nunique() == count:
        labels = tuple(sorted_levels(column))
        if tuple(map(category_name, labels)) != target.class_names:
            return replace(target, classes=labels)
    return target
