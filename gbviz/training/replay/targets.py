"""The one definition of what a tree was fitted to, for our own models and imported ones."""

import numpy as np

from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import LOSSES, variants
from gbviz.model.losses.base import Gradients, Loss
from gbviz.model.origin import SearchSettings

_POISSON_STEP = 0.7  # both libraries' default


def loss_of(model: Ensemble) -> Loss | None:
    """The loss that a boosted model descends. None for other methods, and for a loss we lack.

    For an imported model, its derivatives are those that the library used.
    """
    if not model.is_additive:
        return None
    scale = 1.0 if model.target_transform else model.link_scale
    origin, name = model.origin, model.loss
    if model.settings is not None or origin is None:
        newton = model.settings is not None and model.settings.gain == "newton"
    else:
        newton = origin.second_order_gain
        choose = _VARIANTS.get(origin.library)
        if newton and choose and (loss := choose(model, origin.search, scale)):
            return loss
    return LOSSES[name](model.loss_parameter or 0.0, scale, newton) if name in LOSSES else None


def tree_targets(model: Ensemble, loss: Loss | None, raw: np.ndarray, y: np.ndarray) -> Gradients:
    """What one round's trees are fitted to: the loss's gradients, or without a loss, `y` itself.

    `loss` is that round's own (see `Loss.for_round`), and `raw` holds the rows' (rows, outputs)
    scores before it.
    """
    y = fitted_target(model, y)
    if loss is None:
        return Gradients(np.broadcast_to(y, (model.n_outputs, len(y))))
    return loss.gradients(y, np.ascontiguousarray(raw.T))


def _of_xgboost(model: Ensemble, search: SearchSettings, scale: float) -> Loss | None:
    name, parameter, version = model.loss, model.loss_parameter or 0.0, search.version
    if version >= (3, 5):
        if name == "poisson":
            return variants.BlendedPoisson(1.0, scale, True)
        if name in ("gamma", "tweedie"):
            return variants.BlendedTweedie(parameter or 2.0, scale, True)
    elif name == "poisson":
        return _damped_poisson(search)
    elif name == "log_loss" and model.n_outputs > 1:
        return variants.ScaledLogLoss(0.0, scale, True, times=2.0)
    if name == "absolute_error":
        kind = variants.SmoothedAbsolute if version >= (3, 4) else variants.Signs
        return kind(parameter, scale, True)
    if name == "quantile":
        quantile = variants.SmoothedQuantile if version >= (3, 4) else variants.QuantileSigns
        return quantile(parameter, scale, True)
    return variants.ScaledLogLoss(0.0, scale, True) if name == "reg:logistic" else None


def _of_lightgbm(model: Ensemble, search: SearchSettings, scale: float) -> Loss | None:
    classes = model.n_outputs
    if model.loss == "poisson":
        return _damped_poisson(search)
    if model.loss == "log_loss" and classes > 1:
        times = 2.0 if (2,) <= search.version < (3,) else classes / (classes - 1)
        return variants.ScaledLogLoss(0.0, scale, True, times)
    kinds: dict[str, type[Loss]] = {
        "log_loss": variants.ScaledLogLoss,
        "cross_entropy": variants.ScaledLogLoss,
        "xentropy": variants.ScaledLogLoss,
        "multiclassova": variants.OneAgainstRest,
        "huber (fixed delta)": variants.FixedHuber,
        "absolute_error": variants.Signs,
        "quantile": variants.QuantileSigns,
    }
    kind = kinds.get(model.loss)
    return kind(model.loss_parameter or 0.0, scale, True) if kind else None


def _of_sklearn(model: Ensemble, search: SearchSettings, scale: float) -> Loss | None:
    return variants.ScaledLogLoss(0.0, scale, True) if model.loss == "log_loss" else None


def _damped_poisson(search: SearchSettings) -> Loss:
    step = _POISSON_STEP if search.poisson_step is None else search.poisson_step
    return variants.DampedPoisson(step, 1.0, True)


_VARIANTS = {"XGBoost": _of_xgboost, "LightGBM": _of_lightgbm, "scikit-learn": _of_sklearn}
