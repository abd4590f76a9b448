"""Whether rows fall through the trees as the training rows did.

At each split, the share of the mass that goes left is compared with the recorded share. The
training rows give it back exactly. Other rows from the same source miss it by what chance allows
two separate samples, and rows that the two sets have in common make the miss smaller than that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.record.sums import RecordSums

_ROUNDING = 2e-4  # relative; XGBoost adds up in float32
_FEWEST_EXPECTED = 3  # rows on the smaller side, for a split to say how large the misses are
_FEWEST_SPLITS = 8
_LARGEST_SQUARE = 9.0  # so that a few splits do not decide the mean
_CLEAR_SQUARE = 20.0
_MANY_LEAVES = 40
_MUCH_MASS = 1 / 3
_SIGN_DRAWS = 40
_DRIFT_ERRORS = 6.0  # standard errors
_DRIFT_LOG_ODDS = 1.0
_DRIFT_ROWS = 0.05  # the least share of the rows that must reach a split to show drift


class Drift(NamedTuple):
    """The split that the rows miss by most."""

    feature: int
    recorded: float  # the share of the training rows that took its rarer side
    found: float


@dataclass(frozen=True, eq=False)
class Placement:
    sums: RecordSums

    @cached_property
    def shares(self) -> np.ndarray:
        """(trees,) each root's recorded mass, as a share of that of the rows."""
        roots = self.sums.trees.roots
        return self.sums.recorded[roots] / self.sums.found["mass"][roots]

    @cached_property
    def is_exact(self) -> bool:
        return self.sums.knows_mass and bool((np.abs(self._excess) <= self._rounding).all())

    @property
    def starts_exact(self) -> bool:
        """As `is_exact`, for the first tree alone."""
        first = slice(self.sums.trees.starts[1])
        return self.sums.knows_mass and bool((np.abs(self._excess) <= self._rounding)[first].all())

    @property
    def has_same_total(self) -> bool:
        """As `is_exact`, for the first root alone."""
        return self.sums.knows_mass and bool((np.abs(self._excess) <= self._rounding)[0])

    @property
    def starts_above_record(self) -> bool:
        """As `holds_record`, for the first tree alone, with up to twice its mass."""
        first = slice(self.sums.trees.starts[1])
        return bool(self.shares[0] > 0.5 and (self._excess >= -self._rounding)[first].all())

    @property
    def holds_record(self) -> bool:
        """Whether every node gets at least its recorded mass, as if trees drew from these rows."""
        return self.sums.knows_mass and bool((self._excess >= -self._rounding).all())

    @property
    def is_within_record(self) -> bool:
        """Whether no node gets more than its recorded mass, as for a part of the training rows."""
        return self.sums.knows_mass and bool((self._excess <= self._rounding).all())

    @cached_property
    def was_redrawn(self) -> bool:
        """Whether `shares` jump from tree to tree, as they do if each tree draws its own rows."""
        shares, root = self.shares[: self.sums.n_first], self.sums.found[0]
        if not np.ptp(self.sums.found["mass"][self.sums.trees.roots]):  # no hessian changes
            return bool(np.ptp(self.shares) > 1e-6)
        if len(shares) < 3:
            return False
        variance = np.mean(np.diff(shares, 2) ** 2) / 6  # a slow trend leaves none
        by_chance = shares.mean() * (1 - shares.mean()) * root["square"] / root["mass"] ** 2
        return bool(variance > 0.04 * by_chance)

    @cached_property
    def lacks_same_rows(self) -> bool:
        """Whether different trees fall short of these rows in the same places.

        They do if some rows were in no tree's sample. Otherwise each leaf's shortfall is its own,
        and would add up with those of other trees just as well under the opposite sign.
        """
        sums, found = self.sums, self.sums.found
        expected = np.repeat(self.shares, np.diff(sums.trees.starts)) * found["mass"]
        shortfalls = (expected - sums.recorded) / np.sqrt(found["square"] * found["rows"] + 1e-300)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (_SIGN_DRAWS, len(shortfalls)))
        own, *by_chance = (
            np.square(each[sums.leaves].sum(axis=1)).sum()
            for each in (shortfalls, *(signs * shortfalls))
        )
        return bool(own > np.mean(by_chance) + 3.5 * np.std(by_chance))

    @cached_property
    def shows_weights(self) -> bool:
        """Whether the first tree's record cannot be whole numbers of rows of one mass."""
        sums, first = self.sums, slice(self.sums.trees.starts[1])
        root = sums.found[0]
        are_alike = np.isclose(root["square"] * root["rows"], root["mass"] ** 2, rtol=1e-9, atol=0)
        if sums.counts_rows or not sums.knows_mass or not are_alike or sums.extra_variance > 1:
            return False
        counts = sums.recorded[first] * root["rows"] / root["mass"]
        return bool((np.abs(counts - np.round(counts)) > 1e-3 + 1e-5 * counts).any())

    @cached_property
    def spread(self) -> float | None:
        """The mean squared miss, which is about 1 for separate samples; None if few splits tell."""
        splits = self._splits
        telling = splits["expected"] >= _FEWEST_EXPECTED
        squares = np.minimum(splits["errors"][telling] ** 2, _LARGEST_SQUARE)
        return float(squares.mean()) if len(squares) >= _FEWEST_SPLITS else None

    @property
    def shares_rows(self) -> bool:
        """Whether the misses are smaller than a separate sample's could be."""
        count = int((self._splits["expected"] >= _FEWEST_EXPECTED).sum())
        return self._is_tight or (
            self.spread is not None and self.spread < min(0.55, 0.09 * count**0.5)
        )

    @property
    def may_be_nested(self) -> bool:
        """Whether `spread` is nearer to `nested_spread` than to that of separate samples."""
        limit = max(self.nested_spread, 0.01) ** 0.5
        return self._is_tight or self.spread is None or self.spread < limit

    @property
    def nested_spread(self) -> float:
        """The `spread` to expect if the smaller set of rows is a part of the larger."""
        share = float(np.median(self.shares))
        return abs(1 - share) / (1 + share)

    @cached_property
    def chi_square(self) -> float:
        """The sum of the squared misses, by which two readings of the same rows are compared."""
        splits = self._splits
        misses = (splits["found"] - splits["recorded"]) ** 2
        middle = (splits["found"] + splits["recorded"]) / 2
        variance = middle * (1 - middle) / np.minimum(splits["rows"], splits["recorded_rows"])
        return float(np.sum(misses[variance > 0] / variance[variance > 0]))

    def misses_at(self, nodes: np.ndarray) -> bool:
        """Whether these splits miss the record by more than they would for rows like the others."""
        if self.spread is None or self.shares_rows:  # then any miss may have a cause
            return True
        squares = self._splits["errors"][np.isin(self._splits["node"], nodes)] ** 2
        return bool(max(squares.max(initial=0), (squares - 1.5).sum()) > _CLEAR_SQUARE)

    @cached_property
    def misplaced(self) -> float:
        """The share of the mass that lies in other leaves than it did in training."""
        leaves = self.sums.trees.nodes.left < 0
        mass, recorded = self.sums.found["mass"][leaves], self.sums.recorded[leaves]
        return float(np.abs(mass - recorded).sum() / (mass.sum() + recorded.sum()))

    @cached_property
    def drift(self) -> Drift | None:
        """A split that sends the rows very differently, by far more than chance."""
        splits, is_rough = self._splits, self.shows_weights or not self.sums.knows_mass
        half_row = 0.5 / np.maximum(splits["rows"], 1)
        found, recorded = (
            np.log((splits[name] + half_row) / (1 - splits[name] + half_row))
            for name in ("found", "recorded")
        )
        errors = np.abs(splits["sure_errors"]) * (
            (np.abs(found - recorded) > _DRIFT_LOG_ODDS * (1 + 1.5 * is_rough))
            & (splits["rows"] >= _DRIFT_ROWS * self.sums.found["rows"][0])
        )
        if not len(errors) or errors.max() < _DRIFT_ERRORS:
            return None
        worst = splits[errors.argmax()]
        shares = np.array([worst["recorded"], worst["found"]])
        return Drift(int(worst["feature"]), *(shares if shares[0] < 0.5 else 1 - shares).tolist())

    @cached_property
    def _is_tight(self) -> bool:
        """Whether many leaves get just their recorded mass, and the others all miss it one way.

        So they do if a few outliers were left out of training, or out of these rows.
        """
        is_leaf, recorded = self.sums.trees.nodes.left < 0, self.sums.recorded
        even = recorded[is_leaf & (np.abs(self._excess) <= self._rounding) & (recorded > 0)]
        if len(even) >= _FEWEST_SPLITS and even.sum() > _MUCH_MASS * recorded[is_leaf].sum():
            return self.holds_record or self.is_within_record
        return self.holds_record and len(even) >= _MANY_LEAVES

    @cached_property
    def _excess(self) -> np.ndarray:
        return self.sums.found["mass"] - self.sums.recorded

    @cached_property
    def _rounding(self) -> np.ndarray | float:
        sums = self.sums
        if sums.counts_rows:
            return 0.0
        mean_mass = sums.found["mass"][0] / sums.found["rows"][0]
        return _ROUNDING * (sums.recorded + mean_mass)

    @cached_property
    def _splits(self) -> np.ndarray:
        """A record for each split that both sets of rows reach, leaving out repeats."""
        sums, (at, left, right) = self.sums, self.sums.trees.splits_and_children()
        found, feature = sums.found, sums.trees.nodes.feature
        total = sums.recorded[left] + sums.recorded[right]
        keys = np.column_stack([feature[at], found["rows"][at], found["rows"][left]])
        distinct = np.unique(keys @ [1.0, np.pi * 1e3, np.e * 1e-4], return_index=True)[1]
        kept = distinct[(found["square"][at[distinct]] > 0) & (total[distinct] > 0)]
        if not sums.knows_mass:  # rows differ least in it before the first tree
            kept = kept[at[kept] < sums.trees.starts[1]]
        at, left, total = at[kept], left[kept], total[kept]
        mass, rows = found["mass"][at], found["rows"][at]
        ours, recorded = found["mass"][left] / mass, sums.recorded[left] / total
        # Rows of unequal mass tell as much as fewer equal ones.
        size = mass**2 / found["square"][at]
        recorded_size = size * total / mass / sums.extra_variance
        # Trees seek out the heavy rows of a rare class, so a node's record may rest on very few.
        least_size = total / np.maximum(total / recorded_size, sums.heaviest[at])

        def errors(recorded_size: np.ndarray) -> np.ndarray:
            pooled = (ours * size + recorded * recorded_size) / (size + recorded_size)
            variance = pooled * (1 - pooled) * (1 / size + 1 / recorded_size)
            return (ours - recorded) / np.sqrt(np.maximum(variance, 1e-300))

        fields = {
            "node": at,
            "feature": feature[at],
            "rows": rows,
            "recorded_rows": rows * total / mass,
            "found": ours,
            "recorded": recorded,
            "errors": errors(recorded_size),
            "sure_errors": errors(least_size),
            "expected": np.minimum(recorded, 1 - recorded) * np.minimum(size, recorded_size),
        }
        return np.rec.fromarrays(list(fields.values()), names=list(fields)).view(np.ndarray)
