"""How much each feature matters: by the trees' own splits, or by shuffling it.

The first kind credits each split's gain, or a count of 1, to its feature, and needs no rows. The
second shuffles one column at a time and measures the rise in error, so it can use test rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.effects.substitution import Substitution, given_behind, used_features
from gbviz.explain.inputs import encode_with_target
from gbviz.explain.scores.catalog import Purpose, Score, score_named
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.explain.scores.staged import score_response
from gbviz.model.data.features import Feature
from gbviz.model.ensemble import Ensemble, as_sum, split_gains, tree_of_nodes
from gbviz.model.predict import Combine, apply_link, raw_scores
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

KINDS = ("gain", "splits")
MAX_REPEATS = 1000
_MOST_ON_AN_AXIS = 200
# A forest gives a probability of exactly 0 whenever no tree votes for a class, and at log loss's
# usual floor those few rows would outweigh all the others.
_LEAST_VOTE_SHARE = 0.001


def importances(model: Ensemble, kind: str = "gain") -> pd.Series:
    """Each feature's share of the trees' gain, or of their splits.

    CatBoost records no gains. Its are worked out from the leaves, and differ from its own measure.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        kind: "gain" or "splits".

    Returns:
        A Series by feature name that adds up to 1, or is all 0 if no tree has a split. Columns
        that the model computes, such as CatBoost's combinations, follow X's under their own names.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.importances(model).to_dict()
        {'size': 1.0, 'floor': 0.0}
    """
    _, features, credit = _credits(model, kind)
    shares = _shares(np.bincount(features, credit, len(model.features)))
    return _by_feature(model.features, {kind: shares})[kind]


def by_importance(model: Ensemble) -> list[int]:
    """The features to open a view on, best first.

    A combination makes a poor axis, and so do hundreds of categories.
    """
    _, asked, credit = _credits(model, "gain")
    gains = np.bincount(asked, credit, len(model.features))
    ranks = {
        at: (len(feature.categories) > (0 if feature.formula else _MOST_ON_AN_AXIS), -gains[at])
        for at, feature in enumerate(model.features)
        if not feature.is_offset
    }
    return sorted(ranks, key=ranks.__getitem__)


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


def _by_feature(features: Sequence[Feature], columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """A table without a line for the offset, which is no feature."""
    names = pd.Index([feature.name for feature in features], name="feature")
    return pd.DataFrame(columns, names).loc[[not each.is_offset for each in features]]


def permutation_importances(
    model: Ensemble,
    X: Any,
    y: Any,
    n_repeats: int = 5,
    random_state: int = 0,
    scoring: str | None = None,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """How much worse the model does when one feature's values are shuffled among the rows.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array, with columns matched to the model's by name.
        y: (rows,) actual values.
        n_repeats: The number of shuffles of each feature.
        random_state: The seed of the shuffles.
        scoring: The key of a score that applies, such as "mae", "deviance" or "auc", or
            scikit-learn's name for it. By default R², or for classes log loss. Whichever it is,
            a positive result means that the model does worse.
        sample_weight: How many times each row counts: (rows,) numbers, or a column of X by name.

    Returns:
        A DataFrame by feature name, with the `mean` and `std` over the shuffles. It has X's
        columns only: those that the model computes from a shuffled one are computed again.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.permutation_importances(model, X, y)["mean"].idxmax()
        'size'
    """
    if not isinstance(n_repeats, int | np.integer) or not 1 <= n_repeats <= MAX_REPEATS:
        raise GbvizError(f"n_repeats must be from 1 to {MAX_REPEATS:,}, not {n_repeats!r}.")
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise GbvizError(f"random_state must be a whole number from 0 up, not {random_state!r}.")
    data = encode_with_target(model, X, y, sample_weight)
    usual = "log_loss" if model.target.classes else "r2"
    score = score_named(Purpose.of(model), usual if scoring is None else scoring)
    rows = ScoredRows.of(data, data.weights, data.train)
    assert rows is not None
    drops = score_drops(model, data.X[rows.index], rows, score, n_repeats, random_state)
    check_defined(score, drops)
    given = drops[: len(model.given_features)]
    return _by_feature(model.given_features, {"mean": given.mean(axis=1), "std": given.std(axis=1)})


def score_drops(
    model: Ensemble,
    X: np.ndarray,
    rows: ScoredRows,
    score: Score,
    n_repeats: int = 5,
    random_state: int = 0,
    progress: Progress = no_progress,
) -> np.ndarray:
    """(features, repeats) rises in `error_measure`, for these rows and their encoded values."""
    error = error_measure(model, rows, score)
    intact = error(raw_scores(model, X))
    drops = np.full((X.shape[1], n_repeats), intact - intact)
    for place, raw in shuffled_scores(model, X, rows.weights, n_repeats, random_state, progress):
        drops[place] = error(raw) - intact
    return drops


def check_defined(score: Score, drops: np.ndarray) -> None:
    if np.isnan(drops).all():
        raise GbvizError(f"{score.label} needs {score.needs}.")


def error_measure(model: Ensemble, rows: ScoredRows, score: Score) -> Callable[[np.ndarray], float]:
    """A function from raw scores to the score, signed so that lower is better."""
    if score.key == "log_loss" and not model.is_additive:
        score = replace(score, parameter=_LEAST_VOTE_SHARE)
    return lambda raw: score.sign * score_response([score], rows, apply_link(model, raw))[0]


def has_computed_offset(model: Ensemble) -> bool:
    return model.offset is not None and model.offset >= len(model.given_features)


def shuffled_scores(
    model: Ensemble,
    X: np.ndarray,
    weights: np.ndarray | None,
    n_repeats: int,
    random_state: int,
    progress: Progress,
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """(feature, repeat) and the raw scores with that feature shuffled, for those that are used.

    Rows hand out their values in proportion to their weights, as repeated rows would. Computed
    columns follow the given ones, and are not shuffled themselves.
    """
    asked, shuffled = used_features(as_sum(model)), X.copy()
    used = given_behind(model, np.r_[asked, model.offset] if has_computed_offset(model) else asked)
    changes = [Substitution(model, [feature]) for feature in used.tolist()]
    generator = np.random.default_rng(random_state)
    starts = generator.spawn(1)[0].random(n_repeats)
    for repeat in range(n_repeats):
        order = generator.permutation(len(X))  # one for all features, at every stage
        if weights is not None:
            reached = np.cumsum(weights) * (len(X) / weights.sum())
            order = reached[:-1].searchsorted(order + starts[repeat], "right")
        for index, (feature, change) in enumerate(zip(used, changes, strict=True)):
            progress((repeat + index / len(used)) / n_repeats)
            change.put(shuffled, X[order, feature, None])
            yield (feature, repeat), raw_scores(model, shuffled)
            touched = [feature, *change.followers]
            shuffled[:, touched] = X[:, touched]
    progress(1.0)
