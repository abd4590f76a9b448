"""Matching a model's features to the columns of the user's table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from gbviz.model.data.features import category_name
from gbviz.model.ensemble import Ensemble
from gbviz.model.validation import require

MAX_FEATURES = 1_000_000


def default_names(count: int) -> list[str]:
    require(0 < count <= MAX_FEATURES, f"it claims {count:,} features")
    return [f"x{index}" for index in range(count)]


def named_like(ensemble: Ensemble, columns: Iterable[object]) -> Ensemble:
    """Give a model the data's column names where it has lost its own.

    A model without names takes them by position, if the counts agree. A name in which LightGBM
    replaced the spaces gets them back. Any other name stays as it is.
    """
    given = ensemble.given_features
    names = _matched([feature.name for feature in given], list(map(str, columns)))
    if names == [feature.name for feature in given]:
        return ensemble
    renamed = (replace(f, name=name) for f, name in zip(given, names, strict=True))
    return replace(ensemble, features=(*renamed, *ensemble.features[len(given) :]))


def data_columns(names: Sequence[str], table: pd.DataFrame | None) -> dict[int, pd.Series]:
    """The table's column for each feature that has one, by the feature's position."""
    if table is None:
        return {}
    matched = list(table.columns)
    if matched != default_names(len(names)):  # anything but a plain array goes by name
        matched = _matched(list(names), matched)
    return {index: table[name] for index, name in enumerate(matched) if name in table.columns}


def with_boolean_levels(ensemble: Ensemble, table: pd.DataFrame | None) -> Ensemble:
    """Libraries store the categories False and True as 0 and 1; take the data's spelling."""
    features = list(ensemble.features)
    for index, column in data_columns([feature.name for feature in features], table).items():
        levels = features[index].categories
        if {"0", "1"} & set(levels) and pd.api.types.infer_dtype(
            column.astype(object)
        ) == "boolean":
            spelled = ({"0": "False", "1": "True"}.get(level, level) for level in levels)
            features[index] = replace(features[index], categories=tuple(spelled))
    return replace(ensemble, features=tuple(features))


def level_names(levels: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(category_name, levels))


def _matched(names: list[str], columns: list[str]) -> list[str]:
    present = set(columns)
    if present.issuperset(names):
        return names
    if names == default_names(len(names)):
        numbered = list(map(str, range(len(names))))
        if list(filter(set(numbered).__contains__, columns)) == numbered:
            return numbered  # pandas's own default labels, which most libraries drop
        return columns if len(names) == len(columns) == len(present) else names
    spaced = {column.replace(" ", "_"): column for column in present.difference(names)}
    return [name if name in present else spaced.get(name, name) for name in names]
