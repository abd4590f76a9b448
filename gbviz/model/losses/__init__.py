"""The losses, with a file for each family.

To add one for regression, subclass `base.TrainableLoss` in a new file here, and give it a `name`
and its link. The panel, the command line and every view then know it. Classes are always trained
with `LogLoss`.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from gbviz.model.links import SHARED_LINKS
from gbviz.model.losses.base import Loss, TrainableLoss
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.losses.squared import SquaredError


def _losses_in_this_folder() -> Iterator[type[Loss]]:
    for module in iter_modules(__path__, f"{__name__}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Loss) and "name" in vars(value):
                yield value


LOSSES: dict[str, type[Loss]] = {SquaredError.name: SquaredError}  # the default comes first
LOSSES |= {loss.name: loss for loss in _losses_in_this_folder()}

# The choices of the `loss` setting.
REGRESSION_LOSSES: dict[str, type[TrainableLoss]] = {
    name: loss
    for name, loss in LOSSES.items()
    if issubclass(loss, TrainableLoss) and loss is not LogLoss
}

# The functions, by the names that `Ensemble.link` holds.
LINKS = dict((*SHARED_LINKS, *(loss.link for loss in LOSSES.values())))
