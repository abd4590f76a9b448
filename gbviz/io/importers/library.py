"""What each library's importer provides."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

MAX_FILE_BYTES = 2 * 2**30


class Answers(NamedTuple):
    """What the library itself says about some rows."""

    leaves: np.ndarray  # (rows, ...) its own leaf numbers, in the order of its trees
    values: np.ndarray  # (rows, ...) predictions or class probabilities
    raw: bool = False  # `values` are scores before the link instead
    precision: type = np.float64  # what the library adds up in


class Objective(NamedTuple):
    """One of a library's objectives, in our terms."""

    link: str = "identity"
    loss: str | None = None  # None where we have no such loss
    classes: bool = False
    parameter: str | None = None  # the library's name for `Ensemble.loss_parameter`


@dataclass(frozen=True)
class Library:
    """The readers also get the user's table, if any, for names that a model does not keep."""

    name: str
    package: str  # where the classes of its live models are defined
    signature: bytes  # a regular expression that the start of its files matches
    read_file: Callable[[bytes, pd.DataFrame | None], Ensemble]
    read_object: Callable[[Any, pd.DataFrame | None], Ensemble]
    ask: Callable[[Any, pd.DataFrame], Answers]  # the columns come in the model's order


def unsupported(what: str) -> GbvizError:
    return GbvizError(f"gbviz cannot evaluate {what} exactly, so it does not open this model.")


def listed(names: str) -> frozenset[str]:
    """The names in a text that separates them by white space."""
    return frozenset(names.split())


_MAIN_SETTINGS = (
    "learning_rate eta max_depth depth num_leaves max_leaves max_leaf_nodes min_data_in_leaf "
    "min_samples_leaf min_child_weight subsample bagging_fraction colsample_bytree "
    "feature_fraction max_features rsm reg_lambda lambda_l2 l2_leaf_reg l2_regularization "
    "reg_alpha lambda_l1 gamma scale_pos_weight class_weight"
)


def main_settings(recorded: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """For `Origin.settings`: those of a library's parameters that shape its trees most."""
    values = ((name, recorded.get(name)) for name in _MAIN_SETTINGS.split())
    return tuple(
        (name, f"{value:.6g}" if isinstance(value, float) else str(value)[:40])
        for name, value in values
        if isinstance(value, Real | str)
    )


def constraint_signs(recorded: Any, names: Sequence[str]) -> tuple[int, ...]:
    """For `Ensemble.constraints`, from signs in order, in a text, or by these names."""
    if isinstance(recorded, Mapping):
        by_key = {str(key): sign for key, sign in recorded.items()}
        recorded = [by_key.get(name, 0) for name in names]
    elif isinstance(recorded, str):
        recorded = re.findall(r"-?\d+", recorded)
    signs = [] if recorded is None else [int(np.sign(int(sign))) for sign in recorded]
    return tuple((signs + [0] * len(names))[: len(names)])


def class_factors(model: Any) -> tuple[float, ...]:
    """For `SearchSettings.class_weights`, from a classifier's `class_weight` if that is a dict."""
    given = getattr(model, "class_weight", None)
    if not isinstance(given, Mapping):
        return ()
    by_text = {str(label): weight for label, weight in given.items()}  # as skops files have them
    labels = np.asarray(model.classes_).tolist()
    return tuple(float(given.get(label, by_text.get(str(label), 1))) for label in labels)


def feature_groups(text: str | None, names: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """For `SearchSettings.interactions`, from lists of positions such as "[0, 1], [2]"."""
    groups = (re.findall(r"\d+", group) for group in re.findall(r"\[([^][]*)\]", text or ""))
    return tuple(
        tuple(int(at) for at in group if int(at) < len(names)) for group in groups if group
    )


def refuse_unknown(found: Iterable[str], known: Iterable[str], place: str) -> None:
    """Every part of a model is either read, or listed as having no effect on predictions."""
    if unknown := set(found).difference(known):
        raise GbvizError(
            f"gbviz does not know {min(map(str, unknown))[:80]!r} in {place}. "
            "It could change predictions, so gbviz does not open this model."
        )


def reason(error: Exception) -> str:
    """The first line of another library's error, without the place in its source."""
    return re.sub(r"^\[[\d:]+\] \S+: ", "", str(error).strip().partition("\n")[0])[:200]


def class_names(model: Any) -> set[str]:
    """The names of an object's class and its bases, to tell its kind without importing them."""
    return {base.__name__ for base in type(model).__mro__}
