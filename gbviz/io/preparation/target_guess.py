"""Which column of a table is likely to be the one to predict."""

import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from gbviz.io.preparation.roles import Role, default_role
from gbviz.model.data.target import MAX_CLASSES

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[^\W\d_][^\W\dA-Z_]*\d*|\d+")
_LAST_Y = "y, as the last column"  # elsewhere it is as likely to be a coordinate
# Patterns for a name's words in lower case, the most telling first.
_NAMES = (
    r"target|outcome|response|survived|churn(ed)?",
    _LAST_Y,
    r"target .*|.* target",
    r"y1|(class )?label|species|diagnosis",
    r"(.* |sale)?price|median house value",
    r"default(ed)?|class",
)
# These say less, so the column must also hold a few classes.
_NAMES_OF_CLASSES = r"(?!(has|past|previous|prior) )(.* )?(churn|diagnosis|default)|" + (
    r"(churn|diagnosis|default|class) .*"
)
_COUNTS = r"(.* )?count|cnt"
_FEW_CLASSES = 10
_GUESSES = 3
_SAMPLE = 20_000


def words(name: str) -> list[str]:
    """The words of a name, in lower case: "holdoutSet_2" has "holdout", "set" and "2"."""
    return [word.lower() for word in _WORD.findall(name)]


def guess_targets(table: pd.DataFrame) -> tuple[str, ...]:
    """A few columns that could be predicted, the likeliest first."""
    usable = (name for name in _by_likelihood(table) if _can_be_target(table[name]))
    return tuple(islice(usable, _GUESSES)) or tuple(table.columns[-1:])


def _by_likelihood(table: pd.DataFrame) -> Iterator[str]:
    """Those with a telling name, then the last, the first, and the others from the end."""
    spelled = {name: " ".join(words(name)) for name in reversed(table.columns)}
    if (last := next(iter(spelled), None)) is not None and spelled[last] == "y":
        spelled[last] = _LAST_Y

    def named(pattern: str) -> list[str]:
        return [name for name, text in spelled.items() if re.fullmatch(pattern, text)]

    classes = [name for name in named(_NAMES_OF_CLASSES) if _distinct(table[name]) <= _FEW_CLASSES]
    telling = [name for pattern in _NAMES for name in named(pattern)] + classes + named(_COUNTS)
    usable = (name for name in spelled if _can_be_target(table[name]))
    return iter(dict.fromkeys([*telling, *islice(usable, 1), *table.columns[:1], *spelled]))


def _distinct(column: pd.Series) -> int:
    return column.iloc[:_SAMPLE].nunique()


def _can_be_target(column: pd.Series) -> bool:
    role = default_role(column).role
    return role is Role.NUMBER or (role is Role.CATEGORY and 1 < _distinct(column) <= MAX_CLASSES)
