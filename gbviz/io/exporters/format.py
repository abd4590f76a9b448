"""What each format's writer is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

_LISTED = 3


class KnownRows(NamedTuple):
    """The user's rows, on which a file must predict what its model does."""

    X: np.ndarray  # encoded
    columns: Mapping[str, pd.Series]  # those of the features with categories, as the user has them


class ExportedFile(NamedTuple):
    content: bytes
    notes: tuple[str, ...]  # how to use it
    cautions: tuple[str, ...]  # what its user must do, or else get other predictions unawares


class ModelFormat(NamedTuple):
    library: str
    write: Callable[[Ensemble, KnownRows | None], ExportedFile]


class MissingLinkError(GbvizError):
    """The library cannot turn the raw score into the prediction, but could give the raw score."""


def cannot_hold(library: str, what: str, advice: str = "") -> GbvizError:
    return GbvizError(f"{library} cannot hold {what}. {advice}".strip())


def some_names(names: Iterable[str]) -> str:
    """The first few in quotes, and how many more there are."""
    quoted = list(map(repr, names))
    more = len(quoted) - _LISTED
    return ", ".join(quoted[:_LISTED]) + f" and {more:,} more" * (more > 0)
