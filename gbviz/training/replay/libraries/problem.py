"""One tree's problem, with its candidates scored by the rules of the library that grew it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbviz.model.origin import SearchSettings
from gbviz.model.tree import Tree
from gbviz.training.replay.cut_gains import NO_BOUNDS, Candidates, Refusal
from gbviz.training.replay.libraries.bins import LibraryBins, library_bins
from gbviz.training.replay.libraries.categories import (
    GRADIENT,
    HESSIAN,
    ROWS,
    histogram_ends,
    laid_out,
    lightgbm_ends,
    xgboost_order,
)
from gbviz.training.replay.libraries.gain import LibraryGain, Searcher
from gbviz.training.replay.tree_problem import TreeProblem
from gbviz.utils.progress import Progress, no_progress

_SINGLE = np.finfo(np.float32)
_MOST_ROWS = 0.7  # the share from which LightGBM takes a bin to have most rows
_SLACK = 1 - 1e-6  # the libraries add up hessians in single precision


@dataclass(frozen=True, eq=False)
class _Histogram:
    """G, H and rows of one feature at one node, for the bins that have any rows."""

    lowest: np.ndarray  # (bins,)
    highest: np.ndarray
    sums: np.ndarray  # (3, bins)
    missing: np.ndarray  # (3,)

    @cached_property
    def total(self) -> np.ndarray:
        return self.sums.sum(axis=1) + self.missing

    def ordered(self, order: np.ndarray) -> _Histogram:
        return _Histogram(
            self.lowest[order], self.highest[order], self.sums[:, order], self.missing
        )


@dataclass(frozen=True, eq=False)
class LibraryProblem(TreeProblem):
    """`params` holds the limits on a side, and constraints as signs of the gradient."""

    gain: LibraryGain
    search: SearchSettings

    @cached_property
    def library_bins(self) -> LibraryBins:
        return library_bins(self.model, self.data, self.gain.searcher)

    def prepare(self, progress: Progress = no_progress) -> None:
        library_bins(self.model, self.data, self.gain.searcher, progress)
        _ = self.binned, self.library_bins, self._one_hot, self._weighted

    def sampled_features(self, node: int) -> np.ndarray:
        """Those that a pipeline and its interaction constraints left to the node."""
        features, groups = super().sampled_features(node), self.search.interactions
        above = {int(self.tree.feature[at]) for at in self.tree.path_to(node)[:-1]}
        if not groups or (not above and self.gain.searcher is Searcher.XGBOOST):
            return features
        allowed = above.union(*(group for group in groups if above.issubset(group)))
        return features[np.isin(features, [*allowed, self.tree.feature[node]])]

    def was_given_up(self, feature: int, node: int) -> bool:
        """LightGBM tries a feature no more below a node where none of its cuts had a gain."""
        for above in self.tree.path_to(node)[-2::-1] * (self.gain.searcher is Searcher.LIGHTGBM):
            cuts = self.candidates(feature, self.rows_at(above), bounds=self.bounds_at(above))
            if not (cuts.gains[cuts.allowed] > self.params.min_split_gain).any():
                return True
        return False

    def bounds_at(self, node: int) -> tuple[float, float]:
        tree, signs, (lower, upper) = self.tree, self.params.constraints, NO_BOUNDS
        for child in tree.path_to(node)[1:] if len(signs) else ():
            parent = tree.parent[child]
            if sign := signs[tree.feature[parent]]:
                sides = (self.rows_at(at) for at in (tree.left[parent], tree.right[parent]))
                middle = sum(self.value_of(rows, (lower, upper)) for rows in sides) / 2
                is_lower_side = (child == tree.left[parent]) == (sign > 0)
                lower, upper = (lower, middle) if is_lower_side else (middle, upper)
        return lower, upper

    def sums_of(self, rows: np.ndarray) -> tuple[float, float]:
        gradients, hessians = self._weighted
        return float(gradients[rows].sum()), float(hessians[rows].sum())

    def value_of(self, rows: np.ndarray, bounds: tuple[float, float] = NO_BOUNDS) -> float:
        gradient, hessian = np.array(self.sums_of(rows))
        return float(self.gain.value(gradient, hessian, bounds))

    def side_l2(self, feature: int | None) -> float:
        """What LightGBM adds to λ on the sides of a split into two groups of categories."""
        is_grouped = feature is not None and feature in self._grouped
        return (self.search.category_l2 or 0.0) * is_grouped

    def node_l2(self, tree: Tree) -> np.ndarray:
        """(nodes,) the `side_l2` in the value of each node of any tree."""
        is_side = np.isin(tree.feature[tree.parent], list(self._grouped)) & (tree.parent >= 0)
        return (self.search.category_l2 or 0.0) * is_side

    def gain_of(
        self,
        rows: np.ndarray,
        left: np.ndarray,
        bounds: tuple[float, float] = NO_BOUNDS,
        feature: int | None = None,
    ) -> float:
        sums = np.array(self.sums_of(rows[left])), np.array(self.sums_of(rows))
        return float(self.gain.of_cuts(*sums, bounds, self.side_l2(feature), self.is_root(rows))[0])

    def is_root(self, rows: np.ndarray) -> bool:
        return len(rows) == self._n_fitted

    def candidates(
        self,
        feature: int,
        rows: np.ndarray,
        weights: np.ndarray | None = None,
        exact: bool = False,
        bounds: tuple[float, float] = NO_BOUNDS,
    ) -> Candidates:
        """Every cut of a feature among some training rows: between its bins, or if `exact`, all."""
        is_root, found = self.is_root(rows), self._histogram(feature, rows, weights, exact)
        if not len(found.highest):
            return Candidates.none(int(found.missing[ROWS]))
        if not self.data.features[feature].categories:
            return self._scored(feature, found, None, bounds, is_root)
        is_own_column = feature in self.folded.one_hot and feature not in dict(self.folded.fills)
        if (self._may_join_missing(feature) or is_own_column) and found.missing[ROWS]:
            # A category that the node lacks sets the missing values apart.
            count = self.binned.n_categories[feature] if is_own_column else self._n_codes(feature)
            absent = np.setdiff1d(np.arange(count), found.highest)[:1]
            codes, sums = (
                np.r_[found.highest, absent],
                np.pad(found.sums, ((0, 0), (0, len(absent)))),
            )
            found = _Histogram(codes, codes, sums, found.missing)
        scored = [
            self._scored(feature, found.ordered(order), tried, bounds, is_root)
            for order, tried in self._orders(feature, found)
        ]
        return max(scored, key=lambda cuts: cuts.gains[cuts.allowed].max(initial=-np.inf))

    def _histogram(
        self, feature: int, rows: np.ndarray, weights: np.ndarray | None, exact: bool
    ) -> _Histogram:
        binned = self.binned
        first, codes = binned.offsets[feature], self._codes(feature)[rows]
        values = binned.highest[first : binned.offsets[feature + 1]]  # NaN last, for missing rows
        if weights is None:
            parts = [each[rows] for each in self._weighted]
        else:
            parts = [weights * self.targets[rows], weights * self.hessians[rows]]
        if len(values) > 8 * len(rows):
            present, codes = np.unique(codes, return_inverse=True)
            values = np.r_[values[present], np.nan]
        codes = codes.astype(np.intp)
        sums = np.array([np.bincount(codes, each, len(values)) for each in (*parts, None)])
        is_missing = np.isnan(values)
        missing, kept = sums[:, is_missing].sum(axis=1), ~is_missing & (sums[ROWS] > 0)
        values, sums = values[kept], sums[:, kept]
        edges = None if exact else self.library_bins.edges.get(feature)
        if edges is None or not len(values):
            return _Histogram(values, values, sums, missing)
        starts = np.flatnonzero(np.diff(edges.searchsorted(values), prepend=-1))
        highest = values[np.r_[starts[1:], 0] - 1]
        return _Histogram(values[starts], highest, np.add.reduceat(sums, starts, axis=1), missing)

    def _orders(self, feature: int, found: _Histogram) -> list[tuple[np.ndarray, np.ndarray]]:
        """Orders of the categories, each with the (cuts, 2) cuts and missing sides it tried."""
        searcher, sums, codes = self.gain.searcher, found.sums, found.highest.astype(int)
        is_lightgbm = searcher is Searcher.LIGHTGBM
        usable = self._binned_categories(feature)[codes] | (not is_lightgbm)
        with np.errstate(invalid="ignore"):
            order = np.argsort(sums[GRADIENT] / sums[HESSIAN], kind="stable")
        if feature in self.folded.as_numbers or (
            searcher is Searcher.EXACT and feature not in self._one_hot
        ):
            # A pipeline's order is not kept, so the best stands in for it.
            return [(order, np.ones((len(order), 2), bool))]
        if feature in self.folded.one_hot:
            has_fill = codes[order] == dict(self.folded.fills).get(feature, -1)
            joins = (has_fill | (sums[ROWS, order] == 0)) & (found.missing[ROWS] > 0)
            return [(order, np.column_stack([~joins, joins]))]
        if feature in self._one_hot:
            may_join = self._may_join_missing(feature)
            return [(order, usable[order, None] & np.array([True, may_join]))]
        if searcher is Searcher.XGBOOST:
            return [xgboost_order(sums, codes, self._n_codes(feature), self.gain, self.search)]
        if searcher is Searcher.HISTOGRAM:
            support = self.search.category_smoothing or 10.0
            return [laid_out(histogram_ends(sums, found.missing, found.total, support), sums, True)]
        estimated = np.vstack([sums[:ROWS], self._rows_by_hessian(found)])
        ends = lightgbm_ends(estimated, found.total, usable, self.search)
        return [laid_out(ends, sums, shared_is_low) for shared_is_low in (True, False)]

    def _scored(
        self,
        feature: int,
        found: _Histogram,
        tried: np.ndarray | None,
        bounds: tuple[float, float],
        is_root: bool,
    ) -> Candidates:
        total, n_missing, params = found.total, int(found.missing[ROWS]), self.params
        is_alone = feature in self._one_hot
        present = found.sums if is_alone else np.cumsum(found.sums, axis=1)
        left = np.stack([present, present + found.missing[:, None]], axis=2)  # (3, cuts, sides)
        gains, rise = self.gain.of_cuts(left, total, bounds, self.side_l2(feature), is_root)
        gains[(left[ROWS] == 0) | (left[ROWS] == total[ROWS])] = np.nan
        if not n_missing:
            gains[:, 1] = np.nan
            tried = None if tried is None else tried.any(axis=1, keepdims=True)
        refusals = np.zeros(gains.shape, np.int8)
        if tried is not None:
            refusals[~np.broadcast_to(tried, gains.shape)] = Refusal.NOT_TRIED
        elif len(params.constraints):
            refusals[params.constraints[feature] * rise < 0] = Refusal.AGAINST_CONSTRAINT
        lighter = np.minimum(left[HESSIAN], total[HESSIAN] - left[HESSIAN])
        refusals[lighter < params.min_child_weight * _SLACK] = Refusal.LIGHT
        refusals[self._fewer_rows(feature, found, left[ROWS]) < params.min_leaf] = Refusal.FEW_ROWS
        above = np.r_[found.lowest[1:], np.nan]
        with np.errstate(invalid="ignore"):
            middle = found.highest / 2 + above / 2
        thresholds = np.where((found.highest <= middle) & (middle < above), middle, found.highest)
        edges = self.library_bins.edges.get(feature)
        if edges is not None and len(edges) and self.gain.searcher is Searcher.XGBOOST:
            edge = edges[edges.searchsorted(found.highest).clip(max=len(edges) - 1)]
            thresholds = np.where((found.highest <= edge) & (edge < above), edge, thresholds)
        thresholds[-1] = np.inf
        if tried is not None:
            thresholds[:] = np.nan
        is_heavier = (2 * present[HESSIAN] > total[HESSIAN]) & (not is_alone)
        sizes = present[ROWS].astype(np.int64), is_heavier, n_missing
        cuts = Candidates(found.highest, thresholds, gains, refusals, *sizes, is_alone)
        return self._as_imputed(cuts, feature)

    def _fewer_rows(self, feature: int, found: _Histogram, left: np.ndarray) -> np.ndarray:
        """(cuts, 2) the rows on the smaller side, as the library counts them."""
        rows = found.total[ROWS]
        if self.gain.searcher is not Searcher.LIGHTGBM or self.search.version < (3,):
            return np.minimum(left, rows - left)
        # It counts one side by its bins' shares of H, and gives the other side the rest.
        counts = self._rows_by_hessian(found)
        if self.search.folded and self._has_missing(feature):  # its bins were not these
            return np.minimum(left, rows - left)
        if feature in self._one_hot:
            return np.minimum(counts, rows - counts)[:, None].repeat(2, axis=1)
        sides = np.column_stack([np.cumsum(counts), counts.sum() - np.cumsum(counts)])
        if self._skips_first_bin(feature):
            missing = np.floor(found.missing[HESSIAN] * (rows / found.total[HESSIAN]) + 0.5)
            sides[:, 0] = sides[:, 1] + missing
        fewer = np.minimum(sides, rows - sides)
        if found.missing[ROWS]:
            return fewer
        both_ways = self._has_missing(feature) or self.data.features[feature].categories
        return (fewer.max(axis=1) if both_ways else fewer[:, 1])[:, None].repeat(2, axis=1)

    def _skips_first_bin(self, feature: int) -> bool:
        """LightGBM keeps no sums for the bin of 0, or for another that has most of the rows."""
        if self.data.features[feature].categories or not self._has_missing(feature):
            return False
        rows, least = (
            self._rows_by_value(feature),
            self.binned.highest[self.binned.offsets[feature]],
        )
        if rows.max() >= _MOST_ROWS * self.data.n_train:
            return bool(rows.argmax() == 0 and least <= 0)
        return bool(least >= 0)

    def _rows_by_value(self, feature: int) -> np.ndarray:
        """For each of the feature's values among the training rows, and last for missing ones."""
        if feature not in self._counted:
            size = self.binned.offsets[feature + 1] - self.binned.offsets[feature]
            self._counted[feature] = np.bincount(self._codes(feature), minlength=size)
        return self._counted[feature]

    @cached_property
    def _counted(self) -> dict[int, np.ndarray]:
        return {}

    def _codes(self, feature: int) -> np.ndarray:
        place = self.binned.place[feature]
        return self.binned.narrow[place] if place >= 0 else self.binned.wide[~place]

    def _rows_by_hessian(self, found: _Histogram) -> np.ndarray:
        if self.search.version < (3,):
            return found.sums[ROWS]
        return np.floor(found.sums[HESSIAN] * (found.total[ROWS] / found.total[HESSIAN]) + 0.5)

    def _may_join_missing(self, feature: int) -> bool:
        """Whether one category was also tried together with the missing values."""
        is_own = feature in self._one_hot and feature not in self.folded.one_hot
        return is_own and self.gain.searcher is Searcher.XGBOOST

    def _n_codes(self, feature: int) -> int:
        """As XGBoost counts a feature's categories: up to the highest code that occurs."""
        return int(np.flatnonzero(self._rows_by_category[feature]).max(initial=0)) + 1

    def _binned_categories(self, feature: int) -> np.ndarray:
        """(categories,) those that LightGBM gives a bin; the rare ones count as missing to it."""
        counts = self._rows_by_category[feature]
        order = np.argsort(-counts, kind="stable")
        ranked, rank = counts[order], np.arange(len(counts))
        is_needed = np.cumsum(ranked) - ranked < round(0.99 * counts.sum())
        most = min(
            int(np.count_nonzero(counts)) + self._has_missing(feature), self.search.max_bins or 255
        )
        has_bin = (is_needed | (rank + 1 < most)) & (ranked > 0)
        has_bin &= (ranked >= (self.search.min_rows_in_bin or 0)) | (rank < 2)
        return has_bin[np.argsort(order)]

    @cached_property
    def _rows_by_category(self) -> dict[int, np.ndarray]:
        binned, counts = self.binned, {}
        for at in np.flatnonzero(binned.n_categories).tolist():
            codes = binned.highest[binned.offsets[at] : binned.offsets[at + 1] - 1].astype(int)
            counts[at] = np.bincount(codes, self._rows_by_value(at)[:-1], binned.n_categories[at])
        return counts

    def _has_missing(self, feature: int) -> bool:
        return bool(self._rows_by_value(feature)[-1])

    @cached_property
    def _one_hot(self) -> frozenset[int]:
        """The features whose categories were each tried against the rest."""
        searcher, most, found = self.gain.searcher, self.search.max_one_hot, set()
        for at, rows in self._rows_by_category.items():
            if at in self.folded.one_hot or at in self.folded.as_numbers or not rows.any():
                is_one_hot = at not in self.folded.as_numbers
            elif searcher is Searcher.LIGHTGBM:
                is_one_hot = self._binned_categories(at).sum() + 1 <= (4 if most is None else most)
            elif searcher is Searcher.XGBOOST:
                is_one_hot = self._n_codes(at) <= (self._most_one_hot if most is None else most)
            else:
                is_one_hot = False
            found |= {at} if is_one_hot else set()
        return frozenset(found)

    @cached_property
    def _grouped(self) -> frozenset[int]:
        return frozenset(self._rows_by_category) - self._one_hot - set(self.folded.as_numbers)

    @cached_property
    def _most_one_hot(self) -> float:
        """XGBoost's default, unless the splits in a file show that it was another number."""
        nodes, features = self.model.trees.nodes, self.model.features
        splits = np.flatnonzero(nodes.category_start >= 0)[:2000].tolist()
        singles, groups = list[int](), list[int]()
        for node in splits:
            start, count = nodes.category_start[node], len(features[nodes.feature[node]].categories)
            listed = count - int(nodes.category_left[start : start + count].sum())
            (singles if listed == 1 else groups).append(count)
        if groups:
            return max([min(3, min(groups) - 1), *(n for n in singles if n < min(groups))])
        is_all_single = sum(count > 3 for count in singles) >= 10
        return np.inf if self.search.version >= (3, 5) or is_all_single else 3

    @cached_property
    def _weighted(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's part of G and H, in the single precision that the libraries hold it in."""
        gradients, hessians = self.weights * self.targets, self.weights * self.hessians
        largest = np.abs(gradients).max(), hessians.max()
        if (
            self.gain.searcher is Searcher.EXACT
            or max(largest) > _SINGLE.max
            or min(largest) < 1e-20
        ):
            return gradients, hessians
        hessians = np.maximum(hessians.astype(np.float32), _SINGLE.tiny) * (self.weights > 0)
        return gradients.astype(np.float32).astype(np.float64), hessians.astype(np.float64)

    @cached_property
    def _n_fitted(self) -> int:
        return int(np.count_nonzero(self.weights))
