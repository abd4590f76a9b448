"""The steps that keep some columns. A live one says which; a file holds only its scores."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from gbviz.io.importers.pipeline.tracing import Block, Tracer
from gbviz.io.importers.sklearn.schema import own_name
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.io.importers.sklearn.trees import members_of, tree_draft

_LEAST_COEFFICIENT = 1e-5  # that a model with an L1 penalty is taken to use


def _best(scores: np.ndarray, count: Any) -> np.ndarray:
    ranks = np.argsort(np.argsort(np.nan_to_num(scores, nan=-np.inf), kind="stable"))
    return ranks >= (0 if count == "all" else len(scores) - count)


def _top_share(scores: np.ndarray, percent: float) -> np.ndarray:
    scores = np.where(np.isnan(scores), np.finfo(scores.dtype).min, scores)
    least = np.percentile(scores, 100 - percent)
    kept, tied = scores > least, scores == least
    return kept | (tied & (np.cumsum(tied) <= int(len(scores) * percent / 100) - kept.sum()))


def _discoveries(chances: np.ndarray, rate: float) -> np.ndarray:
    """Benjamini and Hochberg's procedure."""
    ordered = np.sort(chances)
    passed = ordered[ordered <= rate / len(chances) * np.arange(1, len(chances) + 1)]
    return chances <= passed.max(initial=-1)


# By `GenericUnivariateSelect`'s name for it: the class, its parameter, and its rule.
_TESTS: dict[str, tuple[str, str, Callable[[Any, Any], np.ndarray]]] = {
    "k_best": ("SelectKBest", "k", lambda step, k: _best(step.scores_, k)),
    "percentile": ("SelectPercentile", "percentile", lambda step, p: _top_share(step.scores_, p)),
    "fpr": ("SelectFpr", "alpha", lambda step, alpha: step.pvalues_ < alpha),
    "fdr": ("SelectFdr", "alpha", lambda step, alpha: _discoveries(step.pvalues_, alpha)),
    "fwe": ("SelectFwe", "alpha", lambda step, alpha: step.pvalues_ < alpha / len(step.pvalues_)),
}


def _importances(model: Any, order: float) -> np.ndarray | None:
    if hasattr(model, "coef_"):
        return np.linalg.norm(np.atleast_2d(model.coef_), order, axis=0)
    kind = own_name(type(model))
    if not kind.startswith(("RandomForest", "ExtraTree", "DecisionTree", "GradientBoosting")):
        return None
    draft = tree_draft(model, len(getattr(members_of(model)[0], "classes_", ())))
    assert draft.gain is not None
    tree, splits = np.repeat(np.arange(len(draft.sizes)), draft.sizes), draft.left >= 0
    gains = np.zeros((len(draft.sizes), model.n_features_in_))
    np.add.at(gains, (tree[splits], draft.feature[splits]), draft.gain[splits])
    roots = np.cumsum(draft.sizes) - draft.sizes
    totals = draft.cover[roots] if kind.startswith("Gradient") else gains.sum(axis=1)
    shares = (gains[totals > 0] / totals[totals > 0, None]).sum(axis=0)
    return shares / shares.sum()


def _by_model(step: Any) -> np.ndarray | None:
    model = getattr(step, "estimator_", step.estimator)
    scores = _importances(model, step.norm_order) if step.importance_getter == "auto" else None
    if scores is None:
        return None
    least, kind = step.threshold, type(model).__name__
    if least is None:
        mix = np.ravel(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 0)))
        is_l1 = kind.startswith(("ElasticNet", "Logistic")) and bool((mix == 1).all())
        is_l1 = is_l1 or "Lasso" in kind or getattr(model, "penalty", None) == "l1"
        least = _LEAST_COEFFICIENT if is_l1 else "mean"
    if isinstance(least, str):
        factor, _, middle = least.rpartition("*")
        least = float(factor or 1) * (np.median if "median" in middle else np.mean)(scores)
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return (scores >= least) & (ranks < getattr(step, "max_features_", len(scores)))


def _support(step: Any) -> np.ndarray | None:
    kind = type(step).__name__
    if not isinstance(step, StandIn):
        return step.get_support()
    saved: Any = step
    for mode, (name, parameter, rule) in _TESTS.items():
        if kind == name or getattr(saved, "mode", None) == mode:
            return rule(saved, getattr(saved, parameter if kind == name else "param"))
    if kind == "VarianceThreshold":
        return saved.variances_ > saved.threshold
    return _by_model(saved) if kind == "SelectFromModel" else saved.support_


def _selector(step: Any, block: Block, _: Tracer) -> Block | None:
    kept = _support(step)
    return None if kept is None else replace(block, outputs=list(compress(block.outputs, kept)))


_OTHERS = "GenericUnivariateSelect RFE RFECV SelectFromModel SequentialFeatureSelector"
READERS = dict.fromkeys(
    [*(test[0] for test in _TESTS.values()), *_OTHERS.split(), "VarianceThreshold"], _selector
)
