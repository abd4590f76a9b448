"""Rows side by side in the order of their first residuals, so that shrinkage shows row by row."""

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.explain.stages.residuals import residuals

_GAP = 0.03  # of all rows, between the training rows and the test rows


class StartOrder:
    """The sample's rows stand at whole places, training rows first. Ties go by row number."""

    def __init__(self, history: History) -> None:
        sample, count = history.sample, history.n_sample_train
        y = history.data.actual[sample]
        self.starts = residuals(history.model, history.sample_response(0), y)  # by sample row
        self.first_test = count + max(round(_GAP * len(sample)), 1)
        self._n_train = history.data.n_train
        keys = self.starts + 1j * sample  # complex numbers sort by one part, then by the other
        self._train_keys, self._test_keys = np.sort(keys[:count]), np.sort(keys[count:])
        self.places = self.places_of(sample, self.starts)

    def places_of(self, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For any rows with their first residuals. One outside the sample shares a neighbour's."""
        keys, places = starts + 1j * rows, np.zeros(len(rows))
        for part, known, first in (
            (rows < self._n_train, self._train_keys, 0),
            (rows >= self._n_train, self._test_keys, self.first_test),
        ):
            places[part] = first + np.minimum(known.searchsorted(keys[part]), len(known) - 1)
        return places
