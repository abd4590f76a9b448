"""CatBoost's target statistics ("ctrs"): a number for each category, or combination of them.

A model holds a table of counts for each, under a hash of the combination. Since that hash is a
weighted sum of its parts, it can be taken apart again, to find the categories behind each line.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from gbviz.io.importers.catboost.schema import Json, refuse_unknown_in
from gbviz.io.importers.library import unsupported
from gbviz.model.validation import require

_FACTOR = 0x4906BA494954CB65
_WORD = 2**64
_EMPTY_SLOT = str(_WORD - 1)
_MOST_CONDITIONS = 16  # a tree is no deeper
_MOST_TRIED = 2_000_000  # combinations of known categories


class Condition(NamedTuple):
    """A yes or no within a combination: a number above a border, or one category."""

    is_number: bool
    feature: int  # among those of its kind
    value: float  # the border, or the category's hash


class Projection(NamedTuple):
    """What a statistic is taken of."""

    columns: tuple[int, ...]  # among the categorical features
    conditions: tuple[Condition, ...]

    @property
    def is_simple(self) -> bool:
        return len(self.columns) == 1 and not self.conditions


@dataclass(frozen=True, eq=False)
class Statistic:
    projection: Projection
    keys: np.ndarray  # (lines,) ascending
    values: np.ndarray  # (lines + 1,) float32; the last is for what training did not see

    def at(self, keys: np.ndarray) -> np.ndarray:
        """(keys + 1,) the values for these, and then for anything else."""
        lines = self.keys.searchsorted(keys)
        is_known = np.append(self.keys, np.uint64(_WORD - 1))[lines] == keys
        return self.values[np.append(np.where(is_known, lines, -1), -1)]


def read_statistics(model: Json) -> list[Statistic]:
    """In the order of the file's own list."""
    described, stored = model["features_info"].get("ctrs") or [], model.get("ctr_data") or {}
    if not described:
        return []
    refuse_unknown_in("ctrs", described)
    refuse_unknown_in("ctr_type", [[each["ctr_type"] for each in described]])
    refuse_unknown_in("ctr_data", list(stored.values()))
    _refuse_shared_tables(model["model_info"]["params"].get("cat_feature_params", {}))
    tables = {name: _table(table) for name, table in stored.items()}
    statistics = []
    for each in described:
        keys, counts = tables[each["identifier"]]
        values = _values(each, counts, stored[each["identifier"]]["counter_denominator"])
        statistics.append(Statistic(_projection(each["elements"]), keys, values))
    return statistics


def _refuse_shared_tables(options: Json) -> None:
    """JSON has room for one table of a type, however many ways the target was cut for it."""
    lists = [options.get(f"{kind}_ctrs") for kind in ("simple", "combinations")]
    for chosen in (*lists, *(options.get("per_feature_ctrs") or {}).values()):
        ways = {(each["ctr_type"], str(each.get("target_binarization"))) for each in chosen or ()}
        if len(ways) > len(dict(ways)):
            raise unsupported("CatBoost's statistics of one type with different target borders")


def _table(stored: Json) -> tuple[np.ndarray, np.ndarray]:
    """The keys in order, and (lines + 1, counts) with a last line of zeros."""
    lines = np.array(stored["hash_map"], object).reshape(-1, stored["hash_stride"])
    lines = lines[lines[:, 0] != _EMPTY_SLOT]
    keys = np.array(list(map(int, lines[:, 0])), np.uint64)
    order = keys.argsort()
    return keys[order], np.pad(lines[order, 1:].astype(np.float64), ((0, 1), (0, 0)))


def _values(described: Json, counts: np.ndarray, all_rows: int) -> np.ndarray:
    """CatBoost works in float32, and its borders lie a hair below whole numbers."""
    border = described["target_border_idx"]
    match described["ctr_type"]:
        case "Borders":
            part, whole = counts[:, border + 1 :].sum(axis=1), counts.sum(axis=1)
        case "Buckets":
            part, whole = counts[:, border], counts.sum(axis=1)
        case "Counter" | "FeatureFreq":
            part, whole = counts[:, 0], np.full(len(counts), all_rows)
        case _:  # a mean of the target
            part, whole = counts.T
    above, below, shift, scale = (
        np.float32(described[name])
        for name in ("prior_numerator", "prior_denomerator", "shift", "scale")
    )
    return ((part.astype(np.float32) + above) / (whole.astype(np.float32) + below) + shift) * scale


def _projection(elements: list[Json]) -> Projection:
    refuse_unknown_in("elements", elements)
    refuse_unknown_in("combination_element", [[each["combination_element"] for each in elements]])
    columns, conditions = [], []
    for each in elements:  # in the order in which they are hashed
        if each["combination_element"] == "cat_feature_value":
            columns.append(each["cat_feature_index"])
        elif each["combination_element"] == "float_feature":
            conditions.append(Condition(True, each["float_feature_index"], each["border"]))
        else:
            conditions.append(Condition(False, each["cat_feature_index"], each["value"] % 2**32))
    require(columns and len(conditions) <= _MOST_CONDITIONS, "a statistic has impossible parts")
    return Projection(tuple(columns), tuple(conditions))


def keys_of(parts: np.ndarray) -> np.ndarray:
    """(rows,) from (rows, parts): the categories' hashes, then 0 or 1 for each condition."""
    return _signed(parts) @ np.array(_factors(parts.shape[1]), np.uint64)


def _factors(count: int) -> list[int]:
    return [pow(_FACTOR, count + 1 - place, _WORD) for place in range(count)]


def _signed(hashes: np.ndarray) -> np.ndarray:
    return hashes.astype(np.int32).astype(np.uint64)


type Rows = Callable[[tuple[int, ...]], np.ndarray | None]


def find_parts(statistics: list[Statistic], rows: Rows) -> dict[Projection, np.ndarray | None]:
    """For each projection, (combinations, parts) that make all its keys; None if some stay unknown.

    One category of a key follows from the others. CatBoost adds one at a time, so those others
    are in a smaller table. Failing that, `rows` gives some columns' hashes in the user's rows.
    """
    keys: dict[Projection, list[np.ndarray]] = {}
    for each in statistics:
        keys.setdefault(each.projection, []).append(each.keys)
    found: dict[Projection, np.ndarray] = {}
    left = {projection: np.unique(np.concatenate(parts)) for projection, parts in keys.items()}
    for is_thorough in (False, True):  # a table may help with one that came before it
        for projection in sorted(left, key=lambda each: (len(each.columns), len(each.conditions))):
            width = len(projection.columns) + len(projection.conditions)
            parts = [found.get(projection, np.zeros((0, width), np.uint32))]
            for place, others in _leads(projection, found, rows if is_thorough else None):
                if not len(left[projection]):
                    break
                parts.append(_solved(left[projection], others, place, width))
                left[projection] = np.setdiff1d(left[projection], keys_of(parts[-1]))
            found[projection] = np.concatenate(parts)
    return {each: None if len(left[each]) else parts for each, parts in found.items()}


def _leads(
    projection: Projection, found: dict[Projection, np.ndarray], rows: Rows | None
) -> Iterator[tuple[int, np.ndarray]]:
    """A place among the columns, and (candidates, columns − 1) hashes for the other places."""
    columns = projection.columns
    if len(columns) == 1:
        yield 0, np.zeros((1, 0), np.uint32)
        return
    rests = [columns[:place] + columns[place + 1 :] for place in range(len(columns))]

    def known(wanted: tuple[int, ...]) -> Iterator[np.ndarray]:
        for other, parts in found.items():
            if set(wanted) <= set(other.columns):
                yield parts[:, list(map(other.columns.index, wanted))]

    for place, rest in enumerate(rests):
        yield from ((place, parts) for parts in known(rest))
    for place, rest in enumerate(rests if rows else ()):
        if rows and (given := rows(rest)) is not None:
            yield place, given
        none = np.zeros((0, 1), np.uint32)
        levels = [np.unique(np.concatenate([none, *known((column,))])) for column in rest]
        if prod(map(len, levels)) <= _MOST_TRIED:
            yield place, np.stack(np.meshgrid(*levels), axis=-1).reshape(-1, len(rest))


def _solved(keys: np.ndarray, others: np.ndarray, place: int, width: int) -> np.ndarray:
    """(solutions, width) with any hash at `place`, any conditions, and the rest from `others`."""
    factors = _factors(width)
    undo = np.uint64(pow(factors.pop(place), -1, _WORD))
    weights, count = np.array(factors, np.uint64) * undo, others.shape[1]
    sums, firsts = np.unique(_signed(others) @ weights[:count], return_index=True)
    solutions = []
    for answers in product((0, 1), repeat=width - count - 1):
        # What the others leave of a key must be a signed 32-bit number.
        rest = keys * undo - np.array([answers], np.uint64) @ weights[count:]
        low, high = sums.searchsorted(rest - np.uint64(2**31), "right"), rest + np.uint64(2**31)
        matches = sums.searchsorted(high, "right") - low
        matches += len(sums) * (high < np.uint64(2**32))  # the range wraps around 0
        key = np.repeat(np.arange(len(keys)), matches)
        nth = np.arange(len(key)) - np.repeat(np.cumsum(matches) - matches, matches)
        other = (low[key] + nth) % max(len(sums), 1)
        hashes = np.insert(others[firsts[other]], place, rest[key] - sums[other], axis=1)
        solutions.append(np.hstack([hashes, np.tile(np.array(answers, np.uint32), (len(key), 1))]))
    return np.concatenate(solutions)
