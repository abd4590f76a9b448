"""`gbviz.train` behind scikit-learn's estimator protocol.

The classes work without scikit-learn. With it, they inherit its cloning and metadata routing.
"""

from collections.abc import Callable
from inspect import Parameter, Signature
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from gbviz.api import importances, train
from gbviz.model.data.containers import series_of
from gbviz.model.data.inputs import as_column, as_frame, has_names, paired, weights_apart
from gbviz.model.data.target import Target, Task
from gbviz.model.data.weights import weighted_mean
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import SPECS, check_setting_names
from gbviz.utils.errors import GbvizError

DEFAULT = "default"  # leaves a setting to the method; None cannot, since it means full depth

if TYPE_CHECKING:
    BaseEstimator, NotFittedError = object, AttributeError
else:
    try:
        from sklearn.base import BaseEstimator
        from sklearn.exceptions import NotFittedError
    except ImportError:
        BaseEstimator, NotFittedError = object, AttributeError

_DEFAULTS: dict[str, Any] = {"offset": None, **dict.fromkeys(SPECS, DEFAULT)}


class UnfittedError(GbvizError, NotFittedError):  # type: ignore[misc, valid-type]
    """An estimator was used before its `fit`."""


class _Estimator(BaseEstimator):  # type: ignore[misc, valid-type]
    _task: ClassVar[Task]
    model_: Ensemble

    def __init__(self, **parameters: Any) -> None:
        self.set_params(**_DEFAULTS | parameters)

    # For `help`, completion and scikit-learn, which all read the parameters from here.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(n, Parameter.KEYWORD_ONLY, default=v) for n, v in _DEFAULTS.items()),
        ]
    )

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        chosen = self._chosen().items()
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in chosen)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The offset and every setting. One that was not chosen is "default"."""
        return {name: getattr(self, name) for name in _DEFAULTS}

    def set_params(self, **parameters: Any) -> Self:
        """Change some for the next `fit`, which checks their values."""
        check_setting_names(parameters.keys() - {"offset"})
        for name, value in parameters.items():
            setattr(self, name, value)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on all the rows. The arguments are those of `gbviz.train`."""
        if y is None:
            raise GbvizError("Training requires y to be passed, but the target y is None.")
        chosen = self._chosen()
        if isinstance(position := chosen.get("offset"), Integral):
            chosen["offset"] = _column_at(X, int(position))
        self.model_ = train(X, y, task=self._task, sample_weight=sample_weight, **chosen)
        names = [feature.name for feature in self.model_.features]
        self.n_features_in_ = len(names)
        if has_names(X) or list(getattr(X, "columns", ())) == names:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """(features,) each one's share of the gain, which is 0 for the offset."""
        model = self.__gbviz_model__()
        names = [feature.name for feature in model.features]
        return importances(model).reindex(names, fill_value=0.0).to_numpy(copy=True)

    def __gbviz_model__(self) -> Ensemble:
        """What gbviz's functions use when they are given this as a model."""
        if not hasattr(self, "model_"):
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self.model_

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(sparse=True, allow_nan=True, string=True)
        tags = Tags("regressor", TargetTags(required=True), input_tags=inputs)
        if self._task is Task.REGRESSION:
            tags.regressor_tags = RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _chosen(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.get_params().items()
            if not (isinstance(value, str | None) and value == _DEFAULTS[name])
        }


class Regressor(_Estimator):
    """Predicts a number, in `Pipeline`, `cross_val_score`, `GridSearchCV` and the like.

    Args:
        offset: The name or position of a column of X that is added to the raw score.
        **settings: Those of `gbviz.train`. Any that is left out takes the method's default.

    Attributes:
        model_: The fitted `Ensemble`. gbviz's functions also take the estimator itself.
        n_features_in_, feature_names_in_, feature_importances_: As in scikit-learn.

    Example:
        >>> X, y = [[0], [1], [2], [3]], [1, 1, 5, 5]
        >>> gbviz.Regressor(n_estimators=1, learning_rate=1).fit(X, y).predict([[3]])
        array([5.])
    """

    _task = Task.REGRESSION

    def predict(self, X: Any) -> np.ndarray:
        """(rows,) values."""
        return self.__gbviz_model__().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². As in scikit-learn, a constant y gives 1 if it is met, and else 0."""
        predicted, weights = self.predict(X), weights_apart(X, sample_weight)[1]
        actual = Target().encode(paired(X, y)[1])
        error = weighted_mean(np.square(actual - predicted), weights)
        spread = weighted_mean(np.square(actual - weighted_mean(actual, weights)), weights)
        return 1 - error / spread if spread else float(error == 0)


class Classifier(_Estimator):
    """Predicts a class, in `Pipeline`, `cross_val_score`, `GridSearchCV` and the like.

    Args:
        offset: With two classes, the name or position of a column of X that is added to the
            log-odds.
        **settings: Those of `gbviz.train`. Any that is left out takes the method's default.

    Attributes:
        model_: The fitted `Ensemble`. gbviz's functions also take the estimator itself.
        classes_: The labels in sorted order, with the dtype that they had in y.
        n_features_in_, feature_names_in_, feature_importances_: As in scikit-learn.

    Example:
        >>> X, y = [[0], [1], [2], [3]], ["no", "no", "yes", "yes"]
        >>> gbviz.Classifier(n_estimators=5).fit(X, y).predict([[3]]).tolist()
        ['yes']
    """

    _task = Task.CLASSIFICATION

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on all the rows. The arguments are those of `gbviz.train`."""
        super().fit(X, y, sample_weight)
        first_rows = np.unique(self.model_.target.encode(as_column(y)), return_index=True)[1]
        labels = (
            np.asarray(y) if hasattr(y, "dtype") else series_of(y, "y").infer_objects().to_numpy()
        )
        self.classes_ = labels.reshape(-1)[first_rows]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """(rows,) labels."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes) probabilities, in the order of `classes_`."""
        return self.__gbviz_model__().predict_proba(X)

    @property
    def decision_function(self) -> Callable[[Any], np.ndarray]:
        """For gradient boosting alone: (rows,) log-odds, or (rows, classes) with over two."""
        method = self.model_.method if hasattr(self, "model_") else self.get_params()["method"]
        if method not in (DEFAULT, "gradient_boosting"):
            raise AttributeError("Only gradient boosting has a decision_function.")

        def decision_function(X: Any) -> np.ndarray:  # scikit-learn's scorers read this name
            return self.__gbviz_model__().predict_raw(X)

        return decision_function

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        predicted, weights = self.predict(X), weights_apart(X, sample_weight)[1]
        is_right = as_column(predicted).to_numpy(object) == paired(X, y)[1].to_numpy(object)
        return float(np.average(is_right, weights=weights))


def _column_at(X: Any, position: int) -> str:
    names = as_frame(X).columns
    if not -len(names) <= position < len(names):
        raise GbvizError(f"offset is column {position}, but X has {len(names)} columns.")
    return str(names[position])
