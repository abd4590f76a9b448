"""Putting a finished model together with a table of rows."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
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
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import category_name, sorted_levels
from gbviz.model.data.inputs import refuse_times
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble, offset_column
from gbviz.model.predict import raw_scores
from gbviz.state.document import Document
from gbviz.state.files.checking import checked, for_model
from gbviz.training.fit import fit
from gbviz.utils.errors import GbvizError

FIND = "\0find"  # as a recipe's target: look for it among the columns that the model does not use

_TARGET_NAMES = ("target", "label", "y")
_MODEL_OUTPUT = re.compile(r"pred|proba|residual|y_?(hat|pred)", re.IGNORECASE)
_JUDGED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Joined:
    document: Document
    model: Ensemble
    notes: tuple[str, ...] = ()  # what was assumed, in sentences

    def with_check(self, check: str) -> Joined:
        """With the sentence on how another library's model agreed with that library."""
        assert self.model.origin is not None
        model = replace(self.model, origin=replace(self.model.origin, check=check))
        return Joined(replace(self.document, imported=model), model, (check, *self.notes))


def without_rows(origin: Any, name: str, *files: Path) -> Joined:
    model = as_imported(_model_for(origin, None))
    fixed = model.features, model.target
    source = Source(name, pd.DataFrame(), Recipe(), fixed=fixed, files=files)
    return Joined(Document(source, imported=model), model)


def join(origin: Any, rows: Source, finds_causes: bool = True) -> Joined:
    """Put a model together with rows.

    `origin` is an `Ensemble`, a fitted model or a model file, which is read with these rows.
    They are checked against its record. `finds_causes` tries the usual ones on rows that misfit.
    """
    table, wanted = rows.table, rows.recipe.target
    if wanted not in (None, FIND) and wanted not in table:
        raise GbvizError(f"The data has no column {quoted(wanted)}.")
    apart = [wanted, rows.recipe.weight, rows.recipe.offset]
    model, notes = _named(origin, table, apart, wanted == FIND)
    refuse_times(model, table)
    rows = _with_own_offset(model, rows)
    if model.target.output:
        wanted = None if wanted == FIND else wanted
        notes.append(f"{model.target.why_unscored} It is shown without errors.")
    elif wanted == FIND:
        wanted = _find_target(model, rows, notes)
    numbered = ""
    if wanted is not None:
        target = _target_for(model, table[wanted])
        if target.class_names != model.target.class_names and not rows.recipe.class_order:
            listed = ", ".join(map(quoted, target.class_names[:3]))
            numbered = f"The model numbers its classes; they are taken in order: {listed}."
        model = replace(model, target=target)
    rows = _with_own_weights(
        model, replace(rows, recipe=replace(rows.recipe, target=wanted)), notes
    )
    model = _with_constraints_renamed(model)
    if model.settings is not None:
        adjusted, source = for_model(model, rows)
        if adjusted is model and _was_trained_on(model, source.dataset):
            return Joined(Document(source, model.settings), model, (*notes,))
        notes.extend(_why_it_stands(model, source.dataset))
    elif model.weight_name is not None:
        notes.extend(_why_it_stands(model, for_model(model, rows)[1].dataset))
    model, source = checked(as_imported(model), rows, finds_causes)
    if numbered and not source.recipe.class_order:
        notes.append(numbered)
    if source.check is not None:
        notes.insert(0, source.check.reason)
    return Joined(Document(source, imported=model), model, tuple(notes))


def _why_it_stands(model: Ensemble, data: Dataset) -> list[str]:
    """Why one of our own models is not trained again on these rows."""
    if data.y is not None and model.weight_name is not None and data.weights is None:
        return [
            "The model was trained with weights, which these rows lack, so it is shown as it "
            "stands, and each row counts once."
        ]
    if data.y is not None and model.settings is not None:
        return ["The model was not trained on just these rows, so it is shown as it stands."]
    return []


def _with_own_offset(model: Ensemble, rows: Source) -> Source:
    name, is_logged = offset_column(model)
    if rows.recipe.offset is not None or name not in rows.table:
        return rows
    return replace(rows, recipe=replace(rows.recipe, offset=name, log_offset=is_logged))


def _with_own_weights(model: Ensemble, source: Source, notes: list[str]) -> Source:
    """The column that weighted a gbviz model's training, unless the user chose otherwise."""
    name, recipe = model.weight_name, source.recipe
    is_taken = (
        name in (*_names(model), recipe.target) or recipe.roles.get(name or "") == Role.IGNORED
    )
    if recipe.weight is not None or name not in source.table or is_taken:
        return source
    weighted = replace(source, recipe=replace(recipe, weight=name))
    try:
        _ = for_model(model, weighted)[1].dataset
    except GbvizError as error:
        _ = for_model(model, source)[1].dataset  # or else the weights are not what is wrong
        notes.append(f"The weights are not used. {error}")
        return source
    notes.append(f"The rows are weighted by {quoted(name)}, as in training.")
    return weighted


def _with_constraints_renamed(model: Ensemble) -> Ensemble:
    """Settings name their features, which may have taken the table's names since."""
    if model.settings is None or not any(model.constraints):
        return model
    signs: Any = dict(zip(_names(model), model.constraints, strict=True))
    return replace(model, settings=replace(model.settings, monotonic_cst=signs))


def _model_for(origin: Any, table: pd.DataFrame | None) -> Ensemble:
    if isinstance(origin, Ensemble):
        return origin if table is None else named_like(origin, table.columns)
    return import_model(origin, table)


def _named(
    origin: Any, whole: pd.DataFrame, apart: list[str | None], holds_target: bool
) -> tuple[Ensemble, list[str]]:
    """A model without names takes columns by position, once IDs and the target are set aside.

    `apart` is the target, the weight and the offset. The last two may be features as well.
    """
    table = whole.drop(columns=apart[:2], errors="ignore")
    is_own_offset = isinstance(origin, Ensemble) and origin.offset is not None
    table = table if is_own_offset else table.drop(columns=apart[2:], errors="ignore")
    model = _model_for(origin, table)
    if holds_target and _names(model) == list(table.columns):  # its own names, or the table's?
        with suppress(GbvizError):  # some models cannot be read without rows
            bare = _model_for(origin, None)
            model = bare if _is_nameless(bare) else model
    if not _is_nameless(model) or set(_names(model)) <= set(table.columns):
        return model, []
    columns = _feature_columns(model, table, holds_target)
    listed = ", ".join(map(quoted, columns[:3])) + ", …" * (len(columns) > 3)
    note = f"The model has no names, so its features are taken in order: {listed}."
    return _model_for(origin, table[columns]), [note]


def _names(model: Ensemble) -> list[str]:
    return [feature.name for feature in model.given_features]


def _is_nameless(model: Ensemble) -> bool:
    return _names(model) == default_names(len(model.given_features))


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


def _find_target(model: Ensemble, rows: Source, notes: list[str]) -> str | None:
    table = rows.table
    used = {*_names(model), *rows.recipe.special_columns.values(), model.weight_name}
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
            y = _target_for(model, table[name]).encode(sample[name][known])
        except GbvizError:
            continue
        errors[name] = least_error(model, raw[known], y)
    return errors


def _target_for(model: Ensemble, column: pd.Series) -> Target:
    """Files that keep no labels number the classes in sorted order, as every wrapper does."""
    target = replace(model.target, name=str(column.name))
    count = len(target.classes)
    if count and target.class_names == tuple(map(str, range(count))) and column.nunique() == count:
        labels = tuple(sorted_levels(column))
        if tuple(map(category_name, labels)) != target.class_names:
            return replace(target, classes=labels)
    return target


def _was_trained_on(model: Ensemble, data: Dataset) -> bool:
    """Training is repeatable, so its own rows give the same first round again."""
    if model.settings is None or data.y is None or model.edited_nodes or not model.n_rounds:
        return False
    if (model.weight_name is None) != (data.weights is None):
        return False
    try:
        *_, again = fit(data, replace(model.settings, n_estimators=1))
    except GbvizError:
        return False
    ours, theirs = again.trees.nodes, model.at_stage(1).trees.nodes
    return np.array_equal(again.base, model.base) and all(
        np.array_equal(getattr(ours, name), getattr(theirs, name), equal_nan=True)
        for name in ("feature", "threshold", "values", "cover")
    )
