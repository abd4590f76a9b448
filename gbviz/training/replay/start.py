"""The score that LightGBM really started from, which its files do not keep apart.

It adds its initial guess to the first trees' nodes. Where the gradients at that guess add up to 0,
the root gives it away. Under `scale_pos_weight`, Huber loss or a quantile they do not, and the
guess must be worked out again from the training rows.
"""

from dataclasses import replace
from math import isclose
from typing import Any

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble, with_base_score
from gbviz.model.predict import raw_scores
from gbviz.model.row_weights import fitted_weights
from gbviz.training.replay.libraries.gain import LibraryGain
from gbviz.training.replay.targets import loss_of, tree_targets

_SAME_GAIN = 1e-4  # relative; files give gains to six digits


def with_own_start(model: Ensemble, data: Dataset) -> Ensemble:
    """The same predictions, from the base score at which these rows give the first recorded gains.

    The model itself comes back if it has that score already, or if there is none such.
    """
    origin = model.origin
    if origin is None or origin.library != "LightGBM" or data.y is None:
        return model
    if not len(model.trees) or model.trees[0].is_leaf(0) or loss_of(model) is None:
        return model
    with np.errstate(all="ignore"):
        if not data.n_train or _gives_record(model, data, model.base):
            return model
        start = next((s for s in _guesses(model, data) if _gives_record(model, data, s)), None)
    return model if start is None else with_base_score(model, start - model.base)


def _guesses(model: Ensemble, data: Dataset) -> list[Any]:
    assert model.origin is not None
    y = fitted_target(model, data.actual[data.train])
    # The guess counts a wrapper's class weights, but not the objective's own.
    kept = tuple(pair for pair in model.origin.settings if pair[0] == "class_weight")
    unscaled = replace(model, origin=replace(model.origin, settings=kept))
    weights = of_rows(fitted_weights(data, unscaled), data.train)
    if weights is not None and not weights.any():
        return []
    columns = y if model.n_outputs == 1 else y[:, None] == np.arange(model.n_outputs)
    mean = np.average(columns, 0, weights)
    if model.link == "logistic":
        return [np.log(mean / (1 - mean)) / model.link_scale]
    if model.loss not in ("absolute_error", "quantile"):
        return [mean if model.link == "identity" or model.target_transform else np.log(mean)]
    # Only the residuals' signs matter, so any score between the same two targets will do.
    share = model.loss_parameter or 0.5
    order = np.argsort(y)
    reached = np.cumsum(np.ones(len(y)) if weights is None else weights[order])
    at = int(reached.searchsorted(share * reached[-1]))
    near = y[order[max(at - 2, 0) : at + 3]]
    return [float(np.quantile(y, share)), *near.tolist(), *((near[1:] + near[:-1]) / 2).tolist()]


def _gives_record(model: Ensemble, data: Dataset, start: Any) -> bool:
    tree, X, gain = model.trees[0], data.X[data.train], LibraryGain.of(model)
    assert gain is not None
    raw = raw_scores(model, X, 0) + (start - model.base)
    found = tree_targets(model, loss_of(model), raw, data.actual[data.train])
    weights = of_rows(fitted_weights(data, model), data.train)
    weights = np.ones(len(X)) if weights is None else weights
    left = tree.subtree(tree.left[0])[tree.apply(X)]
    G, H = (
        np.array([each[left].sum(), each[~left].sum(), each.sum()])
        for each in (
            weights * found.gradient[0],
            weights if found.hessian is None else weights * found.hessian[0],
        )
    )
    scores = gain.free_similarity(G, H)
    return isclose(scores @ [1, 1, -1], tree.gain[0], rel_tol=_SAME_GAIN)
