"""Models whose trees were fitted to a function of the target, such as its logarithm.

Their link undoes that function, so predictions and scores are in the target's own units.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from gbviz.model.ensemble import Ensemble


class TargetTransform(NamedTuple):
    function: Callable[[np.ndarray], np.ndarray]
    pattern: str  # its name, around that of the target
    link: str  # with `link_scale`, its inverse
    link_scale: float = 1.0


TARGET_TRANSFORMS = {
    "log": TargetTransform(np.log, "log({})", "exp"),
    "log1p": TargetTransform(np.log1p, "log(1 + {})", "expm1"),
    "log10": TargetTransform(np.log10, "log10({})", "exp", math.log(10)),
    "sqrt": TargetTransform(lambda y: np.sign(y) * np.sqrt(np.abs(y)), "√{}", "square"),
}


def can_transform_target(model: Ensemble) -> bool:
    """Whether it predicts a number with no link of its own."""
    return model.link == "identity" and not (model.target.classes or model.target.output)


def with_target_transform(model: Ensemble, name: str) -> Ensemble:
    """The model, taken as fitted to this function of the target."""
    chosen = TARGET_TRANSFORMS[name]
    return replace(model, target_transform=name, link=chosen.link, link_scale=chosen.link_scale)


def fitted_target(model: Ensemble, y: np.ndarray) -> np.ndarray:
    """Actual values on the scale that the trees were fitted on."""
    if model.target_transform is None:
        return y
    with np.errstate(all="ignore"):
        return TARGET_TRANSFORMS[model.target_transform].function(y)
