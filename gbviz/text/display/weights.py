"""The names of what rows count by."""

from gbviz.explain.stages.history import History
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings


def weight_name(history: History) -> str:
    """What a history's rows count by, such as "exposure × class weight"; empty if all alike."""
    return weight_name_of(history.model, history.data)


def weight_name_of(model: Ensemble, data: Dataset) -> str:
    return _weight_name(data.weight_name, model.settings, data.target.class_names)


def training_weight_name(model: Ensemble) -> str:
    """What rows counted by when gbviz trained the model."""
    return _weight_name(model.weight_name, model.settings, model.target.class_names)


def _weight_name(column: str | None, settings: Settings | None, classes: tuple[str, ...]) -> str:
    by_class = "class weight" if classes and settings and settings.class_weight else None
    return " × ".join(filter(None, [column, by_class]))
