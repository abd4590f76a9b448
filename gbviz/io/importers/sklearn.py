"""scikit-learn models: live estimators and skops files. Only their fitted arrays are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft, assemble
from gbviz.io.importers.library import Answers, Library, class_names, unsupported
from gbviz.io.importers.naming import default_names, level_names
from gbviz.model.ensemble import Combine, Ensemble, Origin
from gbviz.model.errors import GbvizError
from gbviz.model.features import Feature, Kind
from gbviz.model.target import Target
from gbviz.model.thresholds import exact_thresholds
from gbviz.model.tree import Trees
from gbviz.model.validation import require

_ORIGIN = Origin("scikit-learn", float32=True)
# What the supported estimators hold beyond the types that skops trusts by itself.
_TRUSTED = [
    "functools.partial",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
]


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    try:
        import skops.io
    except ImportError as error:
        raise GbvizError("Opening a skops file needs skops: pip install 'gbviz[skops]'") from error
    if unknown := sorted(set(skops.io.get_untrusted_types(data=data)).difference(_TRUSTED)):
        raise GbvizError(f"The skops file holds a type that gbviz does not load: {unknown[0]}.")
    return _read_object(skops.io.loads(data, trusted=_TRUSTED), table)


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    kind = type(model).__name__
    family = next((name for name in _FAMILIES if name in class_names(model)), None)
    if family is None:
        raise GbvizError(
            f"gbviz opens trees and ensembles of trees, not a {kind}. "
            "If it wraps one, pass that model with the columns that it was fitted to."
        )
    if not hasattr(model, "n_features_in_"):
        raise GbvizError(f"This {kind} is not fitted yet; call fit first.")
    if getattr(model, "n_outputs_", 1) > 1:
        raise unsupported("several targets at once")
    return _FAMILIES[family](model)


def _ask(model: Any, table: pd.DataFrame) -> Answers:
    names = getattr(model, "feature_names_in_", None)
    X = table.to_numpy() if names is None else table.set_axis(names, axis=1)
    values = model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)
    if hasattr(model, "_predictors"):
        return Answers(_histogram_leaves(model, X), values)
    rows = np.asarray(X, np.float32)
    members = _members(model)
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
    for predictor in _predictors(model):
        nodes = predictor.nodes.copy()
        nodes["value"] = np.arange(len(nodes))
        bitsets = predictor.binned_left_cat_bitsets, predictor.raw_left_cat_bitsets
        leaves.append(type(predictor)(nodes, *bitsets).predict(rows, *known, n_threads=1))
    return np.column_stack(leaves)


def _predictors(model: Any) -> list[Any]:
    return [predictor for one_round in model._predictors for predictor in one_round]


def _members(model: Any) -> list[Any]:
    members = getattr(model, "estimators_", [model])
    return list(members.ravel() if isinstance(members, np.ndarray) else members)


def _ensemble(model: Any, trees: Trees, **particulars: Any) -> Ensemble:
    """With the defaults of a plain average of trees."""
    names = getattr(model, "feature_names_in_", None)
    names = default_names(int(model.n_features_in_)) if names is None else names
    classes = tuple(np.asarray(getattr(model, "classes_", [])).tolist())
    if len(classes) == 1:
        raise GbvizError("The model has seen only one class, so there is nothing to show.")
    loss = particulars.get("loss")
    fields: dict[str, Any] = {
        "features": tuple(Feature(str(name)) for name in names),
        "target": Target(classes=classes),
        "weights": np.ones(len(trees)),
        "outputs": np.arange(len(trees)) % particulars.get("trees_per_round", 1),
        "base": trees.nodes.values[trees.roots].mean(axis=0),
        "combine": Combine.MEAN,
        "loss": "log_loss" if classes else "squared_error",
        "origin": replace(
            _ORIGIN, description=type(model).__name__ + (f", {loss}" if loss else "")
        ),
    }
    return Ensemble(trees=trees, **(fields | particulars))


def _trees(model: Any, n_classes: int = 0, repeats_rows: bool = False) -> Trees:
    members = _members(model)
    for member in members:
        if "BaseDecisionTree" not in class_names(member):
            raise unsupported(f"an ensemble of {type(member).__name__}")
        # scikit-learn takes the count on trust, and would read past the end of its nodes.
        require(0 < member.tree_.node_count <= member.tree_.capacity, "a tree lacks nodes")
    states = [member.tree_.__getstate__() for member in members]
    sizes = np.array([len(state["nodes"]) for state in states])

    def column(name: str) -> np.ndarray:
        return np.concatenate([state["nodes"][name] for state in states])

    feature, values = column("feature"), np.zeros((sizes.sum(), max(n_classes, 1)))
    roots = np.cumsum(sizes) - sizes
    for index, (root, size) in enumerate(zip(roots, sizes, strict=True)):
        # A bagged tree may have met only some of the classes and features.
        answers = states[index]["values"][:, 0]
        seen = members[index].classes_.astype(int) if answers.shape[1] < n_classes else slice(None)
        values[root : root + size, seen] = answers
        if hasattr(model, "estimators_features_"):
            own = feature[root : root + size]
            own[own >= 0] = model.estimators_features_[index][own[own >= 0]]
    if n_classes:
        values /= values.sum(axis=1, keepdims=True)
    left, right, cover = map(column, ("left_child", "right_child", "weighted_n_node_samples"))
    error, offset = cover * column("impurity"), np.repeat(roots, sizes)
    gain = error - error.take(offset + left, mode="clip") - error.take(offset + right, mode="clip")
    threshold = exact_thresholds(_ORIGIN, column("threshold"))
    rows = None if repeats_rows else column("n_node_samples")
    rules = feature, threshold, column("missing_go_to_left")
    return assemble(Draft(sizes, left, right, *rules, values, cover, gain, rows))


def _n_classes(model: Any) -> int:
    return len(getattr(model, "classes_", ()))


def _averaged(method: str) -> Callable[[Any], Ensemble]:
    return lambda model: _ensemble(model, _trees(model, _n_classes(model)), method=method)


def _adaboost(model: Any) -> Ensemble:
    if getattr(model, "algorithm", "SAMME") == "SAMME.R":
        raise unsupported("AdaBoost's SAMME.R")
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
    start, kind = model.init_, type(model.init_).__name__
    if start == "zero":
        return np.zeros(model.estimators_.shape[1])
    if kind == "DummyRegressor":
        return np.ravel(start.constant_).astype(np.float64)
    if kind != "DummyClassifier" or start.strategy != "prior":
        raise unsupported(f"an initial guess by {kind}")
    tiny = np.finfo(np.float64).eps
    logs = np.log(np.clip(start.class_prior_, tiny, 1 - tiny))
    return np.diff(logs) if len(logs) == 2 else logs - logs.mean()


def _histogram_boosting(model: Any) -> Ensemble:
    predictors = _predictors(model)
    nodes = np.concatenate([predictor.nodes for predictor in predictors])
    order, levels = _histogram_columns(model)
    draft = Draft(
        np.array([len(predictor.nodes) for predictor in predictors]),
        np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
        nodes["right"].astype(np.int64),
        order[nodes["feature_idx"]],
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["value"],
        cover=nodes["count"],
        gain=nodes["gain"],
        rows=nodes["count"],
    )
    owner = np.repeat(np.arange(len(predictors)), draft.sizes)
    for node in np.flatnonzero(nodes["is_categorical"] & (draft.left >= 0)).tolist():
        words = predictors[owner[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        codes = np.arange(len(levels[draft.feature[node]]))
        draft.split_by_category(node, (words[codes // 32] >> (codes % 32)) & 1 > 0)
    parameter = float(model.quantile) if model.loss == "quantile" else None
    base = np.ravel(model._baseline_prediction)
    ensemble = _boosted(model, assemble(draft), base, loss_parameter=parameter)
    features = (
        Feature(feature.name, Kind.CATEGORY, levels[index]) if index in levels else feature
        for index, feature in enumerate(ensemble.features)
    )
    origin = ensemble.origin and replace(ensemble.origin, float32=False)
    return replace(ensemble, features=tuple(features), origin=origin)


def _histogram_columns(model: Any) -> tuple[np.ndarray, dict[int, tuple[str, ...]]]:
    """The user's column behind each of its own, which put categories first, and their names."""
    if model.is_categorical_ is None:
        return np.arange(len(default_names(int(model.n_features_in_)))), {}
    order = np.argsort(~model.is_categorical_, kind="stable")
    found: Sequence[np.ndarray] = model._preprocessor.named_transformers_["encoder"].categories_
    names = [level_names(level for level in levels if not pd.isna(level)) for levels in found]
    return order, dict(zip(order[: len(names)].tolist(), names, strict=True))


_FAMILIES: dict[str, Callable[[Any], Ensemble]] = {
    "BaseGradientBoosting": _gradient_boosting,
    "BaseHistGradientBoosting": _histogram_boosting,
    "RandomForestRegressor": _averaged("random_forest"),
    "RandomForestClassifier": _averaged("random_forest"),
    "ExtraTreesRegressor": _averaged("extra_trees"),
    "ExtraTreesClassifier": _averaged("extra_trees"),
    "BaggingRegressor": _averaged("bagging"),
    "BaggingClassifier": _averaged("bagging"),
    "BaseDecisionTree": _averaged("bagging"),
    "BaseWeightBoosting": _adaboost,
}

# A zip file whose first entry is one of skops's numbered arrays, or its schema.
_SIGNATURE = rb"PK\x03\x04.{26}(\d+\.np[yz]|schema\.json)"
LIBRARY = Library("scikit-learn", "sklearn", _SIGNATURE, _read_file, _read_object, _ask)
