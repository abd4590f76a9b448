"""The thresholds that a library could try: the edges of its bins.

HistGradientBoosting keeps them. Those of XGBoost and LightGBM are worked out again from the
training rows, and are trusted only if every threshold in the model is one of them.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import SearchSettings
from gbviz.training.replay.libraries.gain import Searcher
from gbviz.training.replay.libraries.sketch import sketched_cuts
from gbviz.utils.progress import Progress, no_progress

# The values of max_bin that are tried on a file of XGBoost, which does not record it.
_FEWER_BINS = (8, 16, 32, 50, 63, 64, 100, 127, 128, 200, 255)
_USUAL_OR_MORE_BINS = (256, 500, 512, 1000, 1024)
_LEAST_EVIDENCE = 12.0  # −log of the chance that the model's thresholds fit such bins by luck
_LIGHTGBM_SAMPLE = 200_000  # with more rows, its bins come from a random sample
_Edges = Callable[[int], np.ndarray]


class LibraryBins(NamedTuple):
    """A value up to an edge lies left of it. Without edges, every cut is taken as tried."""

    edges: dict[int, np.ndarray]  # by feature
    is_known: bool  # False if the library had bins, and they could not be found
    most: int = 0  # that a feature may have


_KEPT: WeakKeyDictionary[Dataset, tuple[object, LibraryBins]] = WeakKeyDictionary()


def library_bins(
    model: Ensemble, data: Dataset, searcher: Searcher, progress: Progress = no_progress
) -> LibraryBins:
    assert model.origin is not None
    key = model.origin.search, len(model.trees)
    if (known := _KEPT.get(data)) is None or known[0] != key:
        known = _KEPT[data] = key, _found(model, data, searcher, model.origin.search, progress)
    return known[1]


def _found(
    model: Ensemble, data: Dataset, searcher: Searcher, search: SearchSettings, progress: Progress
) -> LibraryBins:
    if search.max_bins == 0:
        return LibraryBins({}, True)
    features = [at for at, f in enumerate(data.features) if f.is_learnable and not f.categories]
    used = _thresholds(model)
    features.sort(key=lambda at: -len(used.get(at, ())))  # so that wrong bins fail at once

    @cache
    def distinct(feature: int) -> np.ndarray:
        return np.unique(_present(data, feature)[0])

    def tried(count: int, least_evidence: float) -> LibraryBins | None:
        edges_of, edges, evidence = _edges_for(data, searcher, search, count), {}, 0.0
        for done, at in enumerate(features):
            progress(done / len(features))
            values = distinct(at)
            edges[at] = edges_of(at) if len(values) else values
            own, theirs = (
                np.setdiff1d(values.searchsorted(each, "right"), [0, len(values)])
                for each in (edges[at], used.get(at, values[:0]))
            )
            if not np.isin(theirs, own).all():
                return None
            evidence += len(theirs) * np.log(max(len(values) - 1, 1) / max(len(own), 1))
        return LibraryBins(edges, True, count) if evidence >= least_evidence else None

    if searcher is Searcher.XGBOOST and search.max_bins is None:
        least = 1 + max(map(len, used.values()), default=0)
        for count in _FEWER_BINS:
            if count >= least and (found := tried(count, _LEAST_EVIDENCE)):
                return found
        counts = [count for count in _USUAL_OR_MORE_BINS if count >= least]
    elif searcher is Searcher.HISTOGRAM:
        counts = [search.max_bins or 0] * (len(search.bin_edges) == len(data.features))
    else:
        is_sampled = searcher is Searcher.LIGHTGBM and data.n_train > _LIGHTGBM_SAMPLE
        counts = [] if is_sampled or (search.max_bins or 0) < 2 else [search.max_bins or 0]
    return next(filter(None, (tried(count, 0) for count in counts)), LibraryBins({}, False))


def _thresholds(model: Ensemble) -> dict[int, np.ndarray]:
    """By feature, those that the library chose."""
    nodes = model.trees.nodes
    is_chosen = np.isfinite(nodes.threshold)
    for _, tree, node in model.edited_nodes:
        is_chosen[model.trees.starts[tree] + node] = False
    features, thresholds = nodes.feature[is_chosen], nodes.threshold[is_chosen]
    return {at: np.unique(thresholds[features == at]) for at in np.unique(features).tolist()}


def _present(
    data: Dataset, feature: int, fill: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The training rows' values that are not missing, and their weights."""
    x, weights = data.X[data.train, feature], of_rows(data.weights, data.train)
    x = x if fill is None else np.where(np.isnan(x), fill, x)
    is_present = ~np.isnan(x)
    return x[is_present], np.ones(is_present.sum()) if weights is None else weights[is_present]


def _edges_for(data: Dataset, searcher: Searcher, search: SearchSettings, count: int) -> _Edges:
    fills = dict(search.folded.fills) if search.folded else {}

    def of_xgboost(feature: int) -> np.ndarray:
        x, weights = _present(data, feature, fills.get(feature))
        if not weights.any():
            return x[:0]
        with np.errstate(over="ignore", invalid="ignore"):
            cuts = sketched_cuts(x[weights > 0], weights[weights > 0], count, search.version)
            return cuts.astype(np.float64) / 2 + np.nextafter(cuts, np.float32(-np.inf)) / 2

    def of_lightgbm(feature: int) -> np.ndarray:
        x, least = _present(data, feature, fills.get(feature))[0], search.min_rows_in_bin or 0
        has_missing_bin = len(x) < data.n_train and not data.features[feature].missing_range
        return lightgbm_edges(x, count - has_missing_bin, least)

    if searcher is Searcher.HISTOGRAM:
        return lambda feature: np.array(search.bin_edges[feature])
    return of_xgboost if searcher is Searcher.XGBOOST else of_lightgbm


def lightgbm_edges(x: np.ndarray, max_bins: int, least: int) -> np.ndarray:
    """Zero has a bin of its own. The values on its two sides share the others by their rows."""
    negative, positive, edges = x[x < 0], x[x > 0], np.zeros(0)
    if len(negative):
        share = len(negative) / (len(negative) + len(positive))
        edges = _filled(negative, max(1, int(share * (max_bins - 1))), least)
        edges = np.r_[edges, negative.max()]
    if len(positive) and (rest := max_bins - 1 - len(edges)) > 0:
        edges = np.r_[edges, 0.0, _filled(positive, rest, least)]
    return edges


def _filled(x: np.ndarray, max_bins: int, least: int) -> np.ndarray:
    """The greatest value of each bin but the last. Bins are filled from the left, to an equal
    share of the rows that remain, and a value that would fill one has it to itself.
    """
    values, counts = np.unique(x, return_counts=True)
    reached, ends, done = np.cumsum(counts), list[int](), 0
    if len(values) <= max_bins:
        while (end := int(reached.searchsorted(done + max(least, 1)))) < len(values) - 1:
            ends.append(end)
            done = reached[end]
        return values[ends]
    max_bins = max(1, min(max_bins, len(x) // max(least, 1)))
    is_common = counts >= len(x) / max_bins
    common = np.r_[np.flatnonzero(is_common), len(values)]
    others = counts[~is_common].sum() - np.cumsum(counts * ~is_common)  # rows after each value
    free_bins, start = max_bins - int(is_common.sum()), 0
    size = counts[~is_common].sum() / free_bins if free_bins else np.inf
    while len(ends) < max_bins - 1:
        end = int(common[common.searchsorted(start)])
        if start < end < len(values) and reached[end - 1] - done >= max(1, size / 2):
            end -= 1
        end = max(start, min(end, int(reached.searchsorted(done + np.ceil(size)))))
        if end >= len(values) - 1:
            break
        ends.append(end)
        done, start = reached[end], end + 1
        if not is_common[end]:
            free_bins -= 1
            size = others[end] / free_bins if free_bins else np.inf
    return values[ends]
