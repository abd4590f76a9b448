"""The steps that calculate: scalers, functions, and those that mix columns."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from gbviz.io.importers.pipeline.tracing import Block, Output, Tracer
from gbviz.io.importers.pipeline.wrappers import numpy_name
from gbviz.io.importers.sklearn.schema import version_of
from gbviz.model.data.formulas import Formula
from gbviz.model.data.formulas.preprocessing import FUNCTIONS
from gbviz.utils.errors import GbvizError

_SCALED = "scaled {}"
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NAMED_LOADINGS, _MOST_TERMS = 2, 100_000


def held(number: float, output: Output) -> float:
    """The number as one of the output's own floats."""
    return float(np.array(number).astype(f"f{output.bits // 8}"))


def _each(outputs: list[Output], operation: str, numbers: Any) -> list[Output]:
    return [each.then(operation, number) for each, number in zip(outputs, numbers, strict=True)]


def _scaled(block: Block, centre: Any, scale: Any, is_centred: bool = False) -> Block:
    outputs = block.floats()
    if centre is not None:
        outputs = _each(outputs, "add", np.negative(centre))
    if scale is not None and block.is_sparse:
        outputs = _each(outputs, "multiply", 1 / scale)
    elif scale is not None:
        outputs = _each(outputs, "divide", scale)
    if centre is not None:
        outputs = [replace(each, is_centred=is_centred) for each in outputs]
    return replace(block, outputs=[_called_scaled(each) for each in outputs])


def _called_scaled(output: Output) -> Output:
    is_so = output.label.startswith(_SCALED.format(""))
    return output if is_so else replace(output, label=_SCALED.format(output.term))


def _clipped(block: Block, ends: Iterable[float]) -> Block:
    outputs = [each.then("clip", *(held(end, each) for end in ends)) for each in block.outputs]
    return replace(block, outputs=outputs)


def _standard_scaler(scaler: Any, block: Block, _: Tracer) -> Block:
    numbers = [scaler.mean_ if scaler.with_mean else None, scaler.scale_]
    if version_of(scaler) >= [1, 8] and not block.is_sparse:  # it rounds them to the data's floats
        dtype = block.floats()[0].dtype
        numbers = [None if each is None else each.astype(dtype) for each in numbers]
    return _scaled(block, numbers[0], numbers[1], is_centred=True)


def _robust_scaler(scaler: Any, block: Block, _: Tracer) -> Block:
    return _scaled(block, scaler.center_, scaler.scale_)


def _max_abs_scaler(scaler: Any, block: Block, _: Tracer) -> Block:
    block = _scaled(block, None, scaler.scale_)
    return _clipped(block, (-1, 1)) if getattr(scaler, "clip", False) else block


def _min_max_scaler(scaler: Any, block: Block, _: Tracer) -> Block:
    outputs = _each(_each(block.floats(), "multiply", scaler.scale_), "add", scaler.min_)
    block = replace(block, outputs=[replace(_called_scaled(o), is_centred=False) for o in outputs])
    return _clipped(block, scaler.feature_range) if scaler.clip else block


def _power_transformer(step: Any, block: Block, tracer: Tracer) -> Block:
    pairs = zip(block.floats(), step.lambdas_, strict=True)
    operation = step.method.replace("-", "_")
    outputs = [_called_scaled(each.then(operation, power, each.bits)) for each, power in pairs]
    block = replace(block, outputs=outputs)
    return _standard_scaler(step._scaler, block, tracer) if step.standardize else block


def _quantile_transformer(step: Any, block: Block, _: Tracer) -> Block | None:
    if block.is_sparse:
        return None
    is_normal, outputs = step.output_distribution == "normal", []
    for output, quantiles in zip(block.floats(), step.quantiles_.T, strict=True):
        share = output.then("quantile", is_normal, *quantiles, *step.references_)
        if is_normal:
            share = share.then("normal_score")
        name = "normal score of {}" if is_normal else "quantile of {}"
        outputs.append(replace(share.called(name), is_centred=False))
    return replace(block, outputs=outputs)


def _binarizer(step: Any, block: Block, _: Tracer) -> Block:
    outputs = [
        each.then("above", held(step.threshold, each)).called(f"{{}} > {step.threshold:g}")
        for each in block.of_one_type().outputs
    ]
    return replace(block, outputs=outputs)


def after_function(output: Output, name: str) -> Output:
    """After one of numpy's `FUNCTIONS`, which give small floats for small whole numbers."""
    given = np.ones(1, np.float64 if output.dtype.kind == "O" else output.dtype)
    result = Output(f"{name}({output.label})", output.formula, getattr(np, name)(given).dtype)
    return replace(result, formula=output.formula.then(name, result.bits))


def _function_transformer(step: Any, block: Block, _: Tracer) -> Block | None:
    name = numpy_name(step.func)
    if step.func is None:
        return block
    if step.kw_args or name not in FUNCTIONS:
        return None
    if name == "reciprocal" and any(each.dtype.kind != "f" for each in block.outputs):
        return None  # of whole numbers, it gives whole numbers
    outputs = (block.of_one_type() if step.validate else block).outputs
    return replace(block, outputs=[after_function(each, name) for each in outputs])


def mixed(label: str, operation: str, parts: list[Output], *numbers: float) -> Output:
    """An operation on several outputs, which have one type."""
    formula = Formula(operation, tuple(each.formula for each in parts), tuple(map(float, numbers)))
    if parts[0].bits < 64:
        formula = formula.then("round_to_bits", parts[0].bits)
    return Output(label, formula, parts[0].dtype)


def _polynomial_features(step: Any, block: Block, _: Tracer) -> Block:
    if step.n_output_features_ > _MOST_TERMS:
        raise GbvizError(f"gbviz follows up to {_MOST_TERMS:,} columns of PolynomialFeatures.")
    inputs = block.floats()
    choose = combinations if step.interaction_only else combinations_with_replacement
    outputs = [replace(inputs[0].then("constant", 1), label="1")] * bool(step.include_bias)
    for degree in range(max(step._min_degree, 1), step._max_degree + 1):
        for chosen in choose(range(len(inputs)), degree):
            powers = ((inputs[at], count) for at, count in Counter(chosen).items())
            label = " × ".join(_raised(*each) for each in powers)
            *others, product = (inputs[at] for at in chosen)
            if product.bits == 64 and others:
                product = mixed(label, "product", [product, *others[::-1]])
            for factor in others[::-1] if product.bits < 64 else ():  # which rounds at every step
                product = mixed(label, "product", [product, factor])
            outputs.append(product)
    return replace(block, outputs=outputs)


def _raised(output: Output, power: int) -> str:
    if power == 1:
        return output.term
    base = f"({output.label})" if " " in output.label else output.label
    return base + str(power).translate(_SUPERSCRIPTS)


def _components(noun: str, inputs: list[Output], components: np.ndarray) -> list[Output]:
    """Each is named for the columns that weigh most in it."""
    outputs = []
    for number, weights in enumerate(components):
        heaviest = np.argsort(-np.abs(weights), kind="stable")[:_NAMED_LOADINGS]
        names = [inputs[at].label.removeprefix(_SCALED.format("")) for at in heaviest]
        listed = ", ".join(names) + ", …" * (len(inputs) > len(names))
        outputs.append(mixed(f"{noun}{number} ({listed})", "weighted_sum", inputs, *weights))
    return outputs


def _projected(block: Block, components: np.ndarray) -> list[Output]:
    dtype = np.result_type(block.floats()[0].dtype, components.dtype)
    return [replace(each, dtype=dtype) for each in block.outputs]


def _pca(step: Any, block: Block, _: Tracer) -> Block:
    outputs = _components("PC", _projected(block, step.components_), step.components_)
    outputs = _each(outputs, "add", -(step.mean_.reshape(1, -1) @ step.components_.T)[0])
    if step.whiten:
        scale = np.sqrt(step.explained_variance_)
        outputs = _each(outputs, "divide", np.maximum(scale, np.finfo(scale.dtype).eps))
    return Block(outputs, False, None)


def _truncated_svd(step: Any, block: Block, _: Tracer) -> Block:
    outputs = _components("SVD", _projected(block, step.components_), step.components_)
    return Block(outputs, False, None)


def _normalizer(step: Any, block: Block, _: Tracer) -> Block:
    inputs, order = block.floats(), {"l1": 1, "l2": 2, "max": np.inf}[step.norm]
    least = np.finfo(float).tiny if block.is_sparse else 10 * np.finfo(inputs[0].dtype).eps
    norm = mixed(f"{step.norm} norm", "norm", inputs, order, float(least))
    outputs = [mixed(f"{each.term} / {norm.label}", "ratio", [each, norm]) for each in inputs]
    return replace(block, outputs=outputs)


READERS: dict[str, Callable[[Any, Block, Tracer], Block | None]] = {
    "Binarizer": _binarizer,
    "FunctionTransformer": _function_transformer,
    "IncrementalPCA": _pca,
    "MaxAbsScaler": _max_abs_scaler,
    "MinMaxScaler": _min_max_scaler,
    "Normalizer": _normalizer,
    "PCA": _pca,
    "PolynomialFeatures": _polynomial_features,
    "PowerTransformer": _power_transformer,
    "QuantileTransformer": _quantile_transformer,
    "RobustScaler": _robust_scaler,
    "StandardScaler": _standard_scaler,
    "TruncatedSVD": _truncated_svd,
}
