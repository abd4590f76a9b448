"""Taking scikit-learn's wrappers apart, whether live or the stand-ins of a skops file."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbviz.io.importers.sklearn.schema import own_name
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.model.data.containers import is_sparse, labelled_table
from gbviz.model.data.inputs import as_frame, has_names
from gbviz.utils.errors import GbvizError


class Step(NamedTuple):
    name: str  # within its pipeline
    transformer: Any

    def __str__(self) -> str:
        function = function_name(getattr(self.transformer, "func", None))
        kind = ", ".join(filter(None, [type(self.transformer).__name__, function]))
        return f"the step {self.name!r} ({kind})"


class Parts(NamedTuple):
    """What stands between a user's columns and a tree model, and between that and the target."""

    steps: list[Step]
    model: Any
    target_steps: list[Step]
    wrappers: list[Any]  # outermost first


def kind_of(thing: Any) -> str:
    """The name of the nearest of scikit-learn's own classes that it is or derives from."""
    return next(filter(None, map(own_name, type(thing).__mro__)), "")


def unfrozen(thing: Any) -> Any:
    while kind_of(thing) == "FrozenEstimator":
        thing = thing.estimator
    return thing


def best_of(model: Any) -> Any:
    """The model that a search chose, or that a `FrozenEstimator` holds; any other as it is."""
    model = unfrozen(model)
    if not kind_of(model).endswith("SearchCV"):
        return model
    if "best_estimator_" not in vars(model):
        problem = "is not fitted yet; call fit first" if model.refit else "kept no model: set refit"
        raise GbvizError(f"This {type(model).__name__} {problem}.")
    return best_of(model.best_estimator_)


def steps_in(step: Step) -> list[Step]:
    """The steps that do something, with those of any nested pipeline laid end to end."""
    transformer = unfrozen(step.transformer)
    if transformer is None or isinstance(transformer, str):  # "passthrough"
        return []
    if own_name(type(transformer)) != "Pipeline":
        return [Step(step.name, transformer)]
    return [each for pair in transformer.steps for each in steps_in(Step(*pair))]


def taken_apart(model: Any) -> Parts:
    steps: list[Step] = []
    target_steps: list[Step] = []
    wrappers = []
    while (kind := kind_of(model := best_of(model))) in ("Pipeline", "TransformedTargetRegressor"):
        wrappers.append(model)
        if kind == "Pipeline":
            *first, (_, model) = model.steps
            steps += [each for pair in first for each in steps_in(Step(*pair))]
            if model is None or isinstance(model, str):
                raise GbvizError("This Pipeline does not end in a model.")
        elif "regressor_" not in vars(model):
            raise GbvizError(f"This {type(model).__name__} is not fitted yet; call fit first.")
        else:
            target_steps += steps_in(Step("target", model.transformer_))
            model = model.regressor_
    return Parts(steps, model, target_steps, wrappers)


def branches_of(union: Any) -> list[Step]:
    """The parts of a `FeatureUnion` that give columns."""
    return [Step(*pair) for pair in union.transformer_list if not is_dropped(pair[1])]


def is_dropped(transformer: Any) -> bool:
    return isinstance(transformer, str) and transformer == "drop"


def first_fitted(steps: list[Step]) -> Any:
    """The transformer that knows which columns the steps take; None if none recorded them."""
    first = steps[0].transformer if steps else None
    if kind_of(first) == "FeatureUnion":
        found = (first_fitted(steps_in(branch)) for branch in branches_of(first))
        return next((each for each in found if each is not None), None)
    return first if hasattr(first, "n_features_in_") else None


def rows_for(first: Any, X: Any) -> Any:
    """X in the form in which `first` was fitted: its named columns in order, or an array."""
    if is_sparse(X):
        return X.tocsr()
    names = getattr(first, "feature_names_in_", None)
    if names is None and (first is not None or not has_names(X)):
        return X if isinstance(X, np.ndarray) else as_frame(X).to_numpy()
    table = X if isinstance(X, pd.DataFrame) else as_frame(X)
    if names is None:
        return table
    if not has_names(table) and table.shape[1] == len(names):
        return table.set_axis(names, axis=1)
    return table.reindex(columns=names)  # one that it drops need not be there


def as_table(answer: Any) -> pd.DataFrame:
    """What a live step gave, in whichever form."""
    if is_sparse(answer):
        return pd.DataFrame(answer.toarray())
    table = labelled_table(answer)
    return (pd.DataFrame(answer) if table is None else table).reset_index(drop=True).infer_objects()


def function_name(function: Any) -> str:
    """Such as "log1p" or "<lambda>"; empty for None."""
    if function is None:
        return ""
    return str(getattr(function, "__name__", type(function).__name__))


def numpy_name(function: Any) -> str:
    """The name of one of numpy's own functions or types; empty for anything else."""
    name = function_name(function)
    if isinstance(function, StandIn):
        return name if type(function).__module__.partition(".")[0] == "numpy" else ""
    return name if name and getattr(np, name, None) is function else ""
