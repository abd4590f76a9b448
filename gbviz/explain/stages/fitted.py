"""The values that views draw as what a tree was fitted to, and how much of them is rounding."""

from typing import Any

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Gradients, Loss
from gbviz.model.predict import apply_link
from gbviz.training.replay.targets import loss_of, tree_targets

ROUNDING = 16 * float(np.finfo(np.float64).eps)  # the relative error of a sum over trees
_NOISE_ROWS = 2000


def fitted_values(model: Ensemble, loss: Loss | None, raw: np.ndarray, y: np.ndarray) -> Gradients:
    """`tree_targets`. Under a loss that gbviz lacks, residuals stand in."""
    if model.is_additive and loss is None:
        actual = y if model.n_outputs == 1 else y == np.arange(model.n_outputs)[:, None]
        return Gradients(apply_link(model, raw).T - actual)
    return tree_targets(model, loss, raw, y)


def fits_signs(model: Ensemble) -> bool:
    """Whether splits see only each residual's sign, while leaves hold a quantile of residuals."""
    loss = loss_of(model)
    return loss is not None and bool(loss.leaf_statistic)


def fitted_noise(model: Ensemble, y: np.ndarray) -> float:
    """The size up to which `fitted_values` differ by rounding alone, for these training targets."""
    if not model.is_additive or not len(y):
        return 0.0
    loss = loss_of(model)
    if model.target.classes or not (loss is None or loss.in_target_units):
        return ROUNDING
    sizes = np.abs(y[:: len(y) // _NOISE_ROWS + 1])
    usual = np.quantile(sizes, 0.99, method="lower")  # an outlier does not blur the other rows
    return ROUNDING * float(max(usual, abs(apply_link(model, model.base[None])[0, 0])))


def denoised(values: Any, noise: Any) -> Any:
    """0 in place of whatever is no larger than the `noise` that rounding leaves."""
    return np.where(np.abs(values) <= noise, 0.0, values)[()]
