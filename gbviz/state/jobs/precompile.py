"""At the first launch, a second process compiles the other kernels while this one does the grower.

numba compiles one kernel at a time in a process, and shares its results through the disk.
"""

import atexit
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np

from gbviz.explain.stages.recorder import history_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import NODE_ARRAYS, Nodes, Trees
from gbviz.utils.parallel import thread_count


@cache
def start_precompiling() -> None:
    if thread_count() > 1:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=quiet)
        atexit.register(process.wait)
        atexit.register(process.kill)


def use_kernels() -> None:
    """Call each kernel on a stump, in the order in which a user meets them."""
    from gbviz.explain.effects.dependence import partial_dependence
    from gbviz.explain.effects.interactions import interactions
    from gbviz.explain.effects.shap import shap_values
    from gbviz.explain.effects.surface import Surface

    data = Dataset.from_arrays(np.eye(2), np.array([0.5, 1.5]))
    stump = replace(
        Nodes(**dict.fromkeys(NODE_ARRAYS, np.ones(3)), category_left=np.empty(0)),
        feature=np.array([0, -1, -1]),
        left=np.array([1, -1, -1]),
        right=np.array([2, -1, -1]),
        category_start=np.full(3, -1),
        values=np.ones((3, 1)),
    )
    one, zero = np.ones(1), np.zeros(1)
    model = Ensemble(data.features, data.target, Trees(stump, np.array([0, 3])), one, zero, zero)
    history_of(model, data)
    model.predict(data.X)
    Surface(model, data.X[0], [0], [(0, 1)]).answers(1)
    partial_dependence(model, data.X, 0, zero)
    shap_values(model, data.X)
    interactions(model, data.X)


if __name__ == "__main__":
    use_kernels()
