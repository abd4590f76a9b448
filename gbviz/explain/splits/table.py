"""One node's candidates as a table, for a user's own rows."""

from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.inputs import encode_training_rows
from gbviz.explain.splits.candidates import search_node
from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.start import with_own_start
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.errors import GbvizError


def split_candidates(
    model: Ensemble,
    X: Any,
    y: Any,
    tree: int = 0,
    node: int = 0,
    refused: bool = False,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """Every split that one node could have made, scored as its trainer or library did.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) the rows that it was trained on.
        y: (rows,) their actual values.
        tree: The tree's position in `model.trees`.
        node: The node's number; 0 is the root.
        refused: Also list candidates that the settings or constraints rule out, with the reason.
        sample_weight: The weights that it was trained with: (rows,) numbers, or the name of a
            column of X. A gbviz model finds its own column of weights in X.

    Returns:
        A DataFrame, best first, with the columns feature, threshold and gain, and then categories
        and missing_left if the data has any such. Of equal gains, the model's own split is first.
        For an imported model, its `attrs` hold the node's "recorded_gain", its "gain" on these
        rows, and as "doubt" any reason why these gains are not those that the library saw.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.split_candidates(model, X, y).head(1)
          feature  threshold   gain
        0    size        2.0  400.0
    """
    for name, number in ("tree", tree), ("node", node):
        if not isinstance(number, int | np.integer):
            raise GbvizError(f"{name} must be a whole number, not {number!r}.")
    if not isinstance(refused, bool | np.bool_ | int):
        raise GbvizError("refused must be True or False. Pass weights as sample_weight=...")
    data = encode_training_rows(model, X, y, sample_weight)
    model = with_own_start(model, data)
    search = search_node(tree_problem(model, data, tree), node, thorough=True)
    table = search.table(refused)
    if (record := search.record) is not None:
        table.attrs = {"recorded_gain": record.recorded, "gain": record.ours, "doubt": record.doubt}
    return table
