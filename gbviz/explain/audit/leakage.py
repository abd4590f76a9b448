"""Features that should not be in a model: IDs, and leaks of the target.

An ID is a column of whole numbers that hardly repeat. A column leaks if a function of it explains
nearly all of the target: with the rows sorted by it, neighbours then have almost the same target.
Failing that, forward selection looks for up to three columns whose weighted sum is the target.
"""

import re
from typing import NamedTuple

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.utils.progress import Progress, no_progress

_LEAST_ROWS = 30
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000  # a leak shows in a sample as well as in all rows
_LEAST_FEATURES = 3  # with fewer, a feature that explains the target is the point of the data
_ALONE_R2, _TOGETHER_R2 = 0.98, 0.9995
_MOST_TERMS, _FIRST_TERMS = 3, 8
_LEAST_LEVELS, _MARKER_DEVIATIONS = 10, 3
_ID_GAPS = 3  # a counter may have this many numbers per row, since rows were held out or dropped
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|number)$)|[a-z]I[dD]$")


class SuspectFeatures(NamedTuple):
    features: tuple[int, ...]
    is_leak: bool  # or else an ID
    explained: float = 0.0  # the share of the target's variance, for one feature alone
    markers: tuple[float, ...] = ()  # values of the target that this share leaves out
    slopes: tuple[float, ...] = ()  # if the target is a weighted sum of the features
    offset: float = 0.0


def suspect_features(
    data: Dataset, used: np.ndarray, progress: Progress = no_progress
) -> tuple[SuspectFeatures, ...]:
    """Leaks first. Only the `used` features are looked at."""
    used = used[used != data.offset]
    counted = np.arange(data.n_train)
    counted = counted if data.weights is None else counted[data.weights[data.train] > 0]
    if min(len(counted), len(used)) < 1 or len(data.features) < _LEAST_FEATURES:
        return ()
    count = min(len(counted), _MOST_ROWS, _MOST_CELLS // len(used))
    if count < _LEAST_ROWS:
        return ()
    # Shuffled, so that the order of a file sorted by its target tells nothing.
    rows = np.random.default_rng(0).choice(counted, count, replace=False)
    X, found = data.X[np.ix_(rows, used)], []
    judged = None if data.y is None else _LeakTestRows(data, data.y[rows])
    for index, column in zip(used.tolist(), X.T, strict=True):
        progress(1.0)
        if _is_id(data.features[index], column, data.n_rows):
            found.append(SuspectFeatures((index,), False))
        elif judged is not None and (r2 := judged.explained(column)) > _ALONE_R2:
            found.append(SuspectFeatures((index,), True, r2, judged.markers))
    if judged is not None and not data.target.classes and not any(s.is_leak for s in found):
        found += _formula(data, used, X, judged)
    return tuple(sorted(found, key=lambda suspicion: not suspicion.is_leak))


class _LeakTestRows:
    """The rows on which a leak has to hold. It must pass on both sets.

    `inner` lies between the target's extremes, since a marker such as −200 that many columns share
    would make each of them look like a leak. But choosing rows by their target can make a harmless
    feature look like one too. So a sentence speaks of the `claimed` rows: all but a lone row at an
    extreme, and those with one of the `markers`.
    """

    def __init__(self, data: Dataset, y: np.ndarray) -> None:
        self._data, self.y = data, y
        self.inner = self.claimed = np.ones(len(y), bool)
        self.markers: tuple[float, ...] = ()
        inner = (y.min() < y) & (y < y.max())
        if data.target.classes or inner.sum() < _LEAST_ROWS or not np.ptp(y[inner]):
            return
        extremes = y.min(), y.max()
        markers = [value for value in extremes if _is_marker(value, y[inner])]
        lone = [value for value in extremes if (y == value).sum() == 1]
        self.inner, self.claimed = inner, ~np.isin(y, markers + lone)
        self.markers = tuple(markers)

    def explained(self, column: np.ndarray) -> float:
        """The share of the claimed rows' variance; 0 if the inner rows rule out a leak."""
        if _explained(self._data, column[self.inner], self.y[self.inner]) <= _ALONE_R2:
            return 0.0
        return _explained(self._data, column[self.claimed], self.y[self.claimed])


def _is_marker(value: float, others: np.ndarray) -> bool:
    """Whether a value stands apart from a continuous rest, as a code for "unknown" does."""
    if value == 0 or len(np.unique(others)) < _LEAST_LEVELS:
        return False
    is_far = np.abs(others - value).min() > _MARKER_DEVIATIONS * others.std()
    return bool(is_far or (value < 0 <= others.min() and value == round(value)))


def _is_id(feature: Feature, column: np.ndarray, n_rows: int) -> bool:
    if len(np.unique(column)) < 0.98 * len(column) or feature.kind is Kind.DATE:
        return False
    if not (np.isfinite(column) & (column == np.round(column))).all():
        return False
    return bool(np.ptp(column) <= _ID_GAPS * n_rows or _ID_NAME.search(feature.name))


def _explained(data: Dataset, column: np.ndarray, y: np.ndarray) -> float:
    """The R² of the best function of one column, from how much y differs between neighbours."""
    ordered = y[np.argsort(column, kind="stable")]
    if data.target.classes:
        left_over = np.mean(ordered[1:] != ordered[:-1])
        spread = 1 - np.sum((np.bincount(y.astype(np.intp)) / len(y)) ** 2)
    else:
        left_over, spread = np.mean(np.diff(ordered) ** 2) / 2, y.var()
    return float(1 - left_over / spread) if spread > 0 else 0.0


def _formula(
    data: Dataset, used: np.ndarray, X: np.ndarray, judged: _LeakTestRows
) -> list[SuspectFeatures]:
    """A few columns whose weighted sum is the target, if there are such."""
    numeric = np.array([data.features[index].kind is not Kind.CATEGORY for index in used])
    numeric &= np.mean(np.abs(X[judged.inner]) < 1e100, axis=0) > 0.9
    X, used = X[:, numeric], used[numeric]
    complete = (np.abs(X) < 1e100).all(axis=1)
    claimed_X, claimed_y = X[complete & judged.claimed], judged.y[complete & judged.claimed]
    X, y = X[complete & judged.inner], judged.y[complete & judged.inner]
    if len(y) < _LEAST_ROWS or not len(used) or not y.var():
        return []
    centred, target = X - X.mean(axis=0), y - y.mean()
    # A difference, such as revenue − cost, need not start with the best single column.
    for first in np.argsort(-_reductions(centred, target))[:_FIRST_TERMS]:
        terms = _terms_from(int(first), centred, target)
        if terms and len(terms) < len(data.features):
            slopes = np.linalg.lstsq(centred[:, terms], target)[0]
            offset = float(y.mean() - X[:, terms].mean(axis=0) @ slopes)
            # A target that is capped at its extremes is still given away by the sum.
            sums = np.clip(claimed_X[:, terms] @ slopes + offset, claimed_y.min(), claimed_y.max())
            if np.mean((sums - claimed_y) ** 2) > (1 - _ALONE_R2) * claimed_y.var():
                continue
            features, offset = tuple(used[terms].tolist()), offset * (abs(offset) > 1e-3 * y.std())
            return [
                SuspectFeatures(features, True, slopes=tuple(slopes.tolist()), offset=float(offset))
            ]
    return []


def _reductions(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(columns,) the squared error that regressing on each column removes."""
    lengths = np.einsum("ij,ij->j", X, X)
    return np.divide((y @ X) ** 2, lengths, out=np.zeros(len(lengths)), where=lengths > 0)


def _terms_from(first: int, X: np.ndarray, y: np.ndarray) -> list[int]:
    """Forward selection; no terms if a few do not reproduce y."""
    terms, enough = [first], (1 - _TOGETHER_R2) * (y @ y)
    while len(terms) <= _MOST_TERMS and (length := np.linalg.norm(X[:, terms[-1]])) > 0:
        direction = X[:, terms[-1]] / length
        X, y = X - np.outer(direction, direction @ X), y - direction * (direction @ y)
        if y @ y <= enough:
            return terms
        X[:, terms] = 0
        terms.append(int(_reductions(X, y).argmax()))
    return []
