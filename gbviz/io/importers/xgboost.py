"""XGBoost models: JSON and binary JSON files, boosters, and their scikit-learn wrappers."""

import json
import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers import ubjson
from gbviz.io.importers.assembly import Draft, assemble, joined, one_tree_per_output
from gbviz.io.importers.library import Answers, Library, Objective, class_names, unsupported
from gbviz.io.importers.naming import data_columns, default_names, level_names
from gbviz.model.ensemble import Ensemble, Origin
from gbviz.model.errors import GbvizError
from gbviz.model.features import OTHER, Feature, Kind, require_codes, sorted_levels
from gbviz.model.target import Target
from gbviz.model.thresholds import exact_thresholds
from gbviz.model.validation import require

_ORIGIN = Origin("XGBoost", strict=True, float32=True)
_BINARY = rb"\{L\x00{7}.learner"
_OBJECTIVES = {
    "reg:squarederror": Objective(loss="squared_error"),
    "reg:linear": Objective(loss="squared_error"),
    "reg:absoluteerror": Objective(loss="absolute_error"),
    "reg:quantileerror": Objective(loss="quantile", parameter="quantile_alpha"),
    "reg:squaredlogerror": Objective(),
    "reg:pseudohubererror": Objective(),
    "reg:logistic": Objective("logistic"),
    "reg:gamma": Objective("exp", "gamma"),
    "reg:tweedie": Objective("exp", "tweedie", parameter="tweedie_variance_power"),
    "count:poisson": Objective("exp", "poisson"),
    "survival:cox": Objective("exp"),
    "survival:aft": Objective("exp"),
    "binary:logistic": Objective("logistic", "log_loss", classes=True),
    "binary:logitraw": Objective("logistic", "log_loss", classes=True),
    "binary:hinge": Objective("step", classes=True),
    "multi:softprob": Objective("softmax", "log_loss", classes=True),
    "multi:softmax": Objective("softmax", "log_loss", classes=True),
    "rank:ndcg": Objective(),
    "rank:map": Objective(),
    "rank:pairwise": Objective(),
}


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    learner = (ubjson.decode(data) if re.match(_BINARY, data) else json.loads(data))["learner"]
    return _convert(learner, table, "Booster", wrapped="scikit_learn" in learner["attributes"])


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    wrapped = "XGBModel" in class_names(model)
    learner = ubjson.decode(_booster(model).save_raw("ubj"))["learner"]
    missing = model.missing if wrapped and model.missing is not None else np.nan
    return _convert(learner, table, type(model).__name__, wrapped, missing)


def _booster(model: Any) -> Any:
    return model if "Booster" in class_names(model) else model.get_booster()


def _ask(model: Any, table: pd.DataFrame) -> Answers:
    names = _booster(model).feature_names
    X = table.to_numpy(np.float64) if names is None else table.set_axis(names, axis=1)
    if "XGBModel" in class_names(model):
        leaves, margins = model.apply(X), model.predict(X, output_margin=True)
    else:
        import xgboost

        rows = xgboost.DMatrix(X, feature_types=model.feature_types, enable_categorical=True)
        leaves = model.predict(rows, pred_leaf=True)
        margins = model.predict(rows, output_margin=True)
    return Answers(leaves, margins, raw=True, precision=np.float32)


def _convert(
    learner: dict[str, Any],
    table: pd.DataFrame | None,
    kind: str,
    wrapped: bool,
    missing: float = np.nan,
) -> Ensemble:
    booster, shape = learner["gradient_booster"], learner["learner_model_param"]
    name = learner["objective"]["name"]
    if booster["name"] not in ("gbtree", "dart"):
        raise unsupported(f"XGBoost's {booster['name']} booster")
    if name not in _OBJECTIVES:
        raise unsupported(f"XGBoost's objective {name!r}")
    if int(shape.get("num_target", 1)) > 1:
        raise unsupported("several targets at once")
    objective, model = _OBJECTIVES[name], booster.get("gbtree", booster)["model"]
    if not model["trees"]:
        raise GbvizError("The model has no trees yet; train it first.")

    draft = _draft(model["trees"])
    features = _read_categories(learner, model, draft, table, missing)
    trees = one_tree_per_output(assemble(draft))
    n_outputs, width = max(int(shape["num_class"]), 1), len(trees) // len(model["trees"])
    require(n_outputs <= len(trees), "it has more classes than trees")
    if n_outputs > 1 and objective.link != "softmax":
        raise unsupported(f"several classes under the objective {name!r}")
    weights = np.asarray(booster.get("weight_drop", np.ones(len(model["trees"]))), np.float32)
    parallel = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    best = learner["attributes"].get("best_iteration")
    stop = None if best is None or not wrapped else int(best) + 1
    return Ensemble(
        features,
        Target(classes=tuple(range(max(n_outputs, 2))) if objective.classes else ()),
        trees,
        weights=np.repeat(weights, width),
        outputs=np.add.outer(np.asarray(model["tree_info"], np.int32), np.arange(width)).ravel(),
        base=np.broadcast_to(_base_margin(shape["base_score"], name), n_outputs),
        trees_per_round=n_outputs * parallel,
        link=objective.link,
        loss=objective.loss or name,
        loss_parameter=_loss_parameter(learner["objective"], objective.parameter),
        origin=replace(_ORIGIN, description=f"{kind}, {name}", default_stage=stop),
    )


def _numbers(text: str) -> np.ndarray:
    """One number, or several in brackets."""
    return np.array(text.strip("[]()").split(","), np.float32)


def _loss_parameter(objective: dict[str, Any], name: str | None) -> float | None:
    groups = (group for group in objective.values() if isinstance(group, dict) and name in group)
    return next((float(str(_numbers(group[name])[0])) for group in groups), None)


def _base_margin(text: str, objective: str) -> np.ndarray:
    score, link = _numbers(text), _OBJECTIVES[objective].link
    if link == "logistic" and objective != "binary:logitraw":
        return -np.log(1 / score - 1)  # in float32, as XGBoost does
    return np.log(score) if link == "exp" else score


def _draft(trees: list[dict[str, Any]]) -> Draft:
    left = joined(trees, "left_children", np.int64)
    conditions = values = joined(trees, "split_conditions", np.float32)
    if (width := int(trees[0]["tree_param"]["size_leaf_vector"])) > 1:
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
        exact_thresholds(_ORIGIN, conditions),
        joined(trees, "default_left", np.bool_),
        values,
        cover=joined(trees, "sum_hessian", np.float32),
        gain=joined(trees, "loss_changes", np.float32),
    )


def _read_categories(
    learner: dict[str, Any],
    model: dict[str, Any],
    draft: Draft,
    table: pd.DataFrame | None,
    missing: float,
) -> tuple[Feature, ...]:
    """Describe the features, and enter the splits by category in `draft`."""
    count = int(learner["learner_model_param"]["num_feature"])
    names = list(map(str, learner.get("feature_names", []))) or default_names(count)
    require(len(names) == count, "its feature names do not match its features")
    missing_range = None if np.isnan(missing) else _rounding_to(missing)
    features = [Feature(name, missing_range=missing_range) for name in names]
    listed = _listed_codes(model["trees"], draft)
    columns, stored = data_columns(names, table), model.get("cats", {}).get("enc", [])
    declared = {index for index, kind in enumerate(learner.get("feature_types", [])) if kind == "c"}
    for index in sorted(declared | listed.keys()):
        name, column, splits = names[index], columns.get(index), listed.get(index, {})
        if len(stored) and len(stored[index]["values"]) and not _are_codes(column, stored[index]):
            levels = _stored_levels(name, stored[index], column)
            codes = np.arange(len(levels))
        else:
            like_missing = all(draft.missing_left[node] for node in splits)
            levels, codes = _unstored_levels(name, column, list(splits.values()))
            if not like_missing:  # a code that a split does not list goes left
                levels, codes = (*levels, OTHER), np.append(codes, np.inf)
        features[index] = Feature(name, Kind.CATEGORY, levels)
        for node, going_right in splits.items():
            goes_left = ~np.isin(codes, going_right)
            draft.split_by_category(
                node, np.where(codes == missing, draft.missing_left[node], goes_left)
            )
    return tuple(features)


def _rounding_to(value: float) -> tuple[float, float]:
    """The range of float64 values that are the same as `value` in float32."""
    number = np.array([value], np.float32)
    low = np.nextafter(exact_thresholds(_ORIGIN, number), np.inf)
    high = exact_thresholds(replace(_ORIGIN, strict=False), number)
    return float(low[0] if value > -np.inf else value), float(high[0])


def _listed_codes(trees: list[dict[str, Any]], draft: Draft) -> dict[int, dict[int, np.ndarray]]:
    """The category codes that go right, by feature and node."""
    listed: dict[int, dict[int, np.ndarray]] = {}
    root = 0
    for tree, n_nodes in zip(trees, draft.sizes.tolist(), strict=True):
        codes = np.asarray(tree.get("categories", []), np.int64)
        spans = (tree.get(f"categories_{part}", []) for part in ("nodes", "segments", "sizes"))
        for node, start, size in zip(*(map(int, span) for span in spans), strict=True):
            require(
                0 <= node < n_nodes and 0 <= start <= start + size <= len(codes),
                "a split's categories are cut short",
            )
            if draft.left[root + node] >= 0:
                by_node = listed.setdefault(int(draft.feature[root + node]), {})
                by_node[root + node] = codes[start : start + size]
        root += n_nodes
    return listed


def _are_codes(column: pd.Series | None, stored: dict[str, Any]) -> bool:
    """XGBoost takes numbers for codes, where the categories of training were words."""
    if column is None or column.dtype.kind not in "fiu" or column.isna().all():
        return False
    if "offsets" not in stored:
        return False
    data = np.asarray(stored["values"], np.int64).astype(np.uint8).tobytes()
    names = (data[start:stop] for start, stop in pairwise(map(int, stored["offsets"])))
    return not any(re.fullmatch(rb"[-+\d.]+", name) for name in names)


def _stored_levels(name: str, stored: dict[str, Any], column: pd.Series | None) -> tuple[str, ...]:
    if "offsets" not in stored:
        return level_names(np.asarray(stored["values"]).tolist())
    # XGBoost counts its offsets in characters, but keeps only that many bytes of the names.
    data = np.asarray(stored["values"], np.int64).astype(np.uint8).tobytes()
    spans = list(pairwise(map(int, stored["offsets"])))
    if column is not None:
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
        levels = level_names(column.cat.categories if is_categorical else sorted_levels(column))
        same_lengths = [len(level) for level in levels] == [stop - start for start, stop in spans]
        if same_lengths and "".join(levels).encode().startswith(data):
            return levels
    if data.isascii():
        return tuple(data[start:stop].decode() for start, stop in spans)
    raise GbvizError(
        f"XGBoost cut short the non-ASCII category names of {name!r}. "
        "Open the model together with data that has all of that column's categories."
    )


def _unstored_levels(
    name: str, column: pd.Series | None, listed: list[np.ndarray]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Names and codes, for a model that holds only the codes that it sends right."""
    if column is not None and isinstance(column.dtype, pd.CategoricalDtype):
        return level_names(column.cat.categories), np.arange(len(column.cat.categories))
    if column is not None:
        require_codes(Feature(name), column)
    seen = [] if column is None else column.dropna().to_numpy(np.float64)
    levels = np.unique(np.concatenate([seen, *listed]))
    return level_names(levels), np.floor(levels)


LIBRARY = Library(
    "XGBoost", "xgboost", _BINARY + rb'|\s*\{.*"learner"\s*:', _read_file, _read_object, _ask
)
