"""Trying the usual causes on rows that do not fit a model."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.record.causes import (
    before_offset,
    takes_offset,
    with_causes,
)
from gbviz.explain.record.comparison import RecordComparison
from gbviz.explain.record.predictions import better_order, standard_errors
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import takes_marker, with_blanks_filled, with_computed
from gbviz.model.data.row_check import Causes, RowCheck, Verdict
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS, can_transform_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link

_MARKERS = (0.0, -999.0, -9999.0, -99999.0, -99.0, -1.0, 999.0, 9999.0)
_FILLERS = (0.0, -999.0, -1.0)
_LIKELY_NAME = re.compile(r"weig|wt|wgt|^w$|expos|offset|margin|init|durat|count", re.IGNORECASE)
_MOST_COLUMNS = 12
_SCANNED_ROWS = 20_000  # for markers and blanks
_EXACT = 1e-4  # as `CauseSearch._misfit`
_CLEAR_DROP = 40.0  # in χ², beyond chance
_SAME_PREDICTIONS = 0.02  # of their error


class Finding(NamedTuple):
    causes: Causes  # those that were given, with any that the rows leave no doubt of
    check: RowCheck  # under them
    target_problem: str = ""
    options: tuple[Causes, ...] = ()  # if several more could each explain the rows


def likely_columns(spare: list[str], features: list[str]) -> list[str]:
    """The columns to try as the weight or the offset. A feature must be named like one."""
    named = [name for name in [*spare, *features] if _LIKELY_NAME.search(name)]
    return list(dict.fromkeys([*named, *spare]))[:_MOST_COLUMNS]


@dataclass(frozen=True, eq=False)
class CauseSearch:
    """`model` and `data` already follow the `given` causes, which are never overruled."""

    model: Ensemble
    data: Dataset
    given: Causes
    read_columns: Callable[[], Mapping[str, np.ndarray]] = dict  # numbers, row for row with `data`
    _tried: dict[tuple[Causes, bool], RecordComparison] = field(default_factory=dict)

    def run(self) -> Finding:
        causes = self.given
        with np.errstate(all="ignore"):
            for step in (self._with_marker, self._matching_record, self._with_marker):
                if not self.compare(causes).is_exact:
                    causes = step(causes)
            if (unweighted := self._without_weights(causes)) is not None:
                reason = f"These are the training rows, but {causes.weight!r} did not weight them."
                return Finding(causes, RowCheck(Verdict.MISMATCH, reason, options=(unweighted,)))
            options = self._fitting_target(causes)
            if len(options) == 1:
                causes, options = self._matching_record(options[0]), ()
            return Finding(
                causes, self.compare(causes).check, self.compare(causes).target_problem, options
            )

    def as_given(self) -> Finding:
        """The verdict, with nothing tried."""
        with np.errstate(all="ignore"):
            return Finding(self.given, self.compare(self.given).check)

    def compare(self, causes: Causes, early_only: bool = False) -> RecordComparison:
        if (causes, early_only) not in self._tried:
            self._tried[causes, early_only] = RecordComparison(*self._reading(causes), early_only)
        return self._tried[causes, early_only]

    @cached_property
    def _columns(self) -> Mapping[str, np.ndarray]:
        return {name: x for name, x in self.read_columns().items() if np.isfinite(x).all()}

    def _reading(self, causes: Causes) -> tuple[Ensemble, Dataset, np.ndarray | None]:
        """The model and its rows under more causes, with the offset beside them."""
        data, given, offset = self.data, self.given, None
        model = with_causes(self.model, replace(causes, offset=None))
        if (causes.missing_value, causes.fill_value) != (given.missing_value, given.fill_value):
            data = replace(data, X=self._recoded(causes))
        if causes.class_order != given.class_order:
            codes = np.array([*map(causes.class_order.index, data.target.class_names)])
            data = replace(data, target=model.target, y=codes[data.actual.astype(np.intp)])
        if causes.weight is None and given.weight is not None:
            data = replace(data, weights=None, weight_name=None)
        if causes.weight is not None and given.weight is None:
            data = replace(data, weights=self._columns[causes.weight], weight_name=causes.weight)
        if causes.offset is not None and given.offset is None:
            model, offset = before_offset(model), self._columns[causes.offset]
            offset = np.log(offset) if causes.log_offset else offset
        return model, data, offset

    def _recoded(self, causes: Causes) -> np.ndarray:
        X, features = self.data.X, self.model.features
        if causes.fill_value is not None:
            return with_computed(features, with_blanks_filled(features, X, causes.fill_value))
        is_marker = (causes.missing_value == X) & np.array([*map(takes_marker, features)])
        return with_computed(features, np.where(is_marker, np.nan, X))

    def _without_weights(self, causes: Causes) -> Causes | None:
        """The causes without the given weights, if only that makes the record match."""
        if causes.weight is None or self.compare(causes).is_exact:
            return None
        plain = replace(causes, weight=None)
        is_exact = self.compare(plain, early_only=True).is_exact and self.compare(plain).is_exact
        return plain if is_exact else None

    def _with_marker(self, causes: Causes) -> Causes:
        """Add a number for missing values, if that brings the rows clearly closer to the record."""
        if causes.missing_value is not None or causes.fill_value is not None:
            return causes
        best, placement = causes, self.compare(causes).placement
        before = placement.chi_square
        if placement.sums.knows_mass:
            least = max(before / 10, min(before - _CLEAR_DROP, 0.7 * before))
        else:
            least = min(before / 10, before - _CLEAR_DROP)
        for tried in self._markers(causes):
            if (after := self.compare(tried).placement.chi_square) < least:
                best, least = tried, after
        return best

    def _markers(self, causes: Causes) -> Iterator[Causes]:
        """Those that the rows hold where splits part them from the blanks, and miss the record."""
        X = self.data.X[:: self.data.n_rows // _SCANNED_ROWS + 1]
        placement = self.compare(causes).placement
        nodes = placement.sums.trees.nodes
        is_number = np.array([takes_marker(feature) for feature in self.model.features])
        splits = np.flatnonzero((nodes.left >= 0) & is_number[nodes.feature])
        has_blanks, lowest, highest = np.isnan(X).any(axis=0), np.fmin.reduce(X), np.fmax.reduce(X)
        for marker in _MARKERS:
            parted = splits[(marker <= nodes.threshold[splits]) != nodes.missing_left[splits]]
            has_marker = (lowest == marker) | (highest == marker) if marker else ~X.all(axis=0)
            for tried, columns in (
                (replace(causes, missing_value=marker), has_marker),
                (replace(causes, fill_value=marker), has_blanks & (marker in _FILLERS)),
            ):
                at = parted[columns[nodes.feature[parted]]]
                if len(at) and placement.misses_at(at):
                    yield tried

    def _matching_record(self, start: Causes) -> Causes:
        """Add the cause that helps most, again and again. Keep them if the record then matches."""
        causes, whole = start, self.compare(start)
        if whole.is_exact or (whole.placement.sums.counts_rows and not whole.placement.is_exact):
            return start  # no weight or target would move a row to another leaf
        while (found := [*self._single_causes(causes)]) and self._misfit(causes) > _EXACT:
            best = min(found, key=self._misfit)
            if self._misfit(best) > 0.7 * self._misfit(causes):
                break
            causes = best
        after = self.compare(causes)
        if after.is_exact:
            return causes
        # With sampling, nothing matches exactly.
        is_sampled = after.placed.verdict is Verdict.TRAINING and not after.placement.is_exact
        is_closer = after.placement.chi_square < whole.placement.chi_square / 2
        if is_sampled and is_closer and whole.placed.verdict is not Verdict.TRAINING:
            return causes
        balanced = replace(start, balanced=True)  # which other rows can show too
        if causes.balanced and whole.placement.drift and not self.compare(balanced).placement.drift:
            return balanced
        return start

    def _misfit(self, causes: Causes) -> float:
        tried = self.compare(causes, early_only=True)
        placement = tried.placement
        if placement.holds_record and placement.was_redrawn:
            return placement.chi_square / (placement.chi_square + 1e4) + _EXACT
        misfit = 10 * placement.misplaced + np.log1p(tried.gain_error or 0)
        return float(misfit) if np.isfinite(misfit) else np.inf

    def _single_causes(self, causes: Causes) -> Iterator[Causes]:
        model, whole = self.model, self.compare(self.given)
        if causes.weight is None:
            for name, column in self._columns.items():
                if name != causes.offset and column.min() >= 0 and column.any():
                    yield replace(causes, weight=name)
        yield from self._offsets(causes)
        if self.data.y is None:
            return
        if whole.check.verdict is Verdict.MISMATCH or whole.placement.shows_weights:
            yield from self._readings_of_target(causes)
            if model.target.classes and not causes.balanced:
                yield replace(causes, balanced=True)

    def _offsets(self, causes: Causes) -> Iterator[Causes]:
        if causes.offset is None and takes_offset(self.model):
            for name, column in self._columns.items():
                if name == causes.weight:
                    continue
                yield replace(causes, offset=name)
                if self.model.link != "identity" and column.min() > 0:
                    yield replace(causes, offset=name, log_offset=True)

    def _readings_of_target(self, causes: Causes) -> Iterator[Causes]:
        names = self.model.target.class_names
        if names and not causes.class_order:
            tried = self.compare(causes)
            order = [1, 0] if len(names) == 2 else better_order(tried.model, *tried.sample[:2])
            if order is not None:
                yield replace(causes, class_order=tuple(names[code] for code in order))
        if causes.target_transform is None and can_transform_target(self.model):
            for name, transform in TARGET_TRANSFORMS.items():
                if np.isfinite(transform.function(self.data.actual.min())):
                    yield replace(causes, target_transform=name)

    def _fitting_target(self, causes: Causes) -> tuple[Causes, ...]:
        """The causes that put the predictions right, without those that are clearly worse."""
        if not self.compare(causes).target_problem:
            return ()
        found = [*self._readings_of_target(causes), *self._offsets(causes)]
        fitting = [each for each in found if not self.compare(each, early_only=True).target_problem]
        if self.model.target.classes:
            return tuple(fitting[:1] if fitting and fitting[0].class_order else ())
        errors = {each: _errors(self.compare(each, early_only=True)) for each in fitting}
        distinct: list[Causes] = []
        for each, error in errors.items():  # of two that predict alike, the commoner comes first
            near = _SAME_PREDICTIONS * error.std()
            if all(np.abs(error - errors[other]).mean() > near for other in distinct):
                distinct.append(each)
        squares = [errors[each] ** 2 for each in distinct]
        least = min(squares, key=np.mean, default=0)
        return tuple(
            each
            for each, square in zip(distinct, squares, strict=True)
            if standard_errors(square - least) < 3
        )


def _errors(tried: RecordComparison) -> np.ndarray:
    raw, y, weights = tried.sample
    return np.sqrt(weights) * (apply_link(tried.model, raw)[:, 0] - y)
