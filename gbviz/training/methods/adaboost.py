"""AdaBoost: SAMME for classes, and AdaBoost.R2 with linear loss for numbers.

Each tree is fitted to the target under the current row weights. Its weighted error gives it a
weight, learning rate × log((1 − error) / error × (classes − 1)), and the rows that it got wrong
then weigh more. R2 leaves out the last factor, takes a row's error as a share of the worst, and
fits each tree to rows drawn by their weights.
"""

import math

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine
from gbviz.model.settings import Settings
from gbviz.training.methods.base import Trainer, blank_model, plain_guess

_PERFECT = "Stopped early: tree {:,} fits every training row."
_USELESS = "Stopped early: tree {:,} was too weak for AdaBoost to go on. Try deeper trees."


class AdaBoost(Trainer):
    def __init__(self, data: Dataset, settings: Settings, edits: tuple[Edit, ...]) -> None:
        base, n_classes = plain_guess(data, settings), len(data.target.classes)
        if n_classes:
            scale = n_classes / (n_classes - 1) ** 2
            details = {"combine": Combine.VOTE, "link": "softmax", "link_scale": scale}
            blank = blank_model(data, settings, base, n_classes, loss="gini", **details)
        else:
            blank = blank_model(data, settings, base, 1, combine=Combine.MEDIAN)
        super().__init__(data, settings, edits, blank)
        self._grower = self.new_grower(n_classes, weighted=True)
        self._weights = self.sampling.weights

    def restore_state(self, model: Ensemble) -> None:
        for round, tree in enumerate(model.trees):
            self._weigh_tree(round, self.sampling.row_losses(tree))

    def advance(self, rounds: int) -> None:
        for round in range(self.n_rounds, self.n_rounds + rounds):
            weights = self._weights
            if not self.data.target.classes:
                weights = self.sampling.drawn_by(weights, round)
            grown = self.grow_alone(self._grower, round, weights)
            if self._weigh_tree(round, self.sampling.row_losses(grown.trees()[0])):
                self.store.extend(grown.trees(), grown.n_flags)
            if self.stopped:
                return

    def _weigh_tree(self, round: int, losses: np.ndarray) -> bool:
        """Weigh the tree, and then the rows; returns whether the tree is kept."""
        error = float(np.average(losses, weights=self._weights))
        wrong_answers = max(len(self.data.target.classes) - 1, 1)
        odds = (1 - error) / error * wrong_answers if error else math.inf
        if not 1 + 1e-12 < odds < math.inf:
            self.stopped = (_USELESS if error else _PERFECT).format(round)
            return not error or round == 0  # with a weight of 1
        self.tree_weights[round] = self.settings.learning_rate * math.log(odds)
        self._weights = self.sampling.reweighted(self._weights, losses, self.tree_weights[round])
        return True
