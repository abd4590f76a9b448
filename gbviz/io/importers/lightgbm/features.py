"""The features of a LightGBM model: their names, categories and missing values."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.assembly import Draft
from gbviz.io.importers.library import unsupported
from gbviz.io.importers.lightgbm.schema import (
    BY_CATEGORY,
    NAN_MISSING,
    ZERO,
    ZERO_MISSING,
    Fields,
    ModelText,
)
from gbviz.io.importers.naming import data_columns, default_names, level_names
from gbviz.model.data.features import Feature, Kind, require_codes
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError


def read_features(
    text: ModelText, draft: Draft, decisions: np.ndarray, table: pd.DataFrame | None
) -> tuple[tuple[Feature, ...], tuple[int, ...]]:
    """The features and `Origin.coded`. It enters the splits by category in `draft`.

    The trees decide what is a category. After continued training, `feature_infos` describes
    only the last data.
    """
    header = text.header
    names, infos = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    require(len(names) == len(infos) == int(header["max_feature_idx"]) + 1, "it lacks features")
    if names == [f"Column_{index}" for index in range(len(names))]:
        names = default_names(len(names))
    columns, listed = data_columns(names, table), _listed_codes(text.blocks, draft, decisions)
    declared = list(map(int, re.findall(r"\d+", text.parameters.get("categorical_feature", ""))))
    coded = {index for index, info in enumerate(infos) if len(_codes(info))} | listed.keys()
    owners = _owners(infos, text.level_lists, columns, declared, coded)
    named = dict(zip(owners, map(level_names, text.level_lists), strict=True))
    by_number = (draft.left >= 0) & (decisions & BY_CATEGORY == 0)
    numeric, zero_missing, nan_missing = (
        set(np.unique(draft.feature[by_number & chosen]).tolist())
        for chosen in (True, decisions >> 2 == ZERO_MISSING, decisions >> 2 == NAN_MISSING)
    )
    if zero_missing & nan_missing:
        raise unsupported("a feature whose zeros are missing in some trees only")
    features = []
    for index, name in enumerate(names):
        splits = listed.get(index, {})
        if index in named:
            levels = tuple(dict.fromkeys(named[index]))  # an export lists 3 and then "3"
            codes = np.arange(len(levels))
        elif index in coded and index not in numeric:
            known = np.unique(np.concatenate([_codes(infos[index]), *splits.values()]))
            levels, codes = _coded_levels(name, known, columns.get(index))
        elif splits:
            raise unsupported(f"splits of {name!r} both by number and by category")
        else:
            missing_range = (-ZERO, ZERO) if index in zero_missing else None
            features.append(Feature(name, missing_range=missing_range))
            continue
        features.append(Feature(name, Kind.CATEGORY, levels))
        for node, going_left in splits.items():
            draft.split_by_category(node, np.isin(codes, going_left, kind="table"))
        for node in np.flatnonzero(by_number & (draft.feature == index)).tolist():
            is_missing = (codes == 0) & (decisions[node] >> 2 == ZERO_MISSING)
            left = np.where(is_missing, draft.missing_left[node], codes <= draft.threshold[node])
            draft.split_by_category(node, left)
    return tuple(features), tuple(sorted(coded - named.keys()))


def _listed_codes(
    blocks: list[Fields], draft: Draft, decisions: np.ndarray
) -> dict[int, dict[int, np.ndarray]]:
    """The category codes that go left, by feature and node."""
    listed: dict[int, dict[int, np.ndarray]] = {}
    roots = np.cumsum(draft.sizes) - draft.sizes
    for block, root, size in zip(blocks, roots, draft.sizes, strict=True):
        bounds = [32 * int(word) for word in block.get("cat_boundaries", "").split()]
        words = np.array(block.get("cat_threshold", "").split(), "<u4")
        bits = np.unpackbits(words.view(np.uint8), bitorder="little")
        for node in (root + np.flatnonzero(decisions[root : root + size] & BY_CATEGORY)).tolist():
            number = int(draft.threshold[node])
            codes = bits[bounds[number] : bounds[number + 1]].nonzero()[0]
            listed.setdefault(int(draft.feature[node]), {})[node] = codes
    return listed


def _coded_levels(
    name: str, known: np.ndarray, column: pd.Series | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """Names and codes. LightGBM drops fractions, so the data may spell a code in several ways."""
    levels = known
    if column is not None:
        require_codes(Feature(name), column)
        seen = pd.to_numeric(column.dropna().unique().astype(object)).astype(np.float64)
        levels = np.union1d(known, seen[np.isin(np.trunc(seen), known)])
    return level_names(levels), levels.astype(np.int64)


def _codes(info: str) -> np.ndarray:
    """From a feature's summary: "[low:high]" for numbers, "none" if unused, or else its codes."""
    if info == "none" or info.startswith("["):
        return np.zeros(0, np.int64)
    codes = np.unique(np.array(info.split(":"), np.int64))
    return codes[codes >= 0]


def _owners(
    infos: list[str],
    level_lists: list[list[Any]],
    columns: dict[int, pd.Series],
    declared: list[int],
    coded: set[int],
) -> list[int]:
    """The features that were pandas categories, whose levels are kept in order but unlabelled."""

    def fits(index: int, levels: list[Any]) -> bool:
        if infos[index].startswith("["):  # an ordered category, which is split as a number
            low, high = map(float, infos[index].strip("[]").split(":"))
            return low.is_integer() and high.is_integer() and 0 <= low <= high < len(levels)
        return _codes(infos[index]).max(initial=-1) < len(levels)

    def earliest(candidates: list[int], lists: list[list[Any]]) -> list[int | None]:
        unused = iter(candidates)
        return [next((index for index in unused if fits(index, levels)), None) for levels in lists]

    if not level_lists:
        return []
    everything = list(range(len(infos)))
    for candidates in (
        [index for index, column in columns.items() if not pd.api.types.is_numeric_dtype(column)],
        [index for index in everything if index in declared],
        [index for index in everything if index in coded],
        [index for index in everything if not infos[index].startswith("[")],
        everything,
    ):
        owners = earliest(candidates, level_lists)
        if None not in owners and owners == earliest(candidates[::-1], level_lists[::-1])[::-1]:
            return [index for index in owners if index is not None]
    raise GbvizError(
        "LightGBM did not record which columns its category names belong to. "
        "Open the model together with its data."
    )
