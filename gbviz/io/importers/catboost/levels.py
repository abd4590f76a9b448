"""The categories of a CatBoost model's columns: it keeps their hashes, and rarely their names."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.data.category_hashes import category_hash, stand_in_name
from gbviz.model.data.features import (
    OTHER,
    Feature,
    Kind,
    category_name,
    count_unnamed,
    sorted_levels,
)

# CatBoost refuses a missing category, so people fill in a word. The least ambiguous come first.
_FILLERS = ("nan", "NaN", "<NA>", "", "missing", "Missing", "MISSING", "NA", "N/A", "null", "None")
_GUESSED_NUMBERS = range(-1, 3000)  # codes and years
_MOST_NEW_LEVELS = 1000  # more are IDs, whose names the model has no use for


def hashes_of(column: pd.Series, known: set[int]) -> dict[Any, int]:
    """For each value, the hash of the spelling that the model knows, or else of its plain one."""
    found = {value: _hash_of(value, known) for value in sorted_levels(column)}
    if known.isdisjoint(found.values()):  # gbviz drops the space after a comma, and pandas keeps it
        spaced = {value: category_hash(f" {value}") for value in found}
        return found if known.isdisjoint(spaced.values()) else spaced
    return found


def _hash_of(value: Any, known: set[int]) -> int:
    plain = category_hash(category_name(int(value) if isinstance(value, bool) else value))
    if plain in known or isinstance(value, str):
        return plain
    texts = str(value), f"{value}.0"  # "True" or "3.0", as `astype(str)` leaves them
    return next((hashed for hashed in map(category_hash, texts) if hashed in known), plain)


def category_feature(
    name: str, known: set[int], saved: Mapping[int, str], column: pd.Series | None
) -> Feature:
    """A category for each hash that the model knows and each value of the column, then `OTHER`.

    `saved` has the names from the model's file, by hash.
    """
    names = {hashed: saved[hashed] for hashed in known if hashed in saved}
    if column is not None:
        given = {hashed: category_name(value) for value, hashed in hashes_of(column, known).items()}
        if len(given.keys() - known) > _MOST_NEW_LEVELS:
            given = {hashed: given[hashed] for hashed in given.keys() & known}
        names |= given
    unnamed = known - names.keys()
    if unnamed:
        taken = set(names.values())
        guessed = (hashed for hashed in unnamed if hashed in _guesses())
        names |= {hashed: word for hashed in guessed if (word := _guesses()[hashed]) not in taken}
    hashes = sorted(names, key=lambda hashed: _order(names[hashed]))
    hashes += sorted(known - names.keys())
    levels = (names[hashed] if hashed in names else stand_in_name(hashed) for hashed in hashes)
    return Feature(name, Kind.CATEGORY, (*levels, OTHER), hashes=tuple(hashes))


@cache
def _guesses() -> dict[int, str]:
    words = (*_FILLERS, "True", "False", *map(str, _GUESSED_NUMBERS))
    return {category_hash(word): word for word in words}


def _order(name: str) -> tuple[float, str]:
    digits = name.removeprefix("-")
    return float(name) if digits.isascii() and digits.isdigit() else np.inf, name


def missing_code(feature: Feature, known: set[int]) -> int:
    """The category that a missing cell counts as: training's word for it, or else `OTHER`."""
    fillers = [hashed for hashed in map(category_hash, _FILLERS) if hashed in known]
    return feature.hashes.index(fillers[0]) if fillers else len(feature.hashes)


def notes_on(
    features: Sequence[Feature], known: Mapping[int, set[int]], data: Mapping[int, pd.Series]
) -> tuple[str, ...]:
    """What the user should know of how categories are read. The mappings go by feature."""
    strange, unnamed = [], []
    gaps: dict[str, list[str]] = {}
    for at, hashes in known.items():
        feature, column = features[at], data.get(at)
        name = feature.name if column is None else str(column.name)
        count = count_unnamed(feature)
        if column is not None and len(column) and count == len(hashes) > 1:
            strange.append(name)
        elif count:
            unnamed.append(name)
        if hashes and column is not None and column.hasnans:
            level = feature.categories[missing_code(feature, hashes)]
            gaps.setdefault("a new category" if level == OTHER else repr(level), []).append(name)
    notes = [
        f"CatBoost takes no missing category, so an empty cell counts as {level} in {_few(names)}."
        for level, names in gaps.items()
    ]
    if strange:
        notes.append(f"The rows have none of the model's categories in {_few(strange)}.")
    if unnamed:
        notes.append(
            f"Some categories of {_few(unnamed)} show as hashes, such as #1f2e3d4c, which is all "
            "that CatBoost keeps. Open the model with its training rows to see their names."
        )
    return tuple(notes)


def _few(names: Sequence[str]) -> str:
    listed = ", ".join(map(repr, names[:2]))
    return listed if len(names) <= 2 else f"{listed} and {len(names) - 2} more"
