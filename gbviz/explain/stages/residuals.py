"""Residuals, and how they are spread at each stage."""

import numpy as np

from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.model.data.weights import are_whole, weighted_mean
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, start_sums
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel
from gbviz.utils.selection import quantile_of

BAND_QUANTILES = np.array([0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0])
HISTOGRAM_BINS = 60


def residuals(model: Ensemble, response: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,) prediction − actual. With an output per class: the true class's chance − 1."""
    if model.n_outputs == 1:
        return response[:, 0] - y
    return response[np.arange(len(y)), y.astype(np.intp)] - 1


def histogram_edges(model: Ensemble, X: np.ndarray, rows: ScoredRows | None) -> np.ndarray:
    """Even bins over the first residuals, with an edge on zero."""
    if model.target.classes:
        return np.linspace(-1, 1 if model.n_outputs == 1 else 0, HISTOGRAM_BINS + 1)
    reach = 0.0
    if rows is not None:
        guess: float | np.ndarray = weighted_mean(rows.y, rows.weights)
        if model.offset is not None:
            guess = apply_link(model, start_sums(model, X))[rows.index, 0]
        reach = float(np.abs(rows.y - guess).max())
    return np.linspace(-1, 1, HISTOGRAM_BINS + 1) * (reach or 1.0)


class ResidualSpread:
    """Bands and histograms of the same rows' residuals. Bands follow `weighted_quantile`."""

    def __init__(self, rows: ScoredRows, edges: np.ndarray) -> None:
        self._rows, self._edges = rows, frozen(edges)
        if rows.weights is None or are_whole(rows.weights):
            ranks = BAND_QUANTILES * (rows.total - 1)
            self._ranks = np.array([np.floor(ranks), np.ceil(ranks)]).astype(int)
            self._shares, self._between = (self._ranks + 0.5) / rows.total, ranks % 1
        else:
            self._shares = np.outer([1 - 1e-12, 1 + 1e-12], BAND_QUANTILES)
            self._between = np.full(len(BAND_QUANTILES), 0.5)

    def of(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each stage's band and histogram, from (stages, rows) residuals, which it may reorder."""
        (low, high), histograms = (
            self._by_sorting(values) if self._rows.weights is None else self._by_selection(values)
        )
        return low + (high - low) * self._between, histograms

    def _by_sorting(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values.sort()
        ends = np.array([each.searchsorted(self._edges) for each in values])
        ends[:, 0], ends[:, -1] = 0, values.shape[1]  # the outer bins take all that lies beyond
        return values[:, self._ranks].swapaxes(0, 1), np.diff(ends)

    def _by_selection(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A sort that carries weights along would take several times as long."""
        stages, count = values.shape
        ends = np.empty((2, stages, len(BAND_QUANTILES)))
        ends[:, :, 0], ends[:, :, -1] = values.min(axis=1), values.max(axis=1)
        values, weights = frozen(values), self._rows.kernel_weights
        histograms = np.zeros((stages, HISTOGRAM_BINS))
        _inner_quantiles(values, weights, frozen(self._shares), np.empty((2, count)), ends)
        _weigh_bins(values, weights, self._edges, histograms)
        return ends, histograms


@kernel
def _inner_quantiles(
    values: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    scratch: np.ndarray,
    ends: np.ndarray,
) -> None:
    for stage in range(len(values)):
        for side in range(2):
            for place in range(1, shares.shape[1] - 1):
                share = shares[side, place]
                ends[side, stage, place] = quantile_of(values[stage], weights, share, scratch)


@kernel
def _weigh_bins(
    values: np.ndarray, weights: np.ndarray, edges: np.ndarray, histograms: np.ndarray
) -> None:
    last, scale = len(edges) - 2, (len(edges) - 1) / (edges[-1] - edges[0])
    for stage in range(len(values)):
        for row in range(len(weights)):
            value = values[stage, row]
            nearest = (value - edges[0]) * scale + 0.5  # edge; a comparison settles the rounding
            edge = int(min(nearest, last)) if nearest >= 1 else 1
            histograms[stage, edge - (value < edges[edge])] += weights[row]
