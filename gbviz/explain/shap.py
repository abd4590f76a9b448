"""SHAP values: a raw prediction, shared out among the features."""

from typing import Any

import numpy as np

from gbviz.explain.additive import as_sum, tree_of_nodes
from gbviz.explain.batches import in_blocks
from gbviz.explain.shap_kernels import add_shap, measure_paths
from gbviz.model.ensemble import Combine, Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.features import encode
from gbviz.model.kernels import frozen
from gbviz.model.progress import Progress, no_progress

_BLOCK_ROWS = 128  # the kernel's working arrays for these stay in the cache
_STEPS_PER_CALL = 10_000_000  # rows × nodes between reports of progress


def shap_values(model: Ensemble, X: Any) -> np.ndarray:
    """Exact path-dependent TreeSHAP: (rows, features), or (rows, features, outputs).

    Each row's values and `expected_value(model)` add up to `model.predict_raw`.
    """
    values = ShapExplainer(model).explain(encode(model.features, X))
    return values[:, :, 0] if model.n_outputs == 1 else values


def expected_value(model: Ensemble) -> float | np.ndarray:
    """The raw score that SHAP values start from: a number, or one per output."""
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
        share, reach, depth = measure_paths(nodes.routes, model.trees.starts, nodes.cover)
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
        values = np.empty((*X.shape, self._model.n_outputs))

        def explain_span(span: slice) -> None:
            for start in range(len(X))[span][::_BLOCK_ROWS]:
                block = slice(start, start + _BLOCK_ROWS)
                values[block] = self._explain_block(X[block])

        blocks = _STEPS_PER_CALL // (_BLOCK_ROWS * max(self._model.trees.nodes.n_nodes, 1000))
        list(in_blocks(explain_span, len(X), _BLOCK_ROWS * max(blocks, 1), progress))
        return values

    def explain_row(self, x: np.ndarray) -> np.ndarray:
        """(features, outputs) for one encoded row."""
        return self._explain_block(x[None])[0]

    def _explain_block(self, X: np.ndarray) -> np.ndarray:
        model, nodes = self._model, self._model.trees.nodes
        effects = np.zeros((X.shape[1], model.n_outputs, len(X)))
        trees = (nodes.routes, model.trees.roots, nodes.values, model.weights, model.outputs)
        add_shap(*trees, self._share, self._depth, *self._quadrature, frozen(X.T), effects)
        return effects.transpose(2, 0, 1)
