"""How far to zoom in on what a boosted tree was fitted to, so that late trees can still be read.

The factor is a round number against the first tree. It therefore says exactly how the axis has
changed, and the axis rests from one tree to the next.
"""

import math
from typing import NamedTuple

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.utils.caching import cached_per_object

_FACTORS = (1, 1.5, 2, 3, 4, 6, 8)  # times a power of ten
_USUAL_SHARE, _FAR = 0.95, 2  # a row is an outlier at over twice the size of this share of rows
_LEAST_KEPT = 0.5  # down to this factor the axis is not widened, and rows stand at its edge
_TELLING_SHARE = 0.02  # of the rows; the mean of a node that has so many is always in view


class Magnification(NamedTuple):
    factor: float
    reach: float  # the axis runs from −reach to reach


def magnification(
    history: History, tree: int, fitted: np.ndarray, of_chances: bool
) -> Magnification:
    """For a tree, and `history.sample_fitted` of its round and output with either sign.

    Errors of probabilities are measured against their whole range, from −1 to 1, instead.
    """
    first_reach = 1.0 if of_chances else _first_reach(history, tree % history.model.trees_per_round)
    reach = _reach(history, tree, fitted)
    if not (first_reach and reach and 1e-290 < first_reach / reach < 1e290):
        return Magnification(1.0, reach or first_reach or 1.0)
    ratio = first_reach / reach
    ratio = max(ratio, 1) if ratio > _LEAST_KEPT else ratio
    power = 10.0 ** math.floor(math.log10(ratio))
    factor = power * max((each for each in _FACTORS if each * power <= ratio), default=1)
    return Magnification(factor, first_reach / factor)


@cached_per_object
def _first_reaches(history: History) -> dict[int, float]:
    return {}


def _first_reach(history: History, part: int) -> float:
    if part not in (known := _first_reaches(history)):
        fitted = history.sample_fitted(0, int(history.model.outputs[part]))
        known[part] = _reach(history, part, fitted)
    return known[part]


def _reach(history: History, tree: int, fitted: np.ndarray) -> float:
    """The size of the largest value that is no far outlier."""
    sizes = np.sort(np.abs(fitted[: history.n_sample_train]))
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return 0.0
    usual = sizes[int(_USUAL_SHARE * (len(sizes) - 1))]
    largest = sizes[sizes.searchsorted(_FAR * usual, "right") - 1] if usual else sizes[-1]
    moments = history.moments(tree)
    is_telling = moments.rows >= max(_TELLING_SHARE * moments.rows[0], 2)
    return float(max(largest, np.abs(moments.mean[is_telling]).max(initial=0)))
