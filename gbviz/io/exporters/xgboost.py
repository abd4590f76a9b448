"""XGBoost's JSON format. It holds float32, so a model that needs more is refused."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gbviz.io.exporters.categories import (
    Levels,
    has_default_names,
    levels_of,
    splits_by_category,
)
from gbviz.io.exporters.format import ExportedFile, KnownRows, ModelFormat, cannot_hold, some_names
from gbviz.io.exporters.missing_ranges import Ranges, fills_among, with_ranges_caught
from gbviz.io.exporters.objectives import objective_for
from gbviz.io.exporters.plain_sum import (
    library_columns,
    plain_sum,
    without_link_scale,
)
from gbviz.io.exporters.thresholds import (
    LARGEST_FLOAT32,
    finer_than_float32,
    float32_conditions,
    rows_sent_astray,
)
from gbviz.io.exporters.usage import annotation_for, offset_caution, usage_notes
from gbviz.io.importers.annotation import KEY
from gbviz.io.importers.xgboost.features import rounding_to
from gbviz.io.importers.xgboost.schema import OBJECTIVES, ORIGIN, Json
from gbviz.model.ensemble import Ensemble, first_round_raised, tree_of_nodes
from gbviz.model.links import logistic
from gbviz.model.origin import exact_thresholds

_LIBRARY = "XGBoost"
_OTHER_FORMAT = "Export it for LightGBM, as .txt."
_VERSION = [3, 5, 0]
_NO_PARENT = 2**31 - 1
_COARSEST_ROUNDING = 1e-3  # of a score, as a share of how far the trees move it
_LARGEST_BASE = {"logistic": 10.0, "exp": 80.0}  # that a float32 holds after the link
_STAND_INS = {"identity": "reg:squarederror", "exp": "reg:gamma", "logistic": "reg:logistic"}
_CLASS_STAND_INS = _STAND_INS | {
    "logistic": "binary:logistic",
    "softmax": "multi:softprob",
    "step": "binary:hinge",
}
# Where each objective keeps its parameters, which may be left at their defaults.
_PARAMETER_GROUPS = {
    "count:poisson": "poisson_regression_param",
    "multi:softmax": "softmax_multiclass_param",
    "multi:softprob": "softmax_multiclass_param",
    "rank:map": "lambdarank_param",
    "rank:ndcg": "lambdarank_param",
    "rank:pairwise": "lambdarank_param",
    "reg:pseudohubererror": "pseudo_huber_param",
    "reg:quantileerror": "quantile_loss_param",
    "reg:tweedie": "tweedie_regression_param",
    "survival:aft": "aft_loss_param",
}
# XGBoost's numbers for the types of whole-number categories.
_INTEGER_TYPES = {
    f"{sign}int{bits}": 9 + 2 * size + len(sign)
    for size, bits in enumerate((8, 16, 32, 64))
    for sign in ("", "u")
}


def _write(model: Ensemble, rows: KnownRows | None) -> ExportedFile:
    plain = without_link_scale(plain_sum(model, _LIBRARY))
    objective = _objective(plain)
    X = None if rows is None else rows.X[:, library_columns(model)]
    is_float32 = plain.origin is not None and plain.origin.float32
    _check_scores(plain)
    if X is None and not is_float32 and (too_fine := finer_than_float32(plain)):
        raise cannot_hold(
            _LIBRARY,
            f"the splits of {too_fine}, whose values float32 may not tell apart",
            f"{_OTHER_FORMAT} Or give the rows, to have them checked.",
        )
    levels = levels_of(plain, rows, list_unknown=True)
    uncaught, (plain, ranges, cautions) = plain, _with_missing_ranges(plain)
    conditions = float32_conditions(plain, X)
    if X is not None:
        count, blamed = rows_sent_astray(plain, exact_thresholds(ORIGIN, conditions), X)
        if count:
            raise cannot_hold(
                _LIBRARY,
                f"the splits of {blamed}: it compares in float32, which would change the "
                f"prediction for {count:,} of your {len(X):,} rows",
                _OTHER_FORMAT,
            )
    # A base_margin takes the place of the base score, so that must then be in the trees.
    score, margin = _base_score(plain, objective, in_trees=model.offset is not None)
    values = first_round_raised(plain, plain.base - margin)[:, 0]
    names = [] if has_default_names(plain.features) else [each.name for each in plain.features]
    per_round, count = plain.trees_per_round, len(plain.trees)
    booster = {
        "gbtree_model_param": {
            "num_parallel_tree": str(per_round // plain.n_outputs),
            "num_trees": str(count),
        },
        "iteration_indptr": list(range(0, count + 1, per_round)),
        "tree_info": plain.outputs.tolist(),
        "trees": _Text(f"[{','.join(_trees(plain, levels, conditions, values))}]"),
    }
    if any(each.names is not None for each in levels.values()):
        booster["cats"] = _category_names(plain, levels)
    kinds = ["c" if at in levels else "float" for at in range(len(plain.features))]
    annotation = replace(
        annotation_for(model, plain, _LIBRARY),
        caught=tuple((at, *ends) for at, ends in ranges.items()),
        fills=tuple(fills_among(uncaught, ranges).items()),
    )
    learner = {
        "attributes": {KEY: annotation.text()},
        "feature_names": names,
        "feature_types": kinds if levels else [],
        "gradient_booster": {"name": "gbtree", "model": booster},
        "learner_model_param": {
            "base_score": str(score),
            "boost_from_average": "0",
            "num_class": str(plain.n_outputs if plain.n_outputs > 1 else 0),
            "num_feature": str(len(plain.features)),
            "num_target": "1",
        },
        "objective": _objective_part(plain, objective),
    }
    notes = usage_notes(model, plain, levels) + _notes(plain, levels, names)
    if X is None and not is_float32:
        notes.append("It compares in float32, and there were no rows to check that on.")
    cautions += offset_caution(model, plain, "predict with base_margin={}")
    content = _json({"learner": learner, "version": _VERSION}).encode(errors="replace")
    return ExportedFile(content, tuple(notes), tuple(cautions))


def _objective(model: Ensemble) -> str:
    stand_in = (_CLASS_STAND_INS if model.target.classes else _STAND_INS).get(model.link)
    if model.link == "logistic" and model.n_outputs > 1:
        return objective_for(model, _LIBRARY, {}, None)
    # The first is no longer known, and the second needs a parameter that gbviz does not keep.
    unusable = "reg:linear", "reg:expectileerror"
    usable = {name: each for name, each in OBJECTIVES.items() if name not in unusable}
    return objective_for(model, _LIBRARY, usable, stand_in)


def _objective_part(model: Ensemble, name: str) -> Json:
    parameters = {}
    if (parameter := OBJECTIVES[name].parameter) is not None:
        parameters[parameter] = str(model.loss_parameter)
    if name.startswith("multi:"):
        parameters["num_class"] = str(model.n_outputs)
    group = _PARAMETER_GROUPS.get(name, "reg_loss_param")
    if group == "reg_loss_param":
        origin = model.origin  # only XGBoost's own covers hold that weight
        positive = origin and origin.library == _LIBRARY and origin.recorded("scale_pos_weight")
        parameters["scale_pos_weight"] = str(positive or 1)
    return {"name": name, group: parameters}


def _base_score(model: Ensemble, objective: str, in_trees: bool) -> tuple[np.float32, float]:
    """The number in the file, and the raw score that XGBoost makes of it.

    It is one number, since versions before 3.1 misread a list without a word.
    """
    link = "identity" if objective == "binary:logitraw" else model.link
    base = model.base[:1]
    if in_trees or np.ptp(model.base) or abs(base[0]) > _LARGEST_BASE.get(link, np.inf):
        base = np.zeros(1)
    if link == "logistic":
        score = np.float32(logistic(base)[0])
        return score, float(-np.log(1 / score - 1))
    score = np.float32(np.exp(base[0]) if link == "exp" else base[0])
    return score, float(np.log(score) if link == "exp" else score)


def _check_scores(model: Ensemble) -> None:
    """Refuse scores that float32 cannot reach, or whose differences it would blur."""
    if model.origin is not None and model.origin.library == _LIBRARY:
        return
    values, roots = model.trees.nodes.value, model.trees.roots
    low, high = np.minimum.reduceat(values, roots), np.maximum.reduceat(values, roots)
    size = np.abs(model.base).max() + np.maximum(-low, high).sum()
    rounding = max(size * np.finfo(np.float32).eps, np.finfo(np.float32).tiny)
    spread = (high - low).sum()
    is_blurred = model.link == "identity" and 0 < spread * _COARSEST_ROUNDING < rounding
    if size > LARGEST_FLOAT32 or is_blurred:
        what = f"scores near {size:.3g} that differ by {spread:.3g} at most: it adds up in float32"
        raise cannot_hold(_LIBRARY, what, _OTHER_FORMAT)


def _with_missing_ranges(model: Ensemble) -> tuple[Ensemble, Ranges, list[str]]:
    """XGBoost takes `missing=` when it predicts, but its files do not keep that."""
    ranges = {
        at: (rounding_to(each.missing_range[0])[0], rounding_to(each.missing_range[1])[1])
        for at, each in enumerate(model.features)
        if each.missing_range is not None
    }
    if (caught := with_ranges_caught(model, ranges)) is not None:
        return caught, ranges, []
    value = np.float32(np.mean(next(iter(ranges.values()))))
    numbers = [at for at, each in enumerate(model.features) if not each.categories]
    if len(set(ranges.values())) > 1 or len(ranges) < len(numbers) or fills_among(model, ranges):
        raise cannot_hold(_LIBRARY, f"{value:g} as a missing value of only some columns")
    return (
        model,
        ranges,
        [f"The file cannot say that {value:g} is missing: predict with missing={value}."],
    )


def _notes(model: Ensemble, levels: Mapping[int, Levels], names: list[str]) -> list[str]:
    notes = []
    named = {model.features[at].name: each for at, each in levels.items() if each.names is not None}
    if as_text := [name for name, each in named.items() if each.values and not _integer_type(each)]:
        notes.append(f"It knows the categories of {some_names(as_text)} as text.")
    if odd := [name for name in names if re.search(r"[\[\]<]", name)]:
        notes.append(
            f"A DMatrix refuses names such as {odd[0]!r}, so predict with the scikit-learn "
            "wrapper or inplace_predict."
        )
    return notes


def _integer_type(levels: Levels) -> int | None:
    """None if the categories are written as text, as all but whole numbers must be."""
    values = levels.values
    if not values or not all(type(value) is int and abs(value) < 2**63 for value in values):
        return None
    if levels.dtype is None or levels.dtype.kind == "f":
        return _INTEGER_TYPES["int64"]
    return _INTEGER_TYPES.get(str(levels.dtype).lower())


def _category_names(model: Ensemble, levels: Mapping[int, Levels]) -> Json:
    """With these, XGBoost finds a DataFrame's categories by name."""
    encodings, sizes, order = [], [], []
    for at in range(len(model.features)):
        keys: list[Any]
        if at in levels and (kind := _integer_type(levels[at])):
            keys = levels[at].values or []
            encodings.append({"type": kind, "values": keys})
        else:
            keys = [name.encode() for name in (levels[at].names or () if at in levels else ())]
            offsets = np.cumsum([0, *map(len, keys)]).tolist() if keys else []
            data = list(b"".join(keys))  # under the key of versions before 3.5 too
            encodings.append({"offsets": offsets, "utf8_bytes": data, "values": data})
        sizes.append(len(keys))
        order += sorted(range(len(keys)), key=keys.__getitem__)
    segments = np.cumsum([0, *sizes]).tolist()
    return {"enc": encodings, "feature_segments": segments, "sorted_idx": order}


def _category_sets(
    model: Ensemble, levels: Mapping[int, Levels]
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Each split's codes that go right, and (nodes,) whether its children swap.

    Codes that are not listed go left, and a split must list one.
    """
    nodes, sets = model.trees.nodes, {}
    swaps = np.zeros(nodes.n_nodes, bool)
    for at, each in levels.items():
        splits = splits_by_category(model, at)
        left, others_left = each.ways(nodes, splits)
        swaps[splits] = ~others_left
        unused = np.array([each.codes.max(initial=-1) + 1])
        for node, listed in zip(splits.tolist(), left != others_left[:, None], strict=True):
            sets[node] = np.unique(each.codes[listed]) if listed.any() else unused
    return sets, swaps


def _trees(
    model: Ensemble, levels: Mapping[int, Levels], conditions: np.ndarray, values: np.ndarray
) -> Iterator[str]:
    """XGBoost takes a right child to come straight after the left one."""
    nodes, starts, tree = model.trees.nodes, model.trees.starts, tree_of_nodes(model)
    splits, left, right = model.trees.splits_and_children()
    sets, swaps = _category_sets(model, levels)
    left, right = np.where(swaps[splits], (right, left), (left, right))
    rank = np.arange(len(splits)) - np.searchsorted(splits, starts)[tree[splits]]
    number, parent = np.zeros(nodes.n_nodes, np.int64), np.full(nodes.n_nodes, _NO_PARENT)
    number[left], number[right] = 2 * rank + 1, 2 * rank + 2
    parent[left] = parent[right] = number[splits]
    first_child, is_split = np.full(nodes.n_nodes, -1), nodes.left >= 0
    first_child[splits] = number[left]
    by_category, order = nodes.category_start >= 0, np.argsort(starts[tree] + number)
    lists = {
        "base_weights": _floats(values),
        "default_left": (nodes.missing_left != swaps) & is_split,
        "left_children": first_child,
        "loss_changes": _floats(nodes.gain),
        "parents": parent,
        "right_children": first_child + is_split,
        "split_conditions": _floats(np.where(is_split, conditions, values)),
        "split_indices": np.maximum(nodes.feature, 0),
        "split_type": by_category,
        "sum_hessian": _floats(np.maximum(nodes.cover, np.finfo(np.float32).tiny)),
    }
    lists = {key: a[order].astype(int) if a.dtype == bool else a[order] for key, a in lists.items()}
    for index, (first, stop) in enumerate(pairwise(starts.tolist())):
        listing = np.flatnonzero(by_category[order[first:stop]])
        codes = [sets[node].tolist() for node in order[first + listing].tolist()]
        sizes = list(map(len, codes))
        shape = {"num_deleted": 0, "num_feature": len(model.features), "num_nodes": stop - first}
        yield _json(
            {
                "id": index,
                "tree_param": {k: str(v) for k, v in (shape | {"size_leaf_vector": 1}).items()},
                "categories": [code for listed in codes for code in listed],
                "categories_nodes": listing.tolist(),
                "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
                "categories_sizes": sizes,
            }
            | {
                key: _Text(f"[{','.join(map(str, array[first:stop].tolist()))}]")
                for key, array in lists.items()
            }
        )


def _floats(values: np.ndarray) -> np.ndarray:
    """As the shortest texts that give the same float32."""
    return values.clip(-LARGEST_FLOAT32, LARGEST_FLOAT32).astype(np.float32).astype(str)


class _Text(str):
    """JSON that is written already."""


def _json(value: Any) -> str:
    """XGBoost does not decode escapes such as \\u00e9, so letters stay as they are."""
    if isinstance(value, _Text):
        return value
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{_json(part)}' for key, part in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


FORMAT = ModelFormat(_LIBRARY, _write)
