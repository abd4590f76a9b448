"""What the user is looking at."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from gbviz.explain.scores.catalog import DEFAULT_TOLERANCE
from gbviz.explain.stages.beat import Beat
from gbviz.explain.stages.node_moments import NodeMoments
from gbviz.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Selection:
    """Rows that are highlighted in every view."""

    mask: np.ndarray  # (rows,) over the whole data set
    label: str  # where they came from, such as "tree 3, node 1"

    @cached_property
    def count(self) -> int:
        return int(self.mask.sum())


@dataclass(frozen=True, eq=False)
class Trial:
    """A changed tree that stands in for the shown one while a split is dragged."""

    tree: Tree
    moments: NodeMoments
    moved: np.ndarray  # (sample rows,) those that changed sides
    caption: str  # what it does to the error


@dataclass(frozen=True)
class Focus:
    stage: int = 0  # the shown tree is the last that this stage added
    part: int = 0  # which tree of the round, where a round has several
    node: int | None = None
    row: int = 0
    typed: tuple[float, ...] | None = None  # encoded values that are followed instead of `row`
    selection: Selection | None = None
    feature: int | None = None
    trial: Trial | None = None
    tab: str = "Boosting"
    tolerance: int = DEFAULT_TOLERANCE  # percent, for "accuracy within"
    score: str | None = None  # the key of the chosen score; by default each view has its own
    flipped: bool = False  # residuals are shown as actual − prediction
    id_column: str | None = None  # the column of the table by which rows are named
    beat: Beat = Beat.ADD
    hides_answers: bool = False  # the Fit tab leaves out the numbers that a learner works out


class FocusChanges(TypedDict, total=False):
    """The fields of `Focus`, as the keyword arguments of `Session.look`."""

    stage: int
    part: int
    node: int | None
    row: int
    typed: tuple[float, ...] | None
    selection: Selection | None
    feature: int | None
    trial: Trial | None
    tab: str
    tolerance: int
    score: str | None
    flipped: bool
    id_column: str | None
    beat: Beat
    hides_answers: bool
