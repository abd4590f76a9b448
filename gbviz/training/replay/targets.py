"""The one definition of what a tree was fitted to, for our own models and imported ones."""

import numpy as np

from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import LOSSES
from gbviz.model.losses.base import Gradients, Loss


def loss_of(model: Ensemble) -> Loss | None:
    """The loss that a boosted model descends. None for other methods, and for a loss we lack."""
    if not model.is_additive or model.loss not in LOSSES:
        return None
    newton = model.settings is not None and model.settings.gain == "newton"
    scale = 1.0 if model.target_transform else model.link_scale
    return LOSSES[model.loss](model.loss_parameter or 0.0, scale, newton)


def tree_targets(model: Ensemble, loss: Loss | None, raw: np.ndarray, y: np.ndarray) -> Gradients:
    """What one round's trees are fitted to: the loss's gradients, or without a loss, `y` itself.

    `loss` is that round's own (see `Loss.for_round`), and `raw` holds the rows' (rows, outputs)
    scores before it.
    """
    y = fitted_target(model, y)
    if loss is None:
        return Gradients(np.broadcast_to(y, (model.n_outputs, len(y))))
    return loss.gradients(y, np.ascontiguousarray(raw.T))
