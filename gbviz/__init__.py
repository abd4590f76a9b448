"""gbviz makes gradient boosting visible. Importing it loads no Qt."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gbviz.model.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.api import show, train
    from gbviz.explain.candidates import split_candidates
    from gbviz.explain.correlation import tree_correlation
    from gbviz.explain.dependence import partial_dependence
    from gbviz.explain.importances import importances, permutation_importances
    from gbviz.explain.interactions import interactions
    from gbviz.explain.shap import expected_value, shap_values
    from gbviz.io.tables import read_table
    from gbviz.state.opening import load_model

# Each is imported when first used, so that the window and the CLI pay only for what they need.
_HOMES = {
    "expected_value": "explain.shap",
    "importances": "explain.importances",
    "interactions": "explain.interactions",
    "load_model": "state.opening",
    "partial_dependence": "explain.dependence",
    "permutation_importances": "explain.importances",
    "read_table": "io.tables",
    "shap_values": "explain.shap",
    "show": "api",
    "split_candidates": "explain.candidates",
    "train": "api",
    "tree_correlation": "explain.correlation",
}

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
    if name not in _HOMES:
        raise AttributeError(f"module 'gbviz' has no attribute {name!r}")
    return getattr(import_module(f"gbviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
