"""How a computed column follows from a model's other columns. A formula is data, never code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
import pandas as pd

COLUMN = "column"  # the operation that reads a feature, whose position is its one number
_KEY_FACTOR = 0x5851F42D4C957F2D
_BLOCK_ROWS = 16_384  # so that the parts that formulas share fit in memory


@dataclass(frozen=True)
class Formula:
    """An operation on the results of other formulas, which work on encoded rows."""

    operation: str  # `COLUMN`, or a key of `OPERATIONS`
    arguments: tuple[Formula, ...] = ()
    numbers: tuple[float, ...] = ()

    @classmethod
    def column(cls, position: int) -> Formula:
        return cls(COLUMN, (), (position,))

    def then(self, operation: str, *numbers: float) -> Formula:
        """The operation on this formula's result."""
        return Formula(operation, (self,), tuple(map(float, numbers)))

    def parts(self) -> Iterator[Formula]:
        """This formula and all within it."""
        yield self
        for argument in self.arguments:
            yield from argument.parts()

    @cached_property
    def inputs(self) -> frozenset[int]:
        """The positions of the features that it reads."""
        return frozenset(int(part.numbers[0]) for part in self.parts() if part.operation == COLUMN)


def _combination(columns: list[np.ndarray], numbers: tuple[float, ...]) -> np.ndarray:
    """Which of the listed combinations of whole numbers each row has, or else how many there are.

    `numbers` holds the combinations end to end.
    """
    listed = _listed_combinations(numbers, len(columns))
    found = listed.get_indexer(_keys(columns))
    return np.where(found < 0, len(listed), found).astype(np.float64)


@lru_cache(maxsize=2048)
def _listed_combinations(numbers: tuple[float, ...], width: int) -> pd.Index:
    listed = pd.Index(_keys(np.array(numbers).reshape(-1, width).T))
    listed.get_indexer(listed[:1])  # pandas builds its table at first use, which threads would race
    return listed


def _keys(columns: Iterable[np.ndarray]) -> np.ndarray:
    """One number per row, as a 64-bit hash of its values."""
    keys = np.zeros(1, np.int64)
    for column in columns:
        keys = keys * _KEY_FACTOR + column.astype(np.int64)
    return keys


# Each takes its arguments' (rows,) results, and the formula's numbers.
OPERATIONS: dict[str, Callable[[list[np.ndarray], tuple[float, ...]], np.ndarray]] = {
    "above": lambda columns, numbers: (columns[0] > numbers[0]).astype(np.float64),
    "combination": _combination,
    "equals": lambda columns, numbers: (columns[0] == numbers[0]).astype(np.float64),
    "fill": lambda columns, numbers: np.where(np.isnan(columns[0]), numbers[0], columns[0]),
    "log": lambda columns, _: np.log(columns[0]),
    "product": lambda columns, _: reduce(np.multiply, columns),
}


def evaluate(formulas: Sequence[Formula], X: np.ndarray) -> np.ndarray:
    """(rows, formulas) for encoded rows. A part that several formulas share is worked out once."""
    results = np.empty((len(X), len(formulas)))
    with np.errstate(all="ignore"):
        for start in range(0, len(X), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            known: dict[Formula, np.ndarray] = {}
            for position, formula in enumerate(formulas):
                results[rows, position] = _result(formula, X[rows], known)
    return results


def _result(formula: Formula, X: np.ndarray, known: dict[Formula, np.ndarray]) -> np.ndarray:
    if formula.operation == COLUMN:
        return X[:, int(formula.numbers[0])]
    if (result := known.get(formula)) is None:
        columns = [_result(argument, X, known) for argument in formula.arguments]
        result = known[formula] = OPERATIONS[formula.operation](columns, formula.numbers)
    return result
