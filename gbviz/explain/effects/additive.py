"""A sum of trees, from `as_sum`, in the form that the fast explanations' kernels take."""

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.routing import Routes
from gbviz.model.tree import routes_of


def kernel_trees(
    model: Ensemble, span: slice = slice(None)
) -> tuple[Routes, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The routes, roots, values, weights and outputs with which a kernel's arguments begin."""
    nodes, roots = model.trees.nodes, model.trees.roots
    return routes_of(nodes), roots[span], nodes.values, model.weights[span], model.outputs[span]
