"""Turning each split on a pipeline's output into the same split on the user's own column.

Where no threshold or set of categories can say it, the split asks about a computed column.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbviz.io.importers.pipeline.inputs import Input
from gbviz.io.importers.pipeline.pieces import LARGEST, Pieces, Thresholds
from gbviz.io.importers.pipeline.tracing import PROBED, REFUSED, Output, Tracer, matching
from gbviz.model.data.features import OTHER, Feature, Kind, encode_column
from gbviz.model.data.formulas import COLUMN, Formula
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import CROSS_FITTED, FoldedColumns, SearchSettings
from gbviz.model.tree import Nodes

_TIE = 1e-13  # of the size of a sum, within which two ways of adding it up agree
_MOST_COMPUTED = 500  # with more, those that no tree asks about are left out


class _Rules(NamedTuple):
    """The distinct questions that some nodes ask of one feature."""

    nodes: np.ndarray
    which: np.ndarray  # (nodes,) each one's question
    level: np.ndarray  # the threshold, or where the flags of its categories begin
    missing_left: np.ndarray

    def sides(self, values: np.ndarray, flags: np.ndarray | None = None) -> np.ndarray:
        """(questions, values) whether each goes left. With `flags`, the values are codes."""
        if flags is None:
            is_left = values <= self.level[:, None]
        else:
            is_left = flags[self.level.astype(int)[:, None] + np.nan_to_num(values).astype(int)]
        return np.where(np.isnan(values), self.missing_left[:, None], is_left)


class Folder:
    """Holds the model's splits while they are rewritten, a feature at a time."""

    def __init__(
        self, model: Ensemble, outputs: list[Output], inputs: dict[int, Input], tracer: Tracer
    ) -> None:
        self._model, self._outputs, self._inputs, self._tracer = model, outputs, inputs, tracer
        self._place = {at: place for place, at in enumerate(inputs)}
        self._n_mixed = sum(len(output.formula.inputs) > 1 for output in outputs)
        self._compares_in_float64 = not (model.origin and model.origin.float32)
        self._computed: list[Feature] = []
        self._signs: dict[int, list[int]] = {}  # by new feature: the constraints that bear on it
        self._pieces: dict[Formula, Pieces | None] = {}
        self._rewritten: dict[Formula, Formula] = {}
        self._old = old = model.trees.nodes
        self._feature, self._threshold = old.feature.copy(), old.threshold.copy()
        self._missing_left, self._start = old.missing_left.copy(), old.category_start.copy()
        self._is_swapped = np.zeros(old.n_nodes, bool)
        self._flags, self._n_flags = [old.category_left], len(old.category_left)

    def folded(self) -> Ensemble:
        model, order = self._model, np.argsort(self._old.feature, kind="stable")
        starts = np.searchsorted(self._old.feature[order], np.arange(len(self._outputs) + 1))
        for index in range(len(self._outputs)):
            self._fold(index, order[starts[index] : starts[index + 1]])
        features = (*(each.feature for each in self._inputs.values()), *self._computed)
        signs = (set(self._signs.get(place, [0])) for place in range(len(features)))
        constraints = tuple(each.pop() if len(each) == 1 else 0 for each in signs)
        return replace(
            model,
            features=features,
            trees=replace(model.trees, nodes=self._nodes()),
            constraints=constraints if model.constraints else (),
            origin=model.origin and replace(model.origin, search=self._search(model.origin.search)),
        )

    def _search(self, search: SearchSettings) -> SearchSettings:
        """The library's settings that go by feature, for the new features."""
        interactions = tuple(
            tuple(np.unique(self._feature[np.isin(self._old.feature, group)]).tolist())
            for group in search.interactions
        )
        if "TargetEncoder" in self._tracer.kinds:
            obstacle = search.obstacle or CROSS_FITTED
            search = replace(search, ordered_statistics=True, obstacle=obstacle)
        return replace(search, interactions=interactions, bin_edges=(), folded=self._handed_on())

    def _handed_on(self) -> FoldedColumns:
        one_hot, as_numbers, unseen, fills = [], [], [], []
        for place, each in enumerate(self._inputs.values()):
            readers = [j for j in each.readers if len(self._outputs[j].formula.inputs) == 1]
            outputs = [self._outputs[j] for j in readers]
            if not readers:
                unseen.append(place)
            elif each.feature.kind is Kind.CATEGORY:
                if all(output.is_one_hot for output in outputs):
                    one_hot.append(place)
                elif all(self._model.features[j].kind is not Kind.CATEGORY for j in readers):
                    as_numbers.append(place)
            first, *others = [_fill_of(output.formula) for output in outputs] or [None]
            is_filled = each.feature.missing_range is None  # or else its NaN is that range
            if is_filled and first is not None and all(other == first for other in others):
                found = np.flatnonzero(each.keys == first) if len(each.keys) else [first]
                fills += [(place, float(value)) for value in found[:1]]
        return FoldedColumns(tuple(one_hot), tuple(as_numbers), tuple(unseen), tuple(fills))

    def _nodes(self) -> Nodes:
        old, is_swapped = self._old, self._is_swapped
        return replace(
            old,
            feature=self._feature,
            threshold=self._threshold,
            left=np.where(is_swapped, old.right, old.left),
            right=np.where(is_swapped, old.left, old.right),
            missing_left=self._missing_left ^ is_swapped,
            category_start=self._start,
            category_left=np.concatenate(self._flags),
        )

    def _fold(self, index: int, nodes: np.ndarray) -> None:
        formula, feature = self._outputs[index].formula, self._model.features[index]
        if error := self._tracer.obstacle(formula, REFUSED):
            if len(nodes) or feature.is_offset:
                raise error
            return
        at, *others = formula.inputs
        each = self._inputs[at]
        if feature.is_offset and formula == Formula.column(at) and each.readers == [index]:
            each.feature = replace(each.feature, is_offset=True)
        elif others or feature.is_offset:
            is_shown = self._n_mixed <= _MOST_COMPUTED and not self._tracer.obstacle(
                formula, PROBED
            )
            if len(nodes) or feature.is_offset or is_shown:
                self._compute(index, nodes)
        elif each.feature.kind is Kind.CATEGORY:
            self._fold_category(index, at, nodes)
        elif feature.kind is not Kind.CATEGORY and (
            pieces := Pieces.of(formula, self._tracer, self._pieces)
        ):
            self._fold_number(index, at, pieces, nodes)
        elif len(nodes):
            self._compute(index, nodes)

    def _rules(self, nodes: np.ndarray, by_category: bool = False) -> _Rules:
        levels = (self._old.category_start if by_category else self._old.threshold)[nodes]
        pairs, which = np.unique(levels + 1j * self._old.missing_left[nodes], return_inverse=True)
        return _Rules(nodes, which, pairs.real, pairs.imag > 0)

    def _fold_category(self, index: int, at: int, nodes: np.ndarray) -> None:
        each, is_coded = self._inputs[at], self._model.features[index].kind is Kind.CATEGORY
        if not len(nodes):
            return
        values = self._tracer.values(self._outputs[index].formula, np.append(each.keys, np.nan))
        rules = self._rules(nodes, is_coded)
        sides = rules.sides(values, self._old.category_left if is_coded else None)
        flags = sides[:, :-1]
        # The shorter list goes left, to be the one that a node shows.
        lengths = flags.sum(axis=1) + 0.1 * (flags[:, -1] & (each.feature.categories[-1] == OTHER))
        is_swapped = lengths > len(each.keys) / 2
        self._flags.append((flags ^ is_swapped[:, None]).ravel())
        self._start[nodes] = self._n_flags + rules.which * len(each.keys)
        self._n_flags += flags.size
        self._feature[nodes], self._threshold[nodes] = self._place[at], np.nan
        self._missing_left[nodes] = sides[rules.which, -1]
        self._is_swapped[nodes] = is_swapped[rules.which]

    def _fold_number(self, index: int, at: int, pieces: Pieces, nodes: np.ndarray) -> None:
        each, formula = self._inputs[at], pieces.formula
        self._constrain(index, self._place[at], pieces.direction)
        if not len(nodes):
            return
        rules = self._rules(nodes)
        thresholds = pieces.splitter(rules.level, rules.missing_left)
        counted = self._counted(index, each, pieces, thresholds)
        found, nan_left = (
            thresholds(counted),
            rules.sides(self._tracer.values(formula, np.array([np.nan])))[:, 0],
        )
        self._enter(rules, found.is_plain, self._place[at], found, nan_left)
        left_over = ~found.is_plain
        # Mostly the trouble is one range of numbers that counts as missing, such as a sparse 0.
        hole = np.flatnonzero(counted & pieces.is_missing)
        if left_over.any() and len(hole) and np.ptp(hole) < len(hole) < counted.sum():
            ends = float(pieces.lows[hole[0]]), float(pieces.highs[hole[-1]])
            around = thresholds(counted & ~pieces.is_missing)
            left_over &= ~self._fold_around(index, at, ends, rules, around, left_over)
        if left_over.any():
            self._compute(index, nodes[left_over[rules.which]])

    def _fold_around(
        self,
        index: int,
        at: int,
        hole: tuple[float, float],
        rules: _Rules,
        around: Thresholds,
        wanted: np.ndarray,
    ) -> np.ndarray:
        """Take the hole as missing, in the column itself or in a copy. Says for which questions."""
        each, formula = self._inputs[at], self._outputs[index].formula
        fills = [part.numbers[0] for part in formula.parts() if part.operation == "fill"]
        missing, *filled = self._tracer.values(formula, np.array([np.nan, *fills]))
        if not (np.isnan(missing) or missing in filled):
            return np.zeros_like(wanted)
        fill = None if np.isnan(missing) else fills[filled.index(missing)]
        # Filling the user's own column would hide its gaps.
        hides_gaps = fill is not None and each.column is not None and each.column.hasnans
        is_alone = each.readers == [index] and around.is_plain.all()
        if is_alone and _is_one_number(*hole) and not hides_gaps:
            each.feature = replace(each.feature, missing_range=hole, fill=fill)
            self._enter(rules, around.is_plain, self._place[at], around, rules.missing_left)
        elif (chosen := wanted & around.is_plain).any():
            column = Formula.column(self._place[at])
            column = (column if fill is None else column.then("fill", fill)).then("blank", *hole)
            copy = Feature(f"{each.feature.name} ({_range_text(*hole)} as missing)", formula=column)
            self._enter(rules, chosen, self._add(copy, formula.inputs), around, rules.missing_left)
        return around.is_plain

    def _counted(
        self,
        index: int,
        each: Input,
        pieces: Pieces,
        thresholds: Callable[[np.ndarray], Thresholds],
    ) -> np.ndarray:
        """(pieces,) those that the splits are true for. The feature refuses a value in the rest.

        A split stays plain at the price of numbers that no data has: one whose logarithm is
        asked for but does not exist, or the fractional mean that a scaler turns into exactly 0.
        """
        counted = ~pieces.undefined(frozenset({PROBED}))
        if not (is_plain := thresholds(counted).is_plain).all():
            unlikely = pieces.undefined()
            if self._outputs[index].is_centred:
                has_whole = np.floor(pieces.highs) >= pieces.lows
                unlikely |= pieces.is_missing & ~has_whole
            if each.column is not None:
                unlikely &= ~pieces.holding(encode_column(Feature(each.feature.name), each.column))
            likely = counted & ~unlikely
            if likely.any() and thresholds(likely).is_plain.sum() > is_plain.sum():
                counted = likely
        ranges = zip(pieces.lows[~counted].tolist(), pieces.highs[~counted].tolist(), strict=True)
        each.feature = replace(each.feature, excluded=(*each.feature.excluded, *ranges))
        return counted

    def _enter(
        self, rules: _Rules, chosen: np.ndarray, place: int, found: Thresholds, nan_left: np.ndarray
    ) -> None:
        nodes, which = rules.nodes[chosen[rules.which]], rules.which[chosen[rules.which]]
        self._feature[nodes], self._threshold[nodes] = place, found.threshold[which]
        self._missing_left[nodes], self._is_swapped[nodes] = (
            nan_left[which],
            found.is_swapped[which],
        )

    def _compute(self, index: int, nodes: np.ndarray) -> None:
        """The nodes keep their questions, and ask them of the pipeline's own output."""
        output, old = self._outputs[index], self._model.features[index]
        if error := self._tracer.obstacle(output.formula, PROBED):
            raise error
        formula = self._on_encoded_rows(output.formula)
        feature = Feature(
            output.label, old.kind, old.categories, is_offset=old.is_offset, formula=formula
        )
        self._feature[nodes] = place = self._add(
            feature, output.formula.inputs if len(nodes) else frozenset()
        )
        self._constrain(index, place, 1)
        thresholds = self._threshold[nodes]
        if self._compares_in_float64 and any(map(_is_rounded_anyhow, formula.parts())):
            # A threshold may be a training row's own value, whose last digit is not ours.
            size = np.abs(thresholds[np.abs(thresholds) < LARGEST]).max(initial=0)
            self._threshold[nodes] = thresholds + _TIE * size

    def _add(self, feature: Feature, read: frozenset[int]) -> int:
        """Enter a computed column. What it reads is no longer known to be monotonic."""
        taken = {each.feature.name for each in self._inputs.values()}
        taken.update(each.name for each in self._computed)
        name, number = feature.name, 1
        while name in taken:
            name, number = f"{feature.name} ({number + 1})", number + 1
        self._computed.append(replace(feature, name=name))
        for at in read:
            self._signs.setdefault(self._place[at], []).append(0)
        return len(self._inputs) + len(self._computed) - 1

    def _constrain(self, index: int, place: int, direction: int) -> None:
        sign = self._model.constraints[index] if self._model.constraints else 0
        self._signs.setdefault(place, []).append(sign * direction)

    def _on_encoded_rows(self, formula: Formula) -> Formula:
        """All that follows from one category becomes a single look-up by its code."""
        if formula not in self._rewritten:
            at, *others = formula.inputs
            column, each = Formula.column(self._place[at]), self._inputs[at]
            if not others and each.feature.kind is Kind.CATEGORY:
                values = self._tracer.values(formula, np.append(each.keys, np.nan))
                levels, counts = np.unique(values, return_counts=True)
                usual, codes = levels[counts.argmax()], [*range(len(each.keys)), np.nan]
                pairs = zip(codes, values, strict=True)
                column = matching(column, {code: v for code, v in pairs if v != usual}, usual)
            elif formula.arguments:
                column = replace(
                    formula, arguments=tuple(map(self._on_encoded_rows, formula.arguments))
                )
            self._rewritten[formula] = column
        return self._rewritten[formula]


def _is_rounded_anyhow(formula: Formula) -> bool:
    """Whether the pipeline leaves the order of its additions to the processor's own library."""
    is_product = formula.operation == "weighted_sum" and set(formula.numbers) - {1, -1}
    return bool(is_product) or formula.operation == "norm"


def _fill_of(formula: Formula) -> float | None:
    """What a missing value becomes, if the formula begins by imputing it."""
    for part in formula.parts():
        if part.operation == "fill":
            steps = {each.operation for each in part.arguments[0].parts()}
            if steps <= {COLUMN, "round_to_bits"}:
                return part.numbers[0]
    return None


def _is_one_number(low: float, high: float) -> bool:
    """But for rounding."""
    return math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-12)


def _range_text(low: float, high: float) -> str:
    first, last = (f"{round(end, 12) + 0.0:g}".replace("-", "−") for end in (low, high))
    if _is_one_number(low, high):
        return last
    if low == -LARGEST:
        return f"{'below' if high < round(high, 12) else 'up to'} {last}"
    return f"from {first}" if high == LARGEST else f"{first} to {last}"
