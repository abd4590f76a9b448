"""SHAP values of fixed rows for one stage after another, and a prediction as a list of steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbviz.explain.effects.averaged_rows import sampled
from gbviz.explain.effects.shap import ShapExplainer
from gbviz.explain.effects.staged.running_sum import RunningSum, start_of
from gbviz.explain.effects.substitution import indirect_features
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.model.trace import Trace
from gbviz.utils.progress import Progress

_SWARM_ROWS = (64, 400)
_SWARM_STEPS = 200_000_000  # rows × nodes


@dataclass(frozen=True, eq=False)
class ShapValues:
    """The SHAP values of some rows.

    For each row, `expected` and its values add up to the raw score.
    """

    X: np.ndarray  # encoded
    rows: np.ndarray  # their places in the data set; none for a row that was given by its values
    out_of: int  # how many rows they were drawn from; those of weight 0 are as good as absent
    output: int
    expected: float
    values: np.ndarray  # (rows, features)
    weights: np.ndarray | None  # (rows,)
    offset: int | None  # the position of the offset, whose values are the offsets themselves
    indirect: np.ndarray  # features whose values are 0 only because computed columns hold them

    @cached_property
    def sizes(self) -> np.ndarray:
        """(features,) the weighted mean of |SHAP|."""
        return np.average(np.abs(self.values), axis=0, weights=self.weights)

    @cached_property
    def by_size(self) -> np.ndarray:
        """The features, from the largest mean effect down, but for the offset and `indirect`."""
        order = np.argsort(-self.sizes, kind="stable")
        return order[(order != self.offset) & ~np.isin(order, self.indirect)]


class StagedShap:
    """Computes `ShapValues` of fixed rows. Call it with a model and a stage."""

    def __init__(
        self,
        X: np.ndarray,
        output: int,
        rows: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        out_of: int = 1,
    ) -> None:
        self._X, self._output, self._weights, self._out_of = X, output, weights, out_of
        self._rows = np.zeros(0, int) if rows is None else rows

        def measure(part: Ensemble, progress: Progress) -> np.ndarray:
            explainer = ShapExplainer(part)
            values = explainer.explain(X, progress)[:, :, output]
            return np.append(values, explainer.expected[output])

        self._sum = RunningSum(measure)

    @classmethod
    def of_sample(cls, model: Ensemble, rounds: int, data: Dataset, output: int) -> StagedShap:
        """As many rows as a beeswarm can show, or fewer if `rounds` will make a huge model."""
        nodes = model.trees.nodes.n_nodes * rounds // max(model.n_rounds, 1)
        weights = row_weights(data, model.settings)
        counted = np.arange(data.n_rows) if weights is None else np.flatnonzero(weights)
        most = int(np.clip(_SWARM_STEPS // max(nodes, 1), *_SWARM_ROWS))
        rows = counted[sampled(len(counted), most)]
        return cls(data.X[rows], output, rows, of_rows(weights, rows), len(counted))

    def __call__(self, model: Ensemble, stage: int, progress: Progress) -> ShapValues:
        total = self._sum.at(model, stage, progress)
        expected = float(total[-1] + start_of(model, stage)[self._output])
        values = total[:-1].reshape(self._X.shape)
        if (offset := model.offset) is not None:
            values = values.copy()  # the running sum keeps the trees' part
            values[:, offset] = self._X[:, offset]
        drawn = self._X, self._rows, self._out_of, self._output
        return ShapValues(*drawn, expected, values, self._weights, offset, indirect_features(model))


def tree_groups(rounds: int, most: int) -> np.ndarray:
    """The stages that cut a run into at most `most` groups of a round size, from 0 to `rounds`."""
    sizes = (size * 10**power for power in range(9) for size in (1, 2, 3, 4, 5, 10))
    size = next(size for size in sizes if size * max(most, 1) >= rounds)
    return np.append(np.arange(0, rounds, size), rounds)


def scores_after(trace: Trace, bounds: np.ndarray, stage: int, output: int) -> np.ndarray:
    """The raw score at each of `bounds`, with no tree counted past `stage`."""
    return trace.raw[np.minimum(bounds, stage) * trace.model.trees_per_round, output]
