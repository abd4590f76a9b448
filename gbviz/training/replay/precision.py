"""Scores and targets in the single precision that XGBoost and LightGBM held them in.

Late in training, a small node's residuals are tiny beside the scores, and that rounding shows in
the third digit of its gain.
"""

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores
from gbviz.model.tree import leaves_under

_MOST_CELLS = 3_000_000  # rows × trees; in larger data, the rounding averages out over a node


def as_library_held(
    model: Ensemble, data: Dataset, round: int, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All rows' (rows, outputs) `scores` before a round, and their actual values."""
    library = model.origin.library if model.origin and model.settings is None else ""
    if library not in ("XGBoost", "LightGBM") or np.abs(data.actual).max(initial=0) > 1e38:
        return scores, data.actual
    actual = data.actual if model.target_transform else data.actual.astype(np.float32)
    count = round * model.trees_per_round
    if library == "XGBoost" and data.n_rows * count <= _MOST_CELLS:
        roots, sums = model.trees.roots[:count], raw_scores(model, data.X, 0).astype(np.float32)
        leaves = leaves_under(model.trees.nodes, roots, data.X) + roots
        steps = (model.trees.nodes.values[leaves, 0] * model.weights[:count]).astype(np.float32)
        for output in range(model.n_outputs):
            own = np.column_stack([sums[:, output], steps[:, model.outputs[:count] == output]])
            sums[:, output] = np.cumsum(own, axis=1)[:, -1]  # in order, unlike `sum`
        scores = sums.astype(np.float64)
    return scores, actual.astype(np.float64)
