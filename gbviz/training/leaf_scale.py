"""What a finished model's leaf would hold for some rows, by its own library's rule."""

from typing import NamedTuple

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.tree_problem import TreeProblem
from gbviz.training.tree.leaf_values import values_of_groups
from gbviz.training.tree.params import TreeTargets

_SAME_VALUES = 1e-4  # relative; XGBoost's are float32


class LeafScale(NamedTuple):
    """A leaf holds `offset` + `factor` × its fitted value; the factor may be a learning rate."""

    factor: float = 1.0
    offset: float = 0.0
    gain_factor: float = 1.0
    # Another library's penalties. Those of our own models are in `GrowthParams`.
    l2: float = 0.0
    l1: float = 0.0
    largest: float = np.inf  # fitted value, in size


def library_penalties(model: Ensemble) -> LeafScale:
    """Those that are known, with no factor yet."""
    origin = model.origin
    if origin is None or model.settings is not None or not model.is_additive:
        return LeafScale()
    search = origin.search
    l2 = origin.recorded("l2_leaf_reg") if search.l2 is None else search.l2
    l2 = float(origin.library == "XGBoost") if l2 is None else l2
    return LeafScale(l2=l2, l1=search.l1 or 0.0, largest=search.max_step or np.inf)


def recorded_rate(model: Ensemble, tree: int) -> float | None:
    """The part of the learning rate that is in a tree's leaves, if the model says."""
    if model.origin is None or not model.origin.search.learning_rate:
        return None
    is_in_weight = model.origin.library == "scikit-learn"
    return model.origin.search.learning_rate / (model.weights[tree] if is_in_weight else 1)


def exact_factor(fitted: np.ndarray, held: np.ndarray) -> float | None:
    """The factor between the fitted values of a tree's leaves and their own, if there is one."""
    if len(fitted) < 2 or not (size := fitted @ fitted):
        return None
    factor = float(fitted @ held / size)
    is_exact = np.abs(factor * fitted - held).max() <= _SAME_VALUES * np.abs(held).max()
    return factor if is_exact else None


def fitted_values(
    problem: TreeProblem,
    rows: np.ndarray,
    leaves: np.ndarray,
    penalties: LeafScale | None = None,
    more_l2: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leaves that the rows reach, their (leaves, width) unbounded values, and their weights.

    `leaves` is for all rows of the data, and `more_l2` is (nodes,).
    """
    own, gradients = leaves[rows], problem.gradients
    counts = np.bincount(own)
    reached = np.flatnonzero(counts)
    is_foreign = problem.model.settings is None and problem.model.is_additive
    if penalties is None or not is_foreign or gradients.residual is not None:
        small = own.astype(np.min_scalar_type(len(counts)))  # numpy sorts these in linear time
        order = rows[np.argsort(small, kind="stable")].astype(np.uint32)
        targets = TreeTargets.of(gradients, problem.weights, problem.n_classes)
        return reached, *values_of_groups(order, counts[reached], targets, problem.params)
    weights = problem.weights[rows]
    covers = hessian = np.bincount(own, weights)[reached]
    gradient = gradients.factor * np.bincount(own, weights * problem.targets[rows])[reached]
    if gradients.hessian is not None:
        hessian = np.bincount(own, weights * gradients.hessian[0][rows])[reached]
    hessian = hessian + penalties.l2 + (0 if more_l2 is None else more_l2[reached])
    shrunk = np.sign(gradient) * np.maximum(np.abs(gradient) - penalties.l1, 0)
    values = np.divide(shrunk, hessian, out=np.zeros(len(reached)), where=hessian > 1e-150 * covers)
    return reached, values.clip(-penalties.largest, penalties.largest)[:, None], covers
