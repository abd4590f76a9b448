"""Whether a model predicts this target at all, as opposed to predicting it badly.

Only what overfitting cannot bring about counts: predictions on another level than the target, or
ones that suit the classes better in another order.
"""

from itertools import combinations

import numpy as np

from gbviz.model.data.target_transforms import (
    TARGET_TRANSFORMS,
    can_transform_target,
    fitted_target,
    with_target_transform,
)
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.unscored import CUSTOM_LOSSES
from gbviz.model.predict import apply_link, as_answers, class_probabilities

_ERRORS = 5.0  # standard errors that rule out chance
_FOR_THE_MEAN = ("squared_error", "poisson", "gamma", "tweedie", *CUSTOM_LOSSES)
_LEAST_RATE = 0.005


def better_order(model: Ensemble, raw: np.ndarray, y: np.ndarray) -> list[int] | None:
    """For each of the model's outputs, the class that it predicts, unless that is its own."""
    chances, codes = class_probabilities(model, apply_link(model, raw)), y.astype(np.intp)
    chances = chances - chances.mean(axis=0)  # so that a common class is no evidence
    count = chances.shape[1]
    totals = np.array([np.bincount(codes, column, count) for column in chances.T])
    order, improved = list(range(count)), True
    while improved:
        improved = False
        for a, b in combinations(range(count), 2):
            kept = totals[a, order[a]] + totals[b, order[b]]
            if totals[a, order[b]] + totals[b, order[a]] > kept + 1e-9:
                order[a], order[b], improved = order[b], order[a], True
    rows = np.arange(len(y))
    gains = chances[rows, np.argsort(order)[codes]] - chances[rows, codes]
    return order if standard_errors(gains) > _ERRORS else None


def level_problem(model: Ensemble, raw: np.ndarray, y: np.ndarray, weights: np.ndarray) -> str:
    """A sentence if predictions lie far from the actual numbers, on the scale that was fitted."""
    name = repr(model.target.name)
    if model.target_transform:
        name = TARGET_TRANSFORMS[model.target_transform].pattern.format(model.target.name)
    actual = fitted_target(model, y)
    predicted = (raw if model.target_transform else apply_link(model, raw))[:, 0]
    if not np.isfinite(actual).all() or not np.isfinite(predicted).all():
        return f"Some rows have no finite {name}, or no finite prediction."
    if abs(standard_errors(weights * (predicted - actual))) < _ERRORS:
        return ""
    is_robust, has_link = model.loss not in _FOR_THE_MEAN, model.link != "identity"
    ours, theirs = (
        float(np.median(each) if is_robust else np.average(each, weights=weights))
        for each in (predicted, actual)
    )
    is_far = abs(ours - theirs) > actual.std() * (3 if is_robust else 1)
    if actual.min() >= 0 and theirs > 0 and (model.loss_parameter is None or not is_robust):
        ratio = 4 if is_robust else 1.5 if has_link and not model.target_transform else 2
        is_far |= not theirs / ratio < ours < theirs * ratio
    if not is_far or _is_still_learning(model, ours, theirs):
        return ""
    return f"The model predicts about {rounded(ours)}, but {name} is about {rounded(theirs)}."


def rounded(number: float) -> str:
    """To three digits."""
    return f"{float(f'{number:.3g}'):,.12g}".replace("-", "−", number < 0)


def least_error(model: Ensemble, raw: np.ndarray, y: np.ndarray) -> float:
    """The squared error on a possible target, where a constant guess has 1.

    Another order of classes, a log target or an offset counts too, if it beats that guess clearly.
    """
    predicted = as_answers(model, apply_link(model, raw))
    actual = np.eye(predicted.shape[1])[y.astype(int)] if model.target.classes else y[:, None]
    if not (spread := np.square(actual - actual.mean(axis=0)).sum()):
        return 1.0
    others = []
    with np.errstate(all="ignore"):
        if model.target.classes and (order := better_order(model, raw, y)):
            others = [predicted[:, np.argsort(order)]]
        elif can_transform_target(model):
            others = [apply_link(with_target_transform(model, t), raw) for t in TARGET_TRANSFORMS]
        elif model.link == "exp":
            others = [predicted * y.mean() / predicted.mean()]
        own, *errors = (np.square(actual - each).sum() / spread for each in (predicted, *others))
    return float(min([own, *(error for error in errors if error < 1 - 10 / len(y))]))


def standard_errors(values: np.ndarray) -> float:
    """How many of them the mean lies above 0."""
    mean, error = float(values.mean()), float(values.std()) / np.sqrt(max(len(values) - 1, 1))
    return 0.0 if len(values) < 3 or not mean else mean / max(error, 1e-9 * abs(mean))


def _is_still_learning(model: Ensemble, predicted: float, actual: float) -> bool:
    """Whether the last tree was still moving all predictions towards the target."""
    if not model.is_additive or not model.default_stage:
        return False
    last = model.default_stage * model.trees_per_round - 1
    step, gap = float(model.weights[last] * model.trees[last].values[0, 0]), actual - predicted
    if model.link == "exp" and not model.target_transform and min(predicted, actual) > 0:
        gap = float(np.tanh(np.log(actual / predicted)))  # such steps are bounded
    return _LEAST_RATE < step / gap < 1
