"""The settings that XGBoost grew its trees with. Files omit them, but some follow from their sums.

A node's weight is w = −(G ∓ α) / (H + λ), and files hold w and H. So G = −w (H + λ) − α sign(w),
which must add up over a node's children, and each gain must be the rise in w² (H + λ). Those are
two equations at every split, in λ, α and the factor by which the leaves' weights are stored.
"""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbviz.io.importers.assembly import joined
from gbviz.io.importers.library import feature_groups
from gbviz.io.importers.xgboost.schema import Json, tree_model
from gbviz.model.origin import DROPOUT, HIDDEN_BOUNDS, SearchSettings

_VECTORS = "each of its splits was chosen for all classes at once"
_MOST_NODES = 4000  # of the first trees, which are enough
_ROUNDING = 2e-5  # relative; several float32 numbers go into an equation
_DEFAULTS = {
    "learning_rate": 0.3,
    "lambda": 1,
    "alpha": 0,
    "gamma": 0,
    "max_depth": 6,
    "max_leaves": 0,
    "max_bin": 256,
    "min_child_weight": 1,
    "subsample": 1,
    "colsample_bytree": 1,
    "colsample_bylevel": 1,
    "colsample_bynode": 1,
}


class _Splits(NamedTuple):
    """Arrays are (3, splits), for a node and its two children."""

    weight: np.ndarray
    hessian: np.ndarray
    is_leaf: np.ndarray
    step: np.ndarray  # at a leaf, what it adds to the score
    gain: np.ndarray  # (splits,)

    def misfit(self, l2: float, l1: float, factor: float) -> tuple[np.ndarray, np.ndarray]:
        """Each equation's error as a share of its terms, and its slopes by the three unknowns."""
        w, sign = self.weight * np.where(self.is_leaf, factor, 1), np.array([[-1], [1], [1]])
        by_factor, total = self.weight * self.is_leaf, self.hessian + l2
        sums, scores = w * total + l1 * np.sign(w), w * w * total
        errors = np.array([(sign * sums).sum(0), (sign * scores).sum(0) - self.gain])
        slopes = np.array(
            [[w, np.sign(w), by_factor * total], [w * w, 0 * w, 2 * w * by_factor * total]]
        )
        sizes = np.array([np.abs(sums).sum(0), np.abs(scores).sum(0)])
        counts = np.array([(w != 0).all(0), np.ones(len(self.gain), bool)]) & (sizes > 0)
        scale = np.divide(1, sizes, out=np.zeros_like(sizes), where=counts)
        slopes = (sign * slopes).sum(2) * scale[:, None]
        return (errors * scale).ravel(), slopes.transpose(0, 2, 1).reshape(-1, 3)


def read_search(document: Json) -> SearchSettings:
    """What a file shows of them."""
    learner = document["learner"]
    model, objective = tree_model(learner), learner["objective"]
    step = objective.get("poisson_regression_param", {}).get("max_delta_step")
    search = SearchSettings(
        version=tuple(map(int, document["version"][:2])),
        poisson_step=None if step is None else _number(step),
    )
    trees, outer = model["trees"], learner["gradient_booster"]
    if int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
        return replace(search, obstacle=_VECTORS)
    search = _from_sums(search, trees)
    if np.not_equal(model.get("weight_drop", outer.get("weight_drop", 1)), 1).any():
        return replace(search, obstacle=DROPOUT)
    covers = [tree["sum_hessian"][0] for tree in trees]
    if objective["name"] in ("reg:squarederror", "reg:linear") and len(covers) > 2:
        if np.ptp(covers) > _ROUNDING * max(covers):  # here a cover is just the rows' weight
            return replace(search, obstacle="each tree saw a random share of the rows")
        return replace(search, row_share=1.0)
    return search


def with_config(
    search: SearchSettings, text: str, was_fitted_here: bool, names: list[str]
) -> SearchSettings:
    """With a booster's own configuration, unless it was loaded, and so reports the defaults."""
    booster = json.loads(text)["learner"]["gradient_booster"]
    booster = booster.get("gbtree", booster)
    given = booster.get("tree_train_param")
    if given is None:  # before XGBoost 2
        return search
    number = {name: _number(given[name]) for name in _DEFAULTS}
    method = booster["gbtree_train_param"]["tree_method"]
    groups = feature_groups(given["interaction_constraints"], names)
    has_constraints = bool(groups) or "1" in given["monotone_constraints"]
    if not (was_fitted_here or number != _DEFAULTS or has_constraints or method != "auto"):
        return search
    for found, name in ((search.l2, "lambda"), (search.l1, "alpha")):
        if found is not None and not np.isclose(found, number[name], rtol=0.05, atol=0.05):
            return search  # they were set after the trees were grown
    parallel = int(booster["gbtree_model_param"]["num_parallel_tree"])
    shares = [number[f"colsample_by{part}"] for part in ("tree", "level", "node")]
    is_by_gradient = given.get("sampling_method") == "gradient_based" and number["subsample"] < 1
    obstacle = search.obstacle if search.obstacle in (DROPOUT, _VECTORS) else ""
    return replace(
        search,
        learning_rate=number["learning_rate"] / parallel,
        l2=number["lambda"],
        l1=number["alpha"],
        max_step=_number(given["max_delta_step"]) or search.poisson_step or 0.0,
        min_child_weight=number["min_child_weight"],
        min_gain=number["gamma"],
        max_depth=int(number["max_depth"]),
        max_leaves=int(number["max_leaves"]),
        row_share=number["subsample"],
        column_share=float(np.prod(shares)),
        interactions=groups,
        max_bins={"exact": 0, "approx": None}.get(method, int(number["max_bin"])),
        max_one_hot=int(given["max_cat_to_onehot"]) - 1,
        max_categories=int(given["max_cat_threshold"]),
        obstacle="each tree saw rows drawn by their gradients" if is_by_gradient else obstacle,
    )


def _number(text: str) -> float:
    """The shortest decimal of the float32 that XGBoost holds."""
    return float(str(np.float32(text)))


def _from_sums(search: SearchSettings, trees: list[Json]) -> SearchSettings:
    splits = _splits(trees)
    if splits is None or len(splits.gain) < 2:
        return search
    found = _solved(splits)
    if found is None:
        return search
    l2, l1, factor = found
    sizes = np.abs(splits.weight * np.where(splits.is_leaf, factor, 1))
    errors, slopes = splits.misfit(*found)
    shows_l1 = np.count_nonzero(slopes[np.abs(errors) < _ROUNDING, 1]) > 1  # stumps can hide it
    is_off = (np.abs(errors) > 20 * _ROUNDING).reshape(2, -1).any(0)
    # Weights that max_delta_step has clipped are all of one size, and break the equations.
    is_clipped = (sizes > sizes.max() * (1 - _ROUNDING)).any(0)
    is_held, top = (
        (is_off & ~is_clipped).any(),
        splits.weight[sizes > sizes.max() * (1 - _ROUNDING)],
    )
    has_limit = (is_off & is_clipped).any() and (not is_held or top.min() < 0 < top.max())
    max_step = _shortest(sizes.max(), _ROUNDING * sizes.max()) * has_limit
    is_told = splits.is_leaf & (splits.weight != 0)
    rates = splits.step[is_told] / splits.weight[is_told] / factor
    rate = float(np.median(rates)) if len(rates) else np.nan
    is_steady = np.isclose(rates, rate, rtol=1e-4).sum() > len(rates) / 2
    return replace(
        search,
        l2=l2,
        l1=l1 if shows_l1 else None,
        max_step=float(max_step),
        learning_rate=_shortest(rate, 1e-5 * rate) if is_steady and 0 < rate < np.inf else None,
        obstacle=HIDDEN_BOUNDS if is_held else "",
    )


def _splits(trees: list[Json]) -> _Splits | None:
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    sizes = sizes[: 1 + np.searchsorted(np.cumsum(sizes), _MOST_NODES)]
    trees = trees[: len(sizes)]
    if any(len(t.get("base_weights", ())) != size for t, size in zip(trees, sizes, strict=True)):
        return None
    left, right = (joined(trees, f"{side}_children", np.int64) for side in ("left", "right"))
    at, root = np.flatnonzero(left >= 0), np.repeat(np.cumsum(sizes) - sizes, sizes)
    family = np.array([at, (root + left)[at], (root + right)[at]]).clip(0, len(left) - 1)
    weight, hessian, step, gain = (
        joined(trees, key, np.float32).astype(np.float64)[family]
        for key in ("base_weights", "sum_hessian", "split_conditions", "loss_changes")
    )
    if not np.isfinite([weight, hessian, gain]).all():
        return None
    return _Splits(weight, hessian, left[family] < 0, step, gain[0])


def _solved(splits: _Splits) -> tuple[float, float, float] | None:
    """λ, α and the leaves' factor, by Gauss-Newton steps that heed the equations that fit best."""
    sizes = np.abs(splits.weight)
    is_top = sizes == np.where(splits.is_leaf, sizes[splits.is_leaf].max(), sizes[0].max())
    if 1 < (is_top[1:].any(0)).sum() < len(splits.gain) - 1:  # as max_delta_step leaves them
        splits = _Splits(*(part[..., ~is_top.any(0)] for part in splits))
    scores, ends = splits.weight**2 * (splits.hessian + 1), splits.is_leaf[1:].all(0)
    factors = np.sqrt((splits.gain + scores[0]) / scores[1:].sum(0))[ends]
    factors = factors[np.isfinite(factors)]
    guess = np.array([1.0, 0.0, np.median(factors) if len(factors) else 1.0])
    for leeway in np.maximum(0.5 ** np.arange(60), 1e-7):  # narrowed slowly, against false fits
        errors, slopes = splits.misfit(*guess)
        if not np.isfinite(slopes).all() or not len(errors):
            return None
        trust = 1 / np.hypot(errors, max(np.quantile(np.abs(errors), 0.3), leeway))
        units = np.linalg.norm(slopes * trust[:, None], axis=0) + 1e-300
        inverse = np.linalg.pinv(slopes * trust[:, None] / units) / units[:, None]
        step, doubt = inverse @ (errors * trust), np.linalg.norm(inverse, axis=1)
        guess = np.maximum(guess - step, 0)
        if leeway == 1e-7 and (np.abs(step) <= doubt / 10).all():
            break
    fitting = np.count_nonzero((np.abs(errors) < _ROUNDING) & slopes.any(axis=1))
    if fitting < max(4, len(errors) / 4):
        return None
    margins = 8 * doubt + 1e-6 * guess
    l2 = 1.0 if abs(guess[0] - 1) <= margins[0] else _shortest(guess[0], margins[0])
    return l2, _shortest(guess[1], margins[1]), float(guess[2])


def _shortest(number: float, margin: float) -> float:
    """The decimal with the fewest digits that lies within a margin of the number."""
    decimals = (0.0, *(float(f"{number:.{digits}g}") for digits in range(1, 9)))
    return next((each for each in decimals if abs(each - number) <= margin), float(number))
