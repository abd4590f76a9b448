"""Where the grid of a partial dependence lies along an axis."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Limits
from gbviz.gui.plotting.dots import ACROSS, jitter
from gbviz.gui.plotting.text import text_width
from gbviz.gui.plotting.ticks import PIXELS_PER_TICK, feature_ticks, named_ticks
from gbviz.model.data.features import Feature, Kind
from gbviz.text.display import column_name
from gbviz.text.numbers import value_text

_GAP, _MISSING_LANE = 0.03, 0.2  # as shares of the range of the numbers


class GridAxis:
    """The axis of a grid.

    Numbers stand at their values. Each category, and "missing", has a lane of its own.

    The first `n_ordered` points of the grid are numbers that a line may join; the rest are lanes.
    """

    def __init__(self, feature: Feature, grid: np.ndarray) -> None:
        self.feature, self.grid = feature, grid
        known = grid[~np.isnan(grid)]
        self.n_ordered = len(known) if feature.kind is not Kind.CATEGORY and len(known) > 1 else 0
        self.lane_width = 1.0
        self.gap: Limits | None = None  # between the numbers and the lane of missing values
        self.places = known if self.n_ordered else np.arange(len(grid), dtype=float)
        halves = np.diff(self.places) / 2 if len(self.places) > 1 else np.array([0.5])
        middles = self.places[1:] - halves
        self.edges = np.r_[self.places[0] - halves[0], middles, self.places[-1] + halves[-1]]
        self._ticker = feature_ticks(feature)
        if not self.n_ordered:
            self._ticker = named_ticks([value_text(feature, value) for value in grid])
        if 0 < self.n_ordered < len(grid):
            end, length = self.edges[-1], np.ptp(self.edges)
            self.gap, self.lane_width = (end, end + _GAP * length), _MISSING_LANE * length
            self.places = np.append(self.places, self.gap[1] + self.lane_width / 2)
            self.edges = np.append(self.edges, self.gap[1] + self.lane_width)

    @property
    def limits(self) -> Limits:
        return float(self.edges[0]), float(self.edges[-1])

    def ticker(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        """Ticks stop at the last edge, though the axis may run on."""
        if not np.isnan(self.grid[-1]):
            return self._ticker(low, min(high, self.edges[-1]), most)
        # The plot would thin crowded ticks from the left, and might drop the last one.
        ticks = self._ticker(low, min(high, self.edges[-2]), most)
        ticks.append((float(self.places[-1]), "missing"))
        widest = max(text_width(text) for _, text in ticks) + theme.px(2)
        room = (high - low) * widest / (most * theme.px(PIXELS_PER_TICK))
        kept = ticks[-1:]
        for tick in reversed(ticks[:-1]):
            if kept[0][0] - tick[0] >= room:
                kept.insert(0, tick)
        return kept

    def place(self, values: np.ndarray) -> np.ndarray:
        """Where encoded values stand; NaN for those that the axis does not reach."""
        if self.n_ordered:
            places = np.where(values <= self.edges[self.n_ordered], values, np.nan)
        else:
            found = np.searchsorted(self.grid, values).clip(max=len(self.grid) - 1)
            places = np.where(self.grid[found] == values, found, np.nan)
        return np.where(np.isnan(values) & np.isnan(self.grid[-1]), self.places[-1], places)

    def scattered(self, values: np.ndarray, salt: float = ACROSS) -> np.ndarray:
        """As `place`, with the rows of a lane spread over its width."""
        spread = 0.7 * self.lane_width * (np.isnan(values) | (self.n_ordered == 0))
        return self.place(values) + spread * jitter(np.arange(len(values)), salt)

    def height_at(self, place: float, curve: np.ndarray) -> float:
        """The drawn curve's height at a place; NaN where nothing is drawn."""
        if (cell := self.cell_at(place)) >= self.n_ordered:
            return float(curve[cell])
        joined = slice(self.n_ordered)
        return float(np.interp(place, self.places[joined], curve[joined], right=np.nan))

    def cell_at(self, place: np.ndarray | float) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], place)

    def text_at(self, cell: np.ndarray) -> str:
        return f"{column_name(self.feature)} = {value_text(self.feature, self.grid[cell], 4)}"
