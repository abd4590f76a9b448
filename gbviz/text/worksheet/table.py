"""What a worksheet holds: columns of printed cells, and how each cell is worked out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import Tree
from gbviz.text.answers import Marking, Mistake, check_answer
from gbviz.text.display import column_name, display_of
from gbviz.text.numbers import NUMBER, exact, plain, value_text
from gbviz.text.rules import rule_text
from gbviz.text.splits.digits import operand
from gbviz.text.steps import Arithmetic

MOST_ROWS, MOST_FEATURES = 50, 8
MOST_TERMS = 8  # that are written out; more are given as their sum
_DATA_DIGITS, _LONGEST_BROKEN = 5, 24
_OPPOSITES = {"≤": ">", "<": "≥"}


@dataclass(frozen=True, eq=False)
class SheetColumn:
    key: str
    heading: str
    cells: Sequence[str]  # by row; empty where nothing applies
    help: str  # one sentence, which holds no answer
    beat: int = 0  # the `Beat` at which it is filled in; 0 if it is there from the start
    is_signed: bool = False  # its colour follows the sign
    name: str | None = None  # of the user's column, if it shows one
    entries: Sequence[str] = ()  # the user's cells in full, to be typed over
    values: np.ndarray | None = None  # before rounding, if a learner could work them out
    is_given: bool = False  # it comes from the round before, so only a handout hides it
    is_share: bool = False
    working: Callable[[int], Arithmetic] | None = None  # of a row's cell
    mistakes: Callable[[int], list[Mistake]] = lambda row: []

    @property
    def has_words(self) -> bool:
        """Whether its cells are names, which may be shortened as a number may not."""
        return self.key != "row" and not all(map(NUMBER.fullmatch, filter(None, self.cells)))

    def heading_parts(self, lines: int) -> list[str]:
        """On two lines, a heading breaks at its first space, unless that lies inside a formula."""
        is_formula = any(mark in self.heading.partition(" ")[0] for mark in "(|")
        is_long = len(self.heading) > _LONGEST_BROKEN  # so it is shortened as a whole
        return [self.heading] if is_formula or is_long else self.heading.split(" ", lines - 1)

    def is_answer(self, row: int) -> bool:
        return self.values is not None and not self.is_given and bool(self.cells[row])

    def check(self, row: int, typed: str) -> Marking:
        """The printed number counts too, since it may be worked out from rounded ones."""
        assert self.values is not None
        return check_answer(
            typed,
            float(self.values[row]),
            self.mistakes(row),
            also=[printed_value(self.cells[row])],
            is_share=self.is_share,
            scale=float(np.abs(self.values).max()),
            hint=self.help,
        )


class SheetLeaf(NamedTuple):
    letter: str
    rule: str  # such as "water ≤ 3"
    row: int  # the first that falls in it


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str  # such as "2nd round"
    columns: list[SheetColumn]
    lead: str  # the key of the column whose working sums the sheet up
    leaves: list[SheetLeaf] = field(default_factory=list)
    start: Arithmetic | None = None  # of the start value, in the first round
    note: str = ""  # of something unexpected, such as a tree without a split

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].cells)

    @cached_property
    def keys(self) -> list[str]:
        return [column.key for column in self.columns]

    def column(self, key: str) -> SheetColumn:
        return self.columns[self.keys.index(key)]

    def lines(self, hides_answers: bool = False) -> list[list[str]]:
        """The headings, and then each row's cells."""
        return [[column.heading for column in self.columns]] + [
            ["" if hides_answers and c.is_answer(row) else c.cells[row] for c in self.columns]
            for row in range(self.n_rows)
        ]


def printed_value(text: str) -> float:
    return float(plain(text)) if NUMBER.fullmatch(text) else np.nan


def bracketed(text: str) -> str:
    """A printed number as an operand: without a plus, and in brackets if it is negative."""
    return f"({text})" if text.startswith("−") else text.removeprefix("+")


def without_zeros(text: str) -> str:
    """A printed number without the zeros that end its decimals."""
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def added(terms: Sequence[str]) -> str:
    """Such as "−17 − 12 + 4", from printed numbers."""
    first, *others = (term.removeprefix("+") for term in terms)
    return first + "".join(f" − {t[1:]}" if t[0] == "−" else f" + {t}" for t in others)


def data_columns(history: History, targets: Sequence[str] | None = None) -> list[SheetColumn]:
    """The row's number and the user's own cells. `targets` are printed in the target's column."""
    data = history.data
    numbers = [*map(str, range(data.n_train)), *(f"test {row}" for row in range(data.n_test))]
    columns = [SheetColumn("row", "row", numbers, "Rows count from 0. No tree sees a test row.")]
    for at, feature in enumerate(data.features):
        if feature.formula is None:
            columns.append(_data_column(f"feature {at}", feature, data.X[:, at]))
    if data.weights is not None and data.weight_name is not None:
        columns.append(_data_column("own weight", Feature(data.weight_name), data.weights))
    return [*columns, _data_column("actual", display_of(history).target, data.actual, targets)]


def _data_column(
    key: str, feature: Feature, values: np.ndarray, cells: Sequence[str] | None = None
) -> SheetColumn:
    entries = ["" if np.isnan(value) else value_text(feature, value) for value in values]
    cells = cells or [value_text(feature, value, _DATA_DIGITS) for value in values]
    heading = column_name(feature)
    return SheetColumn(key, heading, cells, heading, name=feature.name, entries=entries)


def short_number(value: float) -> str:
    """A number of the data, such as a weight."""
    return min(exact(float(value)), operand(value, _DATA_DIGITS), key=len)


def leaf_column(
    model: Ensemble, tree: Tree, data: Dataset, beat: int
) -> tuple[SheetColumn, list[SheetLeaf]]:
    """Which leaf each row falls in. Leaves get letters, in the order of their first rows."""
    nodes = tree.apply(data.X).tolist()
    leaves = {
        node: SheetLeaf(_letters(at), _rule(model, tree, node, data), nodes.index(node))
        for at, node in enumerate(dict.fromkeys(nodes))
    }
    column = SheetColumn(
        "in leaf",
        "in leaf",
        [leaves[node].letter for node in nodes],
        "The leaf of this round's tree that the row falls in.",
        beat,
        working=lambda row: Arithmetic(
            f"Leaf {leaves[nodes[row]].letter}", leaves[nodes[row]].rule
        ),
    )
    return column, list(leaves.values())


def _letters(count: int) -> str:
    return ascii_uppercase[count % 26] * (count // 26 + 1)


def _rule(model: Ensemble, tree: Tree, leaf: int, data: Dataset) -> str:
    """Of several thresholds on one side of a feature, the last is the tightest."""
    parts: dict[object, str] = {}
    for node, child in pairwise(tree.path_to(leaf)):
        rule, is_left = rule_text(model, tree, node, data), child == tree.left[node]
        name = model.features[tree.feature[node]].name
        test, _, threshold = rule.removeprefix(f"{name} ").partition(" ")
        if test in _OPPOSITES and NUMBER.fullmatch(threshold):
            parts[name, is_left] = rule if is_left else f"{name} {_OPPOSITES[test]} {threshold}"
        else:
            parts[node] = rule if is_left else f"not ({rule})"
    return " and ".join(parts.values()) or "all rows"
