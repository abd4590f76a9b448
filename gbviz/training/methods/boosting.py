"""Gradient boosting (Friedman, 2001).

Every row's score starts at the loss's baseline. Each round fits a tree to the loss's gradient at
the current scores, one tree per class if there are over two, and moves the scores against it by
the learning rate. Splits are chosen by squared error on the gradients, or by Newton's gain, and the
loss then says what a leaf holds. Early stopping watches the loss on rows that no tree is fitted to.
"""

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target import Target
from gbviz.model.data.weights import of_rows
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.losses.base import Gradients, Loss, TrainableLoss
from gbviz.model.losses.log_loss import LogLoss
from gbviz.model.losses.squared import SquaredError
from gbviz.model.predict import raw_scores, start_sums
from gbviz.model.settings import Settings, bins_for
from gbviz.training.methods.base import NO_TARGETS, Trainer, blank_model, empty_curve
from gbviz.training.methods.class_growers import ClassGrowers
from gbviz.training.methods.root_histogram import fixed_unit, quantized_residuals
from gbviz.training.methods.rounds import CELLS_PER_THREAD
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.methods.steps import RoundPlan
from gbviz.training.tree.params import GrowthParams, TreeTargets
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import thread_count

_LARGEST_STEP = 1e140  # beyond it, squared errors overflow


def loss_for(settings: Settings, target: Target) -> TrainableLoss:
    kind = LogLoss if target.classes else REGRESSION_LOSSES[settings.loss]
    parameter = getattr(settings, kind.setting) if kind.setting else 0.0
    return kind(parameter, newton=settings.gain == "newton")


def with_step_limit(params: GrowthParams, loss: Loss, settings: Settings) -> GrowthParams:
    return params._replace(largest_value=loss.largest_step / settings.learning_rate)


class Boosting(Trainer):
    def __init__(self, data: Dataset, settings: Settings, edits: tuple[Edit, ...]) -> None:
        n_classes, sampling = len(data.target.classes), RowSampling(data, settings)
        self._loss, self._fitted = loss_for(settings, data.target), sampling.fitted
        self._loss.check_target(data.target.name, data.actual)
        offset = 0.0 if data.offset is None else data.X[self._fitted, data.offset]
        weights = of_rows(sampling.weights, self._fitted)
        base = self._loss.baseline(data.actual[self._fitted], n_classes, weights, offset)
        blank = blank_model(
            data,
            settings,
            base,
            width=1,
            trees_per_round=len(base),
            leaves_hold_residuals=True,
            link=self._loss.link_for(n_classes).name,
            loss=self._loss.name,
            loss_parameter=self._loss.parameter if self._loss.setting else None,
            held_out=empty_curve("validation", self._loss.measure, settings.early_stopping),
        )
        super().__init__(data, settings, edits, blank)
        self.tree_weights[:] = -settings.learning_rate
        self.params = with_step_limit(self.params, self._loss, settings)
        self._raw = np.ascontiguousarray(start_sums(blank, self.binned.X).T)
        self._targets = TreeTargets.of(Gradients(self._raw.copy()), sampling.weights)
        # The kernel keeps plain residuals up to date itself, and so can run many rounds at once.
        self._keeps_residuals = type(self._loss) is SquaredError
        is_same_root = sampling.weights is None and sampling.n_drawn == len(self._fitted)
        if self._keeps_residuals and is_same_root and bins_for(settings, data.n_train):
            unit = fixed_unit(self._raw[0] - self.y, self.binned, self.params)
            self.params = self.params._replace(fixed_unit=unit)
        weighted = sampling.weights is not None or (
            self.params.newton and not self._keeps_residuals
        )
        work = len(base) * self.binned.X.size
        parts = max(1, min(thread_count(), len(base) // 2, work // CELLS_PER_THREAD))
        growers = [self.new_grower(0, weighted, thread_count() // parts) for _ in range(parts)]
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
            self.y if self._keeps_residuals and not self.params.fixed_unit else NO_TARGETS,
        )

    def restore_state(self, model: Ensemble) -> None:
        if unit := self.params.fixed_unit:
            residuals = quantized_residuals(model, self.binned.X, self.y, unit)
            self._grower.keep_root_histogram(residuals, self._fitted)
        if model.n_rounds:
            self._raw[:] = raw_scores(model, self.binned.X).T
        if self.settings.early_stopping:
            self._check_patience()

    def advance(self, rounds: int) -> None:
        first_node, held = self.store.n_nodes, self._plan.others
        at_once = rounds if self._keeps_residuals and not len(held) else 1
        weights, targets = self.sampling.weights, self._targets
        actual, held_weights = self.y[held], of_rows(weights, held)
        with np.errstate(all="ignore"):  # a run that diverges is refused below
            for _ in range(rounds // at_once):
                loss = self._loss.for_round(self.y, self._raw, self._fitted, weights)
                if not self._keeps_residuals:
                    targets = targets.with_gradients(loss.gradients(self.y, self._raw))
                first = len(self.store)
                stop = first + at_once * len(self._raw)
                self._grow(first, stop, self._plan, targets, self.store)
                if len(held):
                    self.errors.append(loss.error(actual, self._raw.take(held, 1), held_weights))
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
