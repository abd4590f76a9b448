"""gbviz makes gradient boosting visible. Importing it loads no Qt."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gbviz.model.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.api import (
        expected_value,
        importances,
        interactions,
        partial_dependence,
        permutation_importances,
        shap_values,
        show,
        split_candidates,
        train,
        tree_correlation,
    )
    from gbviz.io.tables import read_table
    from gbviz.state.opening import load_model

# Each is imported when first used, so that the window and the CLI pay only for what they need.
_HOMES = {"load_model": "state.opening", "read_table": "io.tables"}  # the others are in `api`

__all__ = [
    "GbvizError",
    "expected_value",
    "importances",
    "interactions",
    "load_model",
    "partial_dependence",
    "permutation_importances",
    "read_table",
    "shap_values",
    "show",
    "split_candidates",
    "train",
    "tree_correlation",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gbviz' has no attribute {name!r}")
    return getattr(import_module(f"gbviz.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
