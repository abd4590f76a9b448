"""How a computed column follows from a model's other columns. A formula is data, never code."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce

import numpy as np
import pandas as pd

from gbviz.model.data.formulas.preprocessing import PREPROCESSING, Operation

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

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.operation, self.arguments, self.numbers))

    def parts(self) -> Iterator[Formula]:
        """This formula and all within it, each once."""
        waiting, seen = [self], {id(self)}
        for part in waiting:
            yield part
            for argument in part.arguments:
                if id(argument) not in seen:
                    seen.add(id(argument))
                    waiting.append(argument)

    @cached_property
    def inputs(self) -> frozenset[int]:
        """The positions of the features that it reads."""
        if self.operation == COLUMN:
            return frozenset({int(self.numbers[0])})
        return frozenset().union(*(argument.inputs for argument in self.arguments))

    def reading(self, columns: Mapping[int, Formula]) -> Formula:
        """The same calculation on these formulas, in the place of the features that it reads."""
        if self.operation == COLUMN:
            return columns[int(self.numbers[0])]
        return replace(self, arguments=tuple(each.reading(columns) for each in self.arguments))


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
OPERATIONS: dict[str, Operation] = {
    **PREPROCESSING,
    "above": lambda columns, numbers: (columns[0] > numbers[0]).astype(np.float64),
    "combination": _combination,
    "equals": lambda columns, numbers: (columns[0] == numbers[0]).astype(np.float64),
    "fill": lambda columns, numbers: np.where(np.isnan(columns[0]), numbers[0], columns[0]),
    "product": lambda columns, _: reduce(np.multiply, columns),
}


def evaluate(
    formulas: Sequence[Formula], X: np.ndarray, operations: Mapping[str, Operation] = OPERATIONS
) -> np.ndarray:
    """(rows, formulas) for encoded rows. A part that several formulas share is worked out once."""
    results = np.empty((len(X), len(formulas)))
    with np.errstate(all="ignore"):
        for start in range(0, len(X), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            known: dict[Formula, np.ndarray] = {}
            for position, formula in enumerate(formulas):
                results[rows, position] = _result(formula, X[rows], known, operations)
    return results


def _result(
    formula: Formula,
    X: np.ndarray,
    known: dict[Formula, np.ndarray],
    operations: Mapping[str, Operation],
) -> np.ndarray:
    if formula.operation == COLUMN:
        return X[:, int(formula.numbers[0])]
    if (result := known.get(formula)) is None:
        columns = [_result(argument, X, known, operations) for argument in formula.arguments]
        result = known[formula] = operations[formula.operation](columns, formula.numbers)
    return result
