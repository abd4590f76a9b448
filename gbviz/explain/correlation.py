"""How alike single trees' predictions are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbviz.explain.inputs import encode_with_weights
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import scored_values
from gbviz.model.tree import leaves_under
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

MAX_CORRELATED_TREES = 5000
_BLOCK_CELLS = 2_000_000  # rows × trees × classes held at once


@dataclass(frozen=True, eq=False)
class Correlation:
    matrix: np.ndarray  # (trees, trees)
    constant: np.ndarray  # (trees,) flags for trees that gave every row the same answer

    def summary(self) -> tuple[float, float]:
        """Mean and standard deviation over pairs of trees that vary; NaN without such a pair."""
        varying = ~self.constant
        pairs = self.matrix[np.triu(np.outer(varying, varying), 1)]
        return (float(pairs.mean()), float(pairs.std())) if len(pairs) else (np.nan, np.nan)


def tree_correlation(model: Ensemble, X: Any, sample_weight: Any = None) -> np.ndarray:
    """Pearson correlations between single trees' predictions for the rows of X.

    A tree that predicts a constant has 1 with itself and 0 with the others. Where trees give class
    shares or votes, each class is centred, and the classes are pooled.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array, with columns matched to the model's by name.
        sample_weight: How many times each row counts: (rows,) numbers, or a column of X by name.

    Returns:
        An array of (trees, trees).

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=2)
        >>> gbviz.tree_correlation(model, X).round(2)
        array([[1., 1.],
               [1., 1.]])
    """
    rows, weights = encode_with_weights(model, X, sample_weight)
    return correlate_trees(model, rows, weights=weights).matrix


def correlate_trees(
    model: Ensemble,
    X: np.ndarray,
    progress: Progress = no_progress,
    weights: np.ndarray | None = None,
) -> Correlation:
    """`tree_correlation` for encoded rows, of which some must have weight."""
    roots = model.trees.roots[: model.default_stage * model.trees_per_round]
    if len(roots) > MAX_CORRELATED_TREES:
        raise GbvizError(
            f"Correlation is limited to {MAX_CORRELATED_TREES:,} trees, not {len(roots):,}."
        )
    width = scored_values(model).shape[1]

    def answers(rows: np.ndarray) -> np.ndarray:
        """(classes, rows, trees)."""
        return scored_values(model).T[:, roots + leaves_under(model.trees.nodes, roots, rows)]

    # Measuring from a row that counts keeps the sums small, and exactly 0 for a constant tree.
    origin = answers(X[[0 if weights is None else int(weights.argmax())]])
    sums, products = np.zeros((width, len(roots))), np.zeros((len(roots), len(roots)))
    block = _BLOCK_CELLS // (width * max(len(roots), 1))
    for start in range(0, len(X), block):
        progress(start / len(X))
        offsets = answers(X[start : start + block]) - origin
        if weights is None:
            sums += offsets.sum(axis=1)
        else:
            sums += weights[start : start + block] @ offsets
            offsets *= np.sqrt(weights[start : start + block, None])
        pooled = np.concatenate(offsets)
        products += pooled.T @ pooled
    progress(1.0)

    products -= sums.T @ sums / (len(X) if weights is None else weights.sum())
    constant = products.diagonal() <= 0
    spread = np.sqrt(np.where(constant, np.inf, products.diagonal()))
    matrix = np.clip(products / np.outer(spread, spread), -1, 1)
    np.fill_diagonal(matrix, 1.0)
    return Correlation(matrix, constant)
