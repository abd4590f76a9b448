"""How much each feature matters: by the trees' own splits, or by shuffling it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.additive import as_sum, split_gains, tree_of_nodes
from gbviz.explain.batches import encode_rows
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Combine, Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress

KINDS = ("gain", "splits")
MAX_REPEATS = 1000


def importances(model: Ensemble, kind: str = "gain") -> pd.Series:
    """Each feature's share of the trees' gain, or of their splits. All are 0 without a split.

    CatBoost records no gains. Its are worked out from the leaves, and differ from its own measure.
    """
    _, features, credit = _credits(model, kind)
    shares = _shares(np.bincount(features, credit, len(model.features)))
    return pd.Series(shares, index=_names(model), name=kind)


def importances_by_stage(model: Ensemble, kind: str = "gain") -> np.ndarray:
    """(stages + 1, features): row k holds the importances at stage k."""
    trees, features, credit = _credits(model, kind)
    totals = np.zeros((model.default_stage + 1, len(model.features)))
    np.add.at(totals, (trees // model.trees_per_round + 1, features), credit)
    return _shares(np.cumsum(totals, axis=0))


def _credits(model: Ensemble, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tree, the feature and the credit of every split up to the default stage."""
    if kind not in KINDS:
        raise GbvizError(f"kind must be 'gain' or 'splits', not {kind!r}.")
    model = model.at_stage(model.default_stage)
    nodes = model.trees.nodes
    splits = np.flatnonzero(nodes.left >= 0)
    trees = tree_of_nodes(model)[splits]
    credit = split_gains(model)[splits] if kind == "gain" else np.ones(len(splits))
    if kind == "gain" and model.combine is not Combine.SUM:
        # As in scikit-learn: boosting pools its gains, and other trees count by their weight.
        whole = np.bincount(trees, credit)[trees]
        credit = model.weights[trees] * credit / np.where(whole > 0, whole, np.inf)
    return trees, nodes.feature[splits], credit


def _shares(totals: np.ndarray) -> np.ndarray:
    whole = totals.sum(axis=-1, keepdims=True)
    return totals / np.where(whole > 0, whole, np.inf)


def _names(model: Ensemble) -> pd.Index:
    return pd.Index([feature.name for feature in model.features], name="feature")


def permutation_importances(
    model: Ensemble, X: Any, y: Any, n_repeats: int = 5, random_state: int = 0
) -> pd.DataFrame:
    """By feature: the `mean` and `std` of the fall in R² or accuracy when it is shuffled."""
    if not isinstance(n_repeats, int | np.integer) or not 1 <= n_repeats <= MAX_REPEATS:
        raise GbvizError(f"n_repeats must be from 1 to {MAX_REPEATS:,}, not {n_repeats!r}.")
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise GbvizError(f"random_state must be a whole number from 0 up, not {random_state!r}.")
    data = Dataset(model.features, model.target, encode_rows(model, X), model.target.encode(y), 0)
    drops = score_drops(model, data.X, data.actual, n_repeats, random_state)
    return pd.DataFrame({"mean": drops.mean(axis=1), "std": drops.std(axis=1)}, _names(model))


def score_drops(
    model: Ensemble,
    X: np.ndarray,
    y: np.ndarray,
    n_repeats: int = 5,
    random_state: int = 0,
    progress: Progress = no_progress,
) -> np.ndarray:
    """(features, repeats) falls in R² or accuracy, for encoded rows and targets."""
    error = error_measure(model, y)
    drops, intact = np.zeros((X.shape[1], n_repeats)), error(model.raw(X))
    for place, raw in shuffled_scores(model, X, n_repeats, random_state, progress):
        drops[place] = error(raw) - intact
    return drops


def error_measure(model: Ensemble, y: np.ndarray) -> Callable[[np.ndarray], float]:
    """From raw scores to 1 − R², or 1 − accuracy."""
    if not model.target.classes and np.ptp(y) == 0:
        raise GbvizError("R² needs actual values that vary, and these are all the same.")
    variance = y.var()

    def error(raw: np.ndarray) -> float:
        predicted = model.decide(model.respond(raw))
        if model.target.classes:
            return float(np.mean(predicted != y))
        return float(np.mean((predicted - y) ** 2) / variance)

    return error


def shuffled_scores(
    model: Ensemble, X: np.ndarray, n_repeats: int, random_state: int, progress: Progress
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """(feature, repeat) and the raw scores with that feature shuffled, for those that are used."""
    nodes = as_sum(model).trees.nodes
    used, shuffled = np.unique(nodes.feature[nodes.left >= 0]), X.copy()
    generator = np.random.default_rng(random_state)
    for repeat in range(n_repeats):
        order = generator.permutation(len(X))  # one for all features, at every stage
        for index, feature in enumerate(used):
            progress((repeat + index / len(used)) / n_repeats)
            shuffled[:, feature] = X[order, feature]
            yield (feature, repeat), model.raw(shuffled)
            shuffled[:, feature] = X[:, feature]
    progress(1.0)
