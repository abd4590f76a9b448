"""What is known of a pipeline's columns part of the way through it.

Every value is a float here, so that one formula serves numbers and text alike: a text has a key,
which is a number too large to be met in data.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.library import unsupported
from gbviz.model.data.features import Feature, Kind, category_name, encode_column
from gbviz.model.data.formulas import COLUMN, OPERATIONS, Formula, evaluate
from gbviz.model.data.formulas.preprocessing import MISSING

REFUSED, PROBED = "refused", "probed"  # operations that never reach a model
IMPUTING = ("fill", "replace")
_FIRST_KEY = 2.0**1000
UNSEEN = -_FIRST_KEY  # the key of a category that nothing has named
_TRUTH = {"False": 0.0, "True": 1.0}


@dataclass(frozen=True)
class Output:
    """One column that a step hands on."""

    label: str  # what it would be called as a computed column
    formula: Formula
    dtype: np.dtype = np.dtype(np.float64)  # noqa: RUF009
    is_centred: bool = False  # it is 0 at the mean of its input
    is_one_hot: bool = False  # it tells one category from the rest

    def then(self, operation: str, *numbers: float) -> Output:
        """After the operation, rounded to its own floats."""
        formula = self.formula.then(operation, *numbers)
        if self.bits < 64:
            formula = formula.then("round_to_bits", self.bits)
        return replace(self, formula=formula)

    def called(self, pattern: str) -> Output:
        return replace(self, label=pattern.format(self.label))

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize if self.dtype.kind == "f" else 64

    @property
    def term(self) -> str:
        """Its label as one part of a longer one."""
        is_compound = any(
            sign in self.label for sign in (" + ", " − ", " / ", " = ", " in ", " > ")
        )
        return f"({self.label})" if is_compound else self.label


@dataclass(frozen=True)
class Block:
    """The table that a step hands on."""

    outputs: list[Output]
    is_sparse: bool
    rows: Callable[[], Any] | None  # gives the real table, if the steps are live and there is data

    def of_one_type(self) -> Block:
        """As an array would hold it."""
        dtype = np.result_type(*{output.dtype for output in self.outputs} or {np.dtype(np.float64)})
        return replace(self, outputs=[replace(output, dtype=dtype) for output in self.outputs])

    def floats(self) -> list[Output]:
        """The outputs as a step that calculates takes them."""
        outputs = self.of_one_type().outputs
        if outputs and outputs[0].dtype.kind == "f":
            return outputs
        return [replace(output, dtype=np.dtype(np.float64)) for output in outputs]


def source_of(formula: Formula) -> int | None:
    """The input whose values the formula hands on, but for any that it imputes."""
    while formula.operation in IMPUTING:
        formula = formula.arguments[0]
    return int(formula.numbers[0]) if formula.operation == COLUMN else None


def matching(formula: Formula, results: Mapping[float, float], other: float) -> Formula:
    """Look each value up by its key. A NaN key is for missing values, which else count as other."""
    missing = next((result for key, result in results.items() if np.isnan(key)), other)
    keys = sorted(key for key in results if not np.isnan(key))
    numbers = [missing, other, *keys, *map(results.__getitem__, keys)]
    return formula.then("match", *(MISSING if np.isnan(each) else each for each in numbers))


def keys_of(formula: Formula) -> tuple[float, ...]:
    """The values that an operation asks for by name."""
    if formula.operation == "match":
        return formula.numbers[2 : 1 + len(formula.numbers) // 2]
    return formula.numbers[:1] if formula.operation in ("replace", "equals") else ()


@dataclass
class Tracer:
    """What the steps have found out, beside their outputs. Inputs go by their positions."""

    kinds: list[str] = field(default_factory=list)  # of the steps, in the order that they were met
    booleans: set[int] = field(default_factory=set)  # whose categories are False and True
    strict: set[int] = field(default_factory=set)  # whose unknown categories count as missing
    closed: dict[int, str] = field(default_factory=dict)  # by the step that was tried on some only
    probes: list[tuple[str, Callable[[np.ndarray], np.ndarray]]] = field(default_factory=list)
    _refusals: list[str] = field(default_factory=list)
    _texts: list[str] = field(default_factory=list)
    _keys: dict[str, float] = field(default_factory=lambda: dict(_TRUTH))

    def key(self, value: Any) -> float:
        """NaN for a missing value. Values that gbviz spells alike have one key."""
        if pd.isna(value):
            return np.nan
        name = category_name(value)
        if name not in self._keys:
            number = np.nan
            with suppress(ValueError):
                number = float(name)
            if not abs(number) < _FIRST_KEY or category_name(number) != name:
                number = _FIRST_KEY + len(self._texts) * np.spacing(_FIRST_KEY)
                self._texts.append(name)
            self._keys[name] = float(number)
        return self._keys[name]

    def keys(self, values: Iterable[Any]) -> np.ndarray:
        column = pd.Series(values)
        if column.dtype.kind in "fiub":
            return column.to_numpy(np.float64, na_value=np.nan)
        if column.dtype.kind == "M":
            return encode_column(Feature("", Kind.DATE), column)
        positions, levels = pd.factorize(column)
        return np.array([*map(self.key, levels.tolist()), np.nan])[positions]

    def is_text(self, keys: Any) -> Any:
        return (keys >= _FIRST_KEY) & (keys < 2 * _FIRST_KEY)

    def name(self, key: float) -> str:
        if self.is_text(key):
            return self._texts[int((key - _FIRST_KEY) / np.spacing(_FIRST_KEY))]
        return category_name(key)

    def refused(self, output: Output, what: str) -> Output:
        """An output that cannot be followed, which matters only if a tree asks about it."""
        self._refusals.append(what)
        return replace(output, formula=output.formula.then(REFUSED, len(self._refusals) - 1))

    def obstacle(self, formula: Formula, operation: str) -> Exception | None:
        """The error for a formula that holds this one of `REFUSED` and `PROBED`."""
        for part in formula.parts():
            if part.operation == operation:
                at = int(part.numbers[0])
                return unsupported(
                    self._refusals[at] if operation == REFUSED else self.probes[at][0]
                )
        return None

    def probed(
        self, output: Output, step: str, function: Callable[[np.ndarray], np.ndarray], *ends: float
    ) -> Output:
        """After a live function, which is monotone between these two ends."""
        self.probes.append((step, function))
        return replace(output, formula=output.formula.then(PROBED, len(self.probes) - 1, *ends))

    def values(self, formula: Formula, x: np.ndarray) -> np.ndarray:
        """What a formula of one input gives for these values of it, in their shape."""
        rows = np.broadcast_to(np.reshape(x, (-1, 1)), (np.size(x), max(formula.inputs) + 1))
        return self.results(formula, rows).reshape(np.shape(x))

    def results(self, formula: Formula, rows: np.ndarray) -> np.ndarray:
        """(rows,) for (rows, inputs) keys."""
        return evaluate([formula], rows, OPERATIONS | {PROBED: self._probe})[:, 0]

    def _probe(self, columns: list[np.ndarray], numbers: tuple[float, ...]) -> np.ndarray:
        x, (at, low, high) = columns[0], numbers
        is_inside = (low <= x) & (x <= high)
        return np.where(is_inside, self.probes[int(at)][1](np.where(is_inside, x, low)), np.nan)
