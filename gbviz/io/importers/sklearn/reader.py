"""scikit-learn models: live estimators and skops files. Only their fitted arrays are read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import assemble
from gbviz.io.importers.library import (
    Answers,
    Library,
    constraint_signs,
    main_settings,
    unsupported,
)
from gbviz.io.importers.naming import default_names
from gbviz.io.importers.sklearn import skops
from gbviz.io.importers.sklearn.schema import LOSSES, own_name, refuse_unknown_attributes
from gbviz.io.importers.sklearn.search import histogram_search, tree_search
from gbviz.io.importers.sklearn.trees import (
    ORIGIN,
    TREE_CLASSES,
    category_levels,
    histogram_draft,
    members_of,
    predictors_of,
    tree_draft,
)
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine
from gbviz.model.tree import Trees
from gbviz.utils.errors import GbvizError


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    return _read_object(skops.decode(data), table)


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    kind = type(model).__name__
    family = next((name for name in map(own_name, type(model).__mro__) if name in _READERS), None)
    if family is None:
        raise GbvizError(
            f"gbviz opens scikit-learn's trees and ensembles of trees, not a {kind}. "
            "If it wraps one, pass that model with the columns that it was fitted to."
        )
    if not hasattr(model, "n_features_in_"):
        raise GbvizError(f"This {kind} is not fitted yet; call fit first.")
    if getattr(model, "n_outputs_", 1) > 1:
        raise unsupported("several targets at once")
    refuse_unknown_attributes(model)
    return _READERS[family](model)


def _ask(model: Any, table: pd.DataFrame) -> Answers:
    names = getattr(model, "feature_names_in_", None)
    X = table.to_numpy() if names is None else table.set_axis(names, axis=1)
    values = model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)
    if hasattr(model, "_predictors"):
        return Answers(_histogram_leaves(model, X), values)
    if category_levels(model):
        return Answers(model.apply(X), values)
    rows = np.asarray(X, np.float32)
    members = members_of(model)
    subsets = getattr(model, "estimators_features_", [slice(None)] * len(members))
    leaves = [
        member.tree_.apply(np.ascontiguousarray(rows[:, subset]))
        for member, subset in zip(members, subsets, strict=True)
    ]
    return Answers(np.column_stack(leaves), values)


def _histogram_leaves(model: Any, X: Any) -> np.ndarray:
    """It has no `apply`, so its own predictor runs on trees whose values are node numbers."""
    rows = model._preprocess_X(X, reset=False)
    known = model._bin_mapper.make_known_categories_bitsets()
    leaves = []
    for predictor in predictors_of(model):
        nodes = predictor.nodes.copy()
        nodes["value"] = np.arange(len(nodes))
        bitsets = predictor.binned_left_cat_bitsets, predictor.raw_left_cat_bitsets
        leaves.append(type(predictor)(nodes, *bitsets).predict(rows, *known, n_threads=1))
    return np.column_stack(leaves)


def _ensemble(model: Any, trees: Trees, **particulars: Any) -> Ensemble:
    """With the defaults of a plain average of trees."""
    names = getattr(model, "feature_names_in_", None)
    names = default_names(int(model.n_features_in_)) if names is None else names
    classes = tuple(np.asarray(getattr(model, "classes_", [])).tolist())
    if len(classes) == 1:
        raise GbvizError("The model has seen only one class, so there is nothing to show.")
    loss, levels = particulars.get("loss"), category_levels(model)
    fields: dict[str, Any] = {
        "features": tuple(
            Feature(str(name), Kind.CATEGORY, levels[index])
            if index in levels
            else Feature(str(name))
            for index, name in enumerate(names)
        ),
        "target": Target(classes=classes),
        "weights": np.ones(len(trees)),
        "outputs": np.arange(len(trees)) % particulars.get("trees_per_round", 1),
        "base": trees.nodes.values[trees.roots].mean(axis=0),
        "combine": Combine.MEAN,
        "loss": "log_loss" if classes else "squared_error",
        "constraints": _constraints(model, list(map(str, names))),
        "origin": replace(
            ORIGIN,
            description=type(model).__name__ + (f", {loss}" if loss else ""),
            settings=main_settings(vars(model)),
            search=(histogram_search if hasattr(model, "_predictors") else tree_search)(model),
        ),
    }
    return Ensemble(trees=trees, **(fields | particulars))


def _constraints(model: Any, names: list[str]) -> tuple[int, ...]:
    """With two classes they speak of the second, as ours do. Empty if they are unknown."""
    if hasattr(model, "monotonic_cst"):
        return constraint_signs(model.monotonic_cst, names)
    # Bagging and AdaBoost leave them to their trees, which may each number the features anew.
    is_constrained = getattr(members_of(model)[0], "monotonic_cst", None) is not None
    return () if is_constrained else (0,) * len(names)


def _trees(model: Any, n_classes: int = 0, repeats_rows: bool = False) -> Trees:
    draft = tree_draft(model, n_classes)
    return assemble(replace(draft, rows=None) if repeats_rows else draft)


def _n_classes(model: Any) -> int:
    return len(getattr(model, "classes_", ()))


def _averaged(method: str) -> Callable[[Any], Ensemble]:
    return lambda model: _ensemble(model, _trees(model, _n_classes(model)), method=method)


def _adaboost(model: Any) -> Ensemble:
    if getattr(model, "algorithm", "SAMME") not in ("SAMME", "deprecated"):
        raise unsupported(f"AdaBoost's {model.algorithm}")
    n_classes = _n_classes(model)
    trees = _trees(model, n_classes, repeats_rows=not n_classes)
    weights, first_guess = model.estimator_weights_[: len(trees)], trees.nodes.values[0]
    ensemble = _ensemble(model, trees, method="adaboost", weights=weights, base=first_guess)
    if not n_classes:
        return replace(ensemble, combine=Combine.MEDIAN)
    scale = n_classes / (n_classes - 1) ** 2  # turns shares of the vote into its probabilities
    return replace(ensemble, combine=Combine.VOTE, link="softmax", link_scale=scale)


def _boosted(model: Any, trees: Trees, base: np.ndarray, **particulars: Any) -> Ensemble:
    if not isinstance(model.loss, str):
        raise unsupported(f"the custom loss {type(model.loss).__name__}")
    if model.loss not in LOSSES:
        raise unsupported(f"scikit-learn's loss {model.loss!r}")
    if _n_classes(model):
        link = "softmax" if len(base) > 1 else "logistic"
    else:
        link = "exp" if model.loss in ("poisson", "gamma") else "identity"
    return _ensemble(
        model,
        trees,
        base=base,
        trees_per_round=len(base),
        combine=Combine.SUM,
        link=link,
        loss=model.loss,
        **particulars,
    )


def _gradient_boosting(model: Any) -> Ensemble:
    trees, scale = _trees(model), 2.0 if model.loss == "exponential" else 1.0
    return _boosted(
        model,
        trees,
        _initial_guess(model) / scale,
        weights=np.full(len(trees), model.learning_rate),
        link_scale=scale,
        loss_parameter=float(model.alpha) if model.loss in ("huber", "quantile") else None,
    )


def _initial_guess(model: Any) -> np.ndarray:
    start, kind = model.init_, own_name(type(model.init_))
    if start == "zero":
        return np.zeros(len(model.estimators_[0]))
    if kind == "DummyRegressor":
        return np.ravel(start.constant_).astype(np.float64)
    if kind != "DummyClassifier" or start.strategy != "prior":
        raise unsupported(f"an initial guess by {type(start).__name__}")
    tiny = np.finfo(np.float64).eps
    logs = np.log(np.clip(start.class_prior_, tiny, 1 - tiny))
    return np.diff(logs) if len(logs) == 2 else logs - logs.mean()


def _histogram_boosting(model: Any) -> Ensemble:
    parameter = float(model.quantile) if model.loss == "quantile" else None
    base, trees = np.ravel(model._baseline_prediction), assemble(histogram_draft(model))
    ensemble = _boosted(model, trees, base, loss_parameter=parameter)
    assert ensemble.origin is not None
    return replace(ensemble, origin=replace(ensemble.origin, float32=False, second_order_gain=True))


_FAMILIES: dict[str, Callable[[Any], Ensemble]] = {
    "GradientBoosting": _gradient_boosting,
    "HistGradientBoosting": _histogram_boosting,
    "RandomForest": _averaged("random_forest"),
    "ExtraTrees": _averaged("extra_trees"),
    "Bagging": _averaged("bagging"),
    "AdaBoost": _adaboost,
}
_READERS = dict.fromkeys(TREE_CLASSES, _averaged("bagging")) | {
    family + task: read
    for family, read in _FAMILIES.items()
    for task in ("Regressor", "Classifier")
}

# A zip file whose first entry is one of skops's numbered arrays, some bytes, or its schema.
_SIGNATURE = rb"PK\x03\x04.{26}(\d+\.np[yz]|[-\da-f]{36}\.bin|schema\.json)"
LIBRARY = Library("scikit-learn", "sklearn", _SIGNATURE, _read_file, _read_object, _ask)
