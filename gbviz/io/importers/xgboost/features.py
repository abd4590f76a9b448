"""The features of an XGBoost model: their names, categories and missing values."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft
from gbviz.io.importers.library import refuse_unknown, unsupported
from gbviz.io.importers.naming import data_columns, default_names, level_names
from gbviz.io.importers.xgboost.schema import ORIGIN, Json, tree_model
from gbviz.model.data.features import OTHER, Feature, Kind, require_codes, sorted_levels
from gbviz.model.origin import exact_thresholds
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError


def read_features(
    document: Json, draft: Draft, table: pd.DataFrame | None, missing: float
) -> tuple[tuple[Feature, ...], tuple[int, ...]]:
    """The features and `Origin.coded`. It enters the splits by category in `draft`."""
    learner = document["learner"]
    model, count = tree_model(learner), int(learner["learner_model_param"]["num_feature"])
    names = list(map(str, learner.get("feature_names", []))) or default_names(count)
    require(len(names) == count, "its feature names do not match its features")
    missing_range = None if np.isnan(missing) else rounding_to(missing)
    features = [Feature(name, missing_range=missing_range) for name in names]
    listed = _listed_codes(model["trees"], draft)
    columns, stored = data_columns(names, table), model.get("cats", {}).get("enc", [])
    kinds = enumerate(learner.get("feature_types", []))
    declared = {index for index, kind in kinds if kind in ("c", "categorical")}
    coded = []
    for index in sorted(declared | listed.keys()):
        name, column, splits = names[index], columns.get(index), listed.get(index, {})
        asking = np.flatnonzero((draft.feature == index) & (draft.left >= 0)).tolist()
        by_number = [node for node in asking if node not in splits]
        levels = _stored_levels(name, stored[index], column, document) if stored else ()
        is_stored = bool(levels)
        if not levels and column is not None and isinstance(column.dtype, pd.CategoricalDtype):
            levels = level_names(column.cat.categories)
        codes = np.arange(len(levels))
        if not levels and by_number:  # XGBoost 1.5 splits codes as numbers
            if splits:
                raise unsupported(f"splits of {name!r} both by number and by category")
            continue
        if not levels:
            levels, codes = _coded_levels(name, column, list(splits.values()))
            coded.append(index)
        if not is_stored and not draft.missing_left[asking].all():
            levels, codes = (*levels, OTHER), np.append(codes, np.inf)  # unlisted codes go left
        features[index] = Feature(name, Kind.CATEGORY, levels)
        for node in asking:
            left = (
                ~np.isin(codes, splits[node]) if node in splits else codes <= draft.threshold[node]
            )
            draft.split_by_category(
                node, np.where(codes == missing, draft.missing_left[node], left)
            )
    return tuple(features), tuple(coded)


def rounding_to(value: float) -> tuple[float, float]:
    """The range of float64 values that are the same as `value` in float32."""
    number = np.array([value], np.float32)
    low = np.nextafter(exact_thresholds(ORIGIN, number), np.inf)
    high = exact_thresholds(replace(ORIGIN, strict=False), number)
    return float(low[0] if value > -np.inf else value), float(high[0])


def _listed_codes(trees: list[Json], draft: Draft) -> dict[int, dict[int, np.ndarray]]:
    """The category codes that go right, by feature and node."""
    listed: dict[int, dict[int, np.ndarray]] = {}
    root = 0
    for tree, n_nodes in zip(trees, draft.sizes.tolist(), strict=True):
        codes, found = np.asarray(tree.get("categories", []), np.int64), 0
        kinds = np.asarray(tree.get("split_type", []))
        if kinds.any():
            refuse_unknown(map(str, np.unique(kinds)), ("0", "1"), "XGBoost's split_type")
        spans = (tree.get(f"categories_{part}", []) for part in ("nodes", "segments", "sizes"))
        for node, start, size in zip(*(map(int, span) for span in spans), strict=True):
            require(
                0 <= node < n_nodes and 0 <= start <= start + size <= len(codes),
                "a split's categories are cut short",
            )
            if draft.left[root + node] >= 0 and kinds[node]:
                by_node = listed.setdefault(int(draft.feature[root + node]), {})
                by_node[root + node], found = codes[start : start + size], found + 1
        expected = np.count_nonzero(kinds[draft.left[root : root + len(kinds)] >= 0])
        require(found == expected, "a split lacks its categories")
        root += n_nodes
    return listed


def _stored_levels(
    name: str, stored: Json, column: pd.Series | None, document: Json
) -> tuple[str, ...]:
    """The names that the model holds; none if the data has codes in their place."""
    if "offsets" not in stored:
        return level_names(np.asarray(stored["values"]).tolist())
    numbers = stored["utf8_bytes" if "utf8_bytes" in stored else "values"]
    data = np.asarray(numbers, np.int64).astype(np.uint8).tobytes()
    pieces = [data[start:stop] for start, stop in pairwise(map(int, stored["offsets"]))]
    if not pieces or _are_codes(column, pieces):
        return ()
    # Before 3.4, XGBoost counts its offsets in characters, but keeps only that many bytes.
    if column is not None:
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
        levels = level_names(column.cat.categories if is_categorical else sorted_levels(column))
        same_lengths = list(map(len, levels)) == list(map(len, pieces))
        if same_lengths and "".join(levels).encode().startswith(data):
            return levels
    if data.isascii() or list(document["version"]) >= [3, 4]:
        with suppress(UnicodeDecodeError):
            return tuple(piece.decode() for piece in pieces)
    raise GbvizError(
        f"XGBoost cut short the non-ASCII category names of {name!r}. "
        "Open the model together with data that has all of that column's categories."
    )


def _are_codes(column: pd.Series | None, names: list[bytes]) -> bool:
    """XGBoost takes numbers for codes, where the categories of training were words."""
    if column is None or column.dtype.kind not in "fiu" or column.isna().all():
        return False
    return not any(re.fullmatch(rb"[-+\d.]+", name) for name in names)


def _coded_levels(
    name: str, column: pd.Series | None, listed: list[np.ndarray]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Names and codes, for a model that holds only the codes that it sends right."""
    if column is not None:
        require_codes(Feature(name), column)
    seen = [] if column is None else column.dropna().to_numpy(np.float64)
    levels = np.unique(np.concatenate([seen, *listed]))
    return level_names(levels), np.floor(levels)
