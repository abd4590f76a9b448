"""Moving the initial guess that LightGBM keeps in its first round's leaves to `Ensemble.base`."""

import numpy as np

from gbviz.model.ensemble import Ensemble


def first_round_means(ensemble: Ensemble) -> np.ndarray:
    """(outputs,) the mean value of each tree of the first round."""
    return ensemble.trees.nodes.values[ensemble.trees.roots[: ensemble.n_outputs], 0]
