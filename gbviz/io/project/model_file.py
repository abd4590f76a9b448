"""A model saved on its own: a project's container that holds one model and no rows."""

import os
from pathlib import Path

from gbviz.io.atomic import Destination
from gbviz.io.project import container
from gbviz.io.project.models import read_model, write_model
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

_PREFIX = "model/"


def save_model(model: Ensemble, path: str | os.PathLike[str]) -> None:
    def check_existing(path: Path) -> None:
        if not is_saved_model(path):
            raise GbvizError(
                f"{path} exists, and is not a saved model. Choose another name, or delete it first."
            )

    if not isinstance(path, str | os.PathLike):
        raise GbvizError(f"A model is saved to a path, not to a {type(path).__name__}.")
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - `Path` raises for an unknown user
    with container.writing(Destination(file, check_existing=check_existing), (), True) as parts:
        write_model(parts[0], _PREFIX, model)


def is_saved_model(path: Path) -> bool:
    return any(name.startswith(_PREFIX) for name in container.entries(path))


def load_saved_model(path: Path) -> Ensemble:
    with container.reading(path) as (archive, _):
        return read_model(archive, _PREFIX)
