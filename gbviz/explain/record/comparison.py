"""One reading of some rows, compared with a model's record, and the verdict on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbviz.explain.record.gains import gain_error
from gbviz.explain.record.placement import Placement
from gbviz.explain.record.predictions import better_order, level_problem, rounded
from gbviz.explain.record.sums import RunningScores, record_sums
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import BOOTSTRAP, REWORKED, SearchSettings
from gbviz.training.replay.targets import loss_of

SAME_GAIN = 2e-3  # as `gain_error`
_OTHER_GAIN = 0.02
_OTHER_TARGET = "It may have been fitted to another column or scale, or with an offset."
_UNKNOWN_SHARE = " If it was set to draw more than that, some of these rows are new to it."
_JUDGED_ROWS = 5000  # whose predictions are compared with the target
_SAME_SHARE = 0.04
_DISTINCT = 1 - np.exp(-1)  # the share of the rows that a bootstrap sample of their size holds


@dataclass(frozen=True, eq=False)
class RecordComparison:
    model: Ensemble
    data: Dataset  # all of whose rows are compared
    offset: np.ndarray | None = None  # added to the raw score, beside any of the model's own
    early_only: bool = False  # quicker, and enough to tell one reading from another

    @cached_property
    def placement(self) -> Placement:
        return Placement(record_sums(self.model, self.data, self.offset, self.early_only))

    @cached_property
    def gain_error(self) -> float | None:
        """As `gains.gain_error`, for rows that lie in the right leaves, or nearly so."""
        return gain_error(self.model, self.placement.sums)

    @property
    def is_exact(self) -> bool:
        """Whether the rows give back all that can be had of the record."""
        return self.placement.is_exact and (self.gain_error or 0) <= SAME_GAIN

    @cached_property
    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The final raw scores, the targets and the weights of some evenly spaced rows."""
        data, rows = self.data, slice(None, None, -(-self.data.n_rows // _JUDGED_ROWS))
        offset = None if self.offset is None else self.offset[rows]
        raw = RunningScores(self.model, data.X[rows], offset).at(self.model.default_stage)
        is_weighted = data.weights is not None and data.weights[rows].any()
        weights = data.weights[rows] if data.weights is not None and is_weighted else None
        return raw, data.actual[rows], np.ones(len(raw)) if weights is None else weights

    @cached_property
    def target_problem(self) -> str:
        """A sentence on why the model cannot be meant for this target, or nothing."""
        model, name = self.model, repr(self.model.target.name)
        if self.data.y is None or (self.is_exact and self.gain_error is not None):
            return ""
        if model.target.classes:
            is_off = better_order(model, *self.sample[:2]) is not None
            return f"The predictions suit the classes of {name} in another order." * is_off
        return level_problem(model, *self.sample)

    @cached_property
    def check(self) -> RowCheck:
        placed = self.placed
        if placed.verdict is Verdict.MISMATCH:
            return placed
        if self.target_problem:
            advice = "" if self.model.target.classes else _OTHER_TARGET
            return RowCheck(Verdict.MISMATCH, f"{self.target_problem} {advice}".strip())
        if self.placement.is_exact and (self.gain_error or 0) > _OTHER_GAIN:
            other = "order of classes" if self.model.target.classes else "scale"
            return RowCheck(
                Verdict.MISMATCH,
                "These rows reach the same leaves as the training rows, but do not give the "
                f"recorded gains. Training may have had weights, an offset, or another {other} "
                f"of {self.model.target.name!r}.",
            )
        return placed

    @cached_property
    def placed(self) -> RowCheck:
        """The verdict from where the rows land, whatever their targets are."""
        placement, rows = self.placement, f"these {self.data.n_rows:,} rows"
        if (placement.sums.trees.nodes.left < 0).all():
            return RowCheck(Verdict.OTHER, "The model records no split to check the rows by.", True)
        # Under dart or GOSS, later trees counted rows in a way that the model does not keep.
        starts_exact = placement.starts_exact and placement.sums.trees.nodes.left[0] >= 0
        if placement.is_exact or (starts_exact and _search(self.model).obstacle):
            where = "trees divide" if placement.is_exact else "first tree divides"
            if _search(self.model).ordered_statistics:
                where = "splits by number divide"
            return _training(f"The model was trained on {rows}: its {where} them as recorded.")
        if placement.starts_exact and placement.sums.counts_rows and np.ptp(placement.shares):
            reason = f"The model's first trees were trained on {rows}, and later ones on others."
            return RowCheck(Verdict.OTHER, reason, overlaps=True)
        if (drift := placement.drift) is not None:
            return RowCheck(
                Verdict.MISMATCH,
                f"{self.model.features[drift.feature].name!r} does not split these rows as it did "
                f"in training: a branch that took {_percent(drift.recorded)} takes "
                f"{_percent(drift.found)}. Its units, spelling or missing values may differ.",
            )
        if self._is_blurred and placement.has_same_total and (placement.spread or 0) < 1:
            return _training(f"The model was trained on {rows}, as far as its record shows.")
        if _search(self.model).obstacle == REWORKED:
            doubt = "gbviz cannot tell from an exported model whether it was trained on them."
            return RowCheck(Verdict.OTHER, f"Nothing in {rows} is amiss, but {doubt}", True)
        return self._as_superset() or self._as_overlapping() or self._as_separate()

    @property
    def _is_blurred(self) -> bool:
        """Whether even the training rows would give back only the record's total."""
        origin = self.model.origin
        has_hessians = bool(origin and origin.cover_is_hessian) and self.model.link != "identity"
        has_other_scores = _search(self.model).ordered_statistics and has_hessians
        return has_other_scores or self.placement.sums.extra_variance > 1

    def _as_superset(self) -> RowCheck | None:
        """For rows that each tree's own are a part of."""
        placement, count = self.placement, self.data.n_rows
        if not placement.holds_record or placement.shows_weights or not placement.may_be_nested:
            return None
        share, drawn = float(np.median(placement.shares)), _row_share(self.model, count)
        if drawn is None:
            are_all_drawn = placement.was_redrawn and not placement.lacks_same_rows
        else:
            noise = 2 * np.sqrt(share * max(1 - share, 0) / count)
            are_all_drawn = drawn < 1 and abs(share - drawn) <= _SAME_SHARE * drawn + noise
        if are_all_drawn and (drawn is not None or placement.shares_rows):
            return _training(
                f"The model was trained on these {count:,} rows, as far as its leaves show: each "
                f"tree saw about {share:.0%} of them.{_UNKNOWN_SHARE * (drawn is None)}"
            )
        if not placement.shares_rows:
            return None
        trained = "those"
        if drawn is not None or not placement.was_redrawn:
            trained = f"the {rounded(count * share / (drawn or 1))} or so"
        return RowCheck(
            Verdict.OTHER,
            f"These {count:,} rows seem to include {trained} that the model was trained on, so "
            "scores on them flatter it.",
            overlaps=True,
        )

    def _as_overlapping(self) -> RowCheck | None:
        """For rows that land closer to the record than a separate sample could."""
        placement, has_weights = self.placement, self.data.weights is not None
        if placement.spread is None or not placement.sums.knows_mass or not placement.shares_rows:
            return None
        is_closer_than_part = placement.spread < placement.nested_spread / 2
        is_part = placement.is_within_record and not is_closer_than_part
        is_reweighted = placement.shows_weights or is_closer_than_part or has_weights > is_part
        if is_reweighted and not placement.sums.counts_rows and not self._is_blurred:
            return RowCheck(
                Verdict.MISMATCH,
                "These seem to be training rows, but the model counted them differently. It may "
                f"have been trained with {'other ' * has_weights}weights, or with an offset.",
            )
        return RowCheck(
            Verdict.OTHER,
            f"Many of these {self.data.n_rows:,} rows seem to be training rows, though they are "
            "not the same set, so scores on them flatter the model.",
            overlaps=True,
        )

    def _as_separate(self) -> RowCheck:
        placement, rows = self.placement, f"{self.data.n_rows:,} rows"
        if not placement.sums.knows_mass:
            lack = "from its record"
            if self.data.y is None and loss_of(self.model) is not None:
                lack = "without their target"
            doubt = f"gbviz cannot tell {lack} whether the model was trained on them."
            return RowCheck(Verdict.OTHER, f"Nothing in these {rows} is amiss, but {doubt}", True)
        if placement.shows_weights:
            return RowCheck(
                Verdict.OTHER,
                f"The model counted its training rows by weights that these {rows} lack, so gbviz "
                "cannot tell whether they are the same rows.",
                overlaps=True,
            )
        if placement.spread is None or (placement.starts_above_record and placement.spread < 0.9):
            reason = "These are not just the training rows, but may hold some of them."
            return RowCheck(Verdict.OTHER, reason, overlaps=True)
        return RowCheck(
            Verdict.OTHER, f"These {rows} are not the training rows, but are like them."
        )


def _search(model: Ensemble) -> SearchSettings:
    return model.origin.search if model.origin else SearchSettings()


def _row_share(model: Ensemble, n_rows: int) -> float | None:
    """The share of the training rows that each tree saw, if it is known."""
    search, nodes, roots = _search(model), model.trees.nodes, model.trees.roots
    if search.obstacle == BOOTSTRAP:  # a root's cover counts the draws, and its rows are distinct
        distinct = float(np.mean(nodes.rows[roots] / nodes.cover[roots]))
        is_whole = abs(distinct - _DISTINCT) < _SAME_SHARE or (nodes.cover[roots] == n_rows).all()
        return distinct if is_whole else None
    if search.row_share is None and not search.held_out_share:
        return None
    return (search.row_share or 1) * (1 - (search.held_out_share or 0))


def _training(reason: str) -> RowCheck:
    return RowCheck(Verdict.TRAINING, reason)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.01 <= share <= 0.99 or share == 1 else f"{share:.2%}"
