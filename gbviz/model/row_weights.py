"""How much each row counts: its own weight, times that of its class."""

from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

_LATEST: WeakKeyDictionary[Dataset, tuple[object, np.ndarray]] = WeakKeyDictionary()


def row_weights(data: Dataset, settings: Settings | None) -> np.ndarray | None:
    """(rows,) for training and test rows, or None if all are 1.

    Training, scores and explanations all count rows by these. `settings` is None for an imported
    model. The same array comes back while the arguments stay the same.
    """
    chosen = settings and settings.class_weight
    if settings is None or not chosen or not data.target.classes or data.y is None:
        return data.weights
    known = _LATEST.get(data)
    if known is None or known[0] != chosen:
        weights = class_weights(data, settings)[data.y.astype(np.intp)]
        weights = weights if data.weights is None else weights * data.weights
        known = _LATEST[data] = chosen, frozen(weights)
    return known[1]


def fitted_weights(data: Dataset, model: Ensemble) -> np.ndarray | None:
    """As `row_weights`, times the class weights that another library recorded.

    Splits are scored again by these. An imported model's scores do not count them.
    """
    weights, origin = row_weights(data, model.settings), model.origin
    n_classes = len(model.target.classes)
    if origin is None or model.settings is not None or data.y is None or not n_classes:
        return weights
    given = origin.search.class_weights
    factors = np.array(given) if len(given) == n_classes else np.ones(n_classes)
    # Libraries balance classes by their rows, whatever those rows' weights.
    counts = np.bincount(data.y[data.train].astype(np.intp), minlength=n_classes)
    if ("class_weight", "balanced") in origin.settings:
        factors *= counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
    if n_classes == 2 and model.n_outputs == 1:
        factors[1] *= origin.recorded("scale_pos_weight") or 1.0
        if origin.recorded("is_unbalance") and counts.all():
            factors *= counts.max() / counts
    if (factors == 1).all():
        return weights
    return frozen(factors[data.y.astype(np.intp)] * (1 if weights is None else weights))


def class_weights(data: Dataset, settings: Settings) -> np.ndarray:
    """(classes,) Balanced ones give each class the same share of the training rows' weight."""
    names, chosen = data.target.class_names, settings.class_weight
    if isinstance(chosen, str):
        codes = data.actual[data.train].astype(np.intp)
        totals = np.bincount(codes, of_rows(data.weights, data.train), len(names))
        share = totals.sum() / np.count_nonzero(totals)
        return share / np.where(totals > 0, totals, share)
    by_name = dict(chosen or ())
    if names == ("False", "True"):  # in a dict, 0 and 1 are the same keys as these
        by_name = {{"0": "False", "1": "True"}.get(name, name): w for name, w in by_name.items()}
    for name in by_name.keys() - set(names):
        listed = ", ".join(map(repr, names[:10])) + ", ..." * (len(names) > 10)
        raise GbvizError(f"class_weight names {name!r}, but the classes are {listed}.")
    return np.array([by_name.get(name, 1.0) for name in names])
