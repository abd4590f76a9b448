"""How a computed column follows from a model's other columns. A formula is data, never code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

COLUMN = "column"  # the operation that reads a feature, whose position is its one number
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

    @property
    def inputs(self) -> frozenset[int]:
        """The positions of the features that it reads."""
        return frozenset(int(part.numbers[0]) for part in self.parts() if part.operation == COLUMN)


# Each takes its arguments' (rows,) results, and the formula's numbers.
OPERATIONS: dict[str, Callable[[list[np.ndarray], tuple[float, ...]], np.ndarray]] = {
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
