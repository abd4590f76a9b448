"""SHAP values: a raw prediction, shared out among the features."""

from itertools import pairwise, product
from typing import Any

import numpy as np

from gbviz.explain.effects.additive import kernel_trees
from gbviz.explain.effects.shap_kernels import add_shap, measure_paths
from gbviz.model.ensemble import Ensemble, as_sum, tree_of_nodes
from gbviz.model.predict import Combine, encode_for
from gbviz.model.tree import routes_of
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import in_blocks
from gbviz.utils.progress import Progress, no_progress

_BLOCK_ROWS = 128  # the kernel's working arrays for these stay in the cache
_GROUP_NODES = 50_000
_STEPS_PER_PIECE = 10_000_000  # rows × nodes between reports of progress


def shap_values(model: Ensemble, X: Any) -> np.ndarray:
    """Share each prediction out among the features, by exact path-dependent TreeSHAP.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array, with columns matched to the model's by name.

    Returns:
        An array of (rows, features), or (rows, features, outputs) if there are several. Each row's
        values and `expected_value(model)` add up to `model.predict_raw`. An offset's column holds
        the offset itself. The columns are `model.features`: X's, then any that the model computes
        from them, such as CatBoost's combinations, each with a share of its own.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.shap_values(model, X)[0]
        array([-10.,   0.])
    """
    values = ShapExplainer(model).explain(encode_for(model, X))
    return values[:, :, 0] if model.n_outputs == 1 else values


def expected_value(model: Ensemble) -> float | np.ndarray:
    """The raw score that SHAP values start from: the mean over the rows that the trees saw.

    The rows count by their weights in training. Any offset is left out, as if it were 0.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.

    Returns:
        A number, or an array of (outputs,) if there are several.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.expected_value(model)
        20.0
    """
    expected = ShapExplainer(model).expected
    return float(expected[0]) if model.n_outputs == 1 else expected


class ShapExplainer:
    """Prepared once for a model, so that explaining a row costs one pass over the trees."""

    def __init__(self, model: Ensemble) -> None:
        if model.combine is Combine.MEDIAN:
            raise GbvizError(
                "SHAP values need a sum of trees, but this model takes their weighted median."
            )
        self._model = model = as_sum(model)
        nodes = model.trees.nodes
        share, reach, depth = measure_paths(routes_of(nodes), model.trees.starts, nodes.cover)
        self._share, self._depth = frozen(share), int(depth.max(initial=0))

        # n points integrate degree 2n − 1 exactly, and a path of d features has degree d − 1.
        most_features = max(min(self._depth, len(model.features)), 1)
        points, weights = np.polynomial.legendre.leggauss((most_features + 1) // 2)
        self._quadrature = frozen((points + 1) / 2), frozen(weights / 2)

        leaves = np.flatnonzero(nodes.left < 0)
        tree = tree_of_nodes(model)[leaves]
        self.expected = model.base.copy()  # (outputs,)
        for column, values in enumerate(nodes.values.T):
            steps = model.weights[tree] * reach[leaves] * values[leaves]
            self.expected += np.bincount(model.outputs[tree] + column, steps, model.n_outputs)

    def explain(self, X: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
        """(rows, features, outputs) for encoded rows."""
        trees = self._model.trees
        # Large forests go in groups of trees, so that even one row has work for every core.
        firsts = np.flatnonzero(np.diff(trees.roots // _GROUP_NODES, prepend=-1))
        groups = [slice(*bounds) for bounds in pairwise([*firsts, len(trees)])]
        size = _STEPS_PER_PIECE // int(np.clip(trees.nodes.n_nodes, 1000, _GROUP_NODES))
        size -= size % _BLOCK_ROWS
        spans = [slice(start, start + size) for start in range(0, len(X), size)]
        pieces = list(product(spans, groups))

        def explain_piece(index: slice) -> tuple[slice, np.ndarray]:
            rows, group = pieces[index.start]
            blocks = np.split(X[rows], range(_BLOCK_ROWS, len(X[rows]), _BLOCK_ROWS))
            return rows, np.concatenate([self._explain_block(block, group) for block in blocks])

        values = np.zeros((*X.shape, self._model.n_outputs))
        for rows, part in in_blocks(explain_piece, len(pieces), 1, progress):
            values[rows] += part
        if (offset := self._model.offset) is not None:
            values[:, offset] = X[:, offset, None]
        return values

    def _explain_block(self, X: np.ndarray, group: slice) -> np.ndarray:
        model = self._model
        effects = np.zeros((X.shape[1], model.n_outputs, len(X)))
        paths = (self._share, self._depth, *self._quadrature)
        add_shap(*kernel_trees(model, group), *paths, frozen(X.T), effects)
        return effects.transpose(2, 0, 1)
