"""XGBoost models: JSON and binary JSON files, boosters, and their scikit-learn wrappers."""

import json
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.annotation import KEY, annotated, read_annotation
from gbviz.io.importers.assembly import Draft, assemble, joined, one_tree_per_output
from gbviz.io.importers.library import (
    Answers,
    Library,
    Objective,
    class_names,
    constraint_signs,
    main_settings,
    unsupported,
)
from gbviz.io.importers.xgboost import ubjson
from gbviz.io.importers.xgboost.features import read_features
from gbviz.io.importers.xgboost.schema import (
    OBJECTIVES,
    ORIGIN,
    Json,
    refuse_unknown_parts,
    tree_model,
)
from gbviz.io.importers.xgboost.search import read_search, with_config
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import exact_thresholds
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError

_BINARY = rb"\{L\x00{7}.learner"


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    document = ubjson.decode(data) if re.match(_BINARY, data) else json.loads(data)
    wrapper = document["learner"]["attributes"].get("scikit_learn")
    count = len(tree_model(document["learner"]).get("trees", ()))
    annotation = read_annotation(document["learner"]["attributes"].get(KEY), count)
    if annotation is None:
        return _convert(document, table, "Booster", wrapper and json.loads(wrapper))
    return annotated(_convert(document, table, "Booster", None, is_exported=True), annotation)


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    wrapper = None
    if "XGBModel" in class_names(model):
        kind = "classifier" if "XGBClassifier" in class_names(model) else "regressor"
        wrapper = {"_estimator_type": kind, "missing": model.missing}
    document = ubjson.decode(_booster(model).save_raw("ubj"))
    ensemble = _convert(document, table, type(model).__name__, wrapper)
    assert ensemble.origin is not None
    # Only a wrapper knows them: a booster that was loaded from a file reports the defaults.
    given = {k: v for k, v in vars(model).items() if wrapper and v is not None}
    settings = main_settings(dict(ensemble.origin.settings) | given)
    config, names = _booster(model).save_config(), [each.name for each in ensemble.features]
    was_fitted_here = getattr(model, "base_score", 0) is None  # loading sets it
    search = with_config(ensemble.origin.search, config, was_fitted_here, names)
    origin = replace(ensemble.origin, settings=settings, search=search)
    return replace(
        ensemble, origin=origin, constraints=_constraints(config, was_fitted_here, names)
    )


def _constraints(config: str, was_fitted_here: bool, names: list[str]) -> tuple[int, ...]:
    """Empty if they are unknown, since a model that was loaded from a file has forgotten them."""
    found = re.search(r'"monotone_constraints":\s*"([^"]*)"', config)
    signs = constraint_signs(found and found[1], names)
    return signs if any(signs) or was_fitted_here else ()


def _booster(model: Any) -> Any:
    return model if "Booster" in class_names(model) else model.get_booster()


def _ask(model: Any, X: Any) -> Answers:
    """X may be a sparse matrix too, whose absent cells XGBoost takes as missing."""
    names = _booster(model).feature_names
    if isinstance(X, pd.DataFrame):
        X = X.to_numpy(np.float64) if names is None else X.set_axis(names, axis=1)
    if "XGBModel" in class_names(model):
        leaves, margins = model.apply(X), model.predict(X, output_margin=True)
    else:
        import xgboost

        rows = xgboost.DMatrix(
            X, feature_names=names, feature_types=model.feature_types, enable_categorical=True
        )
        leaves = model.predict(rows, pred_leaf=True)
        margins = model.predict(rows, output_margin=True)
    return Answers(leaves, margins, raw=True, precision=np.float32)


def _convert(
    document: Json,
    table: pd.DataFrame | None,
    kind: str,
    wrapper: Json | None,
    is_exported: bool = False,
) -> Ensemble:
    """`wrapper` holds what a scikit-learn wrapper adds to its booster, as XGBoost 1 saves it."""
    is_wrapped, wrapper = wrapper is not None, wrapper or {}
    refuse_unknown_parts(document, wrapper)
    learner = document["learner"]
    model, shape = tree_model(learner), learner["learner_model_param"]
    name = learner["objective"]["name"]
    if int(shape.get("num_target", 1)) > 1:
        raise unsupported("several targets at once")
    if not model["trees"]:
        raise GbvizError("The model has no trees yet; train it first.")
    count, objective = len(model["trees"]), _objective(name, wrapper)
    require(count == int(model["gbtree_model_param"]["num_trees"]), "some of its trees are missing")

    draft, missing = _draft(model["trees"]), wrapper.get("missing")
    if name == "survival:cox":  # once risks are far apart, rounding can leave its sums below 0
        draft.cover = np.maximum(draft.cover, 0)
    features, coded = read_features(document, draft, table, np.nan if missing is None else missing)
    trees = one_tree_per_output(assemble(draft))
    n_outputs, width = max(int(shape["num_class"]), 1), len(trees) // count
    require(n_outputs <= len(trees), "it has more classes than trees")
    if n_outputs > 1 and objective.link != "softmax" and not is_exported:
        raise unsupported(f"several classes under the objective {name!r}")
    outer = learner["gradient_booster"]  # it holds dart's weights until 3.4
    ones = None if outer["name"] == "dart" else np.ones(count)
    weights = model.get("weight_drop", outer.get("weight_drop", ones))
    require(weights is not None and len(weights) == count, "its trees lack their weights")
    ends = _iteration_ends(learner, wrapper, n_outputs // width)
    per_round, best = math.gcd(*ends), learner["attributes"].get("best_iteration")
    stop = None
    if is_wrapped and best is not None:
        require(int(best) >= 0, "its best round is negative")
        stop = ends[min(int(best), len(ends) - 1)] // per_round
    labels = tuple(wrapper.get("classes_", ()))
    require(all(isinstance(label, str | int | float) for label in labels), "a class has no name")
    classes = labels if len(labels) == max(n_outputs, 2) else tuple(range(max(n_outputs, 2)))
    recorded = wrapper.get("monotone_constraints")
    positive = float(learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1))
    settings = main_settings(
        {} if positive == 1 or not objective.classes else {"scale_pos_weight": positive}
    )
    return Ensemble(
        features,
        Target(classes=classes if objective.classes else ()),
        trees,
        weights=np.repeat(np.asarray(weights, np.float32), width),
        outputs=np.add.outer(np.asarray(model["tree_info"], np.int32), np.arange(width)).ravel(),
        base=np.broadcast_to(_base_margin(document), n_outputs),
        trees_per_round=per_round * width,
        link=objective.link,
        loss=objective.loss or name,
        loss_parameter=_loss_parameter(learner["objective"], objective.parameter),
        constraints=constraint_signs(recorded, [f.name for f in features]) if recorded else (),
        origin=replace(
            ORIGIN,
            description=f"{kind}, {name}",
            default_stage=stop,
            coded=coded,
            settings=settings,
            search=read_search(document),
        ),
    )


def _objective(name: str, wrapper: Json) -> Objective:
    kind = wrapper.get("_estimator_type") or wrapper.get("type", "")  # the latter before 1.4
    if OBJECTIVES[name].classes or not kind.lower().endswith("classifier"):
        return OBJECTIVES[name]
    if name != "reg:logistic":
        raise unsupported(f"class probabilities under the objective {name!r}")
    return OBJECTIVES["binary:logistic"]


def _iteration_ends(learner: Json, wrapper: Json, n_groups: int) -> list[int]:
    """How many trees there are after each of XGBoost's iterations."""
    model, attributes = tree_model(learner), learner["attributes"]
    count, groups = len(model["trees"]), list(model["tree_info"])
    if "iteration_indptr" in model:
        ends = list(map(int, model["iteration_indptr"][1:]))
        require(
            ends == sorted(ends) and ends[0] >= 0 and ends[-1] == count, "its rounds lack trees"
        )
        return ends
    # Before 1.6, num_parallel_tree is not saved with the trees. These traces of it may be.
    if "num_parallel_tree" in model["gbtree_model_param"]:
        parallel = int(model["gbtree_model_param"]["num_parallel_tree"])
    elif n_groups > 1:
        parallel = groups.index(1)
    elif "best_ntree_limit" in attributes:
        parallel = int(attributes["best_ntree_limit"]) // (int(attributes["best_iteration"]) + 1)
    elif wrapper.get("type", "").startswith("XGBRF"):
        parallel = wrapper["n_estimators"]
    else:
        parallel = wrapper.get("num_parallel_tree") or 1
    require(parallel > 0, "its rounds lack trees")
    return [*range(n_groups * parallel, count, n_groups * parallel), count]


def _numbers(text: str) -> np.ndarray:
    """One number, or several in brackets."""
    return np.array(text.strip("[]()").split(","), np.float32)


def _loss_parameter(objective: Json, name: str | None) -> float | None:
    groups = (group for group in objective.values() if isinstance(group, dict) and name in group)
    return next((float(str(_numbers(group[name])[0])) for group in groups), None)


def _base_margin(document: Json) -> np.ndarray:
    learner = document["learner"]
    score, name = (
        _numbers(learner["learner_model_param"]["base_score"]),
        learner["objective"]["name"],
    )
    link = OBJECTIVES[name].link
    is_margin = name == "binary:logitraw" and list(document["version"]) >= [1, 3, 1]
    if link == "logistic" and not is_margin:
        return -np.log(1 / score - 1)  # in float32, as XGBoost does
    return np.log(score) if link == "exp" else score


def _draft(trees: list[Json]) -> Draft:
    left = joined(trees, "left_children", np.int64)
    conditions = values = joined(trees, "split_conditions", np.float32)
    width, *others = {max(int(tree["tree_param"]["size_leaf_vector"]), 1) for tree in trees}
    if others:
        raise unsupported("a mix of vector leaves and plain ones")
    if width > 1:
        if "leaf_weights" not in trees[0]:
            raise unsupported("vector leaves saved before XGBoost 3.2")
        # Each leaf's right child is its row in the tree's table of leaf vectors.
        tables = [np.reshape(tree["leaf_weights"], (-1, width)) for tree in trees]
        values = np.concatenate(
            [
                vectors[np.where(np.less(tree["left_children"], 0), tree["right_children"], 0)]
                for tree, vectors in zip(trees, tables, strict=True)
            ],
            dtype=np.float32,
        )
    sizes = np.array([int(tree["tree_param"]["num_nodes"]) for tree in trees])
    return Draft(
        sizes,
        left,
        joined(trees, "right_children", np.int64),
        joined(trees, "split_indices", np.int64),
        exact_thresholds(ORIGIN, conditions),
        joined(trees, "default_left", np.bool_),
        values,
        cover=joined(trees, "sum_hessian", np.float32),
        gain=joined(trees, "loss_changes", np.float32),
    )


LIBRARY = Library(
    "XGBoost", "xgboost", _BINARY + rb'|\s*\{.*"learner"\s*:', _read_file, _read_object, _ask
)
