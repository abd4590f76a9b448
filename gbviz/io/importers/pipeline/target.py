"""Undoing what a `TransformedTargetRegressor` does to the target."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gbviz.io.importers.library import unsupported
from gbviz.io.importers.pipeline.wrappers import Step, numpy_name
from gbviz.io.importers.sklearn.schema import own_name
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.model.data.target_transforms import (
    TARGET_TRANSFORMS,
    can_transform_target,
    with_target_transform,
)
from gbviz.model.ensemble import Ensemble

type Affine = tuple[float, float]  # the factor and the shift that lead back to the target

_INVERSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.exp,
    "log1p": np.expm1,
    "log10": lambda raw: 10**raw,
    "sqrt": np.square,
}
_TRIED = np.concatenate([np.linspace(-30, 30, 241), np.geomspace(1e-6, 200, 60)])[:, None]
_SIGN_LOSSES = ("absolute_error", "quantile")  # whose gradients have no unit


def with_target_restored(model: Ensemble, steps: list[Step]) -> Ensemble:
    """The model, predicting in the target's own units."""
    for step in reversed(steps):
        change = _change(step.transformer)
        if change == (1, 0):
            continue
        what = f"{step}, which transforms the target,"
        if change is None:
            raise unsupported(what)
        if not can_transform_target(model):
            raise unsupported(f"{what} on top of another transform or link,")
        if not isinstance(change, str):
            model = _rescaled(model, *change)
            continue
        model = with_target_transform(model, change)
        if change == "sqrt":  # the pipeline squares a negative score like any other
            model = replace(model, link="unsigned_square")
    return model


def _change(step: Any) -> str | Affine | None:
    """A key of `TARGET_TRANSFORMS`, or a change of units; None for anything else."""
    kind = own_name(type(step))
    if kind == "StandardScaler":
        return _first(step.scale_, 1), _first(step.mean_ if step.with_mean else None, 0)
    if kind == "RobustScaler":
        return _first(step.scale_, 1), _first(step.center_, 0)
    if kind == "MaxAbsScaler":
        return _first(step.scale_, 1), 0
    if kind == "MinMaxScaler":
        return 1 / float(step.scale_[0]), -float(step.min_[0]) / float(step.scale_[0])
    if kind != "FunctionTransformer":
        return None
    if step.func is None and step.inverse_func is None:
        return 1, 0
    return _named(step) if isinstance(step, StandIn) else _tried(step)


def _first(numbers: Any, default: float) -> float:
    return default if numbers is None else float(numbers[0])


def _named(step: Any) -> str | None:
    name, inverse = numpy_name(step.func), step.inverse_func
    if name not in _INVERSES or step.kw_args or step.inv_kw_args:
        return None
    if name == "log10":  # numpy has no inverse for it
        kind = type(inverse)
        return name if kind.__name__ == "exp10" and kind.__module__.startswith("scipy") else None
    return name if numpy_name(inverse) == numpy_name(_INVERSES[name]) else None


def _tried(step: Any) -> str | Affine | None:
    """A live function, which may be a lambda, is known by its answers."""

    def gives(method: Any, given: np.ndarray, expected: np.ndarray) -> bool:
        return np.allclose(
            method(given.copy()), expected, 1e-12, 1e-14 * np.abs(expected[0]) + 1e-15
        )

    for name, inverse in _INVERSES.items():
        if gives(step.inverse_transform, _TRIED, inverse(_TRIED)):
            y = np.geomspace(1, 1e9, 50)[:, None]
            return name if gives(step.transform, y, TARGET_TRANSFORMS[name].function(y)) else None
    shift, far = np.ravel(step.inverse_transform(np.array([[0.0], [2.0**40]])))
    factor, wide = (far - shift) / 2.0**40, np.vstack([_TRIED, 1e9 * _TRIED])
    is_affine = factor > 0 and gives(step.inverse_transform, wide, factor * wide + shift)
    return (float(factor), float(shift)) if is_affine else None


def _rescaled(model: Ensemble, factor: float, shift: float) -> Ensemble:
    """As if it had been fitted to factor × target + shift."""
    if model.offset is not None:
        raise unsupported("a model with an offset under a scaled target")
    nodes = model.trees.nodes
    values = factor * nodes.values + (0 if model.is_additive else shift)
    gain = nodes.gain * (1 if model.loss in _SIGN_LOSSES else factor**2)
    trees = replace(model.trees, nodes=replace(nodes, values=values, gain=gain))
    assert model.origin is not None
    search = model.origin.search
    if model.loss == "squared_error":
        powers = {"l1": 1, "max_step": 1, "min_gain": 2}  # of the target's unit
        known = {name: power for name, power in powers.items() if getattr(search, name)}
        search = replace(search, **{n: getattr(search, n) * factor**p for n, p in known.items()})
    elif model.loss not in _SIGN_LOSSES:
        search = replace(search, obstacle=search.obstacle or "its loss was that of a scaled target")
    origin = replace(model.origin, search=search)
    return replace(model, trees=trees, base=factor * model.base + shift, origin=origin)
