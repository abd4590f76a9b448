"""A formula of one number, cut into pieces on each of which it is monotone or else missing.

Within a piece, the last float64 on one side of a threshold is found by bisection over the floats
themselves, so no formula is inverted, and every rounding on the way is the pipeline's own.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.io.importers.library import listed
from gbviz.io.importers.pipeline.tracing import PROBED, Tracer, keys_of
from gbviz.model.data.formulas import COLUMN, Formula

LARGEST = sys.float_info.max
_MONOTONE = listed(
    """above add arcsinh arctan bin cbrt ceil clip constant divide exp exp2 expm1 fill floor
    is_missing multiply negative normal_score quantile rint round_to_bits sign sinh tanh trunc
    yeo_johnson"""
)
_TURNING_AT_ZERO = listed("absolute box_cox log log10 log2 power product reciprocal sqrt square")
_PARTIAL = listed("box_cox log log10 log1p log2 power sqrt") | {PROBED}  # not for every number


class Thresholds(NamedTuple):
    """For some splits on a formula, the same splits on its input."""

    is_plain: np.ndarray  # whether one threshold can say it; only then do the others hold
    threshold: np.ndarray
    is_swapped: np.ndarray  # whether low values go to the right child


def _turns(formula: Formula) -> tuple[float, ...] | None:
    """The values of its argument at which an operation may turn or jump; None if not known."""
    operation = formula.operation
    if len(set(formula.arguments)) != 1:
        return None
    if operation in _MONOTONE:
        return ()
    if operation in _TURNING_AT_ZERO or operation == "log1p":
        return (-1.0,) if operation == "log1p" else (0.0,)
    if operation in ("blank", PROBED):
        return formula.numbers[-2:]
    return keys_of(formula) if operation in ("equals", "match", "replace") else None


def _rank(x: np.ndarray) -> np.ndarray:
    """Whole numbers in the order of the floats, one apart for neighbours."""
    size = np.abs(x).view(np.int64)
    return np.where(x < 0, -size, size)


def _float(rank: np.ndarray) -> np.ndarray:
    return np.copysign(np.abs(rank).view(np.float64), rank)


def _last_alike(
    test: Callable[[np.ndarray], np.ndarray], lows: np.ndarray, highs: np.ndarray
) -> np.ndarray:
    """The last float that answers as `lows` does, where `highs` answers otherwise."""
    first, low, high = test(lows), _rank(lows), _rank(highs)
    while (low + 1 < high).any():
        middle = (low >> 1) + (high >> 1) + (low & high & 1)  # their sum could overflow
        is_alike = test(_float(middle)) == first
        low, high = np.where(is_alike, middle, low), np.where(is_alike, high, middle)
    return _float(low)


@dataclass(frozen=True, eq=False)
class Pieces:
    formula: Formula
    highs: np.ndarray  # (pieces,) the last float of each
    tracer: Tracer

    @classmethod
    def of(
        cls, formula: Formula, tracer: Tracer, known: dict[Formula, Pieces | None]
    ) -> Pieces | None:
        """None for a formula that cannot be cut so. `known` keeps the parts that others share."""
        if formula.operation == COLUMN:
            return cls(formula, np.array([LARGEST]), tracer)
        if formula not in known:
            turns = _turns(formula)
            inner = None if turns is None else cls.of(formula.arguments[0], tracer, known)
            known[formula] = inner and cls(formula, inner._cut_at(np.array(turns)), tracer)
        return known[formula]

    def _cut_at(self, values: np.ndarray) -> np.ndarray:
        """`highs`, with a piece of its own for wherever the formula has one of the values."""
        if not len(values):
            return self.highs
        crossings = self._crossings(np.concatenate([np.nextafter(values, -np.inf), values]))
        return np.union1d(self.highs, crossings)

    @cached_property
    def lows(self) -> np.ndarray:
        return np.append(-LARGEST, np.nextafter(self.highs[:-1], np.inf))

    @cached_property
    def _ends(self) -> np.ndarray:
        """(pieces, 2) the formula's value at both ends of each."""
        return self.tracer.values(self.formula, np.column_stack([self.lows, self.highs]))

    @property
    def is_missing(self) -> np.ndarray:
        """(pieces,) where a number becomes a missing value."""
        return np.isnan(self._ends[:, 0])

    def undefined(self, operations: frozenset[str] = _PARTIAL) -> np.ndarray:
        """(pieces,) where one of these operations gets a number that it has no answer for."""
        found = np.zeros(len(self.highs), bool)
        for part in self.formula.parts():
            if part.operation in operations:
                given, result = (
                    self.tracer.values(f, self.lows) for f in (part.arguments[0], part)
                )
                found |= np.isnan(result) & ~np.isnan(given)
        return found

    def holding(self, values: np.ndarray) -> np.ndarray:
        """(pieces,) those in which any of the values lies."""
        places = np.searchsorted(self.highs, values[np.isfinite(values)])
        return np.bincount(places, minlength=len(self.highs)) > 0

    @property
    def direction(self) -> int:
        """1 if the formula never falls, −1 if it never rises, and else 0."""
        values = self._ends[~self.is_missing].ravel()
        return int((values[1:] >= values[:-1]).all()) - int((values[1:] <= values[:-1]).all())

    def _crossings(self, levels: np.ndarray) -> np.ndarray:
        """(levels, pieces) the last float that is on the side on which its piece begins."""
        is_low = self._ends <= levels[:, None, None]
        level, piece = np.nonzero(is_low[..., 0] != is_low[..., 1])
        found = np.tile(self.highs, (len(levels), 1))
        if len(level):
            found[level, piece] = _last_alike(
                lambda x: self.tracer.values(self.formula, x) <= levels[level],
                self.lows[piece],
                self.highs[piece],
            )
        return found

    def splitter(
        self, levels: np.ndarray, missing_left: np.ndarray
    ) -> Callable[[np.ndarray], Thresholds]:
        """For splits at these levels: a function of (pieces,) flags for the pieces that count."""
        ends = self._ends
        is_left = np.where(
            np.isnan(ends), missing_left[:, None, None], ends <= levels[:, None, None]
        )
        places = np.stack(np.broadcast_arrays(self._crossings(levels), self.highs), axis=2)

        def thresholds(counted: np.ndarray) -> Thresholds:
            sides, at = (each[:, counted].reshape(len(levels), -1) for each in (is_left, places))
            changes = sides[:, 1:] != sides[:, :-1]
            first = at[np.arange(len(levels)), changes.argmax(axis=1)]
            count = changes.sum(axis=1)
            return Thresholds(count <= 1, np.where(count, first, np.inf), ~sides[:, 0])

        return thresholds
