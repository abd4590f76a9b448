"""Which settings fit which data, and what is kept of them when the data or the method changes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gbviz.io.builtin import BUILTINS, BY_HAND
from gbviz.io.preparation.source import Source
from gbviz.io.preparation.target_guess import words
from gbviz.model.constraints import can_be_constrained
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target import Target, Task
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.settings import METHODS, SPECS, Settings
from gbviz.state.editing.rows import EDITED, PAINTED, TYPED
from gbviz.training.methods.boosting import loss_for
from gbviz.utils.errors import GbvizError

_BOOSTING = "gradient_boosting"
_OF_ANY_METHOD = ("random_state", "class_weight", "monotonic_cst")
_BY_HAND = Settings(n_estimators=6, max_depth=1, learning_rate=0.5, threshold="midpoint")
BY_HAND_NOTE = "For working by hand, it gets 6 trees of depth 1, at a learning rate of 0.5."


def is_for_working_by_hand(source: Source) -> bool:
    name = source.name.removesuffix(PAINTED).removesuffix(EDITED)
    return name in (TYPED, *(BUILTINS[key].title for key in BY_HAND))


def usual_settings(source: Source) -> Settings:
    """What the window gives a data set, for as long as the user has chosen nothing."""
    return _BY_HAND if is_for_working_by_hand(source) else Settings()


def methods_for(data: Dataset) -> list[str]:
    """Only gradient boosting adds its trees to an offset."""
    return list(METHODS) if data.offset is None else [_BOOSTING]


def constrainable(data: Dataset) -> list[str]:
    """The names of the features that `monotonic_cst` may name."""
    features = data.features if data.target.has_one_score else ()
    return [feature.name for feature in features if can_be_constrained(feature)]


def is_offered(name: str, settings: Settings, data: Dataset) -> bool:
    """Whether a setting could have any effect on training with this data."""
    if data.y is None or not data.n_train or not settings.applies(name, data.target.task):
        return False
    return name != "monotonic_cst" or (
        data.target.has_one_score and any(map(can_be_constrained, data.features))
    )


def check_loss(settings: Settings, target: Target, y: np.ndarray) -> None:
    """Refuse values that the loss cannot fit, such as negative counts."""
    if settings.applies("loss", target.task):
        loss_for(settings, target).check_target(target.name, y)


def losses_for(data: Dataset) -> list[str]:
    """The names of those that can fit the data's target."""
    if data.target.classes:
        return [LogLoss.name]
    names = []
    for name in REGRESSION_LOSSES:
        with suppress(GbvizError):
            check_loss(Settings(loss=name), data.target, data.actual)
            names.append(name)
    return names


def offset_advice(settings: Settings, data: Dataset) -> list[str]:
    """A sentence, if the offset seems to be on another scale than the score."""
    if data.offset is None or data.target.classes:
        return []
    name, link = data.features[data.offset].name, loss_for(settings, data.target).link.name
    is_log = bool({"log", "ln"} & set(words(name)))
    if link == "identity" and is_log:
        return [
            "With this loss, the offset is added to the prediction as it is. "
            "The log of an exposure needs the Poisson, gamma or Tweedie loss."
        ]
    if link == "exp" and not is_log and (data.X[:, data.offset] > 0).all():
        return [
            f"With this loss, the offset multiplies the prediction by exp({name}). "
            "If it is an exposure, use its log."
        ]
    return []


def with_method(settings: Settings, method: str, task: Task) -> Settings:
    """The method's own defaults, with the seed and what was said of the classes and features.

    Constraints have no effect on a forest, but are there again on a return to boosting.
    """
    kept = {name: getattr(settings, name) for name in _OF_ANY_METHOD}
    return replace(Settings.of(task, method=method), **kept)


def carried_over(settings: Settings, old: Source, new: Source) -> Settings:
    """The settings that were chosen for the old data, as far as they fit the new."""
    before, data = old.dataset, new.dataset
    if settings.method not in methods_for(data):
        settings = with_method(settings, _BOOSTING, before.target.task)
    task, method = data.target.task, settings.method
    chosen = settings.changed_from_defaults(before.target.task)
    kept = {name: value for name, value in chosen.items() if SPECS[name].serves(method, task)}
    # Names mean the same only for the same target. Built-in sets all have an x0 and a y.
    is_alike = (before.target.name, old.builtin) == (data.target.name, new.builtin)
    same_task = before.target.task is task  # or else "rises" may mean something else
    for name, known in (
        ("class_weight", data.target.class_names if is_alike else ()),
        ("monotonic_cst", constrainable(data) if is_alike and same_task else ()),
    ):
        if isinstance(pairs := kept.get(name), tuple):
            kept[name] = _named_among(pairs, set(known))
    carried = Settings.of(task, method=method, **kept)
    try:
        check_loss(carried, data.target, data.actual)
    except GbvizError:
        return replace(carried, loss=Settings.loss)
    return carried


def lost_settings(before: Settings, after: Settings, task: Task) -> list[str]:
    """The names of those that had an effect, and that `carried_over` had to change."""
    if before.method != after.method:
        return ["method"]
    names = (
        name for name in ("loss", "class_weight", "monotonic_cst") if before.applies(name, task)
    )
    return [name for name in names if getattr(before, name) != getattr(after, name)]


def _named_among(pairs: tuple[tuple[str, Any], ...], names: set[str]) -> dict[str, Any]:
    return {name: number for name, number in pairs if name in names}
