"""The two public functions that tie several layers together."""

from typing import Any

from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings, implied_task
from gbviz.training.fit import fit_all


def train(X: Any, y: Any, *, task: str | None = None, **settings: Any) -> Ensemble:
    """Train on all rows of X (an array or a DataFrame). Settings take scikit-learn's names.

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
