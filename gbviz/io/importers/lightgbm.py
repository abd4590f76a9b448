"""LightGBM models: text files, boosters, and their scikit-learn wrappers."""

import json
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft, assemble
from gbviz.io.importers.base_score import first_round_means, with_base_score
from gbviz.io.importers.library import Answers, Library, Objective, class_names, unsupported
from gbviz.io.importers.naming import data_columns, default_names, level_names
from gbviz.model.ensemble import Combine, Ensemble, Origin
from gbviz.model.errors import GbvizError
from gbviz.model.features import Feature, Kind, require_codes
from gbviz.model.target import Target
from gbviz.model.validation import require

_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
_BY_CATEGORY, _DEFAULT_LEFT = 1, 2  # bits of `decision_type`; the next two say what is missing
_NOTHING_MISSING, _ZERO_MISSING, _NAN_MISSING = range(3)
_OBJECTIVES = {
    "regression": Objective(loss="squared_error"),
    "regression_l1": Objective(loss="absolute_error"),
    "quantile": Objective(loss="quantile", parameter="alpha"),
    "huber": Objective(loss="huber (fixed delta)", parameter="alpha"),
    "fair": Objective(),
    "mape": Objective(),
    "poisson": Objective("exp", "poisson"),
    "gamma": Objective("exp", "gamma"),
    "tweedie": Objective("exp", "tweedie", parameter="tweedie_variance_power"),
    "binary": Objective("logistic", "log_loss", classes=True),
    "multiclass": Objective("softmax", "log_loss", classes=True),
    "multiclassova": Objective("logistic", classes=True),
    "cross_entropy": Objective("logistic"),
    "cross_entropy_lambda": Objective("softplus"),
    "lambdarank": Objective(),
    "rank_xendcg": Objective(),
    "custom": Objective(),
}

Fields = dict[str, str]


def _read_file(data: bytes, table: pd.DataFrame | None) -> Ensemble:
    return _convert(data.decode().replace("\r\n", "\n"), table, "Booster")


def _read_object(model: Any, table: pd.DataFrame | None) -> Ensemble:
    booster = _booster(model)
    text, stop = booster.model_to_string(num_iteration=-1), booster.best_iteration
    ensemble = _convert(text, table, type(model).__name__, stop if stop > 0 else None)
    if "LGBMClassifier" not in class_names(model):
        return ensemble
    if ensemble.link not in ("logistic", "softmax"):
        raise unsupported(f"class probabilities under the objective {ensemble.loss!r}")
    return replace(ensemble, target=Target(classes=tuple(model.classes_.tolist())))


def _booster(model: Any) -> Any:
    return model if "Booster" in class_names(model) else model.booster_


def _ask(model: Any, X: pd.DataFrame) -> Answers:
    return Answers(_booster(model).predict(X, pred_leaf=True), _booster(model).predict(X))


def _fields(block: str) -> Fields:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _convert(text: str, table: pd.DataFrame | None, kind: str, stop: int | None = None) -> Ensemble:
    body, _, tail = text.partition("\nend of trees\n")
    settings, is_whole, last_line = tail.partition("\nend of parameters\n")
    require(is_whole, "the file ends too soon")
    header, *blocks = map(_fields, body.split("\nTree="))
    require(len(blocks) == len(header["tree_sizes"].split()), "some of its trees are missing")
    if not blocks:
        raise GbvizError("The model has no trees yet; train it first.")
    if any(block.get("is_linear") == "1" for block in blocks):
        raise unsupported("LightGBM's linear leaves (linear_tree)")
    parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", settings, re.MULTILINE))
    name, *options = header.get("objective", "custom").split()
    if name not in _OBJECTIVES:
        raise unsupported(f"LightGBM's objective {name!r}")
    objective = Objective("square", f"{name} sqrt") if "sqrt" in options else _OBJECTIVES[name]
    n_outputs = int(header["num_tree_per_iteration"])
    require(0 < n_outputs <= len(blocks), "it has more classes than trees")
    if n_outputs > 1 and not objective.classes:
        raise unsupported(f"several classes under the objective {name!r}")

    draft, decisions = _draft(blocks)
    features = _read_features(
        header | parameters, _pandas_levels(last_line), draft, decisions, table
    )
    _read_category_splits(blocks, draft, decisions, features)
    trees, is_forest = assemble(draft), "average_output" in header
    ensemble = Ensemble(
        tuple(feature for feature, _ in features),
        Target(classes=tuple(range(max(n_outputs, 2))) if objective.classes else ()),
        trees,
        weights=np.ones(len(trees)),
        outputs=np.arange(len(trees)) % n_outputs,
        base=np.zeros(n_outputs),
        trees_per_round=n_outputs,
        combine=Combine.MEAN if is_forest else Combine.SUM,
        link=objective.link,
        link_scale=next((float(o[8:]) for o in options if o.startswith("sigmoid:")), 1.0),
        method="random_forest" if is_forest else "gradient_boosting",
        loss=objective.loss or name,
        loss_parameter=float(parameters[objective.parameter]) if objective.parameter else None,
        origin=Origin("LightGBM", f"{kind}, {name}", default_stage=stop),
    )
    means = first_round_means(ensemble)
    if is_forest:
        return replace(ensemble, base=means)
    is_dart = parameters.get("boosting") == "dart"
    guesses = [_initial_guess(blocks[k], mean, is_dart) for k, mean in enumerate(means.tolist())]
    return with_base_score(ensemble, np.array(guesses))


def _initial_guess(block: Fields, mean: float, is_dart: bool) -> float:
    """What LightGBM added to every node of a tree of the first round, whose leaves have `mean`."""
    if float(block["shrinkage"]) != 1 and not is_dart:  # adding a guess resets the shrinkage
        return 0.0
    # The root holds the guess to six digits, or 0 in LightGBM 2. Under most losses the mean
    # is the same number in full.
    root = float(block["internal_value"].partition(" ")[0] or 0)
    return mean if root == 0 or math.isclose(root, mean, rel_tol=1e-5) else root


def _pandas_levels(last_line: str) -> list[list[Any]]:
    """The levels of each category column. Only the Python package writes this line."""
    if not last_line.strip():
        return []
    return json.loads(last_line.strip().removeprefix("pandas_categorical:")) or []


def _numbers(text: str, dtype: type) -> np.ndarray:
    return np.loadtxt([text], dtype, comments=None, ndmin=1) if text.strip() else np.zeros(0, dtype)


def _draft(blocks: list[Fields]) -> tuple[Draft, np.ndarray]:
    """Each tree's splits come first and then its leaves, both in LightGBM's order."""
    n_leaves = np.array([block["leaf_value"].count(" ") + 1 for block in blocks])
    require(n_leaves.tolist() == [int(b["num_leaves"]) for b in blocks], "a tree lacks leaves")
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
    missing_left = np.where(
        decisions >> 2 == _NOTHING_MISSING, threshold >= 0, decisions & _DEFAULT_LEFT > 0
    )
    by_number = is_split & (decisions & _BY_CATEGORY == 0)
    among_zeros = by_number & (threshold >= -_ZERO) & (threshold < _ZERO)
    threshold[among_zeros] = np.where(threshold[among_zeros] < 0, np.nextafter(-_ZERO, -1), _ZERO)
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


def _read_features(
    header: Fields,
    level_lists: list[list[Any]],
    draft: Draft,
    decisions: np.ndarray,
    table: pd.DataFrame | None,
) -> list[tuple[Feature, np.ndarray]]:
    """Each feature, with the codes by which LightGBM knows its categories."""
    names, infos = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    require(len(names) == len(infos) == int(header["max_feature_idx"]) + 1, "it lacks features")
    if names == [f"Column_{index}" for index in range(len(names))]:
        names = default_names(len(names))
    columns = data_columns(names, table)
    declared = list(map(int, re.findall(r"\d+", header.get("categorical_feature", ""))))
    owners = _owners(infos, level_lists, columns, declared)
    named = dict(zip(owners, map(level_names, level_lists), strict=True))
    by_number = decisions & _BY_CATEGORY == 0
    zero_missing, nan_missing = (
        set(np.unique(draft.feature[by_number & (decisions >> 2 == missing)]).tolist())
        for missing in (_ZERO_MISSING, _NAN_MISSING)
    )
    if zero_missing & nan_missing:
        raise unsupported("a feature whose zeros are missing in some trees only")
    features = []
    for index, (name, info) in enumerate(zip(names, infos, strict=True)):
        codes = np.arange(len(named[index])) if index in named else _codes(info)
        if index in named:
            feature = Feature(name, Kind.CATEGORY, named[index])
        elif len(codes):
            require_codes(Feature(name), columns.get(index, pd.Series()))
            feature = Feature(name, Kind.CATEGORY, level_names(codes))
        else:
            feature = Feature(
                name, missing_range=(-_ZERO, _ZERO) if index in zero_missing else None
            )
        features.append((feature, codes))
    return features


def _codes(info: str) -> np.ndarray:
    """From a feature's summary: "[low:high]" for numbers, "none" if unused, or else its codes."""
    if info == "none" or info.startswith("["):
        return np.zeros(0, np.int64)
    codes = np.unique(np.array(info.split(":"), np.int64))
    return codes[codes >= 0]


def _owners(
    infos: list[str],
    level_lists: list[list[Any]],
    columns: dict[int, pd.Series],
    declared: list[int],
) -> list[int]:
    """The features that were pandas categories, whose levels are kept in order but unlabelled."""

    def fits(index: int, levels: list[Any]) -> bool:
        if infos[index].startswith("["):  # an ordered category, which is split as a number
            low, high = map(float, infos[index].strip("[]").split(":"))
            return low.is_integer() and high.is_integer() and 0 <= low <= high < len(levels)
        return _codes(infos[index]).max(initial=-1) < len(levels)

    def earliest(candidates: list[int], lists: list[list[Any]]) -> list[int | None]:
        unused = iter(candidates)
        return [next((index for index in unused if fits(index, levels)), None) for levels in lists]

    if not level_lists:
        return []
    everything = list(range(len(infos)))
    for candidates in (
        [index for index, column in columns.items() if not pd.api.types.is_numeric_dtype(column)],
        [index for index in everything if index in declared],
        [index for index in everything if len(_codes(infos[index]))],
        [index for index in everything if not infos[index].startswith("[")],
        everything,
    ):
        owners = earliest(candidates, level_lists)
        if None not in owners and owners == earliest(candidates[::-1], level_lists[::-1])[::-1]:
            return [index for index in owners if index is not None]
    raise GbvizError(
        "LightGBM did not record which columns its category names belong to. "
        "Open the model together with its data."
    )


def _read_category_splits(
    blocks: list[Fields],
    draft: Draft,
    decisions: np.ndarray,
    features: list[tuple[Feature, np.ndarray]],
) -> None:
    categorical = [i for i, (feature, _) in enumerate(features) if feature.kind is Kind.CATEGORY]
    asks_category = np.isin(draft.feature, categorical)
    require(asks_category[decisions & _BY_CATEGORY > 0].all(), "a feature lacks its categories")
    roots = np.cumsum(draft.sizes) - draft.sizes
    for block, root, size in zip(blocks, roots, draft.sizes, strict=True):
        bounds = [32 * int(word) for word in block.get("cat_boundaries", "").split()]
        words = np.array(block.get("cat_threshold", "").split(), "<u4")
        bits = np.unpackbits(words.view(np.uint8), bitorder="little")
        for node in (root + np.flatnonzero(asks_category[root : root + size])).tolist():
            codes, threshold = features[draft.feature[node]][1], draft.threshold[node]
            if decisions[node] & _BY_CATEGORY:
                listed = bits[bounds[int(threshold)] : bounds[int(threshold) + 1]]
                goes_left = np.append(listed, 0)[np.minimum(codes, len(listed))] > 0
            else:
                is_missing = (codes == 0) & (decisions[node] >> 2 == _ZERO_MISSING)
                goes_left = np.where(is_missing, draft.missing_left[node], codes <= threshold)
            draft.split_by_category(node, goes_left)


LIBRARY = Library("LightGBM", "lightgbm", rb"tree\r?\nversion=", _read_file, _read_object, _ask)
