"""Putting a finished model together with a table of rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.own import as_imported
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.roles import Role
from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.inputs import refuse_times
from gbviz.model.ensemble import Ensemble, offset_column
from gbviz.state.document import Document
from gbviz.state.files.joining.checking import checked, for_model
from gbviz.state.files.joining.columns import (
    find_target,
    given_names,
    model_for,
    target_for,
    with_columns_named,
)
from gbviz.training.fit import fit
from gbviz.utils.errors import GbvizError

FIND = "\0find"  # as a recipe's target: look for it among the columns that the model does not use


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
    model = as_imported(model_for(origin, None))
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
    model, notes = with_columns_named(origin, table, apart, wanted == FIND)
    refuse_times(model, table)
    rows = _with_own_offset(model, rows)
    if model.target.output:
        wanted = None if wanted == FIND else wanted
        notes.append(f"{model.target.why_unscored} It is shown without errors.")
    elif wanted == FIND:
        wanted = find_target(model, rows, notes)
    numbered = ""
    if wanted is not None:
        target = target_for(model, table[wanted])
        if target.class_names != model.target.class_names and not rows.recipe.class_order:
            listed = ", ".join(map(quoted, target.class_names[:3]))
            numbered = f"The model numbers its classes; they are taken in order: {listed}."
        model = replace(model, target=target)
    rows = _with_own_weights(
        model, replace(rows, recipe=replace(rows.recipe, target=wanted)), notes
    )
    model = _with_constraints_renamed(model)
    if model.settings is not None or model.weight_name is not None:
        adjusted, rows = for_model(model, rows)
        if model.settings and adjusted is model and _was_trained_on(model, rows.dataset):
            return Joined(Document(rows, model.settings), model, (*notes,))
        notes.extend(_why_it_stands(model, rows.dataset))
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
        name in (*given_names(model), recipe.target) or recipe.roles.get(name or "") == Role.IGNORED
    )
    if recipe.weight is not None or name not in source.table or is_taken:
        return source
    weighted = for_model(model, replace(source, recipe=replace(recipe, weight=name)))[1]
    try:
        _ = weighted.dataset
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
    signs: Any = dict(zip(given_names(model), model.constraints, strict=True))
    return replace(model, settings=replace(model.settings, monotonic_cst=signs))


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
