"""All rows placed by two features and coloured by a third value. It runs in a job, without Qt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbviz.explain.effects.importances import by_importance
from gbviz.explain.stages.history import History
from gbviz.gui.plotting.canvas import Limits
from gbviz.gui.plotting.dots import UPRIGHT, within
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.geography import is_latitude, is_longitude, undistorted
from gbviz.gui.plotting.ticks import limits_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.text.display import display_of
from gbviz.text.row_listing import RESIDUAL, RowListing
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel

NO_ROWS = "There are no rows to show.\nOpen a table with the model's columns."
LEVELS = 33  # odd, so that a residual of zero has a colour of its own

_JUDGED_NODES = 50_000  # the first trees of a large forest tell enough
_STRENGTH, _DIMMED = 0.8, 0.2


def opening_pair(model: Ensemble) -> tuple[int, int]:
    """Longitude and latitude if there are such columns, else the two that the model uses most."""
    east = [index for index, feature in enumerate(model.features) if is_longitude(feature)]
    north = [index for index, feature in enumerate(model.features) if is_latitude(feature)]
    if east and north:
        return east[0], north[0]
    rounds = int(model.trees.starts.searchsorted(_JUDGED_NODES)) // model.trees_per_round
    order = by_importance(model.at_stage(min(max(rounds, 1), model.default_stage)))
    first, second = sorted([*order, model.offset or 0][:2])
    return first, second


@dataclass(frozen=True, eq=False)
class Places:
    data: Dataset
    pair: tuple[int, int]
    scales: tuple[FeatureScale, FeatureScale]
    x: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, data: Dataset, pair: tuple[int, int]) -> Places:
        x, y = (np.ascontiguousarray(data.X[:, feature]) for feature in pair)
        across = FeatureScale.of(data.features[pair[0]], x)
        upright = FeatureScale.of(data.features[pair[1]], y, UPRIGHT)
        return cls(data, pair, (across, upright), across.place(x), upright.place(y))

    @cached_property
    def shuffled(self) -> np.ndarray:
        """The order of drawing: in a sorted table, the last rows would hide all others."""
        return np.random.default_rng(0).permutation(len(self.x))

    def limits(self, width: float, height: float) -> tuple[Limits, Limits]:
        """The axes for a plot of this size. On the Earth, a mile is as long in both directions."""
        across, upright = self.scales
        is_earth = is_longitude(across.feature) and is_latitude(upright.feature)
        if not is_earth or across.has_missing or upright.has_missing:
            return across.limits, upright.limits
        return undistorted(across.limits, upright.limits, width, height)


def color_range(history: History, column: str) -> Limits | None:
    """The values at the ends of the ramp, the same at every stage; None for classes."""
    data, has_classes = history.data, bool(display_of(history).class_names)
    if column == RESIDUAL:
        band = history.bands[0]
        # The first quartiles: a wider scale would leave a trained model's map all but blank.
        quartile, extreme = (float(np.nan_to_num(abs(band[[i, -1 - i]]).max())) for i in (2, 0))
        reach = 1.0 if has_classes else quartile or extreme or 1.0
        return -reach, reach
    if has_classes:
        return None
    last = history.last_stage
    shown = history.sample_response(last) if data.y is None else data.y[history.sample]
    return limits_of(shown, pad=0, trim=0.02)


def color_levels(listing: RowListing, column: str, ends: Limits | None) -> np.ndarray:
    """(rows,) each row's class, or its step on the ramp."""
    values = listing.values(column)
    if ends is not None:
        values = np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1) * (LEVELS - 1) + 0.5
    return np.nan_to_num(values).astype(np.uint8)


def render(
    places: Places,
    levels: np.ndarray,
    selected: np.ndarray | None,
    limits: tuple[Limits, Limits],
    size: tuple[int, int],
    palette: np.ndarray,
    paper: np.ndarray,
    growth: np.ndarray | None = None,
) -> np.ndarray:
    """(height, width, 3) a dot for every row, bottom line first. Unselected rows fade."""
    (width, height), ((x0, x1), (y0, y1)) = size, limits
    image = np.full((height, width, 3), paper, np.uint8)
    x, y = frozen((places.x - x0) * width / (x1 - x0)), frozen((places.y - y0) * height / (y1 - y0))
    rows = places.shuffled[within(x, y, 0, width, 0, height)[places.shuffled]]
    room = width * height / max(len(rows), 1)
    radius = float(np.clip(0.55 * np.sqrt(room), 0.8, height / 140 + 0.8))
    radii = frozen(np.full(len(x), radius) if growth is None else radius * growth)
    layers = [(rows, palette)]
    if selected is not None:
        chosen = selected[rows]
        layers = [(rows[~chosen], paper + (palette - paper) * _DIMMED), (rows[chosen], palette)]
    for shown, colors in layers:
        _stamp(
            x, y, frozen(shown, np.int64), frozen(levels, np.uint8), frozen(colors), radii, image
        )
    return image


@kernel
def _stamp(
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    levels: np.ndarray,
    palette: np.ndarray,
    radii: np.ndarray,
    image: np.ndarray,
) -> None:
    height, width, _ = image.shape
    for row in rows:
        across, up, radius = x[row], y[row], radii[row]
        for line in range(max(0, int(up - radius)), min(height, int(up + radius) + 1)):
            for place in range(max(0, int(across - radius)), min(width, int(across + radius) + 1)):
                away = np.sqrt((place + 0.5 - across) ** 2 + (line + 0.5 - up) ** 2)
                cover = _STRENGTH * min(max(radius + 0.5 - away, 0.0), 1.0)
                for channel in range(3):
                    old = image[line, place, channel]
                    new = old + cover * (palette[levels[row], channel] - old)
                    image[line, place, channel] = int(new + 0.5)
