"""scikit-learn's pipelines, folded into the trees of the model that they end in.

`wrappers` takes one apart, and `steps` follows the user's columns through it, to a formula for each
column that the model gets. `folding` then rewrites the splits. Only fitted attributes are read, so
a skops file serves as well as a live pipeline; `probing` alone runs a live step.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.naming import data_columns, default_names
from gbviz.io.importers.pipeline.folding import Folder
from gbviz.io.importers.pipeline.inputs import asked_outputs, describe_inputs, naming_table
from gbviz.io.importers.pipeline.steps import follow
from gbviz.io.importers.pipeline.target import with_target_restored
from gbviz.io.importers.pipeline.tracing import REFUSED, Block, Output, Tracer
from gbviz.io.importers.pipeline.wrappers import Parts, first_fitted, kind_of, rows_for
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.features import Kind
from gbviz.model.data.formulas import COLUMN, Formula
from gbviz.model.data.inputs import has_names
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

type ModelReader = Callable[[Any, pd.DataFrame | None], Ensemble]

_KEEPING_GAPS = (COLUMN, "clip", "divide", "multiply", "round_to_bits")  # in a sparse matrix


def read_pipeline(parts: Parts, X: Any, table: pd.DataFrame | None, read: ModelReader) -> Ensemble:
    """One model, on the user's own columns and in the target's own units."""
    with warnings.catch_warnings(action="ignore"):
        model = _folded(parts, X, table, read) if parts.steps else read(parts.model, table)
        return with_target_restored(model, parts.target_steps)


def _folded(parts: Parts, X: Any, table: pd.DataFrame | None, read: ModelReader) -> Ensemble:
    first, tracer = first_fitted(parts.steps), Tracer()
    names = _input_names(first, parts, X, table)
    columns = data_columns(names, table if table is not None and len(table) else None)
    outputs = [
        Output(name, Formula.column(at), _dtype(X if is_sparse(X) else columns.get(at)))
        for at, name in enumerate(names)
    ]
    has_rows = (is_sparse(X) or bool(columns)) and not isinstance(parts.model, StandIn)
    rows = cache(lambda: rows_for(first, X)) if has_rows else None
    block = follow(parts.steps, Block(outputs, is_sparse(X), rows), tracer)
    model = _read_model(
        parts.model, read, lambda: naming_table(block, columns, tracer) if columns else None
    )
    if len(model.given_features) != len(block.outputs):
        raise GbvizError(
            f"This pipeline's steps give {len(block.outputs):,} columns, but its model takes "
            f"{len(model.given_features):,}."
        )
    asked = asked_outputs(model, block, tracer)
    formulas = {
        j: o.formula for j, o in enumerate(asked) if not tracer.obstacle(o.formula, REFUSED)
    }
    inputs = describe_inputs(names, columns, model, formulas, tracer)
    # Columns that go by their positions have to stay, even if the pipeline drops them.
    by_position = names == default_names(len(names)) or not (table is None or has_names(table))
    kept = {at: each for at, each in enumerate(inputs) if each.readers or by_position}
    folded = Folder(model, asked, kept, tracer).folded()
    assert folded.origin is not None
    keeps_gaps = all(
        kind_of(step.transformer) != "ColumnTransformer" for step in parts.steps
    ) and all(
        part.operation in _KEEPING_GAPS for each in block.outputs for part in each.formula.parts()
    )
    origin = replace(
        folded.origin,
        pipeline=tuple(dict.fromkeys(tracer.kinds)) or ("passthrough",),
        strict=False,
        float32=False,
        absent_is_missing=folded.origin.absent_is_missing and keeps_gaps,
    )
    return replace(folded, origin=origin)


def _input_names(first: Any, parts: Parts, X: Any, table: pd.DataFrame | None) -> list[str]:
    if first is None and X is None:
        raise GbvizError(
            f"This pipeline does not say which columns {parts.steps[0]} takes. "
            "If it is fitted, pass X too."
        )
    if first is None:
        return default_names(X.shape[1]) if table is None else list(table.columns)
    if hasattr(first, "feature_names_in_"):
        return list(map(str, first.feature_names_in_))
    count = int(first.n_features_in_)
    is_named = table is not None and has_names(table) and table.shape[1] == count
    return list(table.columns) if table is not None and is_named else default_names(count)


def _dtype(column: Any) -> np.dtype:
    """Steps calculate in float32 if that is what they get."""
    dtype = getattr(column, "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "fiub" else np.dtype(np.float64)


def _read_model(
    model: Any, read: ModelReader, table: Callable[[], pd.DataFrame | None]
) -> Ensemble:
    """Only a model with categories has any use for rows."""
    try:
        found = read(model, None)
    except GbvizError:
        if (rows := table()) is None:
            raise
        return read(model, rows)
    has_categories = any(feature.kind is Kind.CATEGORY for feature in found.features)
    return read(model, rows) if has_categories and (rows := table()) is not None else found
