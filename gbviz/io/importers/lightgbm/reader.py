"""LightGBM models: text files, boosters, and their scikit-learn wrappers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.annotation import KEY, annotated, read_annotation
from gbviz.io.importers.assembly import Draft, assemble
from gbviz.io.importers.library import (
    Answers,
    Library,
    class_factors,
    class_names,
    constraint_signs,
    main_settings,
    refuse_unknown,
    unsupported,
)
from gbviz.io.importers.lightgbm.base_score import first_round_means
from gbviz.io.importers.lightgbm.features import read_features
from gbviz.io.importers.lightgbm.schema import (
    BY_CATEGORY,
    DEFAULT_LEFT,
    NAN_MISSING,
    NOTHING_MISSING,
    ZERO,
    Fields,
    parse,
    read_objective,
)
from gbviz.io.importers.lightgbm.search import read_search
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble, with_base_score
from gbviz.model.origin import Origin
from gbviz.model.predict import Combine
from gbviz.model.validation import require


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    return _convert(data.decode().replace("\r\n", "\n"), table, "Booster")


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    booster = _booster(model)
    text, stop = booster.model_to_string(num_iteration=-1), booster.best_iteration
    ensemble = _convert(text, table, type(model).__name__, stop if stop > 0 else None)
    if "LGBMClassifier" not in class_names(model):
        return ensemble
    if str(model.get_params().get("pred_early_stop")).lower() in ("true", "+"):
        raise unsupported("predictions that stop early (pred_early_stop)")
    if ensemble.link not in ("logistic", "softmax"):
        raise unsupported(f"class probabilities under the objective {ensemble.loss!r}")
    assert ensemble.origin is not None
    origin = replace(
        ensemble.origin,
        settings=ensemble.origin.settings + main_settings({"class_weight": model.class_weight}),
        search=replace(ensemble.origin.search, class_weights=class_factors(model)),
    )
    return replace(ensemble, target=Target(classes=tuple(model.classes_.tolist())), origin=origin)


def _booster(model: Any) -> Any:
    return model if "Booster" in class_names(model) else model.booster_


def _ask(model: Any, X: pd.DataFrame) -> Answers:
    return Answers(_booster(model).predict(X, pred_leaf=True), _booster(model).predict(X))


def _convert(text: str, table: pd.DataFrame | None, kind: str, stop: int | None = None) -> Ensemble:
    header, blocks, parameters, _ = parsed = parse(text)
    name, objective, link_scale = read_objective(header)
    n_outputs = int(header["num_tree_per_iteration"])
    require(0 < n_outputs <= len(blocks), "it has more classes than trees")
    require(n_outputs == int(header["num_class"]), "its trees do not match its classes")
    annotation = read_annotation(header.get(KEY), len(blocks))
    if n_outputs > 1 and not objective.classes and annotation is None:
        raise unsupported(f"several classes under the objective {name!r}")

    draft, decisions = _draft(blocks)
    features, coded = read_features(parsed, draft, decisions, table)
    trees, is_forest = assemble(draft), "average_output" in header
    ensemble = Ensemble(
        features,
        Target(classes=tuple(range(max(n_outputs, 2))) if objective.classes else ()),
        trees,
        weights=np.ones(len(trees)),
        outputs=np.arange(len(trees)) % n_outputs,
        base=np.zeros(n_outputs),
        trees_per_round=n_outputs,
        combine=Combine.MEAN if is_forest else Combine.SUM,
        link=objective.link,
        link_scale=link_scale,
        method="random_forest" if is_forest else "gradient_boosting",
        loss=objective.loss or name,
        loss_parameter=float(parameters[objective.parameter]) if objective.parameter else None,
        constraints=constraint_signs(
            header.get("monotone_constraints", parameters.get("monotone_constraints")),
            [feature.name for feature in features],
        ),
        origin=Origin(
            "LightGBM",
            f"{kind}, {name}",
            default_stage=stop,
            second_order_gain=True,
            coded=coded,
            settings=main_settings(parameters)
            + (("is_unbalance", "1"),) * (parameters.get("is_unbalance") == "1"),
            search=read_search(parameters, [feature.name for feature in features]),
        ),
    )
    means = first_round_means(ensemble)
    if is_forest:
        return replace(ensemble, base=means)
    is_dart = parameters.get("boosting") == "dart"
    guesses = [_initial_guess(blocks[k], mean, is_dart) for k, mean in enumerate(means.tolist())]
    return annotated(with_base_score(ensemble, np.array(guesses)), annotation)


def _initial_guess(block: Fields, mean: float, is_dart: bool) -> float:
    """What LightGBM added to every node of a tree of the first round, whose leaves have `mean`."""
    if float(block["shrinkage"]) != 1 and not is_dart:  # adding a guess resets the shrinkage
        return 0.0
    # The root holds the guess to six digits, or 0 in LightGBM 2. Under most losses the mean
    # is the same number in full.
    root = float(block["internal_value"].partition(" ")[0] or 0)
    return mean if root == 0 or math.isclose(root, mean, rel_tol=1e-5) else root


def _numbers(text: str, dtype: type) -> np.ndarray:
    return np.loadtxt([text], dtype, comments=None, ndmin=1) if text.strip() else np.zeros(0, dtype)


def _draft(blocks: list[Fields]) -> tuple[Draft, np.ndarray]:
    """Each tree's splits come first and then its leaves, both in LightGBM's order."""
    n_leaves = np.array([block["leaf_value"].count(" ") + 1 for block in blocks])
    require(n_leaves.tolist() == [int(b["num_leaves"]) for b in blocks], "a tree lacks leaves")
    for block in blocks:  # before 4.6, a tree of one leaf has no count
        block["leaf_count"] = block["leaf_count"] or "0"
    counts = np.column_stack([n_leaves - 1, n_leaves]).ravel()
    is_split = np.repeat(np.tile([True, False], len(blocks)), counts)

    def spread(key: str, dtype: type, where: np.ndarray = is_split) -> np.ndarray:
        numbers = _numbers(" ".join(block[key] for block in blocks), dtype)
        require(len(numbers) == where.sum(), f"its {key} lists have the wrong length")
        per_node: np.ndarray = np.zeros(len(where), dtype)
        per_node[where] = numbers
        return per_node

    def children(key: str) -> np.ndarray:
        child, first_leaf = spread(key, np.int64), np.repeat(n_leaves - 1, 2 * n_leaves - 1)
        return np.where(is_split, np.where(child < 0, first_leaf + ~child, child), -1)

    decisions, threshold = spread("decision_type", np.int64), spread("threshold", np.float64)
    odd = decisions[(decisions < 0) | (decisions >> 2 > NAN_MISSING)]
    refuse_unknown(map(str, odd[:1]), (), "LightGBM's decision_type")
    missing_left = np.where(
        decisions >> 2 == NOTHING_MISSING, threshold >= 0, decisions & DEFAULT_LEFT > 0
    )
    by_number = is_split & (decisions & BY_CATEGORY == 0)
    among_zeros = by_number & (threshold >= -ZERO) & (threshold < ZERO)
    threshold[among_zeros] = np.where(threshold[among_zeros] < 0, np.nextafter(-ZERO, -1), ZERO)
    rows = spread("internal_count", np.int64) + spread("leaf_count", np.int64, ~is_split)
    draft = Draft(
        2 * n_leaves - 1,
        children("left_child"),
        children("right_child"),
        np.where(is_split, spread("split_feature", np.int64), -1),
        threshold,
        missing_left & by_number,
        spread("leaf_value", np.float64, ~is_split),
        cover=rows,
        gain=spread("split_gain", np.float64),
        rows=rows,
    )
    return draft, decisions


LIBRARY = Library("LightGBM", "lightgbm", rb"tree\r?\nversion=", _read_file, _read_object, _ask)
