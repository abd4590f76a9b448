"""A model as a plain sum of trees, which is what the fast explanations work on."""

from dataclasses import replace

import numpy as np

from gbviz.model.ensemble import Ensemble, sum_of_trees
from gbviz.model.predict import Combine, round_weights
from gbviz.model.routing import Routes
from gbviz.model.tree import routes_of


def as_sum(model: Ensemble) -> Ensemble:
    """The same raw scores, at the default stage, as `base` + Σ weight × leaf value.

    A median of one tree or more has no such form, and stays a median.
    """
    if model.default_stage < model.n_rounds:
        model = model.at_stage(model.default_stage)
    if model.n_rounds == 0:
        return replace(model, combine=Combine.SUM)
    if model.combine in (Combine.SUM, Combine.MEDIAN):
        return model
    weights = model.weights / round_weights(model)[-1]
    return replace(
        sum_of_trees(model), weights=weights, link=model.link, link_scale=model.link_scale
    )


def tree_of_nodes(model: Ensemble) -> np.ndarray:
    """(nodes,) the tree that each node belongs to."""
    return np.repeat(np.arange(len(model.trees)), np.diff(model.trees.starts))


def kernel_trees(
    model: Ensemble, span: slice = slice(None)
) -> tuple[Routes, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The routes, roots, values, weights and outputs with which a kernel's arguments begin."""
    nodes, roots = model.trees.nodes, model.trees.roots
    return routes_of(nodes), roots[span], nodes.values, model.weights[span], model.outputs[span]


def split_gains(model: Ensemble) -> np.ndarray:
    """(nodes,) gains. One that was not recorded is worked out as for squared error."""
    nodes = model.trees.nodes
    gain = nodes.gain.copy()
    unknown = np.flatnonzero(np.isnan(gain) & (nodes.left >= 0))
    root = model.trees.roots[tree_of_nodes(model)[unknown]]
    left, right = root + nodes.left[unknown], root + nodes.right[unknown]
    both = nodes.cover[left] + nodes.cover[right]
    balance = nodes.cover[left] * nodes.cover[right] / np.where(both > 0, both, np.inf)
    gain[unknown] = balance * ((nodes.values[left] - nodes.values[right]) ** 2).sum(axis=1)
    return gain
