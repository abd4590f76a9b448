"""CatBoost models: JSON and binary files, and live models."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft, assemble, joined, one_tree_per_output
from gbviz.io.importers.catboost.features import RULE, Columns
from gbviz.io.importers.catboost.schema import OBJECTIVES, Json, refuse_unknown_in
from gbviz.io.importers.library import (
    Answers,
    Library,
    constraint_signs,
    main_settings,
    unsupported,
)
from gbviz.model.data.features import Kind
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import Origin, SearchSettings, exact_thresholds
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError

_BINARY = b"CBM1"
_DEFAULT_ALPHA = 0.5
_LABEL_TYPES = {"Integer": int, "Float": float}


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    is_binary = data.startswith(_BINARY)
    return _convert(_as_json(_loaded(data)) if is_binary else json.loads(data), "CatBoost", table)


def _loaded(data: bytes) -> Any:
    try:
        import catboost
    except ImportError:
        raise GbvizError(
            "This model is in CatBoost's binary format, which only CatBoost reads. Install it "
            "(pip install catboost), or save the model with "
            "model.save_model('model.json', format='json')."
        ) from None
    return catboost.CatBoost().load_model(blob=data)


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    if not model.is_fitted():
        raise GbvizError(f"This {type(model).__name__} is not fitted yet; call fit first.")
    return _convert(_as_json(model), type(model).__name__, table)


def _as_json(model: Any) -> Json:
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise unsupported("CatBoost's text and embedding features")
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        return json.loads(path.read_bytes())


def _ask(model: Any, table: pd.DataFrame) -> Answers:
    import catboost

    X = table.set_axis(model.feature_names_, axis=1)
    rows = catboost.Pool(X, cat_features=model.get_cat_feature_indices())
    scores = catboost.CatBoost.predict(model, rows, prediction_type="RawFormulaVal")
    return Answers(model.calc_leaf_indexes(rows), scores, raw=True)


def _convert(model: Json, kind: str, table: pd.DataFrame | None) -> Ensemble:
    info, described = model["features_info"], model.get("model_info", {})
    if info.get("text_features") or info.get("embedding_features"):
        raise unsupported("CatBoost's text and embedding features")
    refuse_unknown_in("file", [model])
    refuse_unknown_in("features_info", [info])
    # Other keys of model_info are records of training, or notes that the user added.
    loss = described.get("params", {}).get("loss_function")
    if loss is None:
        raise unsupported("a CatBoost model that does not name its loss")
    if loss["type"] not in OBJECTIVES:
        raise unsupported(f"the outputs of CatBoost's loss {loss['type']!r}")
    objective = OBJECTIVES[loss["type"]]
    if float(described.get("binclass_probability_threshold", 0.5)) != 0.5:
        raise unsupported("classes under set_probability_threshold (set it back to 0.5)")
    classes = _classes(described)
    if classes and not objective.classes:
        raise unsupported(f"class probabilities under the loss {loss['type']!r}")

    symmetric = "oblivious_trees" in model
    draft, splits, split_at = (
        _symmetric(model["oblivious_trees"]) if symmetric else _nested(model["trees"])
    )
    columns = Columns(model, table)
    _enter_splits(columns, draft, splits, split_at)
    features = tuple(columns.features)
    trees, width = assemble(draft), draft.values.shape[1]
    if width > 1 and not objective.classes:
        raise unsupported(f"the several outputs of CatBoost's {loss['type']}")
    trees, (scale, bias) = one_tree_per_output(trees), model.get("scale_and_bias", (1, 0))
    parameter = objective.parameter and float(
        loss["params"].get(objective.parameter, _DEFAULT_ALPHA)
    )
    groups = (described["params"].get(f"{name}_options") for name in ("boosting", "tree_learner"))
    options = {k: v for group in groups for k, v in (group or {}).items()}
    settings = main_settings(options)
    # They go by a feature's place among the numbers alone.
    numbers = [at for at, feature in enumerate(features) if feature.kind is not Kind.CATEGORY]
    places = [str(numbers.index(at)) if at in numbers else "" for at in range(len(features))]
    signs = constraint_signs(options.get("monotone_constraints"), places)
    processing, has_ctrs = described["params"].get("data_processing_options", {}), info.get("ctrs")
    search = SearchSettings(
        class_weights=tuple(map(float, processing.get("class_weights") or ())),
        ordered_statistics=bool(has_ctrs),
        shuffled_weights=bool(has_ctrs) and not processing.get("has_time"),
    )
    return Ensemble(
        features,
        Target(classes=(classes or tuple(range(max(width, 2)))) if objective.classes else ()),
        trees,
        weights=np.full(len(trees), float(scale)),
        leaves_hold_residuals=bool(scale < 0),
        outputs=np.arange(len(trees)) % width,
        base=np.broadcast_to(np.array(bias or 0, np.float64), width),
        trees_per_round=width,
        link=objective.link,
        loss=objective.loss or str(loss["type"]),
        loss_parameter=parameter or None,
        notes=columns.notes,
        constraints=tuple(sign * int(np.sign(scale)) for sign in signs),
        origin=Origin(
            RULE.library, f"{kind}, {loss['type']}", float32=True, settings=settings, search=search
        ),
    )


def _classes(described: Json) -> tuple[Any, ...]:
    """The label behind each of the model's outputs; none if it has no classes."""
    stored = described.get("class_params", described.get("multiclass_params"))
    if stored is None:
        return ()
    kind, positions = stored.get("class_label_type", "String"), stored["class_to_label"]
    refuse_unknown_in("class_params", [stored])
    refuse_unknown_in("class_label_type", [[kind]])
    labels = stored["class_names"] or range(stored["classes_count"] or len(positions))
    if len(labels) != len(positions) or positions != list(range(len(positions))):
        raise unsupported("classes that CatBoost did not see in training")
    if kind == "Boolean":
        return tuple(str(label).lower() == "true" for label in labels)
    return tuple(map(_LABEL_TYPES.get(kind, str), labels))


def _bare_draft(
    sizes: np.ndarray, left: np.ndarray, values: np.ndarray, cover: np.ndarray
) -> Draft:
    """Trees in which siblings are neighbours, with their splits still to be entered."""
    count = len(left)
    rules = np.full(count, -1), np.zeros(count), np.ones(count, bool)
    return Draft(sizes, left, left + 1, *rules, values, cover)


def _symmetric(trees: list[Json]) -> tuple[Draft, list[Json], np.ndarray]:
    """The trees, their splits, and which of those each node asks.

    The last split is the root, as in CatBoost's own plots and SHAP values. Leaves then come in
    its order too, because split k sets bit k of the leaf's number.
    """
    refuse_unknown_in("symmetric trees", trees)
    per_tree = [tree["splits"] or [] for tree in trees]
    n_leaves = [len(tree["leaf_weights"]) for tree in trees]
    require(n_leaves == [2 ** len(splits) for splits in per_tree], "a tree lacks leaves")
    sizes = 2 * np.array(n_leaves, np.int64) - 1
    node = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_split = node < np.repeat(sizes // 2, sizes)
    depth = np.frexp(node + 1)[1] - 1
    split_at = np.repeat(np.cumsum([len(splits) for splits in per_tree]), sizes) - 1 - depth
    leaf_values = joined(trees, "leaf_values", np.float64).reshape(sum(n_leaves), -1)
    values, cover = np.zeros((len(node), leaf_values.shape[1])), np.full(len(node), np.nan)
    values[~is_split], cover[~is_split] = leaf_values, joined(trees, "leaf_weights", np.float64)
    left = np.where(is_split, 2 * node + 1, -1)
    draft = _bare_draft(sizes, left, values, cover)
    return draft, [split for splits in per_tree for split in splits], split_at[is_split]


def _nested(trees: list[Json]) -> tuple[Draft, list[Json], np.ndarray]:
    """As `_symmetric`, for trees grown by depth or by leaf."""
    nodes: list[Json] = []
    sizes, children = [], []
    for root in trees:
        queue = [root]
        for node in queue:
            children.append(len(queue) if "split" in node else -1)
            queue += (node["left"], node["right"]) if "split" in node else ()
        nodes += queue
        sizes.append(len(queue))
    refuse_unknown_in("nodes", nodes)
    left, leaves = np.array(children), [node for node in nodes if "split" not in node]
    leaf_values = np.array([leaf["value"] for leaf in leaves], np.float64).reshape(len(leaves), -1)
    values, cover = np.zeros((len(nodes), leaf_values.shape[1])), np.full(len(nodes), np.nan)
    values[left < 0], cover[left < 0] = leaf_values, [leaf["weight"] for leaf in leaves]
    splits = [node["split"] for node in nodes if "split" in node]
    return _bare_draft(np.array(sizes), left, values, cover), splits, np.arange(len(splits))


def _enter_splits(columns: Columns, draft: Draft, splits: list[Json], split_at: np.ndarray) -> None:
    refuse_unknown_in("split_type", [[split["split_type"] for split in splits]])
    refuse_unknown_in("splits", splits)
    questions, nodes = list(map(columns.question, splits)), np.flatnonzero(draft.left >= 0)
    borders = np.array([each.border for each in questions], np.float32)
    draft.threshold[nodes] = exact_thresholds(RULE, borders)[split_at]
    draft.feature[nodes] = np.array([each.feature for each in questions], np.int64)[split_at]
    draft.missing_left[nodes] = np.array([each.missing_left for each in questions], bool)[split_at]
    for node, number in zip(nodes.tolist(), split_at.tolist(), strict=True):
        if (goes_left := questions[number].goes_left) is not None:
            draft.split_by_category(node, goes_left)


_SIGNATURE = _BINARY + rb'|\s*\{.*"(features_info|ctr_data|oblivious_trees)"\s*:'
LIBRARY = Library("CatBoost", "catboost", _SIGNATURE, _read_file, _read_object, _ask)
