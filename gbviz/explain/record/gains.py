"""Whether the rows' targets and weights give back the gains that the model recorded."""

import numpy as np

from gbviz.explain.record.sums import RecordSums
from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.libraries.gain import LibraryGain, Searcher
from gbviz.training.replay.reproducible import why_not_reproducible

# Constraints that a file does not record change many gains, but a wrong target changes nearly all.
_QUANTILE = 0.35


def gain_error(model: Ensemble, sums: RecordSums) -> float | None:
    """A typical |log(rebuilt ÷ recorded)|; None if the training rows would not give 0 either."""
    origin = model.origin
    if origin is None or not sums.has_gradients or why_not_reproducible(model):
        return None
    search, nodes, found = origin.search, sums.trees.nodes, sums.found
    if origin.second_order_gain and search.l2 is None:
        return None
    at, left, right = sums.trees.splits_and_children()
    kept = (nodes.category_start[at] < 0) & (nodes.gain[at] > 0)
    if any(model.constraints):
        kept &= np.isin(at, sums.trees.roots)
    if not kept.any():
        return None
    hessian = found["hessian" if origin.second_order_gain else "weight"]
    gain = LibraryGain.of(model) or LibraryGain(Searcher.EXACT, search.l2 or 0.0)
    scores = np.nan_to_num(gain.free_similarity(found["gradient"], hessian))
    gains = (scores[left] + scores[right] - scores[at])[kept]
    errors = np.abs(np.log(np.maximum(gains, 1e-300) / nodes.gain[at[kept]]))
    return float(np.quantile(np.nan_to_num(errors, nan=1e3, posinf=1e3), _QUANTILE))
