"""A CatBoost model's columns, with a computed one for each combination, and its splits on them."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gbviz.io.importers.catboost.levels import category_feature, hashes_of, missing_code, notes_on
from gbviz.io.importers.catboost.schema import Json, refuse_unknown_in
from gbviz.io.importers.catboost.statistics import (
    Condition,
    Projection,
    find_parts,
    keys_of,
    read_statistics,
)
from gbviz.io.importers.library import unsupported
from gbviz.io.importers.naming import data_columns, default_names
from gbviz.model.data.features import OTHER, Feature, Kind
from gbviz.model.data.formulas import Formula
from gbviz.model.origin import Origin, exact_thresholds
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError

RULE = Origin("CatBoost", float32=True)
_BY = " × "


class Question(NamedTuple):
    feature: int
    missing_left: bool
    border: float = np.nan  # CatBoost's own
    goes_left: np.ndarray | None = None  # by category


class _Part(NamedTuple):
    """One of the things that a combination is made of."""

    name: str
    formula: Formula  # gives a position in `levels`
    levels: tuple[str, ...]


class Columns:
    """Describes the features, and turns each of the model's splits into a question about one."""

    def __init__(self, model: Json, table: pd.DataFrame | None) -> None:
        info = model["features_info"]
        self._numeric = info.get("float_features") or []
        self._categorical = info.get("categorical_features") or []
        names = _feature_names(self._numeric, self._categorical)
        self.features = [Feature(name) for name in names]
        self._data = data_columns(names, table)
        self._statistics = read_statistics(model)
        self._parts = self._find_parts()
        saved = {e["hash"] % 2**32: str(e["value"]) for e in info.get("cat_features_hash") or []}
        self._missing: dict[int, int] = {}  # by feature, the category of a missing cell
        known = {}
        for column in range(len(self._categorical)):
            at = self._position(column)
            known[at] = self._known_hashes(column)
            self.features[at] = category_feature(names[at], known[at], saved, self._data.get(at))
            self._missing[at] = missing_code(self.features[at], known[at])
        self.notes = notes_on(self.features, known, self._data)
        # The feature that stands for each projection, and the keys of its categories.
        self._places = {projection: self._place(projection) for projection in self._parts}
        # Splits are numbered through the numbers' borders, one-hot values and statistics' borders.
        self._first_border = sum(len(each.get("borders") or ()) for each in self._numeric)
        self._first_border += sum(len(each.get("values") or ()) for each in self._categorical)
        self._borders = [
            (statistic, border)
            for statistic, described in zip(self._statistics, info.get("ctrs") or (), strict=True)
            for border in described["borders"]
        ]
        self._by_value, self._by_statistic = cache(self._one_hot), cache(self._on_statistic)

    def question(self, split: Json) -> Question:
        """Equal splits share one array of flags."""
        if split["split_type"] == "OneHotFeature":
            return self._by_value(split["cat_feature_index"], split["value"] % 2**32)
        if split["split_type"] == "OnlineCtr":
            return self._by_statistic(split["split_index"] - self._first_border, split["border"])
        described = self._numeric[split["float_feature_index"]]
        return Question(described["flat_feature_index"], _nan_is_low(described), split["border"])

    def _one_hot(self, column: int, hashed: int) -> Question:
        at = self._position(column)
        feature = self.features[at]
        return self._of_flags(
            at, np.arange(len(feature.categories)) != feature.hashes.index(hashed)
        )

    def _on_statistic(self, number: int, border: float) -> Question:
        require(
            0 <= number < len(self._borders) and self._borders[number][1] == border,
            "a split does not match its statistic",
        )
        statistic = self._borders[number][0]
        at, keys = self._places[statistic.projection]
        return self._of_flags(at, ~(statistic.at(keys) > np.float32(border)))

    def _of_flags(self, at: int, goes_left: np.ndarray) -> Question:
        return Question(at, bool(goes_left[self._missing.get(at, -1)]), goes_left=goes_left)

    def _position(self, column: int) -> int:
        return self._categorical[column]["flat_feature_index"]

    def _name(self, at: int) -> str:
        """A model without names is about to take those of the data."""
        return str(self._data[at].name) if at in self._data else self.features[at].name

    def _find_parts(self) -> dict[Projection, np.ndarray]:
        def rows(columns: tuple[int, ...]) -> np.ndarray | None:
            cells = [self._data.get(self._position(column)) for column in columns]
            hashes = [c.map(hashes_of(c, set())).astype(float) for c in cells if c is not None]
            if len(hashes) < len(columns):
                return None
            return pd.concat(hashes, axis=1).dropna().to_numpy(np.uint32)

        found = {}
        for projection, parts in find_parts(self._statistics, rows).items():
            if parts is None:
                name = _BY.join(self._name(self._position(each)) for each in projection.columns)
                raise GbvizError(
                    f"CatBoost keeps only hashes of the combinations {name!r}, and this model's "
                    "cannot be told apart without its rows. Open it with all the rows that it "
                    "was fitted to, as in gbviz.load_model(model, X)."
                )
            found[projection] = parts
        return found

    def _known_hashes(self, column: int) -> set[int]:
        known = {value % 2**32 for value in self._categorical[column].get("values") or ()}
        for projection, parts in self._parts.items():
            if column in projection.columns:
                known.update(np.unique(parts[:, projection.columns.index(column)]).tolist())
        return known

    def _place(self, projection: Projection) -> tuple[int, np.ndarray]:
        """A combination gets a new feature, with a category for each that training saw."""
        positions = list(map(self._position, projection.columns))
        hashes = [np.array(self.features[at].hashes, np.uint32) for at in positions]
        if projection.is_simple:
            return positions[0], keys_of(hashes[0][:, None])
        found = self._parts[projection]
        codes = found.astype(np.int64)
        for place, listed in enumerate(hashes):
            codes[:, place] = pd.Index(listed).get_indexer(found[:, place])
        order = np.lexsort(codes.T[::-1])
        parts = [*map(self._category, positions), *map(self._condition, projection.conditions)]
        words = (np.array(p.levels, object)[c] for p, c in zip(parts, codes[order].T, strict=True))
        levels = (*map(_BY.join, zip(*words, strict=True)), OTHER)
        arguments = tuple(part.formula for part in parts)
        formula = Formula("combination", arguments, tuple(codes[order].ravel().tolist()))
        name, taken = _BY.join(part.name for part in parts), {f.name for f in self.features}
        while name in taken:
            name += "′"
        self.features.append(Feature(name, Kind.CATEGORY, levels, formula=formula))
        return len(self.features) - 1, keys_of(found[order])

    def _category(self, at: int) -> _Part:
        formula = Formula.column(at).then("fill", self._missing[at])
        return _Part(self._name(at), formula, self.features[at].categories)

    def _condition(self, condition: Condition) -> _Part:
        if not condition.is_number:
            at = self._position(condition.feature)
            name, formula, levels = self._category(at)
            word = levels[code := self.features[at].hashes.index(int(condition.value))]
            return _Part(f"({name} = {word})", formula.then("equals", code), (f"not {word}", word))
        described, border = self._numeric[condition.feature], np.float32(condition.value)
        at, (threshold,) = described["flat_feature_index"], exact_thresholds(RULE, np.r_[border])
        beyond = threshold if _nan_is_low(described) else np.nextafter(threshold, np.inf)
        formula = Formula.column(at).then("fill", beyond).then("above", threshold)
        if abs(border) == np.finfo(np.float32).max:  # which only sets missing values apart
            words = ("missing", "present") if border < 0 else ("present", "missing")
            return _Part(f"({self._name(at)} is {words[1]})", formula, words)
        text = str(border).removesuffix(".0").replace("-", "−")
        return _Part(f"({self._name(at)} > {text})", formula, (f"up to {text}", f"over {text}"))


def _nan_is_low(described: Json) -> bool:
    return not (described["nan_value_treatment"] == "AsTrue" and described["has_nans"])


def _real_names(stored: list[str]) -> list[str]:
    unnamed = all(name in ("", str(index)) for index, name in enumerate(stored))
    return default_names(len(stored)) if unnamed else stored


def _feature_names(numeric: list[Json], categorical: list[Json]) -> list[str]:
    ordered = sorted(numeric + categorical, key=lambda feature: feature["flat_feature_index"])
    refuse_unknown_in("features", ordered)
    refuse_unknown_in("nan_value_treatment", [[f["nan_value_treatment"] for f in numeric]])
    for key, group in (("flat_", ordered), ("", numeric), ("", categorical)):
        if [feature[f"{key}feature_index"] for feature in group] != list(range(len(group))):
            raise unsupported("a model that lacks some of its features (drop_unused_features)")
    return _real_names([str(f.get("feature_id") or f.get("feature_name", "")) for f in ordered])
