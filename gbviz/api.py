"""The public functions, where they tie several layers together."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import cleandoc, signature
from typing import Any, Concatenate, cast
from warnings import warn

from gbviz.explain import correlation
from gbviz.explain import worksheet as by_hand
from gbviz.explain.effects import dependence, shap
from gbviz.explain.effects import importances as importance
from gbviz.explain.effects import interactions as interaction
from gbviz.explain.record.causes import own_causes
from gbviz.explain.splits import table
from gbviz.model.constraints import by_feature_name
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import takes_marker
from gbviz.model.data.inputs import as_frame
from gbviz.model.data.row_check import Verdict
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings, describe_settings, implied_task
from gbviz.training.fit import fit_all
from gbviz.utils.errors import GbvizError


def train(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    sample_weight: Any = None,
    offset: str | None = None,
    **settings: Any,
) -> Ensemble:
    """Train a tree ensemble on all the rows given: by default, gradient boosting.

    Args:
        X: (rows, features) DataFrame, array, sparse matrix, list of rows or dict of columns.
            Text columns are categories, and missing values are allowed.
        y: (rows,) numbers, or class labels.
        task: "regression" or "classification". By default it is inferred from y.
        sample_weight: How many times each row counts: (rows,) numbers, or the name of a column
            of X, which is then not a feature.
        offset: The name of a column of X that is added to the raw score, such as the log of an
            exposure. No tree splits on it, and `predict` needs it too.
        **settings: Any of those listed below, which have scikit-learn's names where it has them.

    Returns:
        The fitted `Ensemble`.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> model.predict({"size": [4], "floor": [0]})
        array([30.])
    """
    data = Dataset.from_arrays(X, y, task or implied_task(settings), sample_weight, offset)
    if "monotonic_cst" in settings:
        settings["monotonic_cst"] = by_feature_name(settings["monotonic_cst"], data.features)
    return fit_all(data, Settings.of(data.target.task, **settings))


if train.__doc__:  # python -OO drops docstrings
    train.__doc__ = f"{cleandoc(train.__doc__)}\n\n{describe_settings()}"


def show(
    model: Any = None,
    X: Any = None,
    y: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    sample_weight: Any = None,
) -> None:
    """Open the window on a model, or with no arguments, on the demo.

    It blocks until the window closes, unless a Qt event loop is running (`%gui qt`).

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
            With None, a model is trained on X and y.
        X: (rows, features) table or array. Without it, only the trees are shown.
        y: (rows,) actual values. Without them, there are no residuals or scores.
        X_test: Test rows, with columns matched to those of X by name, or else by position.
        y_test: Their actual values, which are needed if y is given.
        sample_weight: (rows,) numbers for X, or the name of a column, which also weights the test
            rows. By default, a gbviz model takes the column that weighted its training.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.show(model, X, y)  # doctest: +SKIP
    """
    from gbviz.gui.app import open_window
    from gbviz.state.files.opening import open_objects

    open_window(open_objects(model, X, y, sample_weight, X_test=X_test, y_test=y_test))


def _for_any_model[**Arguments, Result](
    function: Callable[Concatenate[Ensemble, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """Let a function of a gbviz model take another library's fitted model, or a model file."""

    @wraps(function)
    def public(model: Any, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not isinstance(model, Ensemble):
            from gbviz.state.files.models import ensemble_for

            X = signature(function).bind(model, *args, **kwargs).arguments.get("X")
            model = ensemble_for(model, X)
        return function(model, *args, **kwargs)

    public.__module__ = __name__  # where pickle looks for it, to send it to another process
    return public


def _on_checked_rows[Function: Callable[..., Any]](function: Function, needs_fit: bool) -> Function:
    """Let a function of X and y take the causes that `check_rows` finds for an imported model."""

    @wraps(function)
    def checked(model: Ensemble, *args: Any, **kwargs: Any) -> Any:
        if model.origin is None or model.origin.library == "gbviz":
            return function(model, *args, **kwargs)
        from gbviz.state.files.models import check_rows

        given = signature(function).bind(model, *args, **kwargs).arguments
        check = check_rows(model, given["X"], given["y"], given.get("sample_weight"))
        is_off = check.verdict is Verdict.MISMATCH
        if needs_fit and is_off:
            raise GbvizError(f"These rows do not fit the model. {check.reason}")
        has_weights, causes = given.get("sample_weight") is not None, check.causes
        found = replace(causes, weight=None) if has_weights else causes
        if is_off or found != own_causes(model):
            warn(check.reason, stacklevel=3)
            given["model"] = check.model
            if not has_weights:
                given["sample_weight"] = causes.weight
            if causes.fill_value is not None:
                numbers = (each.name for each in check.model.features if takes_marker(each))
                given["X"] = as_frame(given["X"]).fillna(dict.fromkeys(numbers, causes.fill_value))
        return function(**given)

    return cast(Function, checked)


expected_value = _for_any_model(shap.expected_value)
importances = _for_any_model(importance.importances)
interactions = _for_any_model(interaction.interactions)
partial_dependence = _for_any_model(dependence.partial_dependence)
permutation_importances = _for_any_model(
    _on_checked_rows(importance.permutation_importances, False)
)
shap_values = _for_any_model(shap.shap_values)
split_candidates = _for_any_model(_on_checked_rows(table.split_candidates, True))
tree_correlation = _for_any_model(correlation.tree_correlation)
worksheet = _for_any_model(_on_checked_rows(by_hand.worksheet, True))
