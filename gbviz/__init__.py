"""gbviz makes gradient boosting visible.

`train` fits a model and `load_model` opens one, from a project or another library. Both give an
`Ensemble`. `show` opens the window on it, and the other functions return what the window's tabs
show. `Regressor` and `Classifier` follow scikit-learn's estimator protocol. Bad input raises
`GbvizError`. Importing gbviz loads neither Qt nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gbviz.utils.errors import GbvizError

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
        worksheet,
    )
    from gbviz.estimators import Classifier, Regressor
    from gbviz.io.tables import read_table
    from gbviz.model.ensemble import Ensemble
    from gbviz.model.settings import Settings
    from gbviz.model.tree import Tree
    from gbviz.state.files.exporting import export_model
    from gbviz.state.files.models import check_rows, load_model

# Each is imported when first used, so that the window and the CLI pay only for what they need.
_HOMES = {  # the others are in `api`
    "Classifier": "estimators",
    "Ensemble": "model.ensemble",
    "Regressor": "estimators",
    "Settings": "model.settings",
    "Tree": "model.tree",
    "export_model": "state.files.exporting",
    "check_rows": "state.files.models",
    "load_model": "state.files.models",
    "read_table": "io.tables",
}

__all__ = [
    "Classifier",
    "Ensemble",
    "GbvizError",
    "Regressor",
    "Settings",
    "Tree",
    "check_rows",
    "expected_value",
    "export_model",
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
    "worksheet",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gbviz' has no attribute {name!r}")
    return getattr(import_module(f"gbviz.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
