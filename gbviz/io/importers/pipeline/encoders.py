"""The steps that go by a value's name or absence: encoders, imputers and bins."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.library import unsupported
from gbviz.io.importers.pipeline.numeric import held
from gbviz.io.importers.pipeline.tracing import Block, Output, Tracer, matching, source_of
from gbviz.io.importers.pipeline.wrappers import numpy_name
from gbviz.io.importers.sklearn.schema import version_of
from gbviz.model.data.formulas import Formula

_NO_COLUMN = -1
# A sparse matrix keeps a 0 that is written into it. This is 0 to every library, but not absent.
_STORED_ZERO = 1e-200


def _is_missing(output: Output, marker: Any, tracer: Tracer) -> Output:
    if np.isnan(key := tracer.key(marker)):
        formula = output.formula.then("is_missing")
    else:
        formula = output.formula.then("equals", key)
    return Output(f"{output.label} is missing", formula, np.dtype(bool))


def _simple_imputer(step: Any, block: Block, tracer: Tracer) -> Block:
    is_averaging = step.strategy not in ("most_frequent", "constant")
    inputs = block.floats() if is_averaging else block.of_one_type().outputs
    marker, outputs = tracer.key(step.missing_values), []
    for output, value in zip(inputs, step.statistics_.tolist(), strict=True):
        fill = tracer.key(value)
        if value is not None and np.isnan(fill) and not getattr(step, "keep_empty_features", False):
            continue  # it drops a column that was always missing
        if not tracer.is_text(fill):
            fill = held(fill, output) or _STORED_ZERO * block.is_sparse
            fill = float(np.trunc(fill)) if output.dtype.kind in "iu" else fill
        if np.isnan(fill):
            outputs.append(output)
        elif np.isnan(marker):
            outputs.append(replace(output, formula=output.formula.then("fill", fill)))
        else:
            outputs.append(replace(output, formula=output.formula.then("replace", marker, fill)))
    if step.add_indicator:
        flagged = step.indicator_.features_
        outputs += [_is_missing(inputs[at], step.missing_values, tracer) for at in flagged]
    return replace(block, outputs=outputs)


def _missing_indicator(step: Any, block: Block, tracer: Tracer) -> Block:
    outputs = [_is_missing(block.outputs[at], step.missing_values, tracer) for at in step.features_]
    return Block(outputs, block.is_sparse if step.sparse == "auto" else bool(step.sparse), None)


def _levels(step: Any, position: int) -> list[Any]:
    levels = step.categories_[position]
    return (pd.Index(levels) if levels.dtype.kind in "mM" else levels).tolist()


def _encoded(
    step: Any, position: int, output: Output, results: Sequence[float], other: float, tracer: Tracer
) -> Formula:
    """The result for each of the step's categories at this position, and for any other value."""
    levels, formula = _levels(step, position), output.formula
    keys = list(map(tracer.key, levels))
    if len(set(map(repr, keys))) < len(keys):
        raise unsupported(
            f"a {type(step).__name__} that tells apart values of {output.label!r} which gbviz "
            "takes for the same, such as None and NaN,"
        )
    if any(level is None for level in levels):  # an imputer that looks for NaN lets None through
        formula = formula.arguments[0] if formula.operation == "fill" else formula
    if (source := source_of(formula)) is not None:
        if any(isinstance(level, bool) or level in ("False", "True") for level in levels):
            tracer.booleans.add(source)
        if getattr(step, "handle_unknown", None) == "error" and not np.isnan(keys).any():
            tracer.strict.add(source)
    return matching(formula, dict(zip(keys, results, strict=True)), other)


def _grouped(step: Any, position: int) -> tuple[list[int], int | None]:
    """Each category's code once the infrequent ones share one, and that code."""
    codes = list(range(len(step.categories_[position])))
    rare = step._infrequent_indices[position] if getattr(step, "_infrequent_enabled", 0) else None
    if rare is None:
        return codes, None
    mapping = step._default_to_infrequent_mappings[position].tolist()
    return mapping + codes[len(mapping) :], mapping[rare[0]]


def _dtype(step: Any) -> np.dtype:
    return np.dtype(getattr(np, numpy_name(step.dtype) or "float64"))


def _one_hot_encoder(step: Any, block: Block, tracer: Tracer) -> Block:
    outputs, dropped = [], getattr(step, "_drop_idx_after_grouping", step.drop_idx_)
    joins_rare = step.handle_unknown == "infrequent_if_exist" or (
        step.handle_unknown == "warn" and version_of(step) >= [1, 8]  # before, it gave all zeros
    )
    for position, output in enumerate(block.outputs):
        codes, rare = _grouped(step, position)
        other = rare if joins_rare and rare is not None else _NO_COLUMN
        coded = _encoded(step, position, output, codes, other, tracer)
        names = {
            code: "is missing" if pd.isna(level) else f"= {tracer.name(tracer.key(level))}"
            for code, level in zip(codes, _levels(step, position), strict=True)
        }
        for code in sorted(names):
            if dropped is None or code != dropped[position]:
                label = f"{output.label} {'is infrequent' if code == rare else names[code]}"
                outputs.append(
                    Output(label, coded.then("equals", code), _dtype(step), is_one_hot=True)
                )
    return Block(outputs, bool(step.sparse_output), None)


def _ordinal_encoder(step: Any, block: Block, tracer: Tracer) -> Block:
    outputs = []
    other = step.unknown_value if step.handle_unknown == "use_encoded_value" else np.nan
    for position, output in enumerate(block.outputs):
        pairs = zip(_grouped(step, position)[0], _levels(step, position), strict=True)
        codes = [
            step.encoded_missing_value if level is not None and pd.isna(level) else code
            for code, level in pairs
        ]
        coded = _encoded(step, position, output, codes, other, tracer)
        outputs.append(Output(f"code of {output.label}", coded, _dtype(step)))
    return Block(outputs, False, None)


def _target_encoder(step: Any, block: Block, tracer: Tracer) -> Block:
    outputs, means = [], np.ravel(step.target_mean_)
    for number, encoding in enumerate(step.encodings_):
        position, which = divmod(number, len(means))
        output = block.outputs[position]
        coded = _encoded(step, position, output, encoding.tolist(), means[which], tracer)
        what = f"share of {step.classes_[which]}" if len(means) > 1 else "mean target"
        outputs.append(Output(f"{what} by {output.label}", coded))
    return Block(outputs, False, None)


def _bins(step: Any, block: Block, _: Tracer) -> Block:
    outputs, inputs = [], block.floats()
    if numpy_name(step.dtype) == "float32":
        inputs = [
            replace(each.then("round_to_bits", 32), dtype=np.dtype(np.float32)) for each in inputs
        ]
    for output, edges in zip(inputs, step.bin_edges_, strict=True):
        binned = Output(
            f"bin of {output.label}", output.formula.then("bin", *edges[1:-1]), output.dtype
        )
        if step.encode == "ordinal":
            outputs.append(binned)
            continue
        ends = ["−∞", *(f"{edge:g}".replace("-", "−") for edge in edges[1:-1]), "∞"]
        for code in range(len(ends) - 1):
            label = f"{output.label} in [{ends[code]}, {ends[code + 1]})"
            outputs.append(Output(label, binned.formula.then("equals", code), output.dtype))
    return Block(outputs, step.encode == "onehot", None)


READERS: dict[str, Callable[[Any, Block, Tracer], Block | None]] = {
    "KBinsDiscretizer": _bins,
    "MissingIndicator": _missing_indicator,
    "OneHotEncoder": _one_hot_encoder,
    "OrdinalEncoder": _ordinal_encoder,
    "SimpleImputer": _simple_imputer,
    "TargetEncoder": _target_encoder,
}
