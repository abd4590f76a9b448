"""LightGBM's text format. It holds float64, so thresholds and leaves stay as they are."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gbviz.io.exporters.categories import (
    Levels,
    has_default_names,
    levels_of,
    splits_by_category,
)
from gbviz.io.exporters.format import (
    ExportedFile,
    KnownRows,
    ModelFormat,
    cannot_hold,
    some_names,
)
from gbviz.io.exporters.missing_ranges import Ranges, fills_among, with_ranges_caught
from gbviz.io.exporters.objectives import objective_for
from gbviz.io.exporters.plain_sum import (
    library_columns,
    plain_sum,
    summed_over_leaves,
    without_link_scale,
)
from gbviz.io.exporters.thresholds import rows_sent_astray
from gbviz.io.exporters.usage import annotation_for, offset_caution, usage_notes
from gbviz.io.importers.annotation import KEY
from gbviz.io.importers.lightgbm.schema import (
    BY_CATEGORY,
    DEFAULT_LEFT,
    NAN_MISSING,
    OBJECTIVES,
    ZERO,
    ZERO_MISSING,
)
from gbviz.model.ensemble import Ensemble, first_round_raised, tree_of_nodes
from gbviz.model.tree import Trees

_LIBRARY = "LightGBM"
_OTHER_FORMAT = "Export it for XGBoost, as .json."
_SCALED_COUNT = 1_000_000_000  # of the largest root, where covers are no whole numbers
_MOST_ROWS = 2**31 - 1
# By link. Without an objective, LightGBM gives the raw scores.
_STAND_INS = {
    "identity": "regression",
    "exp": "gamma",
    "logistic": "cross_entropy",
    "softplus": "cross_entropy_lambda",
    "square": "regression",
}
_CLASS_STAND_INS = {"identity": "custom", "logistic": "binary", "softmax": "multiclass"}


def _write(model: Ensemble, rows: KnownRows | None) -> ExportedFile:
    plain = _in_turns(plain_sum(model, _LIBRARY))
    objective = _objective(plain)
    if objective not in ("binary", "multiclassova") or plain.link_scale <= 0:
        plain = without_link_scale(plain)
    X = None if rows is None else rows.X[:, library_columns(model)]
    levels, names = levels_of(plain, rows), _feature_names(plain)
    _check_tiny_numbers(plain, X)
    cautions = _unknown_categories(plain, levels, X)
    cautions += offset_caution(
        model, plain, "add {} to predict(..., raw_score=True), and then apply the link"
    )
    uncaught, (plain, zero_missing, ranges) = plain, _with_missing_ranges(plain)
    if filled := fills_among(uncaught, dict.fromkeys(zero_missing, (-ZERO, ZERO))):
        listed = some_names(plain.features[at].name for at in filled)
        cautions.append(f"Impute empty cells of {listed} first, as the model's pipeline does.")
    counts, per_cover = _counts(plain)
    own_names = [feature.name for feature in plain.features]
    annotation = replace(
        annotation_for(model, plain, _LIBRARY),
        names=() if names == own_names or has_default_names(plain.features) else tuple(own_names),
        caught=tuple((at, *ends) for at, ends in ranges.items()),
        fills=tuple(fills_among(uncaught, ranges).items()),
        counts_per_cover=per_cover,
        has_rows=np.array_equal(counts, plain.trees.nodes.rows),
    )
    rate = _rate(model)
    blocks = list(_tree_blocks(plain, levels, zero_missing, counts, rate))
    header = {
        "version": "v4",
        KEY: annotation.text().replace("=", r"\u003d"),
        "num_class": plain.n_outputs,
        "num_tree_per_iteration": plain.n_outputs,
        "label_index": 0,
        "max_feature_idx": len(names) - 1,
        "objective": _objective_line(plain, objective),
        "feature_names": " ".join(names),
        "monotone_constraints": _line(plain.constraints) if any(plain.constraints) else "",
        "feature_infos": " ".join(_feature_infos(plain, levels, X)),
        "tree_sizes": _line(map(len, blocks)),
    }
    parameters = _parameters(plain, objective, levels, rate)
    level_lists = [_spellings(each) for each in levels.values() if each.names is not None]
    text = [
        "tree\n",
        *(f"{key}={value}\n" for key, value in header.items() if value != ""),
        "\n",
        *blocks,
        "end of trees\n\nparameters:\n",
        *(f"[{key}: {value}]\n" for key, value in parameters.items()),
        f"\nend of parameters\n\npandas_categorical:{json.dumps(level_lists)}\n",
    ]
    notes = usage_notes(model, plain, levels)
    if len(names) > 1 and not has_default_names(plain.features):
        notes.insert(0, f"It takes its columns by position: {some_names(own_names)}.")
    return ExportedFile("".join(text).encode(errors="replace"), tuple(notes), tuple(cautions))


def _in_turns(model: Ensemble) -> Ensemble:
    """LightGBM's classes take turns, where XGBoost can have several trees in a row for each."""
    by_class = np.argsort(model.outputs, kind="stable").reshape(model.n_outputs, -1)
    order = by_class.T.ravel()
    if (order == np.arange(len(order))).all():
        return model
    trees = Trees.join([model.trees[tree] for tree in order.tolist()])
    return replace(model, trees=trees, outputs=model.outputs[order])


def _objective(model: Ensemble) -> str:
    stand_in = (_CLASS_STAND_INS if model.target.classes else _STAND_INS).get(model.link)
    if model.link == "logistic" and model.n_outputs > 1:
        return "multiclassova"
    usable = {name: each for name, each in OBJECTIVES.items() if name != "multiclassova"}
    return objective_for(model, _LIBRARY, usable, stand_in)


def _objective_line(model: Ensemble, name: str) -> str:
    if name == "custom":
        return ""
    classes = f" num_class:{model.n_outputs}" * (model.n_outputs > 1)
    sigmoid = f" sigmoid:{float(model.link_scale)!r}" * (name in ("binary", "multiclassova"))
    return name + classes + sigmoid + " sqrt" * (model.link == "square")


def _rate(model: Ensemble) -> float:
    """What LightGBM scales a leaf by, if it refits one."""
    if not model.is_additive:
        return 1 / max(model.default_stage, 1)
    if model.settings is not None:
        return model.settings.learning_rate
    return (model.origin and model.origin.search.learning_rate) or 0.1


def _parameters(
    model: Ensemble, objective: str, levels: Mapping[int, Levels], rate: float
) -> dict[str, object]:
    """A record that LightGBM does not predict by, but starts from in `refit`."""
    parameters: dict[str, object] = {"boosting": "gbdt", "objective": objective}
    parameters |= {"num_class": model.n_outputs, "learning_rate": rate}
    if model.origin is not None and model.origin.library == _LIBRARY:
        parameters |= {key: value for key, value in model.origin.settings if _is_number(value)}
    elif model.settings is not None:
        parameters["lambda_l2"] = model.settings.l2_regularization
    if (name := OBJECTIVES[objective].parameter) is not None:
        parameters[name] = model.loss_parameter
    # It tells gbviz which columns the lists of names belong to.
    named = [at for at in levels if levels[at].names is not None]
    return parameters | {"categorical_feature": ",".join(map(str, named or levels))}


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+.\de]+", text) is not None


def _feature_names(model: Ensemble) -> list[str]:
    """With underscores for what LightGBM does not allow. It predicts by position."""
    if has_default_names(model.features):
        return [f"Column_{at}" for at in range(len(model.features))]
    names: dict[str, None] = {}
    for feature in model.features:
        name = re.sub(r'[\s",:\[\]{}\\\0-\x1f]', "_", feature.name) or "_"
        while name in names:
            name += "_"
        names[name] = None
    return list(names)


def _feature_infos(
    model: Ensemble, levels: Mapping[int, Levels], X: np.ndarray | None
) -> Iterator[str]:
    """Each feature's codes, or the range of its values as far as that is known."""
    nodes, count = model.trees.nodes, len(model.features)
    low, high = np.full(count, np.nan), np.full(count, np.nan)
    splits = np.flatnonzero(np.isfinite(nodes.threshold) & (nodes.left >= 0))
    with np.errstate(invalid="ignore"):
        for ends, extreme in ((low, np.fmin), (high, np.fmax)):
            extreme.at(ends, nodes.feature[splits], nodes.threshold[splits])
            if X is not None:
                ends[:] = extreme.reduce(X, axis=0, initial=np.nan)
    for at, (least, most) in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
        if at in levels:
            yield ":".join(map(str, [-1, *levels[at].codes.tolist()]))
        else:
            yield f"[{least!r}:{most!r}]" if np.isfinite([least, most]).all() else "none"


def _spellings(levels: Levels) -> list:
    """LightGBM takes a category "3" for missing if it knows 3, so both are listed."""
    return [*(levels.values or ()), *(levels.names or ())]


def _check_tiny_numbers(model: Ensemble, X: np.ndarray | None) -> None:
    threshold = model.trees.nodes.threshold
    is_tiny = (threshold >= -ZERO) & (threshold < ZERO)
    if X is not None:
        as_read = np.where(threshold < 0, np.nextafter(-ZERO, -1), ZERO)
        _, names = rows_sent_astray(model, np.where(is_tiny, as_read, threshold), X)
    else:  # other libraries' thresholds only border on 0
        is_ours = model.origin is None or model.origin.library == "gbviz"
        asked = model.trees.nodes.feature[is_tiny & (threshold != 0) & is_ours]
        names = some_names(model.features[at].name for at in np.unique(asked))
    if names:
        raise cannot_hold(_LIBRARY, f"the splits of {names}: it reads numbers below 1e-35 as 0")


def _unknown_categories(
    model: Ensemble, levels: Mapping[int, Levels], X: np.ndarray | None
) -> list[str]:
    """LightGBM takes them for missing. Rows must show that this does no harm, if it could."""
    nodes, differing = model.trees.nodes, []
    for at, each in levels.items():
        splits = splits_by_category(model, at)
        if (each.ways(nodes, splits)[1] != nodes.missing_left[splits]).any():
            differing.append(at)
    met = [
        at
        for at in differing
        if X is None or (levels[at].names is None and (X[:, at] == levels[at].other).any())
    ]
    if met:
        names = some_names(model.features[at].name for at in met)
        advice = _OTHER_FORMAT + " Or give the rows that it will get." * (X is None)
        raise cannot_hold(
            _LIBRARY,
            f"one way for unknown categories of {names} and another for missing ones",
            advice,
        )
    names = some_names(model.features[at].name for at in differing)
    caution = f"In {names}, it takes a category that your rows lack for missing."
    return [f"{caution} The model sends an unknown one another way."] if differing else []


def _with_missing_ranges(model: Ensemble) -> tuple[Ensemble, list[int], Ranges]:
    """With the features whose zeros are missing, as LightGBM can say, and the other ranges."""
    ranges = {
        at: each.missing_range for at, each in enumerate(model.features) if each.missing_range
    }
    zeros = [at for at, (low, high) in ranges.items() if -ZERO <= low <= 0 <= high <= ZERO]
    ranges |= dict.fromkeys(zeros, (-ZERO, ZERO))  # all that it reads as 0
    # Its own way cannot tell an empty cell from 0, so it serves a fill only if nothing else can.
    fills = fills_among(model, ranges)
    for own in dict.fromkeys([tuple(at for at in zeros if at not in fills), tuple(zeros)]):
        others = {at: bounds for at, bounds in ranges.items() if at not in own}
        if (caught := with_ranges_caught(model, others)) is not None:
            return caught, list(own), others
    value = np.mean(next(iter(others.values())))
    raise cannot_hold(_LIBRARY, f"{value:g} as a missing value in trees this deep", _OTHER_FORMAT)


def _counts(model: Ensemble) -> tuple[np.ndarray, float]:
    """(nodes,) whole numbers above 0, which LightGBM shows as rows and averages by for SHAP.

    With the factor by which covers were scaled for that, if they were.
    """
    nodes, factor = model.trees.nodes, 1.0
    for counts in (nodes.cover, nodes.rows.astype(np.float64)):
        if ((counts >= 1) & (counts <= _MOST_ROWS) & (counts % 1 == 0)).all():
            break
    else:
        factor = float(_SCALED_COUNT / nodes.cover.max())
        counts = np.maximum(np.round(nodes.cover * factor), 1)
    return summed_over_leaves(model, counts).astype(np.int64), factor


def _category_sets(
    model: Ensemble, levels: Mapping[int, Levels]
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Each split's bits of the codes that go left, and (nodes,) whether its children swap.

    Missing values always go right.
    """
    nodes, sets = model.trees.nodes, {}
    for at, each in levels.items():
        splits = splits_by_category(model, at)
        listed = each.ways(nodes, splits)[0] != nodes.missing_left[splits, None]
        codes = each.codes
        if each.values is not None:
            codes, listed = np.arange(2 * len(codes)), np.tile(listed, 2)
        for node, chosen in zip(splits.tolist(), listed, strict=True):
            bits = np.zeros(32 * (codes[chosen].max(initial=0) // 32 + 1), bool)
            bits[codes[chosen]] = True
            sets[node] = np.packbits(bits, bitorder="little").view("<u4")
    return sets, nodes.missing_left & (nodes.category_start >= 0)


def _tree_blocks(
    model: Ensemble,
    levels: Mapping[int, Levels],
    zero_missing: list[int],
    counts: np.ndarray,
    rate: float,
) -> Iterator[str]:
    """LightGBM counts a tree's splits from 0 up, and its leaves from −1 down."""
    nodes, starts, tree = model.trees.nodes, model.trees.starts, tree_of_nodes(model)
    splits, left, right = model.trees.splits_and_children()
    leaves = np.flatnonzero(nodes.left < 0)
    split_starts, leaf_starts = np.searchsorted(splits, starts), np.searchsorted(leaves, starts)
    number = np.empty(nodes.n_nodes, np.int64)
    number[splits] = np.arange(len(splits)) - split_starts[tree[splits]]
    number[leaves] = ~(np.arange(len(leaves)) - leaf_starts[tree[leaves]])
    sets, swaps = _category_sets(model, levels)
    left, right = np.where(swaps[splits], (right, left), (left, right))
    missing = np.where(np.isin(nodes.feature, zero_missing), ZERO_MISSING, NAN_MISSING)
    decisions = np.where(
        nodes.category_start >= 0,
        BY_CATEGORY | NAN_MISSING << 2,
        DEFAULT_LEFT * nodes.missing_left | missing << 2,
    )
    values = first_round_raised(model, model.base)[:, 0]
    thresholds = nodes.threshold.astype(object)
    tails = []
    for index, (first, stop) in enumerate(pairwise(starts.tolist())):
        by_category = (first + np.flatnonzero(nodes.category_start[first:stop] >= 0)).tolist()
        thresholds[by_category] = list(range(len(by_category)))
        tails.append([sets[node] for node in by_category])
        if index < model.n_outputs and model.base[index] and nodes.left[first] >= 0:
            values[first] = model.base[index]  # where LightGBM shows its initial guess
    at_splits, at_leaves = split_starts.tolist(), leaf_starts.tolist()
    lists = {
        "split_feature": (nodes.feature[splits], at_splits),
        "split_gain": (nodes.gain[splits].clip(0, np.finfo(np.float32).max), at_splits),
        "threshold": (thresholds[splits], at_splits),
        "decision_type": (decisions[splits], at_splits),
        "left_child": (number[left], at_splits),
        "right_child": (number[right], at_splits),
        "leaf_value": (values[leaves], at_leaves),
        "leaf_weight": (nodes.cover[leaves], at_leaves),
        "leaf_count": (counts[leaves], at_leaves),
        "internal_value": (values[splits], at_splits),
        "internal_weight": (nodes.cover[splits], at_splits),
        "internal_count": (counts[splits], at_splits),
    }
    for index, bits in enumerate(tails):
        n_leaves = at_leaves[index + 1] - at_leaves[index]
        fields: dict[str, object] = {"Tree": index, "num_leaves": n_leaves, "num_cat": len(bits)}
        for key, (array, at) in lists.items():
            fields[key] = _line(array[at[index] : at[index + 1]].tolist())
        if bits:
            fields["cat_boundaries"] = _line(np.cumsum([0, *map(len, bits)]).tolist())
            fields["cat_threshold"] = _line(np.concatenate(bits).tolist())
        holds_base = index < model.n_outputs and model.base[index]
        fields |= {"is_linear": 0, "shrinkage": 1 if holds_base else rate}
        yield "".join(f"{key}={value}\n" for key, value in fields.items()) + "\n\n"


def _line(numbers: Iterable[float]) -> str:
    return " ".join(map(repr, numbers))


FORMAT = ModelFormat(_LIBRARY, _write)
