"""Following a table through a pipeline's steps, and through the steps that hold other steps."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from gbviz.io.importers.library import reason
from gbviz.io.importers.pipeline import encoders, numeric, selectors
from gbviz.io.importers.pipeline.probing import probe
from gbviz.io.importers.pipeline.tracing import Block, Tracer
from gbviz.io.importers.pipeline.wrappers import (
    Step,
    branches_of,
    function_name,
    is_dropped,
    steps_in,
)
from gbviz.io.importers.sklearn.schema import own_name
from gbviz.utils.errors import GbvizError

# A reader gives None for a use of its step that it does not know.
type Reader = Callable[[Any, Block, Tracer], Block | None]


def follow(steps: list[Step], block: Block, tracer: Tracer) -> Block:
    for step in steps:
        block = replace(_after(step, block, tracer), rows=_then(block, step.transformer))
    return block


def _then(block: Block, transformer: Any) -> Callable[[], Any] | None:
    """A step may write into what it is given, so it gets a copy."""
    rows = block.rows
    return rows and cache(lambda: transformer.transform(rows().copy()))


def _after(step: Step, block: Block, tracer: Tracer) -> Block:
    transformer = step.transformer
    kind, count = own_name(type(transformer)), getattr(transformer, "n_features_in_", None)
    if count is not None and count != len(block.outputs):
        raise GbvizError(
            f"In this pipeline, {step} takes {count:,} columns, but gets {len(block.outputs):,}."
        )
    if count is not None and not hasattr(transformer, "feature_names_in_"):
        block = block.of_one_type()
    if count is None and kind in _READERS and kind not in _UNCOUNTED:
        raise GbvizError(f"In this pipeline, {step} is not fitted yet; call fit first.")
    if (
        kind not in ("ColumnTransformer", "FeatureUnion")
        and getattr(transformer, "func", 0) is not None
    ):
        tracer.kinds.append(function_name(getattr(transformer, "func", transformer)))
    try:
        known = _READERS[kind](transformer, block, tracer) if kind in _READERS else None
        return known or probe(step, block, tracer)
    except GbvizError:
        raise
    except Exception as error:  # a user's own step can fail in any way
        problem = f"{type(error).__name__}: {reason(error)}"
        raise GbvizError(f"gbviz cannot follow {step} ({problem}).") from error


def _column_transformer(transformer: Any, block: Block, tracer: Tracer) -> Block:
    outputs = []
    for name, part, columns in transformer.transformers_:
        positions = list(map(int, transformer._transformer_to_input_indices[name]))
        if positions and not is_dropped(part):
            chosen = Block(
                [block.outputs[at] for at in positions],
                block.is_sparse,
                _columns(block, positions[0] if np.isscalar(columns) else positions),
            )
            found = follow(steps_in(Step(name, part)), chosen, tracer)
            outputs += _weighted(found, transformer, name).outputs
    return Block(outputs, bool(transformer.sparse_output_), None)


def _columns(block: Block, positions: int | list[int]) -> Callable[[], Any] | None:
    rows = block.rows
    return rows and (lambda: getattr(table := rows(), "iloc", table)[:, positions])


def _feature_union(union: Any, block: Block, tracer: Tracer) -> Block:
    parts = [
        _weighted(follow(steps_in(branch), block, tracer), union, branch.name)
        for branch in branches_of(union)
    ]
    outputs = [output for part in parts for output in part.outputs]
    return Block(outputs, any(part.is_sparse for part in parts), None)


def _weighted(block: Block, owner: Any, name: str) -> Block:
    if (weight := (owner.transformer_weights or {}).get(name)) is None:
        return block
    outputs = [each.then("multiply", numeric.held(weight, each)) for each in block.floats()]
    return replace(block, outputs=outputs)


# These may be fitted without a count of their columns.
_UNCOUNTED = ("Binarizer", "FeatureUnion", "FunctionTransformer", "Normalizer", "SelectFromModel")
_READERS: dict[str, Reader] = {
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _feature_union,
    **numeric.READERS,
    **encoders.READERS,
    **selectors.READERS,
}
