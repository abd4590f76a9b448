"""Gradient boosting (Friedman, 2001).

Every row's score starts at the loss's baseline. Each round fits a tree to the loss's gradient at
the current scores, one tree per class if there are over two, and moves the scores against it by
the learning rate. Splits are chosen by squared error on the gradients, and the loss then says what
a leaf holds. Early stopping watches the loss on rows that no tree is fitted to.
"""

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.losses.base import Gradients
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.losses.squared import SquaredError
from gbviz.model.predict import raw_scores
from gbviz.model.settings import Settings, bins_for
from gbviz.training.methods.base import NO_TARGETS, Trainer, blank_model, empty_curve
from gbviz.training.methods.class_growers import ClassGrowers
from gbviz.training.methods.root_histogram import fixed_unit, quantized_residuals
from gbviz.training.methods.rounds import CELLS_PER_THREAD, RoundPlan
from gbviz.training.methods.sampling import RowWeights
from gbviz.training.tree.params import TreeTargets
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import thread_count

_LARGEST_STEP = 1e140  # beyond it, squared errors overflow


class Boosting(Trainer):
    def __init__(self, data: Dataset, settings: Settings, edits: tuple[Edit, ...]) -> None:
        n_classes, sampling = len(data.target.classes), RowWeights(data, settings)
        self._loss = LogLoss() if n_classes else REGRESSION_LOSSES[settings.loss](settings.alpha)
        self._fitted = sampling.fitted if settings.early_stopping else data.train
        base = self._loss.baseline(data.actual[self._fitted], n_classes)
        blank = blank_model(
            data,
            settings,
            base,
            width=1,
            trees_per_round=len(base),
            leaves_hold_residuals=True,
            link=self._loss.link(n_classes),
            loss=self._loss.name,
            loss_parameter=settings.alpha if self._loss.takes_alpha else None,
            held_out=empty_curve("validation", self._loss.measure, settings.early_stopping),
        )
        super().__init__(data, settings, edits, blank)
        self.tree_weights[:] = -settings.learning_rate
        self._raw = np.repeat(base[:, None], data.n_train, axis=1)
        # The kernel keeps plain residuals up to date itself, and so can run many rounds at once.
        self._residuals = Gradients(self._raw.copy()) if type(self._loss) is SquaredError else None
        if (
            self._residuals
            and sampling.n_drawn == data.n_train
            and bins_for(settings, data.n_train)
        ):
            unit = fixed_unit(self.y, base[0], self.binned, self.params)
            self.params = self.params._replace(fixed_unit=unit)
        work = len(base) * self.binned.X.size
        parts = max(1, min(thread_count(), len(base) // 2, work // CELLS_PER_THREAD))
        growers = [self.new_grower(threads=thread_count() // parts) for _ in range(parts)]
        self._grower = growers[0]
        self._grow = (ClassGrowers(growers, len(base)) if parts > 1 else self._grower).grow
        self.restore_state(blank)
        self._plan = RoundPlan(
            settings.random_state,
            sampling.fitted,
            sampling.n_drawn,
            sampling.validation,
            self._raw,
            -settings.learning_rate,
            self.y if self._residuals and not self.params.fixed_unit else NO_TARGETS,
        )

    def restore_state(self, model: Ensemble) -> None:
        if unit := self.params.fixed_unit:
            self._grower.keep_root_histogram(
                quantized_residuals(model, self.binned.X, self.y, unit)
            )
        elif model.n_rounds:
            self._raw[:] = raw_scores(model, self.binned.X).T
        if self.settings.early_stopping:
            self._check_patience()

    def advance(self, rounds: int) -> None:
        first_node, held = self.store.n_nodes, self._plan.others
        at_once = rounds if self._residuals and not len(held) else 1
        with np.errstate(all="ignore"):  # a run that diverges is refused below
            for _ in range(rounds // at_once):
                loss = self._loss.for_round(self.y, self._raw, self._fitted)
                gradients = self._residuals or loss.gradients(self.y, self._raw)
                first = len(self.store)
                stop = first + at_once * len(self._raw)
                self._grow(first, stop, self._plan, TreeTargets.of(gradients), self.store)
                if len(held):
                    self.errors.append(loss.error(self.y[held], self._raw[:, held]))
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
