"""Telling a model the `Causes` that its file leaves unsaid."""

from dataclasses import replace

import numpy as np

from gbviz.model.data.features import takes_marker
from gbviz.model.data.row_check import Causes
from gbviz.model.data.target_transforms import (
    can_transform_target,
    with_target_transform,
)
from gbviz.model.ensemble import Ensemble, offset_column, with_added_offset
from gbviz.utils.errors import GbvizError

_BALANCED = ("class_weight", "balanced")


def with_causes(model: Ensemble, causes: Causes) -> Ensemble:
    """The model as those causes show it to be. The weights and the blanks are the rows' affair."""
    if causes.missing_value is not None:
        missing = causes.missing_value, causes.missing_value
        features = (
            replace(each, missing_range=missing) if takes_marker(each) else each
            for each in model.features
        )
        model = replace(model, features=tuple(features))
    if causes.class_order:
        model = _with_class_order(model, causes.class_order)
    if causes.target_transform not in (None, model.target_transform):
        if not can_transform_target(model):
            raise GbvizError(
                "Only a model that predicts a number with no link can have a log target."
            )
        model = with_target_transform(model, str(causes.target_transform))
    if causes.balanced and not model.target.classes:
        raise GbvizError("The model predicts a number, so it has no classes to balance.")
    if causes.balanced and model.origin and _BALANCED not in model.origin.settings:
        settings = (*model.origin.settings, _BALANCED)
        model = replace(model, origin=replace(model.origin, settings=settings))
    if causes.offset is not None:
        model = with_offset_column(model, causes.offset, causes.log_offset)
    return model


def without_causes(model: Ensemble, causes: Causes) -> Ensemble:
    """Undo `with_causes`. An offset stays, since it may have replaced the base score."""
    missing = causes.missing_value, causes.missing_value
    features = (
        replace(each, missing_range=None) if each.missing_range == missing else each
        for each in model.features
    )
    model = replace(model, features=tuple(features))
    if causes.target_transform is not None:
        model = replace(model, target_transform=None, link="identity", link_scale=1.0)
    if causes.balanced and model.origin:
        settings = tuple(pair for pair in model.origin.settings if pair != _BALANCED)
        model = replace(model, origin=replace(model.origin, settings=settings))
    return model


def takes_offset(model: Ensemble) -> bool:
    """Whether it may have been trained with an offset that it does not know of."""
    is_foreign = model.origin is not None and model.origin.library != "gbviz"
    return is_foreign and model.is_additive and model.n_outputs == 1 and model.offset is None


def own_causes(model: Ensemble) -> Causes:
    """Those that its rows have before any are found."""
    name, is_logged = offset_column(model)
    return Causes(offset=name, log_offset=is_logged)


def before_offset(model: Ensemble) -> Ensemble:
    """The model that an offset is added to. In XGBoost, it takes the place of the base score."""
    is_replaced = model.origin is not None and model.origin.offset_replaces_base
    return replace(model, base=np.zeros(1)) if is_replaced else model


def with_offset_column(model: Ensemble, name: str, is_logged: bool = False) -> Ensemble:
    """The model with a column, or its logarithm, added to its raw score."""
    if offset_column(model) == (name, is_logged):
        return model
    if not takes_offset(model):
        own, reason = offset_column(model)[0], "only a boosted model with one score takes one"
        if own is not None or model.origin is None or model.origin.library == "gbviz":
            reason = f"the finished model has {'none' if own is None else repr(own)}"
        raise GbvizError(f"{name!r} cannot be the offset: {reason}.")
    return before_offset(with_added_offset(model, name, is_logged))


def _with_class_order(model: Ensemble, order: tuple[str, ...]) -> Ensemble:
    target = model.target
    are_codes = target.class_names == tuple(map(str, range(len(order))))
    if are_codes and len(set(order) - set(target.class_names)) == len(order):
        return replace(model, target=replace(target, classes=order))  # the rows may lack some
    if sorted(order) != sorted(target.class_names):
        listed = ", ".join(map(repr, target.class_names[:10])) or "none"
        raise GbvizError(f"The order must name each class once. The classes are: {listed}.")
    classes = tuple(target.classes[target.class_names.index(name)] for name in order)
    return replace(model, target=replace(target, classes=classes))
