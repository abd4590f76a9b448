"""What a tree is fitted to, and what that is called: the target, or the gradient of the loss."""

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import LOSSES
from gbviz.training.replay import loss_slope

ROUNDING = 16 * float(np.finfo(np.float64).eps)  # the relative error of a sum over trees

_PLAIN_LOSSES = ("squared_error", "log_loss", "poisson")  # their gradient is the residual
_NOUNS = {"huber": "clipped residual", "absolute_error": "sign of the residual"}
_NOISE_ROWS = 2000


def fits_residuals(model: Ensemble) -> bool:
    """Whether `fitted_values` are plain residuals. They stand in for a loss that gbviz lacks."""
    return model.is_additive and (model.loss in _PLAIN_LOSSES or model.loss not in LOSSES)


def fits_signs(model: Ensemble) -> bool:
    """Whether splits see only each residual's sign, while leaves hold a quantile of residuals."""
    return model.is_additive and model.loss in ("absolute_error", "quantile")


def fitted_values(
    model: Ensemble,
    raw: np.ndarray,
    y: np.ndarray,
    output: int,
    clip: float | np.ndarray,
    response: np.ndarray | None = None,
) -> np.ndarray:
    """(rows,) what a tree learns from rows with these scores, signed as prediction − actual.

    `clip` is the round's `huber_clip`. Pass the scores' `response` if it is at hand.
    """
    if not model.is_additive:
        return y
    if fits_residuals(model):
        response = model.respond(raw) if response is None else response
        return response[:, output] - (y if model.n_outputs == 1 else y == output)
    if model.loss == "huber":  # these rows may be a sample, or test rows, so they set no limit
        return np.clip(raw[:, 0] - y, -clip, clip)
    return loss_slope(model, raw, y, slice(None)).gradient[output]


def huber_clip(model: Ensemble, raw: np.ndarray, y: np.ndarray, rows: np.ndarray | slice) -> float:
    """The size at which these training rows' residuals are clipped; 0 under other losses."""
    return loss_slope(model, raw, y, rows).clip if model.loss == "huber" and len(y) else 0.0


def fitted_noun(model: Ensemble, sign: int) -> str:
    """One of `fitted_values`, after it is multiplied by `sign`."""
    if not model.is_additive:
        return model.target.name
    if fits_residuals(model):
        return "residual"
    return _NOUNS.get(model.loss, "gradient" if sign > 0 else "negative gradient")


def fitted_phrase(model: Ensemble, sign: int, defined: bool = True) -> str:
    """All of them, to follow "fitted to". `defined` adds which way a residual is taken."""
    noun = fitted_noun(model, sign)
    if not model.is_additive:
        return noun
    if model.loss not in LOSSES:
        return f"the gradient of the {model.loss} loss; dots are residuals"
    if noun.endswith("gradient"):
        return f"the {noun} of the {model.loss} loss"
    plural = "signs of the residuals" if fits_signs(model) else f"{noun}s"
    way = "prediction − actual" if sign > 0 else "actual − prediction"
    return f"the {plural}" + f" ({way})" * defined


def leaf_rule(model: Ensemble) -> str:
    """What a leaf holds, where its split was chosen by signs."""
    return f"leaves hold {'a quantile' if model.loss == 'quantile' else 'the median'} of residuals"


def fitted_noise(model: Ensemble, y: np.ndarray) -> float:
    """The size up to which `fitted_values` differ by rounding alone, for these training targets."""
    if not model.is_additive or not len(y):
        return 0.0
    if model.target.classes or not (fits_residuals(model) or model.loss == "huber"):
        return ROUNDING
    sizes = np.abs(y[:: len(y) // _NOISE_ROWS + 1])
    usual = np.quantile(sizes, 0.99, method="lower")  # an outlier does not blur the other rows
    return ROUNDING * float(max(usual, abs(model.respond(model.base[None])[0, 0])))
