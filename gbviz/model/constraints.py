"""Monotonic constraints: that the raw score only rises with a feature, or only falls."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.settings import Settings
from gbviz.utils.errors import GbvizError


def can_be_constrained(feature: Feature) -> bool:
    return feature.kind is not Kind.CATEGORY and not feature.is_offset


def by_feature_name(constraints: Any, features: Sequence[Feature]) -> Any:
    """`monotonic_cst` as `Settings` takes it, from a sign for each feature or some by position."""
    names = [feature.name for feature in features]
    if isinstance(constraints, Mapping | pd.Series):
        places = dict(enumerate(names))
        return {
            places.get(int(key), key)
            if isinstance(key, Integral) and str(key) not in names
            else key: sign
            for key, sign in constraints.items()
        }
    if not isinstance(constraints, list | tuple | np.ndarray) or not all(
        map(np.isscalar, constraints)
    ):
        return constraints
    if len(constraints) != len(names):
        raise GbvizError(
            f"monotonic_cst has {len(constraints)} signs, but there are {len(names)} features."
        )
    return dict(zip(names, constraints, strict=True))


def constraints_of(data: Dataset, settings: Settings) -> tuple[int, ...]:
    """The sign, 1, −1 or 0, that the settings give each feature; empty if none is constrained."""
    if not settings.monotonic_cst or not settings.applies("monotonic_cst", data.target.task):
        return ()
    if len(data.target.classes) > 2:
        raise GbvizError(
            "monotonic_cst needs a number or two classes to predict: with more classes, there is "
            "no one score to constrain."
        )
    signs, by_name = dict(settings.monotonic_cst), {each.name: each for each in data.features}
    for name in signs:
        if name not in by_name:
            raise GbvizError(f"monotonic_cst names {name!r}, which is not a feature.")
        if not can_be_constrained(by_name[name]):
            why = "the offset" if by_name[name].is_offset else "a category, and has no order"
            raise GbvizError(f"monotonic_cst names {name!r}, which is {why}.")
    return tuple(signs.get(name, 0) for name in by_name)
