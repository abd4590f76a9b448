"""Gradient boosting: each round is fitted to the slope of the loss."""

import numpy as np

from gbviz.model.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.kernels import thread_count
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.losses.loss import Slope
from gbviz.model.losses.squared import SquaredError
from gbviz.model.settings import Settings
from gbviz.training.carry import amounts_after, carried_unit
from gbviz.training.class_growers import ClassGrowers
from gbviz.training.problem import Goal
from gbviz.training.rounds import CELLS_PER_THREAD, Job
from gbviz.training.sampling import RowWeights
from gbviz.training.trainer import NO_TARGETS, Trainer, blank_model, empty_curve

_LARGEST_STEP = 1e140  # beyond it, squared errors overflow


class Boosting(Trainer):
    def __init__(self, data: Dataset, settings: Settings, edits: tuple[Edit, ...]) -> None:
        n_classes, sampling = len(data.target.classes), RowWeights(data, settings)
        self._loss = LogLoss() if n_classes else REGRESSION_LOSSES[settings.loss](settings.alpha)
        self._fitted = sampling.fitted if settings.early_stopping else data.train
        base = self._loss.start(data.actual[self._fitted], n_classes)
        blank = blank_model(
            data,
            settings,
            base,
            width=1,
            trees_per_round=len(base),
            link={0: "identity", 2: "logistic"}.get(n_classes, "softmax"),
            loss=self._loss.name,
            loss_parameter=settings.alpha if self._loss.takes_alpha else None,
            held_out=empty_curve("validation", self._loss.measure, settings.early_stopping),
        )
        super().__init__(data, settings, edits, blank)
        self.tree_weights[:] = -settings.learning_rate
        self._raw = np.repeat(base[:, None], data.n_train, axis=1)
        # The kernel keeps plain residuals up to date itself, and so can run many rounds at once.
        self._residuals = Slope(self._raw.copy()) if type(self._loss) is SquaredError else None
        if self._residuals and sampling.n_drawn == data.n_train and settings.bins_for(data.n_train):
            unit = carried_unit(self.y, base[0], self.levels, self.rules)
            self.rules = self.rules._replace(carried_unit=unit)
        work = len(base) * self.levels.X.size
        parts = max(1, min(thread_count(), len(base) // 2, work // CELLS_PER_THREAD))
        growers = [self.new_grower(threads=thread_count() // parts) for _ in range(parts)]
        self._grower = growers[0]
        self._grow = (ClassGrowers(growers, len(base)) if parts > 1 else self._grower).grow
        self.catch_up(blank)
        self._job = Job(
            settings.random_state,
            sampling.fitted,
            sampling.n_drawn,
            sampling.validation,
            self._raw,
            -settings.learning_rate,
            self.y if self._residuals and not self.rules.carried_unit else NO_TARGETS,
        )

    def catch_up(self, model: Ensemble) -> None:
        if unit := self.rules.carried_unit:
            self._grower.carry(amounts_after(model, self.levels.X, self.y, unit))
        elif model.n_rounds:
            self._raw[:] = model.raw(self.levels.X).T
        if self.settings.early_stopping:
            self._check_patience()

    def advance(self, rounds: int) -> None:
        first_node, held = self.store.n_nodes, self._job.others
        at_once = rounds if self._residuals and not len(held) else 1
        with np.errstate(all="ignore"):  # a run that diverges is refused below
            for _ in range(rounds // at_once):
                slope = self._residuals or self._loss.slope(self.y, self._raw, self._fitted)
                first = len(self.store)
                stop = first + at_once * len(self._raw)
                self._grow(first, stop, self._job, Goal.of(slope), self.store)
                if len(held):
                    self.errors.append(self._loss.error(self.y[held], self._raw[:, held], slope))
                    self._check_patience()
                    if self.stopped:
                        break
        values = self.store.buffers.values[first_node : self.store.n_nodes]
        if not np.abs(values).max() < _LARGEST_STEP:
            raise GbvizError(
                "Training diverged: its steps grew without limit. "
                "Lower the learning rate, or add L2 on leaves."
            )

    def _check_patience(self) -> None:
        patience = self.settings.n_iter_no_change
        if len(self.errors) > patience and self.errors[-patience - 1] <= min(
            self.errors[-patience:]
        ):
            self.stopped = (
                f"Stopped early after {len(self.errors):,} rounds: validation error was lowest "
                f"at stage {np.nanargmin(self.errors) + 1:,}."
            )
