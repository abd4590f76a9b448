"""The rows that HistGradientBoosting set aside to stop early, found again from its seed."""

from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import fitted_weights
from gbviz.model.tree import summed_upwards
from gbviz.utils.arrays import frozen

_KEPT: WeakKeyDictionary[Dataset, tuple[object, np.ndarray | None]] = WeakKeyDictionary()


def grown_weights(data: Dataset, model: Ensemble) -> np.ndarray | None:
    """As `fitted_weights`, with 0 for the `held_out_rows`."""
    weights, held_out = fitted_weights(data, model), held_out_rows(data, model)
    if held_out is None:
        return weights
    weights = np.ones(data.n_rows) if weights is None else weights.copy()
    weights[held_out] = 0
    return frozen(weights)


def held_out_rows(data: Dataset, model: Ensemble) -> np.ndarray | None:
    """None unless the other rows give the first tree's counts, as they do in their first order."""
    if model.origin is None or model.origin.search.held_out_seed is None or data.y is None:
        return None
    search, kept = model.origin.search, _KEPT.get(data)
    if kept is None or kept[0] is not search:
        kept = _KEPT[data] = search, _found(data, model)
    return kept[1]


def _found(data: Dataset, model: Ensemble) -> np.ndarray | None:
    assert model.origin is not None
    search, edited = model.origin.search, {tree for _, tree, _ in model.edited_nodes}
    tree = next((each for at, each in enumerate(model.trees) if at not in edited), None)
    if tree is None or not 0 <= (search.held_out_seed or 0) < 2**32:
        return None
    count = data.n_train - int(tree.rows[0])
    if not 0 < count < data.n_train or abs(count - (search.held_out_share or 0) * data.n_train) > 1:
        return None
    random = np.random.RandomState(search.held_out_seed)  # its numbers never change
    if model.target.classes:
        rows = _stratified(data.actual[data.train].astype(np.intp), count, random)
    else:
        rows = random.permutation(data.n_train)[:count]
    leaves = np.delete(tree.apply(data.X[data.train]), rows)
    counts = summed_upwards(tree, np.bincount(leaves, minlength=tree.n_nodes))
    return rows if np.array_equal(counts, tree.rows) else None


def _stratified(classes: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """The same draws as scikit-learn's `train_test_split`, with each class in proportion."""
    sizes = np.unique(classes, return_counts=True)[1]
    kept = _shared_out(sizes, len(classes) - count, random)
    _shared_out(sizes - kept, count, random)  # all that are left, but it may draw numbers
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])
    shuffled = [rows[random.permutation(len(rows))] for rows in members]
    return np.concatenate([rows[first:] for rows, first in zip(shuffled, kept, strict=True)])


def _shared_out(sizes: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """Whole shares of `count`. The largest remainders are rounded up, and equal ones by lot."""
    exact = sizes / sizes.sum() * count
    shares, remainders = np.floor(exact).astype(int), exact - np.floor(exact)
    for remainder in np.unique(remainders)[::-1]:
        if (lacking := count - shares.sum()) > 0:
            equals = np.flatnonzero(remainders == remainder)
            shares[random.choice(equals, min(len(equals), lacking), replace=False)] += 1
    return shares
