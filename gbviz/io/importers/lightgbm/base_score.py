"""Moving the initial guess that LightGBM keeps in its first round's leaves to `Ensemble.base`."""

from dataclasses import replace

import numpy as np

from gbviz.model.ensemble import Ensemble


def first_round_means(ensemble: Ensemble) -> np.ndarray:
    """(outputs,) the mean value of each tree of the first round."""
    return ensemble.trees.nodes.values[ensemble.trees.roots[: ensemble.n_outputs], 0]


def with_base_score(ensemble: Ensemble, base: np.ndarray) -> Ensemble:
    """The same predictions, with `base` taken out of a first round of one tree per output."""
    trees, count = ensemble.trees, ensemble.n_outputs
    values = trees.nodes.values.copy()
    values[: trees.starts[count], 0] -= np.repeat(base, np.diff(trees.starts[: count + 1]))
    trees = replace(trees, nodes=replace(trees.nodes, values=values))
    return replace(ensemble, trees=trees, base=ensemble.base + base)
