"""The public functions, where they tie several layers together."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar

from gbviz.explain import candidates, correlation, dependence, shap
from gbviz.explain import importances as importance
from gbviz.explain import interactions as interaction
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings, implied_task
from gbviz.training.fit import fit_all

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def train(X: Any, y: Any, *, task: str | None = None, **settings: Any) -> Ensemble:
    """Train on all rows of X (any table or array). Settings take scikit-learn's names.

    The task is inferred from y unless given: "regression" or "classification".
    """
    data = Dataset.from_arrays(X, y, task or implied_task(settings))
    return fit_all(data, Settings.of(data.target.task, **settings))


def show(model: Any = None, X: Any = None, y: Any = None) -> None:
    """Open the window on a model of gbviz or of another library; with nothing, on the demo.

    It blocks until the window closes, unless a Qt event loop is running (`%gui qt`).
    """
    from gbviz.gui.app import open_window
    from gbviz.state.opening import open_file, open_objects

    nothing = model is None and X is None and y is None
    open_window(open_file("demo") if nothing else open_objects(model, X, y))


def _for_any_model(
    function: Callable[Concatenate[Ensemble, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """Let a function of a gbviz model take another library's fitted model, or a model file."""

    @wraps(function)
    def public(model: Any, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not isinstance(model, Ensemble):
            from gbviz.state.opening import ensemble_for  # a gbviz model needs no importer

            X = signature(function).bind(model, *args, **kwargs).arguments.get("X")
            model = ensemble_for(model, X)
        return function(model, *args, **kwargs)

    public.__module__ = __name__  # where pickle looks for it, to send it to another process
    return public


expected_value = _for_any_model(shap.expected_value)
importances = _for_any_model(importance.importances)
interactions = _for_any_model(interaction.interactions)
partial_dependence = _for_any_model(dependence.partial_dependence)
permutation_importances = _for_any_model(importance.permutation_importances)
shap_values = _for_any_model(shap.shap_values)
split_candidates = _for_any_model(candidates.split_candidates)
tree_correlation = _for_any_model(correlation.tree_correlation)
