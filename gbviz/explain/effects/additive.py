"""A sum of trees, from `as_sum`, in the form that the fast explanations' kernels take."""

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.routing import Routes
from gbviz.model.tree import routes_of
from gbviz.utils.arrays import frozen


def kernel_trees(
    model: Ensemble, span: slice | np.ndarray = slice(None)
) -> tuple[Routes, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The routes, roots, values, weights and outputs with which a kernel's arguments begin."""
    nodes, roots = model.trees.nodes, model.trees.roots
    weights, outputs = frozen(model.weights[span]), frozen(model.outputs[span], np.int32)
    return routes_of(nodes), frozen(roots[span], np.int64), nodes.values, weights, outputs
