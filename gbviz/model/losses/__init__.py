"""The losses, with a file for each family.

To add one for regression, subclass `base.TrainableLoss` in a new file and list it in `LOSSES`. The
panel, the command line and every view then know it. Classes are always trained with `LogLoss`.
"""

from gbviz.model.losses.absolute import AbsoluteError
from gbviz.model.losses.base import Loss, TrainableLoss
from gbviz.model.losses.exponential import Exponential
from gbviz.model.losses.huber import Huber
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.losses.quantile import Quantile
from gbviz.model.losses.squared import SquaredError
from gbviz.model.losses.tweedie import Gamma, Poisson, Tweedie

LOSSES: dict[str, type[Loss]] = {
    loss.name: loss
    for loss in (
        SquaredError,
        AbsoluteError,
        Huber,
        Quantile,
        LogLoss,
        Exponential,
        Poisson,
        Gamma,
        Tweedie,
    )
}

# The choices of the `loss` setting.
REGRESSION_LOSSES: dict[str, type[TrainableLoss]] = {
    name: loss
    for name, loss in LOSSES.items()
    if issubclass(loss, TrainableLoss) and loss is not LogLoss
}
