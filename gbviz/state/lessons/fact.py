"""What a fact is: a value and its text, found in a snapshot by an argument."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import decimals_for, exact_decimals, fixed, percent


class Fact(NamedTuple):
    value: float | str
    text: str


type Finder = Callable[[Snapshot, str], Fact]

UNKNOWN = Fact(math.nan, "–")


def stage_named(snapshot: Snapshot, argument: str) -> int:
    """The shown stage, or the one that the argument names."""
    history = snapshot.history
    named = {"": snapshot.stage, "end": history.last_stage, "best": history.best_test_stage}
    stage = named[argument] if argument in named else int(argument)
    if stage is None or not 0 <= stage <= history.last_stage:
        raise LookupError(argument)
    return stage


def round_named(snapshot: Snapshot, stage: str) -> int:
    """The round that ends at this stage."""
    if (end := stage_named(snapshot, stage)) == 0:
        raise LookupError(stage)
    return end - 1


def rounded(value: float, decimals: int | None = None, signed: bool = False) -> Fact:
    """To so many decimals, or else to four digits. A number that ends sooner gets no zeros."""
    decimals = decimals_for(value) if decimals is None else decimals
    decimals = min(decimals, exact_decimals([value], decimals))
    return Fact(value, fixed(value, decimals, signed and bool(round(value, decimals))))


def in_units(snapshot: Snapshot, value: float, signed: bool = False) -> Fact:
    return rounded(value, snapshot.display.decimals, signed)


def count(value: int) -> Fact:
    return Fact(value, f"{value:,}")


def share(value: float) -> Fact:
    return Fact(value, percent(value))


def named(name: str) -> Fact:
    return Fact(name, name)


def of_tree(fact: Callable[[Snapshot, int], Fact]) -> Finder:
    """A fact of the shown tree, at the given node or else the chosen one."""
    return lambda m, node: fact(m, int(node or m.focus.node or 0)) if m.stage else UNKNOWN
