"""The node arrays of scikit-learn's two kinds of tree, and the categories that they split by."""

from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft
from gbviz.io.importers.library import listed, refuse_unknown, unsupported
from gbviz.io.importers.naming import default_names, level_names
from gbviz.io.importers.sklearn.schema import (
    own_name,
    predictor_nodes,
    refuse_unknown_attributes,
    tree_state,
)
from gbviz.model.origin import Origin, exact_thresholds
from gbviz.model.validation import require

ORIGIN = Origin("scikit-learn", float32=True)
TREE_CLASSES = listed(
    "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor"
)

_BY_NUMBER, _BY_BITSET, _BY_HASH = range(3)  # values of `split_kind`, which 1.10 added


def members_of(model: Any) -> list[Any]:
    """Its decision trees. Gradient boosting holds a row of them for each round."""
    rows = getattr(model, "estimators_", [model])
    return [tree for row in rows for tree in (row if isinstance(row, list | np.ndarray) else [row])]


def predictors_of(model: Any) -> list[Any]:
    return [predictor for one_round in model._predictors for predictor in one_round]


def category_levels(model: Any) -> dict[int, tuple[str, ...]]:
    """The names of the categories in the order of their codes, by the user's column."""
    if getattr(model, "is_categorical_", None) is None:
        return {}
    if not hasattr(model, "_preprocessor"):
        raise unsupported("categories from scikit-learn before 1.4")
    _, encoder, _ = model._preprocessor.transformers_[0]
    if encoder._infrequent_enabled:
        raise unsupported("infrequent categories that are merged into one")
    names = [level_names(v for v in levels if not pd.isna(v)) for levels in encoder.categories_]
    return dict(zip(np.flatnonzero(model.is_categorical_).tolist(), names, strict=True))


def tree_draft(model: Any, n_classes: int) -> Draft:
    """For a decision tree, or any ensemble of them."""
    members = members_of(model)
    for member in members:
        if member is not model and own_name(type(member)) not in TREE_CLASSES:
            raise unsupported(f"an ensemble of {type(member).__name__}")
        if member is not model and getattr(member, "_preprocessor", None) is not None:
            raise unsupported("an ensemble whose trees each encode categories for themselves")
        refuse_unknown_attributes(member)
    states = [tree_state(member.tree_) for member in members]
    sizes = np.array([len(state["nodes"]) for state in states])
    require(sizes.tolist() == [state["node_count"] for state in states], "a tree lacks nodes")
    fields = states[0]["nodes"].dtype.names

    def column(name: str) -> np.ndarray:
        if name not in fields and name in ("missing_go_to_left", "split_kind"):  # older versions
            return np.zeros(sizes.sum(), np.int8)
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
    rules = feature, exact_thresholds(ORIGIN, column("threshold")), column("missing_go_to_left")
    draft = Draft(sizes, left, right, *rules, values, cover, gain, column("n_node_samples"))

    kinds = column("split_kind")
    if len(nodes := np.flatnonzero((left >= 0) & (kinds != _BY_NUMBER))):
        known = map(str, (_BY_BITSET, _BY_HASH))
        refuse_unknown(map(str, np.unique(kinds[nodes])), known, "scikit-learn's split_kind")
        levels, bitsets = category_levels(model), column("left_cat_bitset")
        for node in nodes.tolist():
            route = _in_bitset if kinds[node] == _BY_BITSET else _has_odd_hash
            draft.split_by_category(node, route(bitsets[node], len(levels[feature[node]])))
    return draft


def histogram_draft(model: Any) -> Draft:
    """For HistGradientBoosting, whose own columns put the categories first."""
    predictors, levels = predictors_of(model), category_levels(model)
    nodes = np.concatenate([predictor_nodes(predictor) for predictor in predictors])
    count = len(default_names(int(model.n_features_in_)))
    order = np.array([*levels, *(index for index in range(count) if index not in levels)])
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
        draft.split_by_category(node, _in_bitset(words, len(levels[draft.feature[node]])))
    return draft


def _in_bitset(words: np.ndarray, n_categories: int) -> np.ndarray:
    codes = np.arange(n_categories)
    return (words[codes // 32] >> (codes % 32)) & 1 > 0


def _has_odd_hash(words: np.ndarray, n_categories: int) -> np.ndarray:
    """Extra trees send a category left by the lowbias32 hash of its code and the node's seed."""
    mixed = np.arange(n_categories, dtype=np.uint32) ^ np.uint32(words[0])
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
    return (mixed ^ (mixed >> 16)) & 1 > 0
