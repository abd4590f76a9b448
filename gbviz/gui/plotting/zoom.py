"""Which part of its limits a plot shows.

pyqtgraph's ViewBox zooms by a Qt transform of the data, which `Plot` avoids. This only narrows
the limits that a `Canvas` is given.
"""

from dataclasses import dataclass, replace

from gbviz.gui.plotting.canvas import MOST_ZOOM, Limits

_LEAST_OVERLAP = 0.6  # of two ranges, as a share of both together, for them to count as alike


@dataclass(frozen=True)
class AxisZoom:
    """The shown part of one axis. Places are shares, from 0 at the first limit to 1."""

    limits: Limits = (0, 1)
    start: float = 0.0
    length: float = 1.0
    bounds: Limits = (0, 1)  # how far the view may reach

    @property
    def is_zoomed(self) -> bool:
        return (self.start, self.length) != (0, 1)

    @property
    def shown(self) -> Limits:
        if not self.is_zoomed:
            return self.limits
        return self._value_at(self.start), self._value_at(self.start + self.length)

    def reset(self) -> AxisZoom:
        return replace(self, start=0.0, length=1.0)

    def scaled(self, factor: float, about: float) -> AxisZoom:
        """Magnified by `factor`. The place `about`, a share of what is shown, stays where it is."""
        length = min(max(self.length / factor, 1 / MOST_ZOOM), self.bounds[1] - self.bounds[0])
        if abs(length - 1) < 1e-9:  # steps in and out need not cancel exactly
            return self.reset()
        return self._placed(self.start + about * (self.length - length), length)

    def panned(self, share: float) -> AxisZoom:
        """With the picture moved by this share of what is shown."""
        return self._placed(self.start - share * self.length, self.length)

    def is_like(self, limits: Limits) -> bool:
        """Whether these limits cover much the same range."""
        (low, high), (new_low, new_high) = sorted(self.limits), sorted(limits)
        overlap = min(high, new_high) - max(low, new_low)
        return overlap >= _LEAST_OVERLAP * (max(high, new_high) - min(low, new_low))

    def with_limits(self, limits: Limits) -> AxisZoom:
        """As magnified as before. If the limits are alike, the same value stays in the middle."""
        moved = replace(self, limits=limits)
        if limits == self.limits or not self.is_zoomed or not self.is_like(limits):
            return moved
        middle = (sum(self.shown) / 2 - limits[0]) / (limits[1] - limits[0])
        return moved._placed(middle - self.length / 2, self.length)

    def _placed(self, start: float, length: float) -> AxisZoom:
        start = max(min(start, self.bounds[1] - length), self.bounds[0])
        return replace(self, start=start, length=length)

    def _value_at(self, share: float) -> float:
        return self.limits[0] * (1 - share) + self.limits[1] * share
